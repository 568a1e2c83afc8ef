//! The ops listener: probes and metrics.

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};

use crate::gateway::Gateway;

pub fn routes(gateway: &'static Gateway) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(gateway)
}

/// An outage of the store does not count: it hits every replica alike, and sockets must stay open.
async fn readiness(State(gateway): State<&'static Gateway>) -> impl IntoResponse {
    match (gateway.life.ready.is_cancelled(), gateway.life.draining.is_cancelled()) {
        (_, true) => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        (false, _) => (StatusCode::SERVICE_UNAVAILABLE, "waiting for the store\n"),
        (true, false) => (StatusCode::OK, "ok\n"),
    }
}

async fn metrics(State(gateway): State<&'static Gateway>) -> impl IntoResponse {
    let text = gateway.metrics.render(gateway.audit.dropped()).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
