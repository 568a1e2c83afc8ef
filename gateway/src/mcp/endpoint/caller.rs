//! Runs tools for a caller whose tab is named by a handle, or by its session's binding.

use lapgate_mcp::{
    errors::{NoTab, Step, ToolError},
    invocation::{Action, Invocation},
    results::{self, DISCONNECTED, ToolResult},
    tools::Tool,
};
use lapgate_proto::lap::{Call, schema_hash};
use lapgate_store::{Binding, Digest, Secret, Session};
use tokio::time::Instant;

use super::{early_gate::EarlyGate, session_id::SessionId};
use crate::{gateway::Scope, http::Visit, refusal::Refusal, secret::HANDLE, telemetry::audit::Subject};

pub struct Caller {
    pub visit: Visit,
    /// `None` in revision 2026-07-28.
    pub id: Option<SessionId>,
    /// `None` also for an id that is only rescuable.
    pub session: Option<Box<Session>>,
    pub gate: EarlyGate,
}

impl Caller {
    pub fn without_session(visit: Visit) -> Self {
        Self { visit, id: None, session: None, gate: EarlyGate::default() }
    }

    pub fn scope(&self) -> Scope {
        self.visit.scope
    }

    /// The session's digest, and its binding.
    pub fn bound(&self) -> Option<(Digest, &Binding)> {
        Some((self.id?.digest, self.session.as_ref()?.binding.as_ref()?))
    }

    pub fn explain(&self, step: Step, refusal: &Refusal) -> ToolError {
        self.scope().gateway.metrics.note_refusal(self.scope().realm.name, refusal.reason());
        ToolError::refused(step, refusal.to_lap_error())
    }

    pub async fn run(&self, Invocation { tool, action }: &Invocation) -> ToolResult {
        match action {
            Action::Call { handle, call } => self.call(tool, handle.as_deref(), call).await,
            // The endpoint serves its own tabs only, so it has no use for a url.
            Action::Connect { token, .. } => Box::pin(self.connect(token)).await,
            Action::Disconnect { handle } => match Box::pin(self.disconnect(handle.as_deref())).await {
                Ok(()) => Ok(DISCONNECTED.into()),
                Err(refusal) => Err(self.explain(Step::Disconnect, &refusal)),
            },
        }
    }

    async fn call(&self, tool: &Tool, handle: Option<&str>, call: &Call) -> ToolResult {
        let (scope, began) = (self.scope(), Instant::now());
        let (tid, answer) = match (handle, self.bound()) {
            (Some(handle), _) => (None, self.call_by_handle(handle, call).await),
            (None, Some((id, binding))) => {
                (Some(binding.bearer.tid), self.call_by_binding(id, binding, call).await)
            }
            (None, None) => return Err(ToolError::NotConnected(NoTab::NoHandle)),
        };
        scope.note_call("mcp", call.route(), began, &answer);
        answer.map_err(|refusal| {
            scope.audit_refusal(self.visit.address, Subject { tid, uid: None }, &refusal, |detail| {
                detail.value("tool", tool.name)
            });
            let text = self.explain(Step::Call { tool: tool.name, route: call.route() }, &refusal);
            if handle.is_some() && refusal == Refusal::AuthFailed {
                ToolError::NotConnected(NoTab::HandleEnded)
            } else {
                text
            }
        })
    }

    async fn call_by_handle(&self, handle: &str, call: &Call) -> Result<String, Refusal> {
        let (scope, handle) = (self.scope(), HANDLE.digest(handle).ok_or(Refusal::AuthFailed)?);
        let mut pass = self.gate.admit(scope, None, Secret::Handle(handle)).await?;
        let answer = pass.perform(call).await?;
        let was = pass.schema.unwrap_or_default();
        let Some(now) = new_schema(call, &answer, &was) else { return Ok(answer) };
        // If this fails, the notice is given again.
        let _ = scope.store().note_handle_schema(scope.key(pass.tid), handle, &now).await;
        Ok(results::with_schema_change(answer, &was, &now))
    }

    async fn call_by_binding(&self, id: Digest, binding: &Binding, call: &Call) -> Result<String, Refusal> {
        let (scope, bearer) = (self.scope(), binding.bearer);
        let answer = self
            .gate
            .admit(scope, Some(bearer.tid), Secret::Token(bearer.token))
            .await?
            .perform(call)
            .await?;
        let Some(now) = new_schema(call, &answer, &binding.schema) else { return Ok(answer) };
        let _ = scope.store().note_session_schema(scope.realm.name, id, binding.handle, &now).await;
        Ok(results::with_schema_change(answer, &binding.schema, &now))
    }
}

/// The app's schema hash, if this was an `observe` that found another than the caller was last shown.
fn new_schema(call: &Call, answer: &str, was: &str) -> Option<String> {
    (*call == Call::Observe).then(|| schema_hash(answer)).filter(|now| now != was)
}
