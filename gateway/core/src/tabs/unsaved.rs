//! The part of a tab's log and confirmations that the store lacks, within its limits and the memory budget.

use std::{collections::VecDeque, sync::Arc};

use lapgate_proto::json::{self, Object};
use lapgate_store::{CONFIRM_ENTRIES, Confirm, Digest, LOG_BYTES, LOG_ENTRIES, LogBatch};

use crate::{buffers::Claim, caller::Caller};

/// The most that a [`ConfirmWrite`] holds: a verdict, and an audit line's detail.
const CONFIRM_WRITE_BYTES: usize = 4096;

pub struct ConfirmWrite {
    pub id: Digest,
    pub confirm: Confirm,
    /// Who asked for the card, if this socket knows.
    pub asker: Option<Caller>,
    pub line: Option<DecisionLine>,
}

/// A decision's audit line, which is written once the store has said that it is the first.
pub struct DecisionLine {
    pub event: &'static str,
    /// All but the variant.
    pub detail: Object,
}

#[derive(Clone)]
pub struct Queued {
    pub write: Arc<ConfirmWrite>,
    /// A decision that no caller waited for is stored only if its card is on record.
    pub needs_proposal: bool,
}

pub struct Unsaved {
    entries: VecDeque<Box<str>>,
    entry_bytes: usize,
    /// Sealed already, and sent again as it is, so that the store can tell a repeat.
    batch: Option<Arc<LogBatch>>,
    confirms: VecDeque<Queued>,
    /// Decisions on cards that are not on record. A crash can lose a proposal, so a caller may still ask for one.
    strays: VecDeque<Arc<ConfirmWrite>>,
    claim: Claim,
}

impl Unsaved {
    pub fn new(claim: Claim) -> Self {
        let (entries, confirms, strays) = Default::default();
        Self { entries, entry_bytes: 0, batch: None, confirms, strays, claim }
    }

    fn bytes(&self) -> usize {
        let batch_bytes = self.batch.as_ref().map_or(0, |batch| batch.sealed.len());
        self.entry_bytes + batch_bytes + (self.confirms.len() + self.strays.len()) * CONFIRM_WRITE_BYTES
    }

    fn is_within_limits(&mut self) -> bool {
        self.entries.len() <= LOG_ENTRIES
            && self.entry_bytes <= LOG_BYTES
            && self.claim.resize(self.bytes()).is_ok()
    }

    /// Brings the claim up to date. What is least needed makes way: the oldest entries, then strays, and only then
    /// the oldest confirmations. False if anything had to.
    fn fit(&mut self) -> bool {
        let mut had_room = true;
        while !self.is_within_limits() {
            had_room = false;
            if let Some(oldest) = self.entries.pop_front() {
                self.entry_bytes -= oldest.len();
            } else if self.batch.take().is_none() && self.strays.pop_front().is_none() {
                self.confirms.pop_front();
            }
        }
        had_room
    }

    /// False if older entries had to go before they were saved.
    pub fn add_entry(&mut self, entry: Box<str>) -> bool {
        self.entry_bytes += entry.len();
        self.entries.push_back(entry);
        self.fit()
    }

    /// The batch that failed last, or else a new one of all the entries.
    pub fn next_batch(&mut self, seal: impl FnOnce(&str) -> Option<Vec<u8>>) -> Option<Arc<LogBatch>> {
        if self.batch.is_none() && !self.entries.is_empty() {
            let entries = std::mem::take(&mut self.entries);
            self.entry_bytes = 0;
            let sealed = seal(&json::array(&entries))?;
            self.batch = Some(Arc::new(LogBatch { entries: entries.len() as u8, sealed }));
        }
        self.batch.clone()
    }

    pub fn note_batch_saved(&mut self) {
        self.batch = None;
        self.fit();
    }

    pub fn add_confirm(&mut self, queued: Queued) {
        let has_too_many_strays = self.strays.len() >= CONFIRM_ENTRIES;
        if has_too_many_strays {
            // Such a tab is making them up, and they are worth no look in the store until it has a real card again.
            if queued.needs_proposal {
                return;
            }
            self.strays.pop_front();
        }
        self.confirms.push_back(queued);
        // Each card is two writes: its proposal and its decision.
        if self.confirms.len() > 2 * CONFIRM_ENTRIES {
            self.confirms.pop_front();
        }
        self.fit();
    }

    /// Oldest first.
    pub fn confirms(&self) -> Vec<Queued> {
        self.confirms.iter().cloned().collect()
    }

    pub fn note_confirm_saved(&mut self, write: &Arc<ConfirmWrite>) {
        self.confirms.retain(|other| !Arc::ptr_eq(&other.write, write));
        self.fit();
    }

    /// Sets aside a decision whose card is not on record, unless a caller has asked for it meanwhile.
    pub fn note_stray(&mut self, write: &Arc<ConfirmWrite>) {
        let is_it = |other: &Queued| Arc::ptr_eq(&other.write, write) && other.needs_proposal;
        let Some(index) = self.confirms.iter().position(is_it) else { return };
        self.confirms.remove(index);
        if self.strays.len() < CONFIRM_ENTRIES {
            self.strays.push_back(write.clone());
        }
        self.fit();
    }

    /// The writes for a card that a caller asks about, oldest first. That shows the card to be real.
    pub fn vouch_for(&mut self, id: Digest) -> Vec<Arc<ConfirmWrite>> {
        if let Some(index) = self.strays.iter().position(|stray| stray.id == id)
            && let Some(write) = self.strays.remove(index)
        {
            self.confirms.push_front(Queued { write, needs_proposal: false });
        }
        let mut writes = Vec::new();
        for queued in self.confirms.iter_mut().filter(|queued| queued.write.id == id) {
            queued.needs_proposal = false;
            writes.push(queued.write.clone());
        }
        writes
    }
}
