//! One typed call, from either door: gate it in the store, apply the realm's policy, and take it to its tab.

mod gate;
mod held;
mod policy;
mod sending;

use std::{sync::Arc, time::Duration};

use lapgate_proto::{
    json::Fields,
    lap::{Call, Route},
};
use tokio::time::Instant;

pub use self::gate::{Located, Pass};
pub(crate) use self::{gate::Gate, policy::Policy, sending::Sender};
use crate::{meter::Meter, principal::Principal, refusal::Refusal, secret_index::SecretIndex, traces};

pub struct Calls {
    pub(crate) realm: &'static str,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) policy: Policy,
    pub(crate) sender: Sender,
    pub(crate) meter: Arc<dyn Meter>,
}

impl Calls {
    /// Finds the pairing that a principal claims. The gate has yet to check the claim.
    pub async fn locate(&self, principal: Principal<'_>) -> Result<Located, Refusal> {
        let secret = principal.secret()?;
        let tid = match principal.tid() {
            Some(tid) => tid,
            None => self.secrets.locate(secret.digest()).await?.ok_or(Refusal::AuthFailed)?,
        };
        Ok(Located { tid, secret })
    }

    /// Checks the secret and charges the call.
    pub async fn admit(&self, located: Located) -> Result<Pass, Refusal> {
        self.gate.admit(located).await
    }

    /// The JSON answer.
    pub async fn perform(&self, pass: &mut Pass, call: &Call) -> Result<String, Refusal> {
        if let Some(variant) = self.policy.denied_type(call) {
            return Box::pin(self.policy.deny(pass.tid(), call, variant)).await;
        }
        let began = Instant::now();
        let answer = self.sender.send(pass, call).await?;
        let Call::Message { timeout, .. } = call else { return Ok(answer) };
        Ok(Box::pin(self.await_approval(pass, answer, timeout.saturating_sub(began.elapsed()))).await)
    }

    /// If the message made a card, waits for the person's decision. The card is on their screen, so whatever
    /// else happens, the answer is that it is pending.
    async fn await_approval(&self, pass: &mut Pass, answer: String, timeout: Duration) -> String {
        let Some(id) = pending_card(&answer) else { return answer };
        match self.sender.send(pass, &Call::ConfirmResult { id, timeout }).await {
            Ok(polled) if is_decision(&polled) => polled,
            _ => answer,
        }
    }

    /// Counts a call that began at `began`, however far it got. `door` is `lap` or `mcp`.
    pub fn count<T>(&self, door: &'static str, route: Route, began: Instant, result: &Result<T, Refusal>) {
        let outcome = match result {
            Ok(_) => "ok",
            Err(refusal) => refusal.reason(),
        };
        self.meter.note_call(self.realm, door, route, outcome, began.elapsed());
        traces::note_outcome(self.realm, outcome);
    }
}

/// The `confirmId`, as JSON text, of an answer that waits for the person.
fn pending_card(answer: &str) -> Option<String> {
    let answer = Fields::parse(answer)?;
    if answer.text("status")? != "pending-confirmation" {
        return None;
    }
    Some(answer.string("confirmId")?.json().to_owned())
}

fn is_decision(polled: &str) -> bool {
    Fields::parse(polled).is_some_and(|polled| polled.text("status").as_deref() != Some("still-pending"))
}
