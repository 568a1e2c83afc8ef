//! Carries out a call on the tab's own replica.

use std::{sync::Arc, time::Duration};

use lapgate_proto::{
    frames,
    json::{Fields, Object, Raw},
    lap::{Call, STILL_PENDING, WAIT_TIMED_OUT},
};
use lapgate_store::{Digest, SocketId};
use tokio::time::Instant;
use tracing::Instrument;
use uuid::Uuid;

use super::{Failure, Fate, Outcome, Tab, inbound::CANCELLED, saving::Card, tab::Awaited};
use crate::{
    gateway::now_ms,
    telemetry::{audit::clip, traces},
};

/// A tab logs a call just after it answers, and callers expect to find that entry next.
const OWED_LOG_PATIENCE: Duration = Duration::from_millis(200);
const UNKNOWN_CONFIRMATION: &str =
    "no such confirmation is on record; it may have expired, so observe the app before waiting any longer";

/// A call that has passed the gate, on its way to a socket.
#[derive(Clone, Copy)]
pub struct Errand<'a> {
    pub socket: SocketId,
    pub call: &'a Call,
    /// How long the tab has to answer.
    pub patience: Duration,
    /// No call has succeeded on this socket yet.
    pub first: bool,
}

fn timeout_as_none(outcome: Outcome) -> Result<Option<String>, Failure> {
    match outcome {
        Err(failure) if failure.kind() == Fate::Timeout => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Tab {
    pub(super) async fn run(self: Arc<Self>, errand: Errand<'_>) -> Outcome {
        let description = self.state.lock().ready()?;
        let until = Instant::now() + errand.patience;
        let outcome = self.answer(errand.call, &description, until);
        let answer = outcome.instrument(traces::client_span("tab", errand.call.route().path())).await?;
        if errand.first {
            Box::pin(self.activate()).await;
        }
        Ok(answer)
    }

    async fn answer(&self, call: &Call, description: &str, until: Instant) -> Outcome {
        Ok(match call {
            Call::Read { tool, args, .. } => {
                let result = self.ask(tool, args, until, None).await?;
                self.audit_call(|detail| detail.value("tool", tool));
                result
            }
            Call::Observe => {
                let result = self.ask("observe", "{}", until, None).await?;
                let seen =
                    Fields::parse(&result).ok_or_else(|| Failure::internal("the tab observed nothing"))?;
                self.audit_call(|detail| detail.value("tool", "observe"));
                Object::new()
                    .optional("state", seen.get("state"))
                    .optional("actions", seen.get("actions"))
                    .raw("description", description)
                    .optional("context", seen.get("context"))
                    .finish()
            }
            Call::Describe => {
                self.audit_call(|detail| detail.value("path", "/lap/v1/describe"));
                description.to_owned()
            }
            Call::Message { args, variant, .. } => {
                self.ask("send_message", args, until, Some(clip(variant).to_owned())).await?
            }
            Call::ConfirmResult { id, .. } => Box::pin(self.await_decision(id, until)).await?,
            Call::Wait { path, .. } => {
                let id = Uuid::new_v4();
                let frame = frames::watch(&id.to_string(), path.as_deref());
                let change = timeout_as_none(
                    self.expect(Awaited::Change(id), Some(frame), until, None)?.outcome().await,
                )?;
                let outcome = if change.is_some() { "changed" } else { "timeout" };
                self.audit_call(|detail| detail.value("path", "/lap/v1/wait").value("outcome", outcome));
                change.unwrap_or_else(|| WAIT_TIMED_OUT.into())
            }
            Call::Narrate { text, intent } => {
                let frame = frames::narration(now_ms(), rand::random(), text, intent.as_deref());
                let mut state = self.state.lock();
                state.send(frame)?;
                state.owed_logs = state.owed_logs.saturating_add(1);
                self.audit_call(|detail| detail.value("path", "/lap/v1/narrate").value("outcome", "ok"));
                r#"{"ok":true}"#.into()
            }
            Call::RecentActions { count, kind } => {
                Box::pin(self.recent_actions(*count, kind.as_deref())).await?
            }
        })
    }

    fn audit_call(&self, detail: impl FnOnce(Object) -> Object) {
        self.scope.audit(self.subject(), "lap-call", detail);
    }

    async fn ask(&self, tool: &str, args: &str, until: Instant, variant: Option<String>) -> Outcome {
        let id = Uuid::new_v4();
        let frame = frames::rpc(id.hyphenated().encode_lower(&mut Uuid::encode_buffer()), tool, args);
        self.expect(Awaited::Reply(id), Some(frame), until, variant)?.outcome().await
    }

    /// Listens first and looks second, so that no decision falls between the two.
    async fn await_decision(&self, id_json: &str, until: Instant) -> Outcome {
        let id = Digest::of(Raw::parse(id_json).and_then(Raw::text).unwrap_or_default().as_bytes());
        let wait = self.expect(Awaited::Decision(id), None, until, None)?;
        let card = self.card(id).await.map_err(|_| Fate::StoreDown)?;
        let decision = match &card {
            Card::Decided(answer) => Some(answer.clone()),
            Card::Open | Card::Unknown => timeout_as_none(wait.outcome().await)?,
        };
        if decision.as_deref() == Some(CANCELLED) {
            self.state.lock().offer(frames::confirm_expire(id_json));
        }
        Ok(decision.unwrap_or_else(|| match card {
            Card::Unknown => {
                Object::reopen(STILL_PENDING.into()).value("detail", UNKNOWN_CONFIRMATION).finish()
            }
            _ => STILL_PENDING.into(),
        }))
    }

    async fn recent_actions(&self, count: usize, kind: Option<&str>) -> Outcome {
        let owed = self.expect(Awaited::OwedLogs, None, Instant::now() + OWED_LOG_PATIENCE, None)?;
        if self.state.lock().owed_logs > 0 && timeout_as_none(owed.outcome().await)?.is_none() {
            self.state.lock().owed_logs = 0;
        }
        let log = self.log().await.map_err(|_| Fate::StoreDown)?;
        let is_wanted = |entry: &&String| {
            kind.is_none_or(|kind| {
                Fields::parse(entry).and_then(|entry| entry.text("kind")).is_some_and(|own| own == kind)
            })
        };
        let entries: Vec<_> = log.iter().filter(is_wanted).take(count).collect();
        self.audit_call(|detail| {
            detail
                .value("tool", "describe_recent_actions")
                .value("count", entries.len())
                .value("kindFilter", kind.map(clip))
        });
        Ok(Object::new().raw("entries", &lapgate_proto::json::array(entries)).finish())
    }

    /// The call has run, so a store that fails here must not fail it; the next call tries again.
    async fn activate(&self) {
        if self.scope.store().activate(self.scope.key(self.holder.tid), self.socket).await == Ok(true) {
            let mut state = self.state.lock();
            if !std::mem::replace(&mut state.activated, true) {
                state.offer(frames::ACTIVE);
            }
        }
    }
}
