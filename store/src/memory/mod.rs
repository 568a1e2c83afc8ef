//! The embedded back end: one process, nothing kept across a restart.

mod accounts;
mod bucket;
mod catalog;
mod collections;
mod ledger;
mod log_index;
mod pairing;
mod policies;
mod readers;
mod remarks;
mod storage;
mod users;

use std::{
    collections::HashMap,
    time::{SystemTime, UNIX_EPOCH},
};

use async_trait::async_trait;
use lapgate_proto::{policy::Policy, quota::Rate};
use parking_lot::Mutex;

use self::{
    bucket::Bucket,
    collections::{Expiring, Scores},
    ledger::{Sessions, Step},
    log_index::LogIndex,
    pairing::Record,
    users::Users,
};
use crate::*;

const RESERVE_SLICE: usize = 32;

#[derive(Default)]
struct Realm {
    secrets: Expiring<Digest, Tid>,
    buckets: Expiring<Digest, Bucket>,
    rosters: Expiring<Roster, Scores<Tid>>,
    pairings: Expiring<Tid, Box<Record>>,
    sessions: Sessions,
    logs: LogIndex,
    users: Users,
}

impl Realm {
    fn record(&mut self, tid: Tid, now: u64) -> Option<&mut Record> {
        self.pairings.get(tid, now).map(|record| record.at(now))
    }

    /// Keeps the record for as long as its token lives.
    fn keep(&mut self, tid: Tid, now: u64) {
        if let Some(expires_at) = self.record(tid, now).map(|record| record.pairing().expires_at) {
            self.pairings.expire_at(tid, expires_at, now);
        }
    }

    fn reserve(
        &mut self,
        tid: Tid,
        roster: Roster,
        until: u64,
        ceiling: Option<u64>,
        now: u64,
    ) -> Reservation {
        let mut places = self.rosters.take(roster, now).unwrap_or_default();
        places.take_lowest(now, RESERVE_SLICE);
        let held = places.score(tid);
        let fits = held.is_some() || ceiling.is_some_and(|ceiling| places.count() < ceiling);
        if fits {
            places.set(tid, until.max(held.unwrap_or(0)));
        }
        let kept_until = places.order().last().map(|(expiry, _)| *expiry);
        self.rosters.insert(roster, places, kept_until.unwrap_or(0));
        if fits { Reservation::Reserved } else { Reservation::Full }
    }
}

#[derive(Default)]
pub struct MemoryStore {
    realms: Mutex<HashMap<String, Realm>>,
    leases: Mutex<HashMap<String, u64>>,
    catalog: Mutex<StoredCatalog>,
    clock: Option<ManualClock>,
}

impl MemoryStore {
    pub fn with_clock(clock: ManualClock) -> Self {
        Self { clock: Some(clock), ..Self::default() }
    }

    fn micros(&self) -> u64 {
        match &self.clock {
            Some(clock) => clock.micros(),
            None => SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64,
        }
    }

    /// Runs one atomic step, which is given the time in microseconds.
    fn locked<T>(&self, name: &str, step: impl FnOnce(&mut Realm, u64) -> T) -> Result<T> {
        let mut realms = self.realms.lock();
        Ok(match realms.get_mut(name) {
            Some(realm) => step(realm, self.micros()),
            None => step(realms.entry(name.to_owned()).or_default(), self.micros()),
        })
    }

    fn in_realm<T>(&self, name: &str, step: impl FnOnce(&mut Realm, u64) -> T) -> Result<T> {
        self.locked(name, |realm, micros| step(realm, micros / 1000))
    }

    fn on_record<T>(&self, key: PairingKey<'_>, step: impl FnOnce(&mut Record) -> T) -> Result<Option<T>> {
        self.in_realm(key.realm, |realm, now| realm.record(key.tid, now).map(step))
    }

    fn on_ledger<T>(&self, ledger: Ledger<'_>, step: impl FnOnce(Step<'_>) -> T) -> Result<T> {
        self.locked(ledger.realm, |realm, micros| step(realm.sessions.step(ledger.limits, micros)))
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn index_secret(&self, key: PairingKey<'_>, secret: Digest, ttl_ms: u64) -> Result<()> {
        self.in_realm(key.realm, |realm, now| realm.secrets.insert(secret, key.tid, now + ttl_ms))
    }

    async fn locate_secret(&self, realm: &str, secret: Digest) -> Result<Option<Tid>> {
        self.in_realm(realm, |realm, now| realm.secrets.get(secret, now).copied())
    }

    async fn forget_secret(&self, realm: &str, secret: Digest) -> Result<()> {
        self.in_realm(realm, |realm, now| _ = realm.secrets.take(secret, now))
    }

    async fn spend_allocation(
        &self,
        realm: &str,
        caller: Digest,
        rate: Rate,
        charge: ChargeId,
    ) -> Result<Option<u64>> {
        self.in_realm(realm, |realm, now| {
            if realm.buckets.get(caller, now).is_none() {
                realm.buckets.insert(caller, Bucket::default(), now);
            }
            let wait = realm.buckets.get(caller, now)?.spend(rate, charge, now).err();
            if wait.is_none() {
                realm.buckets.expire_at(caller, now + rate.window_ms(), now);
            }
            wait
        })
    }

    async fn reserve_pairing(
        &self,
        key: PairingKey<'_>,
        roster: Roster,
        ttl_ms: u64,
        limits: Option<&Limits>,
    ) -> Result<Reservation> {
        self.in_realm(key.realm, |realm, now| {
            if roster == Roster::Realm && limits.is_some_and(|limits| realm.sessions.is_stale(limits)) {
                return Reservation::StaleLimits;
            }
            realm.reserve(key.tid, roster, now + ttl_ms, limits.map(|limits| limits.ceiling_of(roster)), now)
        })
    }

    async fn release_pairing(&self, key: PairingKey<'_>, roster: Roster) -> Result<()> {
        self.in_realm(key.realm, |realm, now| {
            _ = realm.rosters.get(roster, now).map(|places| places.remove(key.tid))
        })
    }

    async fn list_roster(
        &self,
        realm: &str,
        roster: Roster,
        after: Option<RosterEntry>,
        size: usize,
    ) -> Result<Vec<RosterEntry>> {
        self.in_realm(realm, |realm, now| {
            let Some(places) = realm.rosters.get(roster, now) else { return Vec::new() };
            let page = places.page(after.map(|after| (after.expires_at, after.tid)), now, size);
            page.map(|(expires_at, tid)| RosterEntry { expires_at, tid }).collect()
        })
    }

    async fn create_pairing(&self, key: PairingKey<'_>, new: &NewPairing<'_>) -> Result<u64> {
        self.in_realm(key.realm, |realm, now| {
            if let Some(record) = realm.record(key.tid, now) {
                return record.pairing().expires_at;
            }
            let expiry = now + new.token_ttl_ms.min(UNPAIRED_TTL_MS);
            realm.pairings.insert(key.tid, Box::new(Record::new(new, now)), expiry);
            now + new.token_ttl_ms
        })
    }

    async fn read_pairing(&self, key: PairingKey<'_>) -> Result<Option<Pairing>> {
        self.on_record(key, |record| record.pairing().clone())
    }

    async fn gate_call(
        &self,
        key: PairingKey<'_>,
        secret: Secret,
        rules: CallRules,
        charge: Option<ChargeId>,
    ) -> Result<Gate> {
        Ok(self.on_record(key, |record| record.gate(secret, rules, charge))?.unwrap_or(Gate::Denied))
    }

    async fn attach_tab(
        &self,
        key: PairingKey<'_>,
        token: Digest,
        sliding_ms: u64,
        owner: &Owner,
    ) -> Result<Option<Attached>> {
        self.in_realm(key.realm, |realm, now| {
            realm.record(key.tid, now)?.attach(token, sliding_ms, owner).inspect(|_| realm.keep(key.tid, now))
        })
    }

    async fn detach_tab(&self, key: PairingKey<'_>, socket: SocketId, grace: Grace) -> Result<bool> {
        self.detach_tab_holding_calls(key, socket, grace, 0).await
    }

    async fn detach_tab_holding_calls(
        &self,
        key: PairingKey<'_>,
        socket: SocketId,
        grace: Grace,
        hold_ms: u64,
    ) -> Result<bool> {
        Ok(self.on_record(key, |record| record.detach(socket, grace, hold_ms))?.unwrap_or(false))
    }

    async fn activate(&self, key: PairingKey<'_>, socket: SocketId) -> Result<bool> {
        Ok(self.on_record(key, |record| record.activate(socket))?.unwrap_or(false))
    }

    async fn rotate_token(&self, key: PairingKey<'_>, rotation: Rotation) -> Result<Option<Rotated>> {
        self.in_realm(key.realm, |realm, now| {
            let record = realm.record(key.tid, now)?;
            let is_repeat = record.pairing().token == Some(rotation.new);
            let rotated = record.rotate(rotation)?;
            if !is_repeat {
                realm.keep(key.tid, now);
            }
            Some(rotated)
        })
    }

    async fn revoke_pairing(&self, key: PairingKey<'_>) -> Result<Vec<Digest>> {
        self.in_realm(key.realm, |realm, now| {
            let handles = realm.record(key.tid, now).map(Record::revoke).unwrap_or_default();
            let expiry = realm.pairings.expiry(key.tid).unwrap_or(0).min(now + REVOKED_TTL_MS);
            realm.pairings.expire_at(key.tid, expiry, now);
            handles
        })
    }

    async fn add_handle(&self, realm: &str, binding: &Binding, cap: u64) -> Result<Option<Vec<Digest>>> {
        let key = PairingKey { realm, tid: binding.bearer.tid };
        Ok(self.on_record(key, |record| record.add_handle(binding, cap))?.flatten())
    }

    async fn drop_handle(&self, key: PairingKey<'_>, handle: Digest) -> Result<()> {
        self.on_record(key, |record| record.drop_handle(handle)).map(drop)
    }

    async fn note_handle_schema(&self, key: PairingKey<'_>, handle: Digest, schema: &str) -> Result<()> {
        self.on_record(key, |record| record.note_schema(handle, schema)).map(drop)
    }

    async fn append_log(&self, key: PairingKey<'_>, batch: &LogBatch) -> Result<()> {
        self.on_record(key, |record| record.append_log(batch)).map(drop)
    }

    async fn read_log(&self, key: PairingKey<'_>) -> Result<Vec<LogBatch>> {
        Ok(self.on_record(key, |record| record.log())?.unwrap_or_default())
    }

    async fn put_confirm(
        &self,
        key: PairingKey<'_>,
        id: Digest,
        confirm: &Confirm,
    ) -> Result<Option<Confirm>> {
        Ok(self.on_record(key, |record| record.put_confirm(id, confirm))?.flatten())
    }

    async fn get_confirm(&self, key: PairingKey<'_>, id: Digest) -> Result<Option<Confirm>> {
        Ok(self.on_record(key, |record| record.confirm(id))?.flatten())
    }

    async fn admit_session(
        &self,
        ledger: Ledger<'_>,
        id: Digest,
        bearer: Option<Bearer>,
    ) -> Result<Admission> {
        self.on_ledger(ledger, |step| step.admit(id, bearer))
    }

    async fn resurrect_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Admission> {
        self.on_ledger(ledger, |step| step.resurrect(id))
    }

    async fn bind_session(&self, ledger: Ledger<'_>, id: Digest, binding: &Binding) -> Result<Admission> {
        self.on_ledger(ledger, |step| step.bind(id, binding))
    }

    async fn unbind_session(&self, ledger: Ledger<'_>, id: Digest, handle: Digest) -> Result<u64> {
        self.on_ledger(ledger, |step| step.unbind(id, handle))
    }

    async fn demote_sessions(&self, ledger: Ledger<'_>, token: Bearer) -> Result<u64> {
        self.on_ledger(ledger, |step| step.demote(token))
    }

    async fn touch_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Presence> {
        self.on_ledger(ledger, |step| step.touch(id))
    }

    async fn note_session_schema(&self, realm: &str, id: Digest, handle: Digest, schema: &str) -> Result<()> {
        self.in_realm(realm, |realm, _| realm.sessions.note_schema(id, handle, schema))
    }

    async fn delete_session(&self, ledger: Ledger<'_>, id: Digest, deletion: Deletion) -> Result<bool> {
        self.on_ledger(ledger, |step| step.delete(id, deletion))
    }

    async fn evict_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Option<Session>> {
        self.on_ledger(ledger, |step| step.evict(id))
    }

    async fn list_sessions(&self, realm: &str, after: &str, size: usize) -> Result<Vec<ListedSession>> {
        self.in_realm(realm, |realm, _| realm.sessions.list(after, size))
    }

    async fn tend_ledger(&self, ledger: Ledger<'_>) -> Result<LedgerReport> {
        Ok(self.tend_with_policy(ledger).await?.0)
    }

    async fn write_quota(&self, realm: &str, write: &QuotaWrite) -> Result<QuotaWritten> {
        self.write_with_policy(realm, write, &Policy::default()).await
    }

    async fn renew_lease(&self, replica: &str, ttl_ms: u64) -> Result<bool> {
        let (mut leases, now) = (self.leases.lock(), self.micros() / 1000);
        leases.retain(|_, expiry| *expiry > now);
        Ok(leases.insert(replica.to_owned(), now + ttl_ms).is_some())
    }

    async fn list_replicas(&self) -> Result<Vec<String>> {
        let (leases, now) = (self.leases.lock(), self.micros() / 1000);
        let mut live: Vec<_> = leases.iter().filter(|(_, expiry)| **expiry > now).collect();
        live.sort_by_key(|&(replica, expiry)| (expiry, replica));
        Ok(live.into_iter().map(|(replica, _)| replica.clone()).collect())
    }
}
