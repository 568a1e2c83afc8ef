//! Opens, finds, resurrects and ends sessions, behind three checks: the rate, the token, the ceilings.
//! `docs/quotas.md` has the rules, and `store/lua/lib/ledger.lua` a session's states.

use std::sync::Arc;

use lapgate_proto::quota::Rate;
use lapgate_store::{
    Admission, Bearer, Binding, ChargeId, Deletion, Digest, Limits, ListedSession, Presence, Session,
    StoreError,
};

use super::{client_names::ClientNames, id::SessionId};
use crate::{
    allocations::{Allocations, Payer},
    audit::{Audit, Subject},
    clock::now_ms,
    keyring::Keyring,
    limiter::Limiter,
    meter::Meter,
    principal::Client,
    quotas::Quotas,
    realm::Realm,
    refusal::Refusal,
    secret_index::SecretIndex,
};

/// Under a flood, a session can be dropped again between its resurrection and its use.
const RESURRECTION_ATTEMPTS: usize = 3;

/// What a request needs of its session, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// `connect_session`, which makes its own way in.
    Rescue,
    /// A tool can say "Not connected", and a notification needs no answer.
    IssuedId,
    LiveSession,
}

pub struct Sessions {
    pub(crate) realm: Arc<Realm>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) keyring: Arc<Keyring>,
    pub(crate) names: ClientNames,
    pub(crate) audit: Arc<Audit>,
    pub(crate) meter: Arc<dyn Meter>,
    /// By session, at [`Self::REQUEST_RATE`].
    pub(crate) requests: Limiter<Digest>,
}

impl Sessions {
    /// For requests other than tool calls, which `callRate` does not cover.
    pub(crate) const REQUEST_RATE: Rate = Rate::per_second(200);

    /// Returns the new session's id, which carries `revision`. `name` is what the client calls itself.
    pub async fn open(&self, client: Client, revision: u8, name: Option<&str>) -> Result<String, Refusal> {
        let admit = async {
            self.allocations.pay(Payer::Address(client.address)).await?;
            let bearer = self.bearer_of(client).await?;
            let rescue_until = now_ms() + self.quotas.current().rescue_window_ms;
            let text = SessionId::issue(&self.keyring, self.realm.name(), revision, rescue_until);
            let id = Digest::of(&text);
            let admit = |limits: Arc<Limits>| async move {
                self.realm.store.admit_session(self.realm.ledger(&limits), id, bearer).await
            };
            if self.place(admit).await? {
                self.count("admitted", 1);
            }
            if let Some(name) = name {
                self.names.write(id, name).await;
            }
            Ok(text)
        };
        admit.await.inspect_err(|refusal| self.audit_refusal(client, refusal))
    }

    /// What the session's client called itself, if that is still known.
    pub async fn client_name(&self, id: &SessionId) -> Option<String> {
        self.names.read(id.digest).await
    }

    /// For a request with no session: refuses a token that is given and bad.
    pub async fn check_token(&self, client: Client) -> Result<(), Refusal> {
        self.bearer_of(client).await.inspect_err(|refusal| self.audit_refusal(client, refusal))?;
        Ok(())
    }

    /// Charges one request that is not a tool call.
    pub fn check_rate(&self, id: &SessionId) -> Result<(), Refusal> {
        self.requests.check(&id.digest)
    }

    pub(super) async fn bearer_of(&self, client: Client) -> Result<Option<Bearer>, Refusal> {
        let Some(token) = client.token else { return Ok(None) };
        let (bearer, _) = self.secrets.verify(token).await?;
        Ok(Some(bearer))
    }

    /// `None` for a session that is not live, but whose id meets the request's need.
    pub(super) async fn resume(
        &self,
        client: Client,
        id: &SessionId,
        need: Need,
    ) -> Result<Option<Box<Session>>, Refusal> {
        let unless_id_will_do =
            |refusal| if need < Need::LiveSession && self.is_rescuable(id) { Ok(None) } else { Err(refusal) };
        for _ in 0..RESURRECTION_ATTEMPTS {
            let limits = self.quotas.limits();
            let dropped_at =
                match self.realm.store.touch_session(self.realm.ledger(&limits), id.digest).await? {
                    Presence::Live(session) => return Ok(Some(session)),
                    // Its client ended it, so it never comes back.
                    Presence::Deleted => return Err(Refusal::SessionNotFound),
                    // It is forgotten, and only a rescue can bring it back.
                    Presence::Unknown => return unless_id_will_do(Refusal::SessionNotFound),
                    // It is dropped. A rescue is about to bring it back, and need not find room among the anonymous.
                    Presence::Dormant { .. } if need == Need::Rescue && self.is_rescuable(id) => {
                        return Ok(None);
                    }
                    Presence::Dormant { stamp } => stamp,
                };
            match Box::pin(self.resurrect(client, id, dropped_at)).await {
                // It is live again, and anonymous.
                Ok(true) => return Ok(Some(Box::default())),
                // Another request has resurrected or deleted it; the store says which.
                Ok(false) => {}
                Err(refusal @ (Refusal::RateLimited { .. } | Refusal::SessionCapacity)) => {
                    return unless_id_will_do(refusal);
                }
                Err(refusal) => return Err(refusal),
            }
        }
        unless_id_will_do(Refusal::SessionCapacity)
    }

    /// Issued by this realm and in time, whatever the store remembers of it.
    fn is_rescuable(&self, id: &SessionId) -> bool {
        self.quotas.current().rescue_window_ms > 0
            && id.rescue_until() > now_ms()
            && id.was_issued_by(&self.keyring, self.realm.name())
    }

    async fn resurrect(&self, client: Client, id: &SessionId, dropped_at: u64) -> Result<bool, Refusal> {
        let admit = async {
            self.check_rate(id)?;
            // Requests that race to undo one drop name one charge, on whichever replica they are.
            let [a, b, c, d, ..] = Digest::of(format!("{} {dropped_at}", id.digest)).0;
            self.allocations.pay_once(Payer::Address(client.address), ChargeId([a, b, c, d])).await?;
            self.bearer_of(client).await?;
            let admit = |limits: Arc<Limits>| async move {
                self.realm.store.resurrect_session(self.realm.ledger(&limits), id.digest).await
            };
            self.place(admit).await
        };
        let placed = admit.await;
        match &placed {
            Ok(true) => self.count("resurrected", 1),
            Ok(false) => {}
            Err(refusal) => {
                self.audit.record_refusal(client.address, Subject::default(), refusal, |detail| {
                    let detail = detail.value("endpoint", &self.realm.settings().mcp_path);
                    match refusal {
                        Refusal::RateLimited { .. } => detail.value("reason", "resurrect"),
                        _ => detail.value("resurrect", true),
                    }
                })
            }
        }
        placed
    }

    /// Binds the session to a pairing. If it was not live, that is a rescue, which the caller has allowed.
    pub(super) async fn bind(
        &self,
        id: &SessionId,
        binding: &Binding,
        is_rescue: bool,
    ) -> Result<(), Refusal> {
        let bind = |limits: Arc<Limits>| async move {
            self.realm.store.bind_session(self.realm.ledger(&limits), id.digest, binding).await
        };
        if !self.place(bind).await? {
            return Err(Refusal::SessionNotFound);
        }
        if is_rescue {
            self.count("rescued", 1);
        }
        Ok(())
    }

    pub(super) async fn unbind(&self, id: Digest, handle: Digest) -> Result<(), StoreError> {
        let evicted =
            self.realm.store.unbind_session(self.realm.ledger(&self.quotas.limits()), id, handle).await?;
        self.count("evicted", evicted);
        Ok(())
    }

    /// Frees the authenticated slots of a dead token's sessions.
    pub(crate) async fn demote(&self, bearer: Bearer) -> Result<(), StoreError> {
        let evicted =
            self.realm.store.demote_sessions(self.realm.ledger(&self.quotas.limits()), bearer).await?;
        self.count("evicted", evicted);
        Ok(())
    }

    /// Ends a session for good, as its client asks.
    pub async fn delete(&self, id: &SessionId) -> Result<(), Refusal> {
        let deletion = Deletion {
            rescue_until: id.rescue_until(),
            signed: self.is_rescuable(id),
            request: ChargeId::random(),
        };
        if !self
            .realm
            .store
            .delete_session(self.realm.ledger(&self.quotas.limits()), id.digest, deletion)
            .await?
        {
            return Err(Refusal::SessionNotFound);
        }
        self.count("deleted", 1);
        Ok(())
    }

    /// Drops a session and ends its handle, as an administrator asks. False if it was not live.
    pub async fn evict(&self, id: Digest) -> Result<bool, StoreError> {
        let store = &self.realm.store;
        let Some(session) = store.evict_session(self.realm.ledger(&self.quotas.limits()), id).await? else {
            return Ok(false);
        };
        if let Some(binding) = &session.binding {
            store.drop_handle(self.realm.key(binding.bearer.tid), binding.handle).await?;
        }
        self.count("evicted", 1);
        self.audit.record(
            Subject { tid: session.identity(), ..Subject::default() },
            "session-evicted",
            |detail| detail.value("by", "admin").value("ref", id.to_string()),
        );
        Ok(true)
    }

    /// `after` is the cursor of the last session seen, or empty.
    pub async fn page(&self, after: &str, size: usize) -> Result<Vec<ListedSession>, StoreError> {
        self.realm.store.list_sessions(self.realm.name(), after, size).await
    }

    /// Runs one of the store's admissions. False if the session was not placed.
    async fn place<F>(&self, admit: impl Fn(Arc<Limits>) -> F) -> Result<bool, Refusal>
    where
        F: Future<Output = Result<Admission, StoreError>>,
    {
        match self.quotas.under_current_limits(Admission::StaleLimits, admit).await? {
            Admission::Placed { evicted } => {
                self.count("evicted", evicted);
                Ok(true)
            }
            Admission::AlreadyLive | Admission::Gone => Ok(false),
            Admission::Full => Err(Refusal::SessionCapacity),
            Admission::StaleLimits => Err(Refusal::Unavailable("the quota is being changed; retry shortly")),
        }
    }

    fn count(&self, event: &'static str, count: u64) {
        self.meter.note_sessions(self.realm.name(), event, count);
    }

    fn audit_refusal(&self, client: Client, refusal: &Refusal) {
        self.audit.record_refusal(client.address, Subject::default(), refusal, |detail| {
            detail.value("endpoint", &self.realm.settings().mcp_path)
        });
    }
}
