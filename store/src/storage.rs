//! What a realm's logs take in the store, so that the oldest can give way.
//!
//! A log lives in its pairing's slot, and the index of all logs in the realm's. So a log is written first and noted
//! second, and one that gives way is dropped first and struck out second.

use async_trait::async_trait;
use lapgate_proto::quota::Quota;

use crate::{LogBatch, PairingKey, Result, Tid};

/// What a log takes beyond its batches: its key, its list, and its entries in the index.
pub const LOG_OVERHEAD_BYTES: u64 = 512;
/// Logs also end by expiry and with their pairing, which the index does not hear of. So each is weighed this often.
pub const REWEIGH_MS: u64 = 300_000;
/// The most logs that one survey lists, of each kind.
pub const SURVEY_SLICE: usize = 64;

/// What Redis takes for a user's pairing with one handle, and for a session, from measurements on Redis 8.
const PAIRING_BYTES: u64 = 2100;
const SESSION_BYTES: u64 = 950;

/// About what a realm takes in Redis when it is at all of its ceilings at once.
pub fn bytes_at_ceilings(quota: &Quota) -> u64 {
    let sessions = quota.max_sessions.saturating_add(quota.max_resurrectable_sessions);
    let parts = [
        quota.max_pairings.saturating_mul(PAIRING_BYTES),
        sessions.saturating_mul(SESSION_BYTES),
        quota.max_stored_bytes,
    ];
    parts.into_iter().fold(0, u64::saturating_add)
}

/// A log as the index had it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ListedLog {
    pub tid: Tid,
    /// When it was last noted, in microseconds.
    pub noted_at: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LogSurvey {
    /// Of all the realm's logs, overhead included.
    pub bytes: u64,
    /// The oldest logs, as many as must go for the rest to fit.
    pub surplus: Vec<ListedLog>,
    /// Those that are due to be weighed again.
    pub unweighed: Vec<ListedLog>,
}

/// Like [`crate::Store`]'s, each method is one atomic step and safe to repeat. A log of 0 bytes is no log.
#[async_trait]
pub trait LogStorage: Send + Sync {
    /// As [`crate::Store::append_log`], and returns the bytes that the log then has.
    async fn append_and_weigh_log(&self, pairing: PairingKey<'_>, batch: &LogBatch) -> Result<u64>;
    async fn weigh_log(&self, pairing: PairingKey<'_>) -> Result<u64>;
    async fn drop_log(&self, pairing: PairingKey<'_>) -> Result<()>;

    /// Makes these logs, with their bytes, the newest in the index. Returns [`LogSurvey::bytes`].
    async fn note_logs(&self, realm: &str, logs: &[(Tid, u64)]) -> Result<u64>;
    /// Changes a log's size and not its age. It does nothing if the log has been noted since it was listed.
    async fn correct_log(&self, realm: &str, log: ListedLog, bytes: u64) -> Result<()>;
    async fn survey_logs(&self, realm: &str, max_bytes: u64) -> Result<LogSurvey>;
}
