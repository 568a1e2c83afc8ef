//! `floodRate`: a limit by address on the requests that no quota covers.

use std::{net::IpAddr, sync::Arc};

use anyhow::Context;
use axum::{body::Body, http::Request, response::IntoResponse};
use governor::middleware::NoOpMiddleware;
use lapgate_core::{
    limiter::{self, Limiter},
    refusal::Refusal,
};
use lapgate_proto::quota::Rate;
use tower_governor::{
    GovernorError, GovernorLayer,
    governor::{GovernorConfig, GovernorConfigBuilder},
    key_extractor::KeyExtractor,
};

use super::refused::Refused;

/// Keys by the caller's address, which an outer layer has put among the request's extensions.
#[derive(Clone)]
pub struct ByAddress;

impl KeyExtractor for ByAddress {
    type Key = IpAddr;

    fn extract<T>(&self, request: &Request<T>) -> Result<IpAddr, GovernorError> {
        request.extensions().get().copied().ok_or(GovernorError::UnableToExtractKey)
    }
}

/// The layer and [`Self::check`] draw on the same buckets.
pub struct FloodLimit {
    pub rate: Rate,
    config: Arc<GovernorConfig<ByAddress, NoOpMiddleware>>,
    limiter: Limiter<IpAddr>,
}

impl FloodLimit {
    pub fn new(rate: Rate) -> anyhow::Result<Self> {
        let bucket = limiter::bucket(rate, 1);
        let config = GovernorConfigBuilder::default()
            .period(bucket.replenish_interval())
            .burst_size(bucket.burst_size().get())
            .key_extractor(ByAddress)
            .finish()
            .context("floodRate must be above zero")?;
        Ok(Self { rate, limiter: Limiter::sharing(config.limiter().clone()), config: Arc::new(config) })
    }

    pub fn check(&self, address: IpAddr) -> Result<(), Refusal> {
        self.limiter.check(&address)
    }

    pub fn layer(&self) -> GovernorLayer<ByAddress, NoOpMiddleware, Body> {
        GovernorLayer::new(self.config.clone()).error_handler(|error| {
            let seconds = match error {
                GovernorError::TooManyRequests { wait_time, .. } => wait_time,
                _ => 0,
            };
            Refused(Refusal::RateLimited { retry_ms: (seconds + 1) * 1000 }).into_response()
        })
    }
}
