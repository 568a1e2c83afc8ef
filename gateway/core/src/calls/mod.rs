//! One typed call, from either door: gate it in the store, apply the realm's policy, and take it to its tab.

mod early_gate;
mod gate;
mod held;
mod listing;
mod outcomes;
mod policy;
mod sending;
mod tiers;
mod trail;

use std::sync::Arc;

use lapgate_proto::{
    json::Object,
    lap::{Call, Route},
};
use tokio::time::Instant;

pub(crate) use self::{
    early_gate::EarlyGate, gate::Gate, policy::Policy, sending::Sender, tiers::Tiers, trail::Trail,
};
pub use self::{
    gate::{Located, Pass},
    sending::OWNER_LOST,
};
use crate::{
    buffers::Buffer, caller::Caller, meter::Meter, principal::Principal, refusal::Refusal,
    secret_index::SecretIndex, traces,
};

pub struct Calls {
    pub(crate) realm: &'static str,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) trail: Trail,
    pub(crate) sender: Arc<Sender>,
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
        Ok(Located { tid, secret, reader: principal.reader() })
    }

    /// Checks the secret and charges the call.
    pub async fn admit(&self, located: Located) -> Result<Pass, Refusal> {
        self.gate.admit(located).await
    }

    /// The JSON answer.
    pub async fn perform(&self, pass: &mut Pass, call: &Call) -> Result<Buffer, Refusal> {
        let mut answer = self.carry_out(pass, call).await.inspect_err(|refusal| {
            if call.route() == Route::Message {
                self.audit_failure(pass, call, refusal);
            }
        })?;
        // What a wait found may have happened after the end of its grant, or after the realm was closed.
        if call.may_be_long() && !call.has_effect() {
            self.policy.check_not_closed()?;
            self.gate.check_grant(pass).await?;
        }
        self.policy.unlist(pass, call.route(), &mut answer);
        Ok(answer)
    }

    async fn carry_out(&self, pass: &mut Pass, call: &Call) -> Result<Buffer, Refusal> {
        if let Some(answer) = self.policy.turn_down(pass, call)? {
            return Ok(answer);
        }
        if call.variant().is_some() {
            Box::pin(self.policy.charge(pass, call)).await?;
        }
        match call {
            Call::Message { timeout, .. } => {
                Box::pin(outcomes::send_message(&self.sender, pass, call, *timeout)).await
            }
            Call::ConfirmResult { timeout, .. } => {
                let until = Instant::now() + *timeout;
                let decision = Box::pin(self.sender.send(pass, call)).await?;
                Ok(outcomes::await_outcome(&self.sender, pass, decision, until).await)
            }
            _ => self.sender.send(pass, call).await,
        }
    }

    fn audit_failure(&self, pass: &Pass, message: &Call, refusal: &Refusal) {
        let delivery = matches!(refusal, Refusal::InDoubt(_)).then_some("unknown");
        let detail = Object::new().value("code", refusal.reason()).value_if_some("delivery", delivery);
        self.trail.record_message(pass, message, "msg-failed", detail);
    }

    /// Lets the tab know that an assistant is gone. It is only a courtesy, and nobody waits for it. `caller` names
    /// the assistant, given its notes, and what it gives is returned.
    pub(crate) async fn announce_leaving(
        &self,
        located: Located,
        caller: impl FnOnce(&str) -> Caller,
    ) -> Caller {
        let Ok(mut pass) = self.gate.admit_free(located).await else { return caller("") };
        let caller = caller(&pass.notes);
        pass.caller = Some(caller.clone());
        let sender = self.sender.clone();
        tokio::spawn(async move { sender.send(&mut pass, &Call::leave()).await });
        caller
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
