//! A realm's MCP sessions: the model of `lua/lib/ledger.lua` and the scripts that include it.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound,
};

use lapgate_proto::{policy::Policy, quota::Quota};

use super::collections::{Expiring, Scores};
use crate::{ledger::member_name, *};

const ADMISSION_SLICE: usize = 32;

#[derive(Default)]
pub struct Sessions {
    records: HashMap<Digest, Session>,
    /// Last seen, in microseconds.
    authenticated: Scores<Digest>,
    anonymous: Scores<Digest>,
    /// When each anonymous session was created.
    anonymous_created: Scores<Digest>,
    members: BTreeMap<String, Digest>,
    /// When each was dropped, in microseconds.
    dropped: Scores<Digest>,
    /// When each dropped session was created.
    dropped_created: Scores<Digest>,
    pub deleted: Expiring<Digest, ChargeId>,
    pub quota: Option<(Override, Policy)>,
}

impl Sessions {
    pub fn is_stale(&self, limits: &Limits) -> bool {
        self.quota.as_ref().map_or("", |(quota, _)| &quota.revision) != limits.revision
    }

    pub fn usage(&self, pairings: u64) -> Usage {
        Usage {
            sessions: self.records.len() as u64,
            provisional: self.anonymous.count(),
            resurrectable: self.dropped.count(),
            pairings,
        }
    }

    pub fn note_schema(&mut self, id: Digest, handle: Digest, schema: &str) {
        let binding = self.records.get_mut(&id).and_then(|session| session.binding.as_mut());
        if let Some(binding) = binding.filter(|binding| binding.handle == handle) {
            schema.clone_into(&mut binding.schema);
        }
    }

    pub fn list(&self, after: &str, size: usize) -> Vec<ListedSession> {
        let listed = |(_, &id): (&String, &Digest)| {
            let seen = self.authenticated.score(id).or(self.anonymous.score(id))?;
            Some(ListedSession { id, session: self.records.get(&id)?.clone(), last_seen_at: seen / 1000 })
        };
        self.members
            .range::<str, _>((Bound::Excluded(after), Bound::Unbounded))
            .take(size)
            .filter_map(listed)
            .collect()
    }

    pub fn write_quota(&mut self, write: &QuotaWrite, policy: &Policy) -> QuotaWritten {
        let (owner, revision) =
            self.quota.as_ref().map_or(("", ""), |(quota, _)| (&quota.owner, &quota.revision));
        if !owner.is_empty() && owner != write.owner && !write.force {
            return QuotaWritten::OwnedBy(owner.to_owned());
        }
        if revision == write.revision(policy) {
            return QuotaWritten::Unchanged;
        }
        let (owner, revision) = (write.owner.clone(), write.revision(policy));
        self.quota = write.spec.map(|spec| (Override { spec, owner, revision }, policy.clone()));
        QuotaWritten::Changed
    }

    /// One decision, at one instant and under one set of limits.
    pub fn step<'a>(&'a mut self, limits: &'a Limits, micros: u64) -> Step<'a> {
        Step {
            stale: self.is_stale(limits),
            all: self,
            quota: &limits.quota,
            micros,
            now: micros / 1000,
            evicted: 0,
        }
    }
}

pub struct Step<'a> {
    all: &'a mut Sessions,
    quota: &'a Quota,
    stale: bool,
    micros: u64,
    now: u64,
    evicted: u64,
}

fn new_session(created_at: u64) -> Session {
    Session { created_at, admitted: None, binding: None, binding_dead: false }
}

impl Step<'_> {
    pub fn admit(mut self, id: Digest, admitted: Option<Bearer>) -> Admission {
        if self.stale {
            return Admission::StaleLimits;
        }
        self.sweep(ADMISSION_SLICE);
        match self.live(id) {
            Some(_) => Admission::Placed { evicted: 0 },
            None => self.place(id, Session { admitted, ..new_session(self.now) }),
        }
    }

    pub fn resurrect(mut self, id: Digest) -> Admission {
        if self.stale {
            return Admission::StaleLimits;
        }
        self.sweep(ADMISSION_SLICE);
        if self.live(id).is_some() {
            return Admission::AlreadyLive;
        }
        match self.created_at_of_dropped(id) {
            Some(created_at) => self.place(id, new_session(created_at)),
            None => Admission::Gone,
        }
    }

    pub fn bind(mut self, id: Digest, binding: &Binding) -> Admission {
        if self.stale {
            return Admission::StaleLimits;
        }
        if self.all.deleted.get(id, self.now).is_some() {
            return Admission::Gone;
        }
        self.sweep(ADMISSION_SLICE);
        let session =
            self.live(id).unwrap_or_else(|| new_session(self.created_at_of_dropped(id).unwrap_or(self.now)));
        self.place(id, Session { binding: Some(binding.clone()), binding_dead: false, ..session })
    }

    pub fn unbind(mut self, id: Digest, handle: Digest) -> u64 {
        let has_handle =
            |session: &Session| session.binding.as_ref().is_some_and(|bound| bound.handle == handle);
        if let Some(session) = self.live(id).filter(has_handle) {
            self.replace(id, Session { binding: None, binding_dead: false, ..session });
        }
        self.evicted
    }

    pub fn demote(mut self, dead: Bearer) -> u64 {
        for id in self.sessions_of(dead.tid) {
            let Some(mut session) = self.live(id) else { continue };
            let bound = session.binding.as_ref().is_some_and(|binding| binding.bearer.token == dead.token);
            let admitted = session.admitted.take_if(|bearer| bearer.token == dead.token).is_some();
            if bound || admitted {
                session.binding_dead |= bound;
                self.replace(id, session);
            }
        }
        self.evicted
    }

    pub fn touch(self, id: Digest) -> Presence {
        let created_at = match self.all.records.get(&id) {
            Some(session) if self.is_in_time(id, session) => {
                let is_anonymous = session.identity().is_none();
                let seen = if is_anonymous { &mut self.all.anonymous } else { &mut self.all.authenticated };
                seen.set(id, self.micros);
                return Presence::Live(Box::new(session.clone()));
            }
            Some(session) => Some(session.created_at),
            None if self.all.deleted.get(id, self.now).is_some() => return Presence::Deleted,
            None => self.all.dropped_created.score(id),
        };
        match created_at {
            Some(at) if self.is_young(at) && self.quota.max_resurrectable_sessions > 0 => {
                Presence::Dormant { stamp: self.all.dropped.score(id).unwrap_or(0) }
            }
            _ => Presence::Unknown,
        }
    }

    pub fn delete(mut self, id: Digest, deletion: Deletion) -> bool {
        let known = match self.all.deleted.get(id, self.now) {
            Some(request) => *request == deletion.request,
            None => {
                self.live(id).is_some()
                    || self.created_at_of_dropped(id).is_some()
                    || deletion.signed && deletion.rescue_until > self.now
            }
        };
        if known {
            self.remove(id);
            self.forget_dropped(id);
            self.all.deleted.insert(
                id,
                deletion.request,
                deletion.rescue_until.max(self.now + DELETED_TTL_MS),
            );
        }
        known
    }

    pub fn evict(mut self, id: Digest) -> Option<Session> {
        let session = self.live(id)?;
        self.drop_session(id);
        Some(session)
    }

    /// Reclaims at most `slice` expired entries of each kind. True if more may be left.
    pub fn sweep(&mut self, slice: usize) -> bool {
        let created_by = self.now.saturating_sub(self.quota.unauthenticated_max_lifetime_ms);
        let dropped = self.all.dropped_created.lowest(created_by, slice);
        dropped.iter().for_each(|id| self.forget_dropped(*id));
        let old = self.all.anonymous_created.lowest(created_by, slice);
        let idle = self.all.authenticated.lowest(self.idle_before(), slice);
        old.iter().chain(&idle).for_each(|id| self.drop_session(*id));
        self.trim_dropped(slice);
        [dropped, old, idle].iter().any(|ids| ids.len() == slice)
    }

    fn idle_before(&self) -> u64 {
        self.micros.saturating_sub(self.quota.idle_ttl_ms * 1000)
    }

    fn is_young(&self, created_at: u64) -> bool {
        created_at + self.quota.unauthenticated_max_lifetime_ms > self.now
    }

    fn is_in_time(&self, id: Digest, session: &Session) -> bool {
        match self.all.authenticated.score(id) {
            Some(last_seen) => last_seen > self.idle_before(),
            None => self.is_young(session.created_at),
        }
    }

    /// The session, unless a clock has run out, which drops it.
    fn live(&mut self, id: Digest) -> Option<Session> {
        let session = self.all.records.get(&id)?;
        if self.is_in_time(id, session) {
            return Some(session.clone());
        }
        self.drop_session(id);
        None
    }

    fn created_at_of_dropped(&self, id: Digest) -> Option<u64> {
        self.all.dropped_created.score(id).filter(|created_at| self.is_young(*created_at))
    }

    fn sessions_of(&self, tid: Tid) -> Vec<Digest> {
        self.all.members.range(format!("{tid}:")..format!("{tid};")).map(|(_, id)| *id).collect()
    }

    fn remove(&mut self, id: Digest) -> Option<Session> {
        let all = &mut *self.all;
        let session = all.records.remove(&id)?;
        all.members.remove(&member_name(session.identity(), id));
        [&mut all.authenticated, &mut all.anonymous, &mut all.anonymous_created]
            .into_iter()
            .for_each(|set| set.remove(id));
        Some(session)
    }

    fn forget_dropped(&mut self, id: Digest) {
        self.all.dropped.remove(id);
        self.all.dropped_created.remove(id);
    }

    fn trim_dropped(&mut self, slice: usize) {
        let excess = self.all.dropped.count().saturating_sub(self.quota.max_resurrectable_sessions);
        for id in self.all.dropped.lowest(u64::MAX, slice.min(excess as usize)) {
            self.forget_dropped(id);
        }
    }

    fn drop_session(&mut self, id: Digest) {
        if let Some(session) = self.remove(id).filter(|session| self.is_young(session.created_at)) {
            self.all.dropped.set(id, self.micros);
            self.all.dropped_created.set(id, session.created_at);
            self.trim_dropped(1);
        }
    }

    /// The sessions of `tid` that must go, least recently seen first, for `id` to fit under its cap.
    fn surplus_of(&self, tid: Tid, id: Digest) -> Vec<Digest> {
        let mut others = self.sessions_of(tid);
        others.retain(|other| *other != id);
        others.sort_by_key(|other| self.all.authenticated.score(*other));
        others.truncate((others.len() + 1).saturating_sub(self.quota.max_sessions_per_identity as usize));
        others
    }

    /// Writes the session and evicts what must make way for it, or changes nothing.
    fn place(&mut self, id: Digest, session: Session) -> Admission {
        let identity = session.identity();
        let surplus = identity.map(|tid| self.surplus_of(tid, id)).unwrap_or_default();
        let others = self.all.anonymous.count() - u64::from(self.all.anonymous.score(id).is_some());
        let mut to_evict = 0;
        if !self.all.records.contains_key(&id) {
            to_evict =
                ((self.all.records.len() - surplus.len()) as u64 + 1).saturating_sub(self.quota.max_sessions);
        }
        if identity.is_none() {
            to_evict = to_evict.max((others + 1).saturating_sub(self.quota.max_unauthenticated_sessions));
        }
        if to_evict > others {
            return Admission::Full;
        }

        self.remove(id);
        self.forget_dropped(id);
        for other in surplus.into_iter().chain(self.all.anonymous.lowest(u64::MAX, to_evict as usize)) {
            self.drop_session(other);
            self.evicted += 1;
        }
        self.all.members.insert(member_name(identity, id), id);
        if identity.is_some() {
            self.all.authenticated.set(id, self.micros);
        } else {
            self.all.anonymous.set(id, self.micros);
            self.all.anonymous_created.set(id, session.created_at);
        }
        self.all.records.insert(id, session);
        Admission::Placed { evicted: self.evicted }
    }

    /// Puts back a session that lost a credential; if that was its last, its anonymous lifetime starts anew.
    fn replace(&mut self, id: Digest, mut session: Session) {
        if session.identity().is_none() && self.all.authenticated.score(id).is_some() {
            session.created_at = self.now;
        }
        self.place(id, session);
    }
}
