//! Keeps the logs of a realm's tabs within `maxStoredBytes`. They are a cache, and the oldest give way.

use std::sync::Arc;

use futures_util::future::try_join_all;
use lapgate_store::{ListedLog, LogBatch, LogStorage, LogSurvey, SURVEY_SLICE, StoreError, Tid};
use tokio::{
    sync::{Mutex, Semaphore, oneshot},
    time::Instant,
};

use crate::{meter::Meter, quotas::Quotas, realm::Realm};

/// The bytes of batches on their way to the store. A log is written before others make way for it, so this bounds
/// how far a replica can take the realm over its budget, and how much a call can find ahead of it on the connection.
const WRITING_BYTES: usize = 2 * 1024 * 1024;
/// Nothing says how large a log is until it has been read, so reads are bounded by their number.
const READS_AT_ONCE: usize = 32;
/// Bounds how long one script holds up the index's slot.
const NOTES_AT_ONCE: usize = 256;

/// A log that has been written, and waits to be noted in the index.
struct Unnoted {
    tid: Tid,
    bytes: u64,
    done: oneshot::Sender<Result<(), StoreError>>,
}

pub struct Storage {
    realm: Arc<Realm>,
    logs: Arc<dyn LogStorage>,
    quotas: Arc<Quotas>,
    meter: Arc<dyn Meter>,
    writes: Semaphore,
    reads: Semaphore,
    unnoted: parking_lot::Mutex<Vec<Unnoted>>,
    /// When the logs last fitted. It is locked while room is made, as two tasks would drop the same logs.
    fitted_at: Mutex<Instant>,
}

impl Storage {
    pub fn new(
        realm: Arc<Realm>,
        logs: Arc<dyn LogStorage>,
        quotas: Arc<Quotas>,
        meter: Arc<dyn Meter>,
    ) -> Self {
        Self {
            realm,
            logs,
            quotas,
            meter,
            writes: Semaphore::new(WRITING_BYTES),
            reads: Semaphore::new(READS_AT_ONCE),
            unnoted: parking_lot::Mutex::default(),
            fitted_at: Mutex::new(Instant::now()),
        }
    }

    fn max_bytes(&self) -> u64 {
        self.quotas.current().max_stored_bytes
    }

    /// Safe to repeat.
    pub async fn append_log(self: &Arc<Self>, tid: Tid, batch: &LogBatch) -> Result<(), StoreError> {
        let _turn = self.writes.acquire_many(batch.sealed.len().min(WRITING_BYTES) as u32).await;
        let bytes = self.logs.append_and_weigh_log(self.realm.key(tid), batch).await?;
        let (done, noted) = oneshot::channel();
        self.queue_note(Unnoted { tid, bytes, done });
        // The other end is dropped only with the runtime.
        noted.await.unwrap_or(Ok(()))
    }

    /// The index is on one slot for the whole realm, so logs that are written together are noted together.
    fn queue_note(self: &Arc<Self>, log: Unnoted) {
        let mut unnoted = self.unnoted.lock();
        if unnoted.len().is_multiple_of(NOTES_AT_ONCE) {
            tokio::spawn(self.clone().note_queued());
        }
        unnoted.push(log);
    }

    async fn note_queued(self: Arc<Self>) {
        tokio::task::yield_now().await;
        let taken: Vec<Unnoted> = {
            let mut unnoted = self.unnoted.lock();
            let count = unnoted.len().min(NOTES_AT_ONCE);
            unnoted.drain(..count).collect()
        };
        let noted = self.note(&taken.iter().map(|log| (log.tid, log.bytes)).collect::<Vec<_>>()).await;
        for log in taken {
            let _ = log.done.send(noted.clone());
        }
    }

    async fn note(&self, logs: &[(Tid, u64)]) -> Result<(), StoreError> {
        if self.logs.note_logs(self.realm.name(), logs).await? <= self.max_bytes() {
            return Ok(());
        }
        let noted_at = Instant::now();
        let mut fitted_at = self.fitted_at.lock().await;
        if *fitted_at <= noted_at {
            self.make_room(&mut fitted_at).await?;
        }
        Ok(())
    }

    /// Oldest first.
    pub async fn read_log(&self, tid: Tid) -> Result<Vec<LogBatch>, StoreError> {
        let _turn = self.reads.acquire().await;
        self.realm.store.read_log(self.realm.key(tid)).await
    }

    /// Returns a survey that has no surplus.
    async fn make_room(&self, fitted_at: &mut Instant) -> Result<LogSurvey, StoreError> {
        loop {
            let asked_at = Instant::now();
            let survey = self.logs.survey_logs(self.realm.name(), self.max_bytes()).await?;
            if survey.surplus.is_empty() {
                *fitted_at = asked_at;
                return Ok(survey);
            }
            try_join_all(survey.surplus.iter().map(|log| self.drop_log(*log))).await?;
        }
    }

    async fn drop_log(&self, log: ListedLog) -> Result<(), StoreError> {
        self.logs.drop_log(self.realm.key(log.tid)).await?;
        self.logs.correct_log(self.realm.name(), log, 0).await
    }

    async fn weigh_again(&self, log: ListedLog) -> Result<(), StoreError> {
        let bytes = self.logs.weigh_log(self.realm.key(log.tid)).await?;
        self.logs.correct_log(self.realm.name(), log, bytes).await
    }

    /// True if more may be left to do.
    async fn tend_slice(&self) -> Result<bool, StoreError> {
        let survey = self.make_room(&mut *self.fitted_at.lock().await).await?;
        self.meter.note_stored_bytes(self.realm.name(), survey.bytes, self.max_bytes());
        try_join_all(survey.unweighed.iter().map(|log| self.weigh_again(*log))).await?;
        Ok(survey.unweighed.len() == SURVEY_SLICE)
    }

    /// Follows a lowered quota, and finds the logs that have ended. What fails is done at the next turn.
    pub async fn tend(&self) {
        while self.tend_slice().await == Ok(true) {
            tokio::task::yield_now().await;
        }
    }
}
