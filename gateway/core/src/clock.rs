//! The time of day, for what leaves the process. Deadlines use Tokio's clock, and expiries the store's.

use std::time::SystemTime;

pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
