//! A tab's log and confirmations, sealed and written behind. Memory holds only what the store lacks.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use lapgate_proto::{
    json::{self, Object, Raw},
    text::clip,
};
use lapgate_store::{
    CONFIRM_BYTES, CONFIRM_ENTRIES, Confirm, Digest, LOG_BYTES, LOG_ENTRIES, LogBatch, StoreError, Tid,
};
use parking_lot::Mutex;

use super::services::TabServices;
use crate::audit::Subject;

const LOG_DELAY: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// A larger entry loses its large members, so that it cannot push out the whole log.
const MAX_ENTRY_BYTES: usize = 32 * 1024;
const MAX_TRIMMED_MEMBER_BYTES: usize = 1024;
/// What the log is sealed under. A confirmation is sealed under its id.
const LOG_NAME: &[u8] = b"log";

pub struct Records {
    services: Arc<TabServices>,
    tid: Tid,
    uid: Option<String>,
    unsaved: Mutex<Unsaved>,
    /// Held while writing to the store, which keeps the writes in order.
    writing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Unsaved {
    entries: VecDeque<Box<str>>,
    entry_bytes: usize,
    /// Sealed already, and sent again as it is, so that the store can tell a repeat.
    batch: Option<Arc<LogBatch>>,
    confirms: VecDeque<Arc<ConfirmWrite>>,
    is_log_scheduled: bool,
    are_confirms_scheduled: bool,
    /// The socket has ended, and its task does the last save.
    has_stopped_retrying: bool,
}

/// The log can wait for more entries, and a confirmation cannot, so each has a timer of its own.
#[derive(Clone, Copy)]
enum Part {
    Log,
    Confirms,
}

struct ConfirmWrite {
    id: Digest,
    confirm: Confirm,
    /// For a decision: its audit event, and all of the line's detail but the variant.
    event: Option<(&'static str, Object)>,
}

/// What is known of an action that needed approval.
pub enum Card {
    Unknown,
    Open,
    /// With the answer for whoever asks.
    Decided(String),
}

impl Unsaved {
    fn is_scheduled(&mut self, part: Part) -> &mut bool {
        match part {
            Part::Log => &mut self.is_log_scheduled,
            Part::Confirms => &mut self.are_confirms_scheduled,
        }
    }

    fn confirm_bytes(&self) -> usize {
        self.confirms.iter().map(|write| write.confirm.sealed().len()).sum()
    }
}

fn trimmed(entry: Raw<'_>) -> Box<str> {
    if entry.json().len() <= MAX_ENTRY_BYTES {
        return entry.json().into();
    }
    let fields = entry.fields().unwrap_or_default();
    let mut small = Object::new();
    for key in [
        "id",
        "at",
        "kind",
        "variant",
        "intent",
        "detail",
        "outcome",
        "error",
        "cause",
        "actionId",
        "navigatedTo",
    ] {
        small = small
            .optional(key, fields.get(key).filter(|value| value.json().len() <= MAX_TRIMMED_MEMBER_BYTES));
    }
    small.value("truncated", true).finish().into()
}

impl Records {
    pub fn new(services: Arc<TabServices>, tid: Tid, uid: Option<String>) -> Self {
        Self { services, tid, uid, unsaved: Mutex::default(), writing: tokio::sync::Mutex::default() }
    }

    /// Ties sealed bytes to their pairing and their use.
    fn context(&self, name: &[u8]) -> Vec<u8> {
        [self.tid.as_bytes(), name].concat()
    }

    fn seal(&self, name: &[u8], plain: &str) -> Option<Vec<u8>> {
        self.services.keyring.seal(&self.context(name), plain)
    }

    fn open(&self, name: &[u8], sealed: &[u8]) -> Option<String> {
        self.services.keyring.open(&self.context(name), sealed)
    }

    /// False if older entries had to go before they were saved.
    pub fn keep_log_entry(self: &Arc<Self>, entry: Raw<'_>) -> bool {
        let entry = trimmed(entry);
        let mut unsaved = self.unsaved.lock();
        unsaved.entry_bytes += entry.len();
        unsaved.entries.push_back(entry);
        let mut had_room = true;
        while unsaved.entries.len() > LOG_ENTRIES || unsaved.entry_bytes > LOG_BYTES {
            let oldest = unsaved.entries.pop_front().unwrap_or_default();
            unsaved.entry_bytes -= oldest.len();
            had_room = false;
        }
        self.schedule(&mut unsaved, Part::Log, LOG_DELAY);
        had_room
    }

    pub fn keep_proposal(self: &Arc<Self>, confirm_id: &str, variant: &str) {
        let id = Digest::of(confirm_id);
        let Some(sealed) = self.seal(&id.0, variant) else { return };
        self.keep_confirm(ConfirmWrite { id, confirm: Confirm::Proposed(sealed), event: None });
    }

    /// `detail` is for its audit line.
    pub fn keep_decision(self: &Arc<Self>, confirm_id: &str, approved: bool, answer: &str, detail: Object) {
        let id = Digest::of(confirm_id);
        let Some(sealed) = self.seal(&id.0, answer) else { return };
        let event = if approved { "confirm-approved" } else { "confirm-rejected" };
        let event = Some((event, detail.value("confirmId", clip(confirm_id))));
        self.keep_confirm(ConfirmWrite { id, confirm: Confirm::Decided(sealed), event });
    }

    fn keep_confirm(self: &Arc<Self>, write: ConfirmWrite) {
        let mut unsaved = self.unsaved.lock();
        unsaved.confirms.push_back(Arc::new(write));
        // Each card is two writes: its proposal and its decision.
        while unsaved.confirms.len() > 2 * CONFIRM_ENTRIES || unsaved.confirm_bytes() > CONFIRM_BYTES {
            unsaved.confirms.pop_front();
        }
        self.schedule(&mut unsaved, Part::Confirms, Duration::ZERO);
    }

    /// Has a task save after `delay`, unless one is about to.
    fn schedule(self: &Arc<Self>, unsaved: &mut Unsaved, part: Part, delay: Duration) {
        let is_scheduled = unsaved.is_scheduled(part);
        if !*is_scheduled {
            *is_scheduled = true;
            tokio::spawn(self.clone().save_behind(part, delay));
        }
    }

    async fn save_behind(self: Arc<Self>, part: Part, delay: Duration) {
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        let turn = self.writing.lock().await;
        // What comes from now on may miss this write, and schedules another.
        *self.unsaved.lock().is_scheduled(part) = false;
        let written = Box::pin(self.write_all()).await;
        drop(turn);
        let mut unsaved = self.unsaved.lock();
        if written.is_err() && !unsaved.has_stopped_retrying {
            self.schedule(&mut unsaved, part, RETRY_PAUSE);
        }
    }

    pub fn stop_retrying(&self) {
        self.unsaved.lock().has_stopped_retrying = true;
    }

    pub async fn save(&self) -> Result<(), StoreError> {
        let _turn = self.writing.lock().await;
        self.write_all().await
    }

    async fn write_all(&self) -> Result<(), StoreError> {
        let writes = self.unsaved.lock().confirms.clone();
        for write in writes {
            self.write_confirm(&write).await?;
            self.unsaved.lock().confirms.retain(|other| !Arc::ptr_eq(other, &write));
        }
        let realm = &self.services.realm;
        // Twice: a batch left over from a failure, then what has come since.
        for _ in 0..2 {
            let Some(batch) = self.next_batch() else { break };
            realm.store.append_log(realm.key(self.tid), &batch).await?;
            self.unsaved.lock().batch = None;
        }
        Ok(())
    }

    async fn write_confirm(&self, write: &ConfirmWrite) -> Result<(), StoreError> {
        let realm = &self.services.realm;
        let before = realm.store.put_confirm(realm.key(self.tid), write.id, &write.confirm).await?;
        let Some((event, detail)) = &write.event else { return Ok(()) };
        let variant = match before {
            // Only the first decision counts, and it has been audited.
            Some(Confirm::Decided(_)) => return Ok(()),
            Some(Confirm::Proposed(sealed)) => self.open(&write.id.0, &sealed),
            None => None,
        };
        let subject = Subject { tid: Some(self.tid), uid: self.uid.as_deref() };
        self.services.audit.record(subject, event, |_| detail.clone().value_if_some("variant", variant));
        Ok(())
    }

    fn next_batch(&self) -> Option<Arc<LogBatch>> {
        let mut unsaved = self.unsaved.lock();
        if unsaved.batch.is_none() && !unsaved.entries.is_empty() {
            let entries = std::mem::take(&mut unsaved.entries);
            unsaved.entry_bytes = 0;
            let sealed = self.seal(LOG_NAME, &json::array(&entries))?;
            unsaved.batch = Some(Arc::new(LogBatch { entries: entries.len() as u8, sealed }));
        }
        unsaved.batch.clone()
    }

    /// Newest first.
    pub async fn log(&self) -> Result<Vec<String>, StoreError> {
        self.save().await?;
        let realm = &self.services.realm;
        let batches = realm.store.read_log(realm.key(self.tid)).await?;
        let mut entries = Vec::new();
        for batch in batches.iter().rev() {
            let Some(batch) = self.open(LOG_NAME, &batch.sealed) else { continue };
            let items = Raw::parse(&batch).and_then(Raw::items).unwrap_or_default();
            entries.extend(items.iter().rev().map(|entry| entry.json().to_owned()));
        }
        entries.truncate(LOG_ENTRIES);
        Ok(entries)
    }

    pub async fn card(&self, id: Digest) -> Result<Card, StoreError> {
        // Memory first: a write leaves it only once the store has it.
        let unsaved: Vec<_> =
            self.unsaved.lock().confirms.iter().filter(|write| write.id == id).cloned().collect();
        let realm = &self.services.realm;
        let stored = realm.store.get_confirm(realm.key(self.tid), id).await?;
        let mut card = Card::Unknown;
        // Oldest first, as the first decision stands.
        for confirm in stored.iter().chain(unsaved.iter().map(|write| &write.confirm)) {
            match confirm {
                Confirm::Proposed(_) => card = Card::Open,
                Confirm::Decided(sealed) => {
                    return Ok(self.open(&id.0, sealed).map_or(Card::Unknown, Card::Decided));
                }
            }
        }
        Ok(card)
    }
}
