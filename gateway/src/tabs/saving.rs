//! A tab's log and confirmations, sealed and written behind. Memory holds only what the store lacks.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use lapgate_proto::json::{self, Raw};
use lapgate_store::{
    CONFIRM_BYTES, CONFIRM_ENTRIES, Confirm, Digest, LOG_BYTES, LOG_ENTRIES, LogBatch, StoreError,
};

use super::Tab;
use crate::telemetry::audit::clip;

const LOG_DELAY: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// A larger entry loses its large members, so that it cannot push out the whole log.
const MAX_ENTRY_BYTES: usize = 32 * 1024;
const MAX_TRIMMED_MEMBER_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Unsaved {
    entries: VecDeque<Box<str>>,
    entry_bytes: usize,
    /// Sealed already, and sent again as it is, so that the store can tell a repeat.
    batch: Option<Arc<LogBatch>>,
    confirms: VecDeque<Arc<ConfirmWrite>>,
    /// A task will save the log soon.
    log_due: bool,
    /// A task is saving the confirmations.
    confirms_due: bool,
}

struct ConfirmWrite {
    id: Digest,
    confirm: Confirm,
    /// For a decision: its audit event, and the id as the tab wrote it.
    event: Option<(&'static str, String)>,
}

pub(super) enum Card {
    Unknown,
    Open,
    Decided(String),
}

fn trimmed(entry: Raw<'_>) -> Box<str> {
    if entry.json().len() <= MAX_ENTRY_BYTES {
        return entry.json().into();
    }
    let fields = entry.fields().unwrap_or_default();
    let small = |key| fields.get(key).filter(|value| value.json().len() <= MAX_TRIMMED_MEMBER_BYTES);
    let keys = ["id", "at", "kind", "variant", "intent", "detail"].into_iter();
    keys.fold(json::Object::new(), |entry, key| entry.optional(key, small(key)))
        .value("truncated", true)
        .finish()
        .into()
}

impl Tab {
    /// Ties sealed bytes to their pairing and their use.
    fn context(&self, name: &[u8]) -> Vec<u8> {
        [self.holder.tid.as_bytes(), name].concat()
    }

    fn seal(&self, name: &[u8], plain: &str) -> Option<Vec<u8>> {
        self.scope.gateway.keyring.seal(&self.context(name), plain)
    }

    fn open(&self, name: &[u8], sealed: &[u8]) -> Option<String> {
        self.scope.gateway.keyring.open(&self.context(name), sealed)
    }

    /// False if older entries had to go before they were saved.
    pub(super) fn keep_log_entry(self: &Arc<Self>, entry: Raw<'_>) -> bool {
        let (entry, mut had_room) = (trimmed(entry), true);
        let unsaved = &mut self.state.lock().unsaved;
        unsaved.entry_bytes += entry.len();
        unsaved.entries.push_back(entry);
        while unsaved.entries.len() > LOG_ENTRIES || unsaved.entry_bytes > LOG_BYTES {
            unsaved.entry_bytes -= unsaved.entries.pop_front().map_or(0, |oldest| oldest.len());
            had_room = false;
        }
        if !std::mem::replace(&mut unsaved.log_due, true) {
            tokio::spawn(self.clone().save_behind(LOG_DELAY, |unsaved| &mut unsaved.log_due));
        }
        had_room
    }

    pub(super) fn keep_proposal(self: &Arc<Self>, confirm_id: &str, variant: &str) {
        self.keep_confirm(confirm_id, Confirm::Proposed, variant, None);
    }

    pub(super) fn keep_decision(self: &Arc<Self>, confirm_id: &str, approved: bool, answer: &str) {
        let event = if approved { "confirm-approved" } else { "confirm-rejected" };
        self.keep_confirm(confirm_id, Confirm::Decided, answer, Some((event, clip(confirm_id).to_owned())));
    }

    fn keep_confirm(
        self: &Arc<Self>,
        confirm_id: &str,
        stage: fn(Vec<u8>) -> Confirm,
        plain: &str,
        event: Option<(&'static str, String)>,
    ) {
        let id = Digest::of(confirm_id);
        let Some(confirm) = self.seal(&id.0, plain).map(stage) else { return };
        let unsaved = &mut self.state.lock().unsaved;
        let queue = &mut unsaved.confirms;
        queue.push_back(Arc::new(ConfirmWrite { id, confirm, event }));
        while queue.len() > 2 * CONFIRM_ENTRIES
            || queue.iter().map(|write| write.confirm.sealed().len()).sum::<usize>() > CONFIRM_BYTES
        {
            queue.pop_front();
        }
        if !std::mem::replace(&mut unsaved.confirms_due, true) {
            tokio::spawn(self.clone().save_behind(Duration::ZERO, |unsaved| &mut unsaved.confirms_due));
        }
    }

    /// Keeps trying for as long as the socket lasts; its end does the last save.
    async fn save_behind(self: Arc<Self>, mut delay: Duration, due: fn(&mut Unsaved) -> &mut bool) {
        loop {
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            let turn = self.saving.lock().await;
            *due(&mut self.state.lock().unsaved) = false;
            if Box::pin(self.write_all()).await.is_ok() {
                return;
            }
            drop(turn);
            let mut state = self.state.lock();
            if state.ending.is_some() || std::mem::replace(due(&mut state.unsaved), true) {
                return;
            }
            delay = RETRY_PAUSE;
        }
    }

    pub(super) async fn save(&self) -> Result<(), StoreError> {
        let _turn = self.saving.lock().await;
        self.write_all().await
    }

    async fn write_all(&self) -> Result<(), StoreError> {
        let writes = self.state.lock().unsaved.confirms.clone();
        for write in writes {
            self.write_confirm(&write).await?;
            self.state.lock().unsaved.confirms.retain(|other| !Arc::ptr_eq(other, &write));
        }
        // Twice: a batch left over from a failure, then what has come since.
        for _ in 0..2 {
            let Some(batch) = self.next_batch() else { break };
            self.scope.store().append_log(self.scope.key(self.holder.tid), &batch).await?;
            self.state.lock().unsaved.batch = None;
        }
        Ok(())
    }

    async fn write_confirm(
        &self,
        ConfirmWrite { id, confirm, event }: &ConfirmWrite,
    ) -> Result<(), StoreError> {
        let before = self.scope.store().put_confirm(self.scope.key(self.holder.tid), *id, confirm).await?;
        if let Some((event, confirm_id)) =
            event.as_ref().filter(|_| !matches!(before, Some(Confirm::Decided(_))))
        {
            let variant = before.and_then(|proposal| self.open(&id.0, proposal.sealed()));
            self.scope.audit(self.subject(), event, |detail| {
                variant
                    .iter()
                    .fold(detail, |detail, variant| detail.value("variant", variant))
                    .value("confirmId", confirm_id)
            });
        }
        Ok(())
    }

    fn next_batch(&self) -> Option<Arc<LogBatch>> {
        let unsaved = &mut self.state.lock().unsaved;
        if unsaved.batch.is_none() && !unsaved.entries.is_empty() {
            let entries = std::mem::take(&mut unsaved.entries);
            unsaved.entry_bytes = 0;
            let sealed = self.seal(b"log", &json::array(&entries))?;
            unsaved.batch = Some(Arc::new(LogBatch { entries: entries.len() as u8, sealed }));
        }
        unsaved.batch.clone()
    }

    /// Newest first.
    pub(super) async fn log(&self) -> Result<Vec<String>, StoreError> {
        self.save().await?;
        let batches = self.scope.store().read_log(self.scope.key(self.holder.tid)).await?;
        let mut entries = Vec::new();
        for batch in batches.iter().rev().filter_map(|batch| self.open(b"log", &batch.sealed)) {
            let items = Raw::parse(&batch).and_then(Raw::items).unwrap_or_default();
            entries.extend(items.iter().rev().map(|entry| entry.json().to_owned()));
        }
        entries.truncate(LOG_ENTRIES);
        Ok(entries)
    }

    pub(super) async fn card(&self, id: Digest) -> Result<Card, StoreError> {
        // Memory first: a write leaves it only once the store has it.
        let unsaved: Vec<_> =
            self.state.lock().unsaved.confirms.iter().filter(|write| write.id == id).cloned().collect();
        let stored = self.scope.store().get_confirm(self.scope.key(self.holder.tid), id).await?;
        let mut records = stored.iter().chain(unsaved.iter().map(|write| &write.confirm)).peekable();
        let otherwise = if records.peek().is_some() { Card::Open } else { Card::Unknown };
        let decision = records.find(|record| matches!(record, Confirm::Decided(_)));
        Ok(decision.map_or(otherwise, |decision| {
            self.open(&id.0, decision.sealed()).map_or(Card::Unknown, Card::Decided)
        }))
    }
}
