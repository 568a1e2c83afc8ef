//! The one store operation of a call: it checks the secret, spends the rate, and says where the tab is.

use std::sync::Arc;

use lapgate_store::{
    Bearer, Binding, CallRules, ChargeId, Digest, Gate as Verdict, Owner, Secret, SessionCall, SessionGate,
    StoreError, Tid, Wanted,
};

use super::tiers::Tiers;
use crate::{
    caller::Caller,
    journal,
    quotas::Quotas,
    realm::Realm,
    refusal::{Pause, Refusal},
};

pub struct Gate {
    pub realm: Arc<Realm>,
    pub quotas: Arc<Quotas>,
    pub store: Arc<dyn SessionGate>,
    pub tiers: Tiers,
}

/// A secret, and the pairing that it seems to belong to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Located {
    pub tid: Tid,
    pub(crate) secret: Secret,
    /// The hash of the handle that `connect_session` made for this caller.
    pub(crate) reader: Option<Digest>,
}

impl From<Bearer> for Located {
    fn from(Bearer { tid, token }: Bearer) -> Self {
        Self { tid, secret: Secret::Token(token), reader: None }
    }
}

impl From<&Binding> for Located {
    fn from(Binding { bearer, handle, .. }: &Binding) -> Self {
        Self { reader: Some(*handle), ..Self::from(*bearer) }
    }
}

/// Proof that a call has passed the gate.
#[derive(Clone)]
pub struct Pass {
    located: Located,
    /// `None` once the call is paid for. A call for a moving tab pays when the tab is back.
    charge: Option<ChargeId>,
    /// `None` while the tab is moving.
    pub(super) destination: Option<Destination>,
    /// For a handle: the schema hash that its holder was last shown.
    pub(crate) schema: String,
    /// What the door has noted of this reader.
    pub notes: String,
    /// `None` while the realm has no tiers.
    tier: Option<Arc<str>>,
    /// The door names them once it has the notes.
    pub caller: Option<Caller>,
    /// For a signed-in call: its user's hash and its grant's id, which were good when it began.
    pub(crate) grant: Option<(Digest, String)>,
}

#[derive(Clone)]
pub(super) struct Destination {
    pub owner: Owner,
    /// No call has succeeded on this socket yet.
    pub is_first: bool,
}

impl Pass {
    fn unchecked(located: Located, charge: Option<ChargeId>) -> Self {
        Self {
            located,
            charge,
            destination: None,
            schema: String::new(),
            notes: String::new(),
            tier: None,
            caller: None,
            grant: None,
        }
    }

    fn follow(&mut self, answer: Result<(Verdict, String), StoreError>) -> Result<(), Refusal> {
        let (verdict, notes) = answer?;
        self.notes = notes;
        match verdict {
            Verdict::Open { owner, first, schema } => {
                self.charge = None;
                self.destination = Some(Destination { owner, is_first: first });
                self.schema = schema;
            }
            Verdict::Moving { .. } => self.destination = None,
            Verdict::Denied => return Err(Refusal::AuthFailed),
            Verdict::Limited { retry_ms } => return Err(Refusal::RateLimited { retry_ms }),
            Verdict::Unpaired => return Err(Refusal::Paused(Pause::SHORTLY)),
            Verdict::Away { grace_left_ms } => return Err(Refusal::Paused(Pause::for_grace(grace_left_ms))),
        }
        Ok(())
    }

    pub(crate) fn located(&self) -> Located {
        self.located
    }

    pub fn tid(&self) -> Tid {
        self.located.tid
    }

    pub fn reader(&self) -> Option<Digest> {
        self.located.reader
    }

    pub(super) fn tier(&self) -> &str {
        self.tier.as_deref().unwrap_or_default()
    }

    /// Whether the socket that it names is of a tab that keeps a journal.
    pub(super) fn leads_to_journal(&self) -> bool {
        self.destination.as_ref().is_some_and(|destination| journal::is_kept_on(destination.owner.socket))
    }
}

impl Gate {
    pub async fn admit(&self, located: Located) -> Result<Pass, Refusal> {
        self.admit_for(located, Some(ChargeId::random())).await
    }

    /// For a call of the gateway's own, which spends none of the rate.
    pub(crate) async fn admit_free(&self, located: Located) -> Result<Pass, Refusal> {
        self.admit_for(located, None).await
    }

    async fn admit_for(&self, located: Located, charge: Option<ChargeId>) -> Result<Pass, Refusal> {
        let mut pass = Pass::unchecked(located, charge);
        self.check(&mut pass).await?;
        Ok(pass)
    }

    /// As [`Self::admit`], for a call to the pairing of `binding`. It also says whether the session still has that.
    pub(crate) async fn admit_on_session(
        &self,
        located: Located,
        session: Digest,
        binding: &Binding,
    ) -> Result<(bool, Result<Pass, Refusal>), Refusal> {
        let mut pass = Pass::unchecked(located, Some(ChargeId::random()));
        let (rules, limits) = (self.rules_for(&mut pass).await?, self.quotas.limits());
        let (ledger, Located { secret, reader, .. }) = (self.realm.ledger(&limits), located);
        let call = SessionCall { ledger, session, binding, secret, reader, rules, charge: pass.charge };
        let gated = self.store.gate_session(call).await?;
        Ok((gated.is_bound, pass.follow(gated.gate).map(|()| pass)))
    }

    /// Refuses a call whose grant has ended since it began.
    pub(super) async fn check_grant(&self, pass: &Pass) -> Result<(), Refusal> {
        let Some((user, id)) = &pass.grant else { return Ok(()) };
        let wanted = Wanted { grant: id, ..Wanted::default() };
        let account = self.realm.accounts.read_account(self.realm.account(*user), wanted).await?;
        if account.grant.is_none() { Err(Refusal::AuthRequired) } else { Ok(()) }
    }

    /// Asks the store, and brings the pass up to date. However often it is asked, a call pays once.
    pub(super) async fn check(&self, pass: &mut Pass) -> Result<(), Refusal> {
        self.check_grant(pass).await?;
        let Located { tid, secret, reader } = pass.located;
        let rules = self.rules_for(pass).await?;
        pass.follow(self.store.gate_reader(self.realm.key(tid), secret, reader, rules, pass.charge).await)
    }

    /// Also notes the pass's tier.
    async fn rules_for(&self, pass: &mut Pass) -> Result<CallRules, Refusal> {
        let (quota, policy) = (self.quotas.current(), self.quotas.policy());
        if !policy.tiers.is_empty() {
            pass.tier = Some(Box::pin(self.tiers.of(pass.tid(), pass.located.secret.digest())).await?);
        }
        Ok(CallRules {
            rate: policy.tiers.get(pass.tier()).and_then(|tier| tier.call_rate).unwrap_or(quota.call_rate),
            sliding_ms: self.realm.settings().sliding_ttl_ms,
            handle_idle_ms: quota.idle_ttl_ms,
        })
    }
}
