//! `connect_session` and `disconnect_session`: they make and end a handle, and with it a session's binding.

use std::{net::IpAddr, sync::Arc};

use lapgate_proto::{json::Object, quota::Rate};
use lapgate_store::{Bearer, Binding, Digest};

use super::{guesses::Guesses, ledger::Sessions, reader_notes::ReaderNotes, tool_calls::Resumed};
use crate::{
    allocations::{Allocations, Payer},
    caller::Caller,
    calls::Calls,
    limiter::Limiter,
    principal::{Client, Principal},
    quotas::Quotas,
    realm::Realm,
    refusal::Refusal,
    secret::Token,
    secret_index::SecretIndex,
};

pub struct Bindings {
    pub(crate) realm: Arc<Realm>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) guesses: Arc<Guesses>,
    pub(crate) notes: Arc<ReaderNotes>,
    /// By address, at [`Self::BAD_TOKEN_RATE`].
    pub(crate) bad_tokens: Limiter<IpAddr>,
}

/// A token that was good a moment ago.
pub struct Vouched {
    bearer: Bearer,
    token_life_ms: u64,
    /// The request's session has been dropped, and is admitted again.
    is_rescue: bool,
}

impl Bindings {
    pub(crate) const BAD_TOKEN_RATE: Rate = Rate::per_minute(120);

    /// The first step of `connect_session`. It changes no binding, so one that fails later leaves the earlier one.
    pub async fn check(
        &self,
        client: Client,
        session: Option<&Resumed>,
        token: Token,
    ) -> Result<Vouched, Refusal> {
        let verified = self.secrets.verify(token).await;
        if let Err(Refusal::AuthFailed) = verified {
            self.bad_tokens.check(&client.address)?;
        }
        let (bearer, pairing) = verified?;
        let is_rescue = session.is_some_and(|session| !session.is_live);
        if is_rescue {
            self.allocations.pay(Payer::Token(bearer.token)).await?;
            self.sessions.bearer_of(client).await?;
        }
        Ok(Vouched { bearer, token_life_ms: pairing.expires_at - pairing.now, is_rescue })
    }

    /// Makes `handle` one of the token's tab, and binds the request's session to it if there is one. `schema` is the
    /// app's schema hash as the caller is shown it.
    pub async fn connect(
        &self,
        Vouched { bearer, token_life_ms, is_rescue }: Vouched,
        session: Option<&Resumed>,
        handle: &str,
        schema: String,
        notes: &str,
        caller: Caller,
    ) -> Result<(), Refusal> {
        let binding = Binding { bearer, handle: Digest::of(handle), schema };
        self.notes.write(bearer.tid, binding.handle, notes).await?;
        if let Some(session) = session {
            self.sessions.bind(&session.id, &binding, is_rescue).await?;
            self.guesses.learn(session.id.digest, Some(&binding));
        }
        self.add_handle(&binding, token_life_ms).await?;
        self.calls.trail.record(bearer.tid, Some(caller), "connect", Object::new());
        Ok(())
    }

    async fn add_handle(&self, binding: &Binding, token_life_ms: u64) -> Result<(), Refusal> {
        let cap = self.quotas.current().max_sessions_per_identity;
        let ((), made_way) = tokio::try_join!(
            self.secrets.add(binding.bearer.tid, binding.handle, token_life_ms),
            self.realm.store.add_handle(self.realm.name(), binding, cap),
        )?;
        let Some(made_way) = made_way else {
            // The token has died since it was checked, so what was just made of it is undone.
            let handle = [binding.handle];
            tokio::try_join!(self.sessions.demote(binding.bearer), self.secrets.forget(&handle))?;
            return Err(Refusal::AuthFailed);
        };
        // An index entry opens nothing by itself, and expires.
        let _ = self.secrets.forget(&made_way).await;
        Ok(())
    }

    /// Ends the principal's handle, and the binding of the request's session if it has that handle.
    /// `caller` names who asks, given their notes.
    pub async fn disconnect(
        &self,
        principal: Principal<'_>,
        session: Option<&Resumed>,
        caller: impl FnOnce(&str) -> Caller,
    ) -> Result<(), Refusal> {
        let (handle, tid) = match principal {
            Principal::Session { binding, .. } => (binding.handle, Some(binding.bearer.tid)),
            Principal::Handle(handle) => {
                let Ok(handle) = handle.digest() else { return Ok(()) };
                (handle, self.secrets.locate(handle).await?)
            }
            // A token is ended by a revoke.
            Principal::Token(_) => return Ok(()),
        };
        let caller = match self.calls.locate(principal).await {
            Ok(located) => self.calls.announce_leaving(located, caller).await,
            Err(_) => caller(""),
        };
        self.unbind(session, handle).await?;
        if let Some(tid) = tid {
            self.realm.store.drop_handle(self.realm.key(tid), handle).await?;
            self.secrets.forget(&[handle]).await?;
            self.calls.trail.record(tid, Some(caller), "disconnect", Object::new());
        }
        Ok(())
    }

    /// For a disconnect on a session that is bound to nothing.
    pub async fn disconnect_again(&self, session: Option<&Resumed>) -> Result<(), Refusal> {
        self.unbind(session, Digest([0; 32])).await
    }

    /// The store is asked even if the session lacks this handle, as an earlier disconnect may have left its mark.
    async fn unbind(&self, session: Option<&Resumed>, handle: Digest) -> Result<(), Refusal> {
        let Some(session) = session else { return Ok(()) };
        Ok(self.sessions.unbind(session.id.digest, handle).await?)
    }
}
