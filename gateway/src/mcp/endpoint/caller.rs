//! Runs tools for a caller whose tab is named by a handle, or by its session's binding.

use std::sync::Arc;

use lapgate_proto::lap::{Call, Route};
use lapgate_store::{Binding, Digest, Secret, Session};
use tokio::time::Instant;

use super::{
    session_id::SessionId,
    sessions::{self, check_bearer},
};
use crate::{
    gateway::Scope,
    http::Visit,
    mcp::{
        invocation::{Action, Invocation},
        results::{self, DISCONNECTED, HANDLE_ENDED, HOW_TO_CONNECT, LapError, NEED_NEW_TOKEN, ToolResult},
        tools::Tool,
    },
    pairing::Payer,
    refusal::Refusal,
    secret::HANDLE,
    telemetry::audit::Subject,
};

pub struct Caller {
    pub visit: Visit,
    /// `None` in revision 2026-07-28.
    pub id: Option<SessionId>,
    /// `None` also for an id that is only rescuable.
    pub session: Option<Box<Session>>,
}

/// The step at which `connect_session` failed.
enum ConnectError {
    BadToken,
    Observe(Refusal),
    Other(Refusal),
}

impl<E: Into<Refusal>> From<E> for ConnectError {
    fn from(error: E) -> Self {
        match error.into() {
            Refusal::AuthFailed => Self::BadToken,
            refusal => Self::Other(refusal),
        }
    }
}

fn not_connected(advice: &str) -> String {
    format!("Not connected — {advice}")
}

impl Caller {
    fn scope(&self) -> Scope {
        self.visit.scope
    }

    /// The session's digest, and its binding.
    fn bound(&self) -> Option<(Digest, &Binding)> {
        Some((self.id?.digest, self.session.as_ref()?.binding.as_ref()?))
    }

    fn explain(&self, what: &str, refusal: &Refusal) -> String {
        self.scope().gateway.metrics.note_refusal(self.scope().realm.name, refusal.reason());
        LapError::from(refusal).explain(what)
    }

    pub async fn run(&self, Invocation { tool, action }: &Invocation) -> ToolResult {
        match action {
            Action::Call { handle, call } => self.call(tool, handle.as_deref(), call).await,
            // The endpoint serves its own tabs only, so it has no use for a url.
            Action::Connect { token, .. } => {
                Box::pin(self.connect(token)).await.map_err(|error| self.explain_connect(error))
            }
            Action::Disconnect { handle } => match Box::pin(self.disconnect(handle.as_deref())).await {
                Ok(()) => Ok(DISCONNECTED.into()),
                Err(refusal) => Err(self.explain(tool.name, &refusal)),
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
            (None, None) => return Err(not_connected(HOW_TO_CONNECT)),
        };
        scope.note_call("mcp", call.route(), began, &answer);
        answer.map_err(|refusal| {
            scope.audit_refusal(self.visit.address, Subject { tid, uid: None }, &refusal, |detail| {
                detail.value("tool", tool.name)
            });
            let text = self.explain(&format!("{} ({})", tool.name, call.route().path()), &refusal);
            if handle.is_some() && refusal == Refusal::AuthFailed {
                not_connected(HANDLE_ENDED)
            } else {
                text
            }
        })
    }

    async fn call_by_handle(&self, handle: &str, call: &Call) -> Result<String, Refusal> {
        let (scope, handle) = (self.scope(), HANDLE.digest(handle).ok_or(Refusal::AuthFailed)?);
        let mut pass = scope.admit(Secret::Handle(handle)).await?;
        let answer = pass.perform(call).await?;
        let was = pass.schema.unwrap_or_default();
        let Some(now) = new_schema(call, &answer, &was) else { return Ok(answer) };
        // If this fails, the notice is given again.
        let _ = scope.store().note_handle_schema(scope.key(pass.tid), handle, &now).await;
        Ok(results::with_schema_change(answer, &was, &now))
    }

    async fn call_by_binding(&self, id: Digest, binding: &Binding, call: &Call) -> Result<String, Refusal> {
        let (scope, bearer) = (self.scope(), binding.bearer);
        let pass = scope.admit_to(bearer.tid, Secret::Token(bearer.token)).await;
        if matches!(pass, Err(Refusal::AuthFailed))
            && self.session.as_ref().is_some_and(|session| !session.binding_dead)
        {
            Box::pin(scope.demote(bearer)).await?;
        }
        let answer = pass?.perform(call).await?;
        let Some(now) = new_schema(call, &answer, &binding.schema) else { return Ok(answer) };
        let _ = scope.store().note_session_schema(scope.realm.name, id, binding.handle, &now).await;
        Ok(results::with_schema_change(answer, &binding.schema, &now))
    }

    /// Changes nothing until the tab has answered, so a failed connect leaves the earlier binding.
    async fn connect(&self, token: &str) -> Result<String, ConnectError> {
        let (scope, began) = (self.scope(), Instant::now());
        let (bearer, pairing) = scope.verify(token).await?;
        let is_rescue = self.id.is_some() && self.session.is_none();
        if is_rescue {
            scope.allocate(Payer::Token(bearer.token)).await?;
            check_bearer(&self.visit).await?;
        }
        let observed = async {
            scope.admit_to(bearer.tid, Secret::Token(bearer.token)).await?.perform(&Call::Observe).await
        }
        .await;
        scope.note_call("mcp", Route::Observe, began, &observed);
        let observed = observed.map_err(ConnectError::Observe)?;

        let (handle, digest) = HANDLE.generate();
        let binding = &Binding { bearer, handle: digest, schema: results::schema_hash(&observed) };
        if let Some(id) = self.id {
            let bind = |limits: Arc<_>| async move {
                scope.store().bind_session(scope.realm.ledger(&limits), id.digest, binding).await
            };
            if !sessions::place(scope, is_rescue.then_some("rescued"), bind).await? {
                return Err(Refusal::SessionNotFound.into());
            }
        }
        let (store, cap) = (scope.store(), scope.realm.quota().max_sessions_per_identity);
        let index = store.index_secret(scope.key(bearer.tid), digest, pairing.expires_at - pairing.now);
        let Some(made_way) = tokio::try_join!(index, store.add_handle(scope.realm.name, binding, cap))?.1
        else {
            tokio::try_join!(scope.demote(bearer), scope.forget_secrets([digest]))?;
            return Err(ConnectError::BadToken);
        };
        // An index entry opens nothing by itself, and expires.
        let _ = scope.forget_secrets(made_way).await;
        Ok(results::connected(&observed, &handle))
    }

    fn explain_connect(&self, error: ConnectError) -> String {
        let (scope, address) = (self.scope(), self.visit.address);
        let (what, refusal) = match error {
            ConnectError::BadToken => (
                "connect_session",
                scope.realm.shield.failed_connects.check(&address).err().unwrap_or(Refusal::AuthFailed),
            ),
            ConnectError::Observe(refusal) => ("connect_session failed: observe", refusal),
            ConnectError::Other(refusal) => ("connect_session", refusal),
        };
        scope.audit_refusal(address, Subject::default(), &refusal, |detail| {
            detail.value("tool", "connect_session")
        });
        let text = self.explain(what, &refusal);
        match refusal {
            Refusal::AuthFailed => format!("Token is invalid or expired. {NEED_NEW_TOKEN}"),
            Refusal::SessionNotFound => {
                "connect_session failed: this MCP session was closed. Start a new one.".into()
            }
            _ => text,
        }
    }

    async fn disconnect(&self, handle: Option<&str>) -> Result<(), Refusal> {
        let (scope, bound) = (self.scope(), self.bound());
        let (handle, tid) = match (handle.map(|handle| HANDLE.digest(handle)), bound) {
            (Some(Some(handle)), _) => (handle, scope.locate(handle).await?),
            (None, Some((_, binding))) => (binding.handle, Some(binding.bearer.tid)),
            (Some(None), _) | (None, None) => return Ok(()),
        };
        if let Some((id, _)) = bound.filter(|(_, binding)| binding.handle == handle) {
            let evicted =
                scope.store().unbind_session(scope.realm.ledger(&scope.realm.limits()), id, handle).await?;
            scope.gateway.metrics.note_sessions(scope.realm.name, "evicted", evicted);
        }
        if let Some(tid) = tid {
            scope.store().drop_handle(scope.key(tid), handle).await?;
            scope.forget_secrets([handle]).await?;
        }
        Ok(())
    }
}

/// The app's schema hash, if this was an `observe` that found another than the caller was last shown.
fn new_schema(call: &Call, answer: &str, was: &str) -> Option<String> {
    (*call == Call::Observe).then(|| results::schema_hash(answer)).filter(|now| now != was)
}
