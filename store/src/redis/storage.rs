//! The scripts, keys and arguments of [`LogStorage`].

use ::redis::{FromRedisValue, ToRedisArgs};
use async_trait::async_trait;

use super::{
    RedisStore, keys,
    operations::ABANDONED_LEDGER_TTL_MS,
    replies::parse,
    scripts::{LUA, Script},
};
use crate::*;

type Listed = Vec<(String, u64)>;

fn listed_logs(listed: Listed) -> Result<Vec<ListedLog>> {
    listed.into_iter().map(|(tid, noted_at)| Ok(ListedLog { tid: parse(&tid)?, noted_at })).collect()
}

impl RedisStore {
    async fn run_on_log_index<T: FromRedisValue>(
        &self,
        script: &Script,
        realm: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        self.run(script, &keys::log_index(realm), (LOG_OVERHEAD_BYTES, ABANDONED_LEDGER_TTL_MS, arguments))
            .await
    }
}

#[async_trait]
impl LogStorage for RedisStore {
    async fn append_and_weigh_log(&self, key: PairingKey<'_>, batch: &LogBatch) -> Result<u64> {
        let stored = [&[batch.entries], &batch.sealed[..]].concat();
        self.run(&LUA.append_log, &[keys::pairing(key), keys::log(key)], (stored, LOG_ENTRIES, LOG_BYTES))
            .await
    }

    async fn weigh_log(&self, key: PairingKey<'_>) -> Result<u64> {
        self.run(&LUA.weigh_log, &[keys::pairing(key), keys::log(key)], None::<u8>).await
    }

    async fn drop_log(&self, key: PairingKey<'_>) -> Result<()> {
        self.run(&LUA.drop_log, &[keys::log(key)], None::<u8>).await
    }

    async fn note_logs(&self, realm: &str, logs: &[(Tid, u64)]) -> Result<u64> {
        let logs: Listed = logs.iter().map(|(tid, bytes)| (tid.to_string(), *bytes)).collect();
        self.run_on_log_index(&LUA.note_logs, realm, logs).await
    }

    async fn correct_log(&self, realm: &str, log: ListedLog, bytes: u64) -> Result<()> {
        self.run_on_log_index(&LUA.correct_log, realm, (log.tid.to_string(), log.noted_at, bytes)).await
    }

    async fn survey_logs(&self, realm: &str, max_bytes: u64) -> Result<LogSurvey> {
        let (bytes, surplus, unweighed): (u64, Listed, Listed) =
            self.run_on_log_index(&LUA.survey_logs, realm, (max_bytes, REWEIGH_MS, SURVEY_SLICE)).await?;
        Ok(LogSurvey { bytes, surplus: listed_logs(surplus)?, unweighed: listed_logs(unweighed)? })
    }
}
