//! The embedded store's side of the storage budget.

use async_trait::async_trait;

use super::{MemoryStore, pairing::Record};
use crate::*;

#[async_trait]
impl LogStorage for MemoryStore {
    async fn append_and_weigh_log(&self, key: PairingKey<'_>, batch: &LogBatch) -> Result<u64> {
        let append = |record: &mut Record| {
            record.append_log(batch);
            record.log_bytes()
        };
        Ok(self.on_record(key, append)?.unwrap_or(0))
    }

    async fn weigh_log(&self, key: PairingKey<'_>) -> Result<u64> {
        Ok(self.on_record(key, |record| record.log_bytes())?.unwrap_or(0))
    }

    async fn drop_log(&self, key: PairingKey<'_>) -> Result<()> {
        self.on_record(key, Record::drop_log).map(drop)
    }

    async fn note_logs(&self, realm: &str, logs: &[(Tid, u64)]) -> Result<u64> {
        self.locked(realm, |realm, micros| realm.logs.note(logs, micros))
    }

    async fn correct_log(&self, realm: &str, log: ListedLog, bytes: u64) -> Result<()> {
        self.in_realm(realm, |realm, now| realm.logs.correct(log, bytes, now))
    }

    async fn survey_logs(&self, realm: &str, max_bytes: u64) -> Result<LogSurvey> {
        self.in_realm(realm, |realm, now| realm.logs.survey(max_bytes, now))
    }
}
