//! Per-replica rate limits, which turn floods away before the store sees them.

use std::{fmt::Debug, hash::Hash, marker::PhantomData, net::IpAddr, sync::Arc, time::Duration};

use axum::{body::Body, http::Request, response::IntoResponse};
use governor::{clock::Clock, middleware::NoOpMiddleware};
use lapgate_proto::quota::Rate;
use lapgate_store::Digest;
use parking_lot::RwLock;
use tower_governor::{
    GovernorError, GovernorLayer,
    governor::{GovernorConfig, GovernorConfigBuilder},
    key_extractor::KeyExtractor,
};

use crate::refusal::Refusal;

/// MCP requests other than tool calls, which `callRate` does not cover.
const SESSION_RATE: Rate = Rate::per_second(200);
const FAILURE_RATE: Rate = Rate::per_minute(120);

/// Keys by a value that the front door has put among the request's extensions.
#[derive(Clone)]
pub struct ByExtension<K>(PhantomData<K>);

impl<K: Clone + Hash + Eq + Debug + Send + Sync + 'static> KeyExtractor for ByExtension<K> {
    type Key = K;

    fn extract<T>(&self, request: &Request<T>) -> Result<K, GovernorError> {
        request.extensions().get().cloned().ok_or(GovernorError::UnableToExtractKey)
    }
}

pub struct Limiter<K>(Arc<GovernorConfig<ByExtension<K>, NoOpMiddleware>>)
where
    ByExtension<K>: KeyExtractor;

impl<K: Clone + Hash + Eq + Debug + Send + Sync + 'static> Limiter<K> {
    pub fn new(rate: Rate, times: u32) -> Self {
        let burst = rate.count().saturating_mul(times);
        let period = (Duration::from_millis(rate.window_ms()) / burst).max(Duration::from_nanos(1));
        let config = GovernorConfigBuilder::default()
            .period(period)
            .burst_size(burst)
            .key_extractor(ByExtension(PhantomData))
            .finish();
        Self(Arc::new(config.expect("the period and the burst are above zero")))
    }

    pub fn check(&self, key: &K) -> Result<(), Refusal> {
        let limiter = self.0.limiter();
        let wait = |until: governor::NotUntil<_>| until.wait_time_from(limiter.clock().now());
        limiter
            .check_key(key)
            .map_err(|until| Refusal::RateLimited { retry_ms: wait(until).as_millis() as u64 + 1 })
    }

    pub fn layer(&self) -> GovernorLayer<ByExtension<K>, NoOpMiddleware, Body> {
        GovernorLayer::new(self.0.clone()).error_handler(|error| {
            let seconds =
                if let GovernorError::TooManyRequests { wait_time, .. } = error { wait_time } else { 0 };
            Refusal::RateLimited { retry_ms: (seconds + 1) * 1000 }.into_response()
        })
    }

    /// Drops the keys whose buckets are full again.
    pub fn prune(&self) {
        self.0.limiter().retain_recent();
        self.0.limiter().shrink_to_fit();
    }
}

pub struct Shield {
    allocations: RwLock<Limiter<IpAddr>>,
    /// The management routes, which no quota covers.
    pub management: Limiter<IpAddr>,
    pub sessions: Limiter<Digest>,
    pub failed_connects: Limiter<IpAddr>,
    pub refusal_lines: Limiter<IpAddr>,
}

/// Twice the quota's rate, so that the fleet-wide bucket always runs dry first.
fn allocation_limiter(rate: Rate) -> Limiter<IpAddr> {
    Limiter::new(rate, 2)
}

impl Shield {
    pub fn new(allocate_rate: Rate, flood_rate: Rate) -> Self {
        Self {
            allocations: RwLock::new(allocation_limiter(allocate_rate)),
            management: Limiter::new(flood_rate, 1),
            sessions: Limiter::new(SESSION_RATE, 1),
            failed_connects: Limiter::new(FAILURE_RATE, 1),
            refusal_lines: Limiter::new(FAILURE_RATE, 1),
        }
    }

    pub fn follow(&self, allocate_rate: Rate) {
        *self.allocations.write() = allocation_limiter(allocate_rate);
    }

    pub fn check_allocation(&self, caller: IpAddr) -> Result<(), Refusal> {
        self.allocations.read().check(&caller)
    }

    pub fn prune(&self) {
        self.allocations.read().prune();
        self.sessions.prune();
        [&self.management, &self.failed_connects, &self.refusal_lines].into_iter().for_each(Limiter::prune);
    }
}
