//! A realm's index of logs.

use std::collections::HashMap;

use super::collections::Scores;
use crate::*;

#[derive(Default)]
pub struct LogIndex {
    /// Overhead included.
    sizes: HashMap<Tid, u64>,
    total: u64,
    /// In microseconds.
    noted: Scores<Tid>,
    weighed: Scores<Tid>,
}

impl LogIndex {
    /// Returns the bytes of all logs.
    pub fn note(&mut self, logs: &[(Tid, u64)], micros: u64) -> u64 {
        for &(tid, bytes) in logs {
            self.noted.set(tid, micros);
            self.set_size(tid, bytes, micros / 1000);
        }
        self.total
    }

    pub fn correct(&mut self, log: ListedLog, bytes: u64, now: u64) {
        if self.noted.score(log.tid) == Some(log.noted_at) {
            self.set_size(log.tid, bytes, now);
        }
    }

    fn set_size(&mut self, tid: Tid, bytes: u64, now: u64) {
        self.total -= self.sizes.remove(&tid).unwrap_or(0);
        if bytes == 0 {
            self.noted.remove(tid);
            self.weighed.remove(tid);
            return;
        }
        self.sizes.insert(tid, bytes + LOG_OVERHEAD_BYTES);
        self.total += bytes + LOG_OVERHEAD_BYTES;
        self.weighed.set(tid, now);
    }

    pub fn survey(&self, max_bytes: u64, now: u64) -> LogSurvey {
        let listed = |tid| ListedLog { tid, noted_at: self.noted.score(tid).unwrap_or(0) };
        let (mut surplus, mut left) = (Vec::new(), self.total);
        for &(_, tid) in self.noted.order().iter().take(SURVEY_SLICE) {
            if left <= max_bytes {
                break;
            }
            surplus.push(listed(tid));
            left -= self.sizes.get(&tid).unwrap_or(&0);
        }
        let unweighed = self.weighed.lowest(now.saturating_sub(REWEIGH_MS), SURVEY_SLICE);
        LogSurvey { bytes: self.total, surplus, unweighed: unweighed.into_iter().map(listed).collect() }
    }
}
