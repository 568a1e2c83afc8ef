//! What a probe or a balancer is told.

use axum::http::StatusCode;
use lapgate_core::life::Life;

/// An outage of the store does not count: it hits every replica alike, and sockets must stay open.
pub fn readiness(life: &Life) -> (StatusCode, &'static str) {
    if life.draining.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining\n")
    } else if life.ready.is_cancelled() {
        (StatusCode::OK, "ok\n")
    } else if life.shut_out.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "the other replicas refuse this one's cluster secret\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "waiting for the store\n")
    }
}
