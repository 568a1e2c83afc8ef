//! What the store knows of a realm's MCP sessions and quota.

use lapgate_proto::{
    policy::Policy,
    quota::{Quota, QuotaSpec},
};

use crate::{ChargeId, Digest, Roster, Tid, stored_quota::StoredQuota};

/// The least time that a DELETE is remembered: longer than any `connect_session` under way.
pub const DELETED_TTL_MS: u64 = 60_000;

/// A replica's copy of the quota. Admissions check its revision, so none goes by an old ceiling.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Limits {
    pub quota: Quota,
    /// Of the override that `quota` includes; empty without one.
    pub revision: String,
}

impl Limits {
    pub(crate) fn ceiling_of(&self, roster: Roster) -> u64 {
        match roster {
            Roster::Realm => self.quota.max_pairings,
            Roster::User(_) => self.quota.max_pairings_per_user,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Ledger<'a> {
    pub realm: &'a str,
    pub limits: &'a Limits,
}

/// A verified token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bearer {
    pub tid: Tid,
    pub token: Digest,
}

/// What one `connect_session` made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub bearer: Bearer,
    pub handle: Digest,
    /// The schema hash that the client was last shown.
    pub schema: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Session {
    /// When its anonymous lifetime last started.
    pub created_at: u64,
    /// The token that came with `initialize`.
    pub admitted: Option<Bearer>,
    pub binding: Option<Binding>,
    /// The binding's token is known to have died.
    pub binding_dead: bool,
}

impl Session {
    /// The token that makes it authenticated; `None` while it is anonymous.
    pub fn standing(&self) -> Option<Bearer> {
        match &self.binding {
            Some(binding) if !self.binding_dead => Some(binding.bearer),
            _ => self.admitted,
        }
    }

    /// The pairing that it counts against.
    pub fn identity(&self) -> Option<Tid> {
        self.standing().map(|bearer| bearer.tid)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Placed {
        evicted: u64,
    },
    /// Another request resurrected it first.
    AlreadyLive,
    /// Deleted, or (for a resurrection) forgotten.
    Gone,
    Full,
    /// The override has changed: read it and try again.
    StaleLimits,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Presence {
    Live(Box<Session>),
    /// Dropped, and able to come back. `stamp` differs each time that it is dropped.
    Dormant {
        stamp: u64,
    },
    Deleted,
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct Deletion {
    /// As the id states it.
    pub rescue_until: u64,
    /// The id could be rescued even if the store has forgotten it.
    pub signed: bool,
    pub request: ChargeId,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedSession {
    pub id: Digest,
    pub session: Session,
    pub last_seen_at: u64,
}

impl ListedSession {
    pub fn cursor(&self) -> String {
        member_name(self.session.identity(), self.id)
    }
}

/// Sorts sessions by the pairing that they count against.
pub(crate) fn member_name(identity: Option<Tid>, id: Digest) -> String {
    format!("{}:{id}", identity.map(|tid| tid.to_string()).unwrap_or_default())
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub sessions: u64,
    /// The anonymous ones among them.
    pub provisional: u64,
    /// Dropped sessions that can come back.
    pub resurrectable: u64,
    pub pairings: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Override {
    pub spec: QuotaSpec,
    /// Empty when anyone may change it.
    pub owner: String,
    pub revision: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LedgerReport {
    pub usage: Usage,
    pub more_expired: bool,
    pub quota: Option<Override>,
}

#[derive(Debug, Clone)]
pub struct QuotaWrite {
    /// `None` clears the override.
    pub spec: Option<QuotaSpec>,
    pub owner: String,
    pub force: bool,
}

impl QuotaWrite {
    pub(crate) fn stored(&self, policy: &Policy) -> StoredQuota {
        self.spec.as_ref().map(|spec| StoredQuota::of(spec, policy)).unwrap_or_default()
    }

    /// Follows from the content, so writing the same again, even after a wipe, changes nothing.
    pub(crate) fn revision(&self, policy: &Policy) -> String {
        if self.spec.is_none() {
            return String::new();
        }
        let StoredQuota { first_keys, later_keys } = self.stored(policy);
        Digest::of(first_keys + &later_keys + &self.owner).short()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum QuotaWritten {
    Changed,
    Unchanged,
    OwnedBy(String),
}
