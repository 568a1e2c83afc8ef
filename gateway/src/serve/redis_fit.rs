//! Warns of a Redis that would drop our keys, or that the quotas could fill.

use std::{sync::Arc, time::Duration};

use lapgate_core::{life::Life, realms::Realms};
use lapgate_store::{RedisStore, bytes_at_ceilings};

const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const MIB: u64 = 1024 * 1024;

/// Asks Redis once the replica is ready, and again whenever a realm or an override has changed what the quotas need.
pub async fn watch(redis: Arc<RedisStore>, realms: Arc<Realms>, life: Life) {
    life.ready.cancelled().await;
    let mut checked = None;
    loop {
        // It comes first, so that the overrides have been read.
        tokio::time::sleep(LOOK_INTERVAL).await;
        let of_realms = realms.ceilings().into_iter().map(|quota| bytes_at_ceilings(&quota));
        let needed = of_realms.fold(0, u64::saturating_add);
        if checked != Some(needed)
            && let Ok(memory) = redis.memory().await
        {
            checked = Some(needed);
            if let Some(policy) = memory.harmful_eviction_policy {
                tracing::warn!(
                    policy,
                    "Redis may evict our keys and so end pairings; set maxmemory-policy to noeviction"
                );
            }
            if let Some(limit) = memory.limit_bytes.filter(|limit| needed > *limit) {
                tracing::warn!(
                    needed_mib = needed.div_ceil(MIB),
                    maxmemory_mib = limit / MIB,
                    "the quotas allow more than Redis can hold; raise its maxmemory, or lower maxPairings, \
                     maxStoredBytes or maxSessions"
                );
            }
        }
    }
}
