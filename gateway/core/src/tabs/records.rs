//! A tab's log and confirmations, sealed and written behind. Memory holds only what the store lacks.

use std::{sync::Arc, time::Duration};

use lapgate_proto::{
    json::{self, Object, Raw},
    text::clip,
};
use lapgate_store::{Confirm, Digest, LOG_ENTRIES, StoreError, Tid};
use parking_lot::Mutex;

use super::{
    card_askers,
    services::TabServices,
    unsaved::{ConfirmWrite, DecisionLine, Queued, Unsaved},
};
use crate::{audit::Subject, buffers::Holder, caller::Caller, clock::now_ms};

const LOG_DELAY: Duration = Duration::from_secs(2);
/// Logs that are due within one such step are saved together, and so share their writes to the store.
const LOG_STEP_MS: u64 = 250;
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// A larger entry loses its longest members, so that it cannot push out the whole log.
const MAX_ENTRY_BYTES: usize = 32 * 1024;
/// What the log is sealed under. A confirmation is sealed under its id.
const LOG_NAME: &[u8] = b"log";

pub struct Records {
    services: Arc<TabServices>,
    tid: Tid,
    uid: Option<String>,
    unsaved: Mutex<Unsaved>,
    schedule: Mutex<Schedule>,
    /// Held while writing to the store, which keeps the writes in order.
    writing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Schedule {
    is_log_due: bool,
    are_confirms_due: bool,
    /// The socket has ended, and its task does the last save.
    has_stopped_retrying: bool,
}

/// The log can wait for more entries, and a confirmation cannot, so each has a timer of its own.
#[derive(Clone, Copy)]
enum Part {
    Log,
    Confirms,
}

pub struct Decision<'a> {
    pub confirm_id: &'a str,
    pub approved: bool,
    pub verdict: &'a str,
    pub audit_detail: Object,
    pub asker: Option<Caller>,
    /// A caller is waiting for it.
    pub is_awaited: bool,
}

/// What is known of an action that needed approval.
pub enum Card {
    Unknown,
    Open,
    /// With its verdict.
    Decided(String),
}

impl Schedule {
    fn is_due(&mut self, part: Part) -> &mut bool {
        match part {
            Part::Log => &mut self.is_log_due,
            Part::Confirms => &mut self.are_confirms_due,
        }
    }
}

impl Records {
    pub fn new(services: Arc<TabServices>, tid: Tid, uid: Option<String>) -> Self {
        let unsaved = Mutex::new(Unsaved::new(services.buffers.empty_claim(Holder::Records(tid))));
        Self {
            services,
            tid,
            uid,
            unsaved,
            schedule: Mutex::default(),
            writing: tokio::sync::Mutex::default(),
        }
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
        let entry = json::shorten(entry.json(), MAX_ENTRY_BYTES);
        let had_room = self.unsaved.lock().add_entry(entry.into());
        self.save_after(Part::Log, LOG_DELAY - Duration::from_millis(now_ms() % LOG_STEP_MS));
        had_room
    }

    pub fn keep_proposal(self: &Arc<Self>, confirm_id: &str, variant: &str, asker: Option<Caller>) {
        let id = Digest::of(confirm_id);
        let Some(sealed) = self.seal(&id.0, variant) else { return };
        self.keep_confirm(ConfirmWrite { id, confirm: Confirm::Proposed(sealed), asker, line: None }, false);
    }

    pub fn keep_decision(self: &Arc<Self>, decision: Decision<'_>) {
        let id = Digest::of(decision.confirm_id);
        let Some(sealed) = self.seal(&id.0, decision.verdict) else { return };
        let event = if decision.approved { "confirm-approved" } else { "confirm-rejected" };
        let detail = decision.audit_detail.value("confirmId", clip(decision.confirm_id));
        let line = Some(DecisionLine { event, detail });
        self.keep_confirm(
            ConfirmWrite { id, confirm: Confirm::Decided(sealed), asker: decision.asker, line },
            !decision.is_awaited,
        );
    }

    fn keep_confirm(self: &Arc<Self>, write: ConfirmWrite, needs_proposal: bool) {
        self.unsaved.lock().add_confirm(Queued { write: Arc::new(write), needs_proposal });
        self.save_after(Part::Confirms, Duration::ZERO);
    }

    /// Has a task save after `delay`, unless one is about to.
    fn save_after(self: &Arc<Self>, part: Part, delay: Duration) {
        if !std::mem::replace(self.schedule.lock().is_due(part), true) {
            tokio::spawn(self.clone().save_behind(part, delay));
        }
    }

    async fn save_behind(self: Arc<Self>, part: Part, delay: Duration) {
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        let turn = self.writing.lock().await;
        // What comes from now on may miss this write, and schedules another.
        *self.schedule.lock().is_due(part) = false;
        let written = match part {
            Part::Log => Box::pin(self.write_log()).await,
            Part::Confirms => Box::pin(self.write_confirms()).await,
        };
        drop(turn);
        if written.is_err() && !self.schedule.lock().has_stopped_retrying {
            self.save_after(part, RETRY_PAUSE);
        }
    }

    pub fn stop_retrying(&self) {
        self.schedule.lock().has_stopped_retrying = true;
    }

    pub async fn save(&self) -> Result<(), StoreError> {
        let _turn = self.writing.lock().await;
        self.write_confirms().await?;
        self.write_log().await
    }

    async fn write_log(&self) -> Result<(), StoreError> {
        // Twice: a batch left over from a failure, then what has come since.
        for _ in 0..2 {
            let Some(batch) = self.unsaved.lock().next_batch(|entries| self.seal(LOG_NAME, entries)) else {
                break;
            };
            self.services.storage.append_log(self.tid, &batch).await?;
            self.unsaved.lock().note_batch_saved();
        }
        Ok(())
    }

    async fn write_confirms(&self) -> Result<(), StoreError> {
        let (realm, queue) = (&self.services.realm, self.unsaved.lock().confirms());
        for Queued { write, needs_proposal } in queue {
            if needs_proposal && realm.store.get_confirm(realm.key(self.tid), write.id).await?.is_none() {
                self.unsaved.lock().note_stray(&write);
            } else {
                self.write_confirm(&write).await?;
                self.unsaved.lock().note_confirm_saved(&write);
            }
        }
        Ok(())
    }

    async fn write_confirm(&self, write: &ConfirmWrite) -> Result<(), StoreError> {
        let realm = &self.services.realm;
        let is_audited = self.services.audit.is_on();
        if let (Confirm::Proposed(_), Some(asker), true) = (&write.confirm, &write.asker, is_audited) {
            card_askers::write(realm, self.tid, write.id, asker).await?;
        }
        let before = realm.store.put_confirm(realm.key(self.tid), write.id, &write.confirm).await?;
        let Some(DecisionLine { event, detail }) = write.line.as_ref().filter(|_| is_audited) else {
            return Ok(());
        };
        let variant = match before {
            // Only the first decision counts, and it has been audited.
            Some(Confirm::Decided(_)) => return Ok(()),
            Some(Confirm::Proposed(sealed)) => self.open(&write.id.0, &sealed),
            None => None,
        };
        let asker = card_askers::take(realm, self.tid, write.id).await.or(write.asker.clone());
        let subject = Subject { tid: Some(self.tid), uid: self.uid.as_deref(), caller: asker.as_ref() };
        self.services.audit.record(subject, event, |_| detail.clone().value_if_some("variant", variant));
        Ok(())
    }

    /// Newest first.
    pub async fn log(&self) -> Result<Vec<String>, StoreError> {
        self.save().await?;
        let batches = self.services.storage.read_log(self.tid).await?;
        let mut entries = Vec::new();
        for batch in batches.iter().rev() {
            let Some(batch) = self.open(LOG_NAME, &batch.sealed) else { continue };
            let items = Raw::parse(&batch).and_then(Raw::items).unwrap_or_default();
            entries.extend(items.iter().rev().map(|entry| entry.json().to_owned()));
        }
        entries.truncate(LOG_ENTRIES);
        Ok(entries)
    }

    pub async fn card(self: &Arc<Self>, id: Digest) -> Result<Card, StoreError> {
        // Memory first: a write leaves it only once the store has it.
        let unsaved = self.unsaved.lock().vouch_for(id);
        if !unsaved.is_empty() {
            self.save_after(Part::Confirms, Duration::ZERO);
        }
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
