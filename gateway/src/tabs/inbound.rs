//! What the frames from a tab do. They are handled in order, and without waiting on anything.

use std::sync::Arc;

use lapgate_proto::{
    frames::{self, FromTab},
    json::{Fields, Object, Raw},
};
use lapgate_store::Digest;
use uuid::Uuid;

use super::{Ending, Failure, Outcome, Tab, tab::Awaited};
use crate::telemetry::audit::clip;

pub(super) const CANCELLED: &str = r#"{"status":"rejected","reason":"user-cancelled"}"#;

impl Tab {
    pub(super) fn receive(self: &Arc<Self>, frame: FromTab<'_>) {
        match frame {
            FromTab::Reply { id, result } => self.on_answer(&id, Ok(result)),
            FromTab::Error { id, code, detail } => {
                self.on_answer(&id, Err(Failure::of_app(clip(&code), detail.as_deref())))
            }
            FromTab::Log { entry } => self.on_log(entry),
            FromTab::StateUpdate { id, state_after } => {
                let awaited = id.and_then(|id| Uuid::try_parse(&id).ok()).map(Awaited::Change);
                let change = || {
                    Ok(Object::new().value("status", "changed").optional("stateAfter", state_after).finish())
                };
                self.state.lock().resolve(change, |other| Some(other) == awaited);
            }
            FromTab::Decision { confirm_id, approved, state_after } => {
                let confirmed = || {
                    Object::new().value("status", "confirmed").optional("stateAfter", state_after).finish()
                };
                let answer = if approved { confirmed() } else { CANCELLED.into() };
                let awaited = Awaited::Decision(Digest::of(confirm_id.as_bytes()));
                self.keep_decision(&confirm_id, approved, &answer);
                self.state.lock().resolve(|| Ok(answer.clone()), |other| other == awaited);
            }
            FromTab::Hello { too_old: true, .. } => _ = self.end(Ending::TooOld),
            FromTab::Hello { description, .. } => {
                let description = self.scope.gateway.tabs.share(description);
                let mut state = self.state.lock();
                state.description = Some(description);
                state.offer(frames::HELLO_ACK);
            }
        }
    }

    fn on_answer(self: &Arc<Self>, id: &str, result: Result<Option<Raw<'_>>, Failure>) {
        let Ok(id) = Uuid::try_parse(id) else { return };
        let mut state = self.state.lock();
        let Some(waiter) = state.take_waiter(Awaited::Reply(id)) else { return };
        state.owed_logs = state.owed_logs.saturating_add(1);
        drop(state);
        let outcome = result.and_then(|result| match &waiter.variant {
            Some(variant) => self.on_message_result(variant, result),
            None => Ok(result.map_or("null", Raw::json).to_owned()),
        });
        // A caller that has left needs no answer.
        let _ = waiter.answer.send(outcome);
    }

    fn on_message_result(self: &Arc<Self>, variant: &str, result: Option<Raw<'_>>) -> Outcome {
        let fields = result.and_then(Raw::fields).unwrap_or_default();
        let status = fields.text("status").unwrap_or("undefined".into());
        let audit = |event, key, value: &str| {
            self.scope.audit(self.subject(), event, |detail| {
                detail.value("variant", variant).value(key, clip(value))
            });
        };
        match (&*status, fields.text("confirmId")) {
            ("dispatched" | "confirmed", _) => audit("msg-dispatched", "status", &status),
            ("rejected", _) => audit("msg-blocked", "status", &status),
            ("pending-confirmation", Some(confirm_id)) => {
                audit("confirm-proposed", "confirmId", &confirm_id);
                self.keep_proposal(&confirm_id, variant);
            }
            _ => return Err(Failure::internal(&format!("unexpected browser status: {}", clip(&status)))),
        }
        Ok(result.map_or("null", Raw::json).to_owned())
    }

    fn on_log(self: &Arc<Self>, entry: Raw<'_>) {
        // A tab that logs faster than its log can hold must not crowd others out of the audit.
        if self.keep_log_entry(entry) {
            self.scope.audit(self.subject(), "lap-call", |detail| {
                let entry = Fields::parse(entry.json()).unwrap_or_default();
                let told =
                    ["kind", "variant", "intent"].into_iter().filter_map(|key| Some((key, entry.text(key)?)));
                told.fold(detail.value("source", "client-log"), |detail, (key, text)| {
                    detail.value(key, clip(&text))
                })
            });
        }
        let mut state = self.state.lock();
        state.owed_logs = state.owed_logs.saturating_sub(1);
        if state.owed_logs == 0 {
            state.resolve(|| Ok(String::new()), |awaited| awaited == Awaited::OwedLogs);
        }
    }
}
