//! The operator's own /healthz, /readyz and /metrics.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::{
    resource::{AgentQuota, AgentRealm},
    status::Finding,
};

type Label = [(&'static str, &'static str); 1];

pub struct Ops {
    /// Set once the passes begin. Neither a gateway that is down nor a failing watch makes the operator unready.
    ready: AtomicBool,
    registry: Registry,
    quotas: Family<Label, Gauge>,
    realms: Family<Label, Gauge>,
    errors: Family<Label, Counter>,
    passes: Counter,
}

impl Ops {
    pub fn new() -> Arc<Self> {
        let (quotas, realms) = (Family::default(), Family::default());
        let (errors, passes) = (Family::default(), Counter::default());
        let mut registry = Registry::with_prefix("lapgate_operator");
        registry.register(
            "quotas",
            "AgentQuota resources, by the reason of their Ready condition",
            quotas.clone(),
        );
        registry.register(
            "realms",
            "AgentRealm resources, by the reason of their Ready condition",
            realms.clone(),
        );
        registry.register("errors", "Failed steps: watch, gateway or status", errors.clone());
        registry.register("passes", "Comparisons of the resources with the gateway", passes.clone());
        Arc::new(Self { ready: AtomicBool::new(false), registry, quotas, realms, errors, passes })
    }

    pub fn set_ready(&self) {
        self.ready.store(true, Ordering::Relaxed);
    }

    pub fn count_pass(&self) {
        self.passes.inc();
    }

    pub fn count_error(&self, step: &'static str) {
        self.errors.get_or_create(&[("step", step)]).inc();
    }

    /// No scrape sees this half done, as the operator runs on one thread.
    pub fn set_findings(&self, realms: &[Finding<AgentRealm>], quotas: &[Finding<AgentQuota>]) {
        count_reasons(&self.realms, realms);
        count_reasons(&self.quotas, quotas);
    }

    pub fn router(self: Arc<Self>) -> Router {
        Router::new()
            .route("/healthz", get(StatusCode::OK))
            .route("/readyz", get(readyz))
            .route("/metrics", get(metrics))
            .with_state(self)
    }
}

fn count_reasons<K>(gauges: &Family<Label, Gauge>, findings: &[Finding<K>]) {
    gauges.clear();
    for finding in findings {
        gauges.get_or_create(&[("reason", finding.verdict.reason.as_str())]).inc();
    }
}

async fn readyz(State(ops): State<Arc<Ops>>) -> StatusCode {
    if ops.ready.load(Ordering::Relaxed) { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
}

async fn metrics(State(ops): State<Arc<Ops>>) -> Result<impl IntoResponse, StatusCode> {
    let mut text = String::new();
    encode(&mut text, &ops.registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
