//! `connect_session` and `disconnect_session`.

use std::sync::Arc;

use lapgate_mcp::{
    errors::{Step, ToolError},
    results::{self, ToolResult},
};
use lapgate_proto::lap::{Call, Route, schema_hash};
use lapgate_store::{Binding, Secret};
use tokio::time::Instant;

use super::{
    caller::Caller,
    sessions::{self, check_bearer},
};
use crate::{pairing::Payer, refusal::Refusal, secret::HANDLE, telemetry::audit::Subject};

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

impl Caller {
    pub async fn connect(&self, token: &str) -> ToolResult {
        self.bind(token).await.map_err(|error| self.explain_connect(error))
    }

    /// Changes nothing until the tab has answered, so a failed connect leaves the earlier binding.
    async fn bind(&self, token: &str) -> Result<String, ConnectError> {
        let (scope, began) = (self.scope(), Instant::now());
        let (bearer, pairing) = scope.verify(token).await?;
        let is_rescue = self.id.is_some() && self.session.is_none();
        if is_rescue {
            scope.allocate(Payer::Token(bearer.token)).await?;
            check_bearer(&self.visit).await?;
        }
        let observed = async {
            scope.admit(bearer.tid, Secret::Token(bearer.token)).await?.perform(&Call::Observe).await
        }
        .await;
        scope.note_call("mcp", Route::Observe, began, &observed);
        let observed = observed.map_err(ConnectError::Observe)?;

        let (handle, digest) = HANDLE.generate();
        let binding = &Binding { bearer, handle: digest, schema: schema_hash(&observed) };
        if let Some(id) = self.id {
            let bind = |limits: Arc<_>| async move {
                scope.store().bind_session(scope.realm.ledger(&limits), id.digest, binding).await
            };
            if !sessions::place(scope, is_rescue.then_some("rescued"), bind).await? {
                return Err(Refusal::SessionNotFound.into());
            }
            scope.realm.bindings.insert(id.digest, bearer);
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

    fn explain_connect(&self, error: ConnectError) -> ToolError {
        let (scope, address) = (self.scope(), self.visit.address);
        let (what, refusal) = match error {
            ConnectError::BadToken => (
                Step::Connect,
                scope.realm.shield.failed_connects.check(&address).err().unwrap_or(Refusal::AuthFailed),
            ),
            ConnectError::Observe(refusal) => (Step::FirstObserve, refusal),
            ConnectError::Other(refusal) => (Step::Connect, refusal),
        };
        scope.audit_refusal(address, Subject::default(), &refusal, |detail| {
            detail.value("tool", "connect_session")
        });
        let text = self.explain(what, &refusal);
        match refusal {
            Refusal::AuthFailed => ToolError::BadToken,
            Refusal::SessionNotFound => ToolError::SessionClosed,
            _ => text,
        }
    }

    pub async fn disconnect(&self, handle: Option<&str>) -> Result<(), Refusal> {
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
