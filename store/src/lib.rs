//! All of lapgate's shared state, behind one trait with two back ends.
//!
//! Each method of [`Store`] is one atomic decision on one Redis Cluster slot, and is safe to repeat.
//! [`MemoryStore`] is the embedded default and the executable model of [`RedisStore`].
//!
//! [`Store`] is released, so it gains no method: one more would break whoever implements it. A new concern
//! gets a trait of its own, which both back ends implement and only the service that needs it holds.

mod accounts;
mod back_end;
mod catalog;
mod clock;
mod error;
mod ids;
mod ledger;
mod memory;
mod pairing;
mod policies;
mod readers;
mod redis;
mod remarks;
mod session_gate;
mod storage;
mod stored_quota;

use async_trait::async_trait;
use lapgate_proto::quota::Rate;

pub use crate::{
    accounts::*,
    back_end::BackEnd,
    catalog::{CatalogStore, StoredCatalog},
    clock::ManualClock,
    error::{Cause, StoreError},
    ids::{ChargeId, Digest, PairingKey, SocketId, Tid},
    ledger::*,
    memory::MemoryStore,
    pairing::*,
    policies::Policies,
    readers::Readers,
    redis::{
        CredentialSource, Credentials, FailureObserver, InvalidRedisUrl, Observer, RedisHooks, RedisMemory,
        RedisOptions, RedisStore,
    },
    remarks::{PairingRemarks, Remark, Remarks},
    session_gate::{GatedCall, REPLICA_PREFIX, SessionCall, SessionGate},
    storage::*,
};

pub type Result<T> = std::result::Result<T, StoreError>;

#[async_trait]
pub trait Store: Send + Sync {
    /// Notes which pairing a token or handle belongs to.
    async fn index_secret(&self, pairing: PairingKey<'_>, secret: Digest, ttl_ms: u64) -> Result<()>;
    /// Only a hint: the pairing itself says whether the secret is good.
    async fn locate_secret(&self, realm: &str, secret: Digest) -> Result<Option<Tid>>;
    async fn forget_secret(&self, realm: &str, secret: Digest) -> Result<()>;

    /// Takes a token from `caller`'s bucket, or says how many milliseconds to wait.
    async fn spend_allocation(
        &self,
        realm: &str,
        caller: Digest,
        rate: Rate,
        charge: ChargeId,
    ) -> Result<Option<u64>>;

    /// Takes a place on a roster. Without `limits` it only extends a place that is held.
    async fn reserve_pairing(
        &self,
        pairing: PairingKey<'_>,
        roster: Roster,
        ttl_ms: u64,
        limits: Option<&Limits>,
    ) -> Result<Reservation>;
    async fn release_pairing(&self, pairing: PairingKey<'_>, roster: Roster) -> Result<()>;
    async fn list_roster(
        &self,
        realm: &str,
        roster: Roster,
        after: Option<RosterEntry>,
        size: usize,
    ) -> Result<Vec<RosterEntry>>;

    /// Returns when the token expires.
    async fn create_pairing(&self, pairing: PairingKey<'_>, new: &NewPairing<'_>) -> Result<u64>;
    async fn read_pairing(&self, pairing: PairingKey<'_>) -> Result<Option<Pairing>>;
    /// Checks the secret, spends the rate (given a `charge`), touches, and names the socket's owner.
    async fn gate_call(
        &self,
        pairing: PairingKey<'_>,
        secret: Secret,
        rules: CallRules,
        charge: Option<ChargeId>,
    ) -> Result<Gate>;
    /// Gives the pairing to a socket; `None` if the token or the grace is over.
    async fn attach_tab(
        &self,
        pairing: PairingKey<'_>,
        token: Digest,
        sliding_ms: u64,
        owner: &Owner,
    ) -> Result<Option<Attached>>;
    /// Starts the grace; false if the pairing is no longer this socket's.
    async fn detach_tab(&self, pairing: PairingKey<'_>, socket: SocketId, grace: Grace) -> Result<bool>;
    /// Starts the grace of a tab that may be back at once, and so counts as moving for the first `hold_ms` of it.
    async fn detach_tab_holding_calls(
        &self,
        pairing: PairingKey<'_>,
        socket: SocketId,
        grace: Grace,
        _hold_ms: u64,
    ) -> Result<bool> {
        self.detach_tab(pairing, socket, grace).await
    }
    /// Marks a socket's first successful call; false if the pairing is no longer this socket's.
    async fn activate(&self, pairing: PairingKey<'_>, socket: SocketId) -> Result<bool>;
    /// The deciding step of a claim; `None` unless the pairing is pending-resume with the old token.
    async fn rotate_token(&self, pairing: PairingKey<'_>, rotation: Rotation) -> Result<Option<Rotated>>;
    /// Returns the handles that it ended.
    async fn revoke_pairing(&self, pairing: PairingKey<'_>) -> Result<Vec<Digest>>;

    /// Returns the handles that made way; `None` if the token is no longer the pairing's.
    async fn add_handle(&self, realm: &str, binding: &Binding, cap: u64) -> Result<Option<Vec<Digest>>>;
    async fn drop_handle(&self, pairing: PairingKey<'_>, handle: Digest) -> Result<()>;
    async fn note_handle_schema(&self, pairing: PairingKey<'_>, handle: Digest, schema: &str) -> Result<()>;

    async fn append_log(&self, pairing: PairingKey<'_>, batch: &LogBatch) -> Result<()>;
    /// Oldest first.
    async fn read_log(&self, pairing: PairingKey<'_>) -> Result<Vec<LogBatch>>;
    /// Returns what was stored before. The first decision stands, and a proposal replaces nothing.
    async fn put_confirm(
        &self,
        pairing: PairingKey<'_>,
        id: Digest,
        confirm: &Confirm,
    ) -> Result<Option<Confirm>>;
    async fn get_confirm(&self, pairing: PairingKey<'_>, id: Digest) -> Result<Option<Confirm>>;

    async fn admit_session(
        &self,
        ledger: Ledger<'_>,
        id: Digest,
        bearer: Option<Bearer>,
    ) -> Result<Admission>;
    async fn resurrect_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Admission>;
    /// Admits the session again if it has been dropped; the caller vouches that the id was issued.
    async fn bind_session(&self, ledger: Ledger<'_>, id: Digest, binding: &Binding) -> Result<Admission>;
    /// Ends the binding that has this handle. Returns how many sessions made way.
    async fn unbind_session(&self, ledger: Ledger<'_>, id: Digest, handle: Digest) -> Result<u64>;
    /// Takes away the standing that a dead token gave. Returns how many sessions made way.
    async fn demote_sessions(&self, ledger: Ledger<'_>, token: Bearer) -> Result<u64>;
    async fn touch_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Presence>;
    async fn note_session_schema(&self, realm: &str, id: Digest, handle: Digest, schema: &str) -> Result<()>;
    /// False if there was nothing to end.
    async fn delete_session(&self, ledger: Ledger<'_>, id: Digest, deletion: Deletion) -> Result<bool>;
    async fn evict_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Option<Session>>;
    /// `after` is the [`ListedSession::cursor`] of the last one seen, or empty.
    async fn list_sessions(&self, realm: &str, after: &str, size: usize) -> Result<Vec<ListedSession>>;
    /// Reclaims a slice of what has expired, and reads usage and the override.
    async fn tend_ledger(&self, ledger: Ledger<'_>) -> Result<LedgerReport>;
    async fn write_quota(&self, realm: &str, write: &QuotaWrite) -> Result<QuotaWritten>;

    /// Returns whether the lease was still good. A `ttl_ms` of 0 gives it up.
    async fn renew_lease(&self, replica: &str, ttl_ms: u64) -> Result<bool>;
    async fn list_replicas(&self) -> Result<Vec<String>>;
}
