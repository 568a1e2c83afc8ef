//! The ops listener: probes and metrics.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use lapgate_core::life::Life;

use crate::{
    http::OpenConnections,
    telemetry::{
        audit::StdoutAudit,
        metrics::{Metrics, Readings},
    },
};

pub struct Ops {
    pub life: Life,
    pub metrics: Arc<Metrics>,
    pub connections: OpenConnections,
    pub audit: Option<Arc<StdoutAudit>>,
}

pub fn routes(ops: Ops) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(Arc::new(ops))
}

/// An outage of the store does not count: it hits every replica alike, and sockets must stay open.
async fn readiness(State(ops): State<Arc<Ops>>) -> impl IntoResponse {
    if ops.life.draining.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining\n")
    } else if ops.life.ready.is_cancelled() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "waiting for the store\n")
    }
}

async fn metrics(State(ops): State<Arc<Ops>>) -> impl IntoResponse {
    let readings = Readings {
        connections: ops.connections.count(),
        audit_dropped: ops.audit.as_ref().map_or(0, |audit| audit.dropped_lines()),
    };
    let text = ops.metrics.render(readings).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
