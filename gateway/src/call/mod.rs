//! One typed call, from either front door: gate it in the store, then take it to its tab.

pub mod held;
mod pursuit;

use std::time::Duration;

use lapgate_proto::{
    json::{Fields, Object},
    lap::{Call, Route},
};
use lapgate_store::{ChargeId, Gate, Owner, Secret, Tid};
use tokio::time::Instant;

use crate::{
    gateway::Scope,
    refusal::{Pause, Refusal},
    telemetry::{audit::Subject, audit::clip, traces},
};

/// Proof that a call has passed the gate.
pub struct Pass {
    scope: Scope,
    pub tid: Tid,
    secret: Secret,
    /// `None` once the call is paid for.
    charge: Option<ChargeId>,
    /// `None` while the tab is moving.
    seat: Option<Seat>,
    /// For a handle: the schema hash that its holder was last shown.
    pub schema: Option<String>,
}

struct Seat {
    owner: Owner,
    first: bool,
}

impl Scope {
    pub async fn admit(self, tid: Tid, secret: Secret) -> Result<Pass, Refusal> {
        let mut pass =
            Pass { scope: self, tid, secret, charge: Some(ChargeId::random()), seat: None, schema: None };
        pass.gate().await?;
        Ok(pass)
    }

    pub fn note_call<T>(self, door: &'static str, route: Route, began: Instant, result: &Result<T, Refusal>) {
        let outcome = result.as_ref().map_or_else(Refusal::reason, |_| "ok");
        self.gateway.metrics.note_call(self.realm.name, door, route.path(), outcome, began.elapsed());
        traces::note_outcome(self.realm.name, outcome);
    }
}

impl Pass {
    async fn gate(&mut self) -> Result<(), Refusal> {
        let Self { scope, tid, secret, charge, .. } = *self;
        self.seat =
            match scope.store().gate_call(scope.key(tid), secret, scope.realm.call_rules(), charge).await? {
                Gate::Open { owner, first, schema } => {
                    (self.charge, self.schema) = (None, Some(schema));
                    Some(Seat { owner, first })
                }
                Gate::Moving { .. } => None,
                Gate::Denied => return Err(Refusal::AuthFailed),
                Gate::Limited { retry_ms } => return Err(Refusal::RateLimited { retry_ms }),
                Gate::Unpaired => return Err(Refusal::Paused(Pause::SHORTLY)),
                Gate::Away { grace_left_ms } => return Err(Refusal::Paused(Pause::for_grace(grace_left_ms))),
            };
        Ok(())
    }

    /// The JSON answer.
    pub async fn perform(&mut self, call: &Call) -> Result<String, Refusal> {
        if let Some(variant) = call.variant().filter(|variant| self.scope.realm.denies(variant)) {
            return Box::pin(self.deny(call, variant)).await;
        }
        let began = Instant::now();
        let answer = self.pursue(call).await?;
        match call {
            Call::Message { timeout, .. } => {
                Ok(Box::pin(self.await_approval(answer, timeout.saturating_sub(began.elapsed()))).await)
            }
            _ => Ok(answer),
        }
    }

    /// Answers as the tab would for a message that only a person may send.
    async fn deny(&self, call: &Call, variant: &str) -> Result<String, Refusal> {
        if call.has_effect() {
            let uid = self
                .scope
                .store()
                .read_pairing(self.scope.key(self.tid))
                .await?
                .and_then(|pairing| pairing.uid);
            self.scope.audit(Subject { tid: Some(self.tid), uid: uid.as_deref() }, "msg-blocked", |detail| {
                detail
                    .value("variant", clip(variant))
                    .value("status", "rejected")
                    .value("by", "denyMessageTypes")
            });
        }
        let detail = "the gateway lets no assistant send this message type";
        Ok(Object::new()
            .value("status", "rejected")
            .value("reason", "human-only")
            .value("detail", detail)
            .finish())
    }

    /// The card is on the person's screen, so whatever else happens, the answer is that it is pending.
    async fn await_approval(&mut self, answer: String, timeout: Duration) -> String {
        let has_status = |fields: &Fields<'_>, status| fields.text("status").is_some_and(|own| own == status);
        let proposal = Fields::parse(&answer).filter(|fields| has_status(fields, "pending-confirmation"));
        let Some(id) = proposal.and_then(|fields| fields.string("confirmId")) else { return answer };
        let poll = Call::ConfirmResult { id: id.json().to_owned(), timeout };
        let is_decision = |polled: &String| {
            Fields::parse(polled).is_some_and(|fields| !has_status(&fields, "still-pending"))
        };
        self.pursue(&poll).await.ok().filter(is_decision).unwrap_or(answer)
    }
}
