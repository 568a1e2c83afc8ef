//! Core's rules, in one process: replicas share a memory store, channels join them, and the clock is paused.
//! It moves only when every task is waiting, so minutes pass in milliseconds, and times can be asserted.
#![allow(clippy::unwrap_used, clippy::panic)]

mod approvals;
mod budgets;
mod ceilings;
mod drain;
mod fleet;
mod grants;
mod hold;
mod journal;
mod later_releases;
mod lost_owner;
mod network;
mod pace;
mod tab;
mod takeover;
mod upkeep;

/// Fails a test that waits for what never comes, which on a paused clock would spin for ever.
async fn in_time<T>(awaited: impl Future<Output = T>) -> T {
    tokio::time::timeout(std::time::Duration::from_secs(300), awaited).await.unwrap()
}
