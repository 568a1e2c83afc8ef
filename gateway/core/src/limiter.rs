//! Rate limits that one replica keeps by itself, which turn floods away before the store sees them.

use std::{
    hash::Hash,
    num::NonZeroU32,
    sync::{Arc, Weak},
    time::Duration,
};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};
use lapgate_proto::quota::Rate;

use crate::refusal::Refusal;

const PRUNE_INTERVAL: Duration = Duration::from_secs(10);

/// One bucket for each key.
pub struct Limiter<K: Hash + Eq + Clone>(Arc<DefaultKeyedRateLimiter<K>>);

/// A bucket of `times` the rate's count, which refills over the rate's window.
pub fn bucket(rate: Rate, times: u32) -> Quota {
    let size = NonZeroU32::new(rate.count().saturating_mul(times)).unwrap_or(NonZeroU32::MIN);
    let period = Duration::from_millis(rate.window_ms()) / size.get();
    // A period too short to measure is as good as no limit.
    Quota::with_period(period).unwrap_or(Quota::per_second(NonZeroU32::MAX)).allow_burst(size)
}

impl<K: Hash + Eq + Clone + Send + Sync + 'static> Limiter<K> {
    pub fn new(rate: Rate, times: u32) -> Self {
        Self::sharing(Arc::new(RateLimiter::keyed(bucket(rate, times))))
    }

    /// Draws on buckets that something else draws on too.
    pub fn sharing(buckets: Arc<DefaultKeyedRateLimiter<K>>) -> Self {
        tokio::spawn(prune(Arc::downgrade(&buckets)));
        Self(buckets)
    }

    pub fn check(&self, key: &K) -> Result<(), Refusal> {
        self.0.check_key(key).map_err(|until| {
            let wait = until.wait_time_from(self.0.clock().now());
            Refusal::RateLimited { retry_ms: wait.as_millis() as u64 + 1 }
        })
    }
}

/// Forgets the keys whose buckets are full again, for as long as the limiter exists.
async fn prune<K: Hash + Eq + Clone>(buckets: Weak<DefaultKeyedRateLimiter<K>>) {
    loop {
        tokio::time::sleep(PRUNE_INTERVAL).await;
        let Some(buckets) = buckets.upgrade() else { return };
        buckets.retain_recent();
        buckets.shrink_to_fit();
    }
}
