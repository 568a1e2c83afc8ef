//! One pairing and the decisions on it.

use std::collections::{BTreeMap, VecDeque};

use super::bucket::Bucket;
use crate::*;

/// A handle with its schema hash, or a reader with its notes.
struct Entry {
    seen: u64,
    text: String,
}

type Entries = BTreeMap<Digest, Entry>;

/// Writes an entry, and returns the least recently seen others, which made way for it.
fn put_within(entries: &mut Entries, key: Digest, entry: Entry, cap: u64) -> Vec<Digest> {
    entries.remove(&key);
    let mut dropped: Vec<Digest> = entries.keys().copied().collect();
    dropped.sort_by_key(|key| entries.get(key).map(|entry| entry.seen));
    dropped.truncate((dropped.len() + 1).saturating_sub(cap as usize));
    for key in &dropped {
        entries.remove(key);
    }
    entries.insert(key, entry);
    dropped
}

pub struct Record {
    pairing: Pairing,
    /// While it has no socket, calls are held until then.
    moving_until: u64,
    bucket: Bucket,
    handles: Entries,
    readers: Entries,
    remarks: PairingRemarks,
    log: VecDeque<LogBatch>,
    log_until: u64,
    /// With their expiries.
    confirms: BTreeMap<Digest, (u64, Confirm)>,
}

/// As Redis has them: each batch behind the byte that counts its entries.
fn stored_bytes(log: &VecDeque<LogBatch>) -> usize {
    log.iter().map(|batch| 1 + batch.sealed.len()).sum()
}

impl Record {
    pub fn new(new: &NewPairing<'_>, now: u64) -> Self {
        let pairing = Pairing {
            now,
            status: Status::AwaitingWs,
            token: Some(new.token),
            uid: new.uid.map(str::to_owned),
            owner_only: new.owner_only,
            origin: new.origin.to_owned(),
            label: None,
            created_at: now,
            expires_at: now + new.token_ttl_ms,
            last_seen_at: now,
            resume_until: None,
            owner: None,
        };
        Self {
            pairing,
            moving_until: 0,
            bucket: Bucket::default(),
            handles: Entries::new(),
            readers: Entries::new(),
            remarks: PairingRemarks::default(),
            log: VecDeque::new(),
            log_until: 0,
            confirms: BTreeMap::new(),
        }
    }

    /// Brings the record up to `now`. Every other method relies on it.
    pub fn at(&mut self, now: u64) -> &mut Self {
        self.pairing.now = now;
        if self.pairing.is_lapsed() {
            self.pairing.status = Status::PendingResume;
        }
        if self.log_until < now {
            self.log = VecDeque::new();
        }
        self.confirms.retain(|_, (expiry, _)| *expiry > now);
        self
    }

    pub fn pairing(&self) -> &Pairing {
        &self.pairing
    }

    pub fn gate(&mut self, secret: Secret, rules: CallRules, charge: Option<ChargeId>) -> Gate {
        let (now, pairing) = (self.pairing.now, &mut self.pairing);
        let handle = match secret {
            _ if !pairing.is_alive(rules.sliding_ms) => return Gate::Denied,
            Secret::Token(token) if pairing.token == Some(token) => None,
            Secret::Token(_) => return Gate::Denied,
            Secret::Handle(handle) => match self.handles.get_mut(&handle) {
                Some(handle) if handle.seen + rules.handle_idle_ms > now => Some(handle),
                _ => return Gate::Denied,
            },
        };
        let Some(owner) = pairing.owner.clone() else {
            let grace_left_ms = pairing.resume_until.unwrap_or(0).saturating_sub(now);
            return match pairing.status {
                Status::PendingResume if self.moving_until > now && grace_left_ms > 0 => {
                    Gate::Moving { grace_left_ms }
                }
                Status::PendingResume => Gate::Away { grace_left_ms },
                _ => Gate::Unpaired,
            };
        };
        if let Some(charge) = charge {
            if let Err(retry_ms) = self.bucket.spend(rules.rate, charge, now) {
                return Gate::Limited { retry_ms };
            }
            pairing.last_seen_at = now;
        }
        let schema = match handle {
            Some(handle) => {
                handle.seen = now;
                handle.text.clone()
            }
            None => String::new(),
        };
        Gate::Open { owner, first: pairing.status == Status::AwaitingClaude, schema }
    }

    pub fn attach(&mut self, token: Digest, sliding_ms: u64, owner: &Owner) -> Option<Attached> {
        if !self.pairing.accepts(token, sliding_ms) || self.pairing.is_lapsed() {
            return None;
        }
        if self.is_on(owner.socket) {
            return Some(Attached { resumed: self.pairing.status == Status::Active, replaced: None });
        }
        let pairing = &mut self.pairing;
        let resumed = pairing.status == Status::PendingResume;
        pairing.status = if resumed { Status::Active } else { Status::AwaitingClaude };
        if resumed {
            pairing.label.get_or_insert_with(|| "(reconnected)".into());
        }
        (pairing.last_seen_at, pairing.resume_until) = (pairing.now, None);
        (self.moving_until, self.log_until) = (0, pairing.expires_at);
        self.remarks.absence = String::new();
        Some(Attached { resumed, replaced: pairing.owner.replace(owner.clone()) })
    }

    fn is_on(&self, socket: SocketId) -> bool {
        self.pairing.owner.as_ref().is_some_and(|owner| owner.socket == socket)
    }

    pub fn detach(&mut self, socket: SocketId, grace: Grace, hold_ms: u64) -> bool {
        if !self.is_on(socket) {
            return false;
        }
        let (until, pairing) = (self.pairing.now + grace.ms, &mut self.pairing);
        (pairing.status, pairing.resume_until, pairing.owner) = (Status::PendingResume, Some(until), None);
        self.moving_until = if grace.moving { until } else { pairing.now + hold_ms };
        self.log_until = until.min(pairing.expires_at);
        true
    }

    pub fn activate(&mut self, socket: SocketId) -> bool {
        let (current, pairing) = (self.is_on(socket), &mut self.pairing);
        if current && pairing.status == Status::AwaitingClaude {
            pairing.status = Status::Active;
            pairing.label = pairing.uid.clone().or(pairing.label.take()).or_else(|| Some("Claude".into()));
        }
        current
    }

    pub fn rotate(&mut self, rotation: Rotation) -> Option<Rotated> {
        let now = self.pairing.now;
        if self.pairing.token == Some(rotation.new) {
            return Some(Rotated { expires_at: self.pairing.expires_at, ended_handles: Vec::new() });
        }
        if !self.pairing.accepts(rotation.old, 0) || self.pairing.status != Status::PendingResume {
            return None;
        }
        if self.pairing.is_lapsed() {
            self.drop_app_data();
        }
        let pairing = &mut self.pairing;
        (pairing.token, pairing.status, pairing.last_seen_at) = (Some(rotation.new), Status::Active, now);
        pairing.expires_at = now + rotation.token_ttl_ms;
        pairing.resume_until = Some(now + rotation.socket_due_ms);
        pairing.label.get_or_insert_with(|| "(resumed)".into());
        self.moving_until = 0;
        Some(Rotated { expires_at: pairing.expires_at, ended_handles: self.end_handles() })
    }

    pub fn revoke(&mut self) -> Vec<Digest> {
        let pairing = &mut self.pairing;
        (pairing.status, pairing.token, pairing.owner, pairing.resume_until) =
            (Status::Revoked, None, None, None);
        self.drop_app_data();
        self.end_handles()
    }

    fn drop_app_data(&mut self) {
        (self.log, self.confirms) = Default::default();
    }

    fn end_handles(&mut self) -> Vec<Digest> {
        self.readers.clear();
        std::mem::take(&mut self.handles).into_keys().collect()
    }

    pub fn add_handle(&mut self, binding: &Binding, cap: u64) -> Option<Vec<Digest>> {
        if self.pairing.token != Some(binding.bearer.token) {
            return None;
        }
        let handle = Entry { seen: self.pairing.now, text: binding.schema.clone() };
        Some(put_within(&mut self.handles, binding.handle, handle, cap))
    }

    pub fn drop_handle(&mut self, handle: Digest) {
        self.handles.remove(&handle);
    }

    pub fn note_schema(&mut self, handle: Digest, schema: &str) {
        if let Some(handle) = self.handles.get_mut(&handle) {
            schema.clone_into(&mut handle.text);
        }
    }

    pub fn note_reader(&mut self, reader: Digest, notes: &str, cap: u64) {
        if self.pairing.token.is_some() {
            put_within(&mut self.readers, reader, Entry { seen: self.pairing.now, text: notes.into() }, cap);
        }
    }

    /// Returns its notes.
    pub fn touch_reader(&mut self, reader: Digest) -> String {
        let Some(reader) = self.readers.get_mut(&reader) else { return String::new() };
        reader.seen = self.pairing.now;
        reader.text.clone()
    }

    pub fn remarks(&self) -> &PairingRemarks {
        &self.remarks
    }

    pub fn write_remark(&mut self, remark: Remark, text: &str) {
        match remark {
            _ if self.pairing.token.is_none() => {}
            Remark::Tier => self.remarks.tier = text.into(),
            Remark::Absence if self.pairing.owner.is_none() => self.remarks.absence = text.into(),
            Remark::Absence => {}
        }
    }

    pub fn append_log(&mut self, batch: &LogBatch) {
        let is_past_grace = self.pairing.resume_until.is_some_and(|until| until < self.pairing.now);
        if self.pairing.token.is_none() || is_past_grace || self.log.contains(batch) {
            return;
        }
        self.log.push_back(batch.clone());
        let needed_without_oldest = |log: &VecDeque<LogBatch>| {
            log.iter().skip(1).map(|batch| usize::from(batch.entries)).sum::<usize>() < LOG_ENTRIES
                && stored_bytes(log) <= LOG_BYTES
        };
        while self.log.len() > 1 && !needed_without_oldest(&self.log) {
            self.log.pop_front();
        }
        self.log_until = self.pairing.resume_until.unwrap_or(u64::MAX).min(self.pairing.expires_at);
    }

    pub fn log(&self) -> Vec<LogBatch> {
        self.log.iter().cloned().collect()
    }

    pub fn log_bytes(&self) -> u64 {
        stored_bytes(&self.log) as u64
    }

    pub fn drop_log(&mut self) {
        self.log = VecDeque::new();
    }

    pub fn put_confirm(&mut self, id: Digest, confirm: &Confirm) -> Option<Confirm> {
        self.pairing.token?;
        let before = self.confirm(id);
        match (&before, confirm) {
            (Some(before), _) if before == confirm => return None,
            (Some(Confirm::Decided(_)), _) | (Some(_), Confirm::Proposed(_)) => return before,
            _ => {}
        }
        self.confirms.remove(&id);
        let mut others: Vec<_> = self
            .confirms
            .iter()
            .map(|(id, (expiry, other))| (*expiry, *id, 1 + other.sealed().len()))
            .collect();
        others.sort_unstable();
        let mut bytes = 1 + confirm.sealed().len();
        for (kept, (_, other, size)) in others.into_iter().rev().enumerate() {
            bytes += size;
            if kept + 2 > CONFIRM_ENTRIES || bytes > CONFIRM_BYTES {
                self.confirms.remove(&other);
            }
        }
        self.confirms.insert(id, (self.pairing.now + confirm.ttl_ms(), confirm.clone()));
        before
    }

    pub fn confirm(&self, id: Digest) -> Option<Confirm> {
        self.confirms.get(&id).map(|(_, confirm)| confirm.clone())
    }
}
