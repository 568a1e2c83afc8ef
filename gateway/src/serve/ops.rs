//! The ops listener: probes and metrics. It has a thread of its own, so that they answer whatever the load.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use lapgate_core::{buffers::Buffers, life::Life};
use parking_lot::Mutex;
use tokio::{
    net::TcpListener,
    runtime::Builder,
    time::{Instant, sleep},
};

use crate::{
    http::{OpenConnections, readiness},
    telemetry::{
        audit::StdoutAudit,
        metrics::{Metrics, Readings},
    },
};

const BEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A replica whose work has not moved for this long is hung, and not just busy.
const HUNG_AFTER: Duration = Duration::from_secs(30);

pub struct Ops {
    pub buffers: Arc<Buffers>,
    pub life: Life,
    pub metrics: Arc<Metrics>,
    pub connections: OpenConnections,
    pub audit: Option<Arc<StdoutAudit>>,
}

/// Serves until the process ends. It must be called on the runtime that does the replica's work.
pub fn start(listener: TcpListener, ops: Ops) -> Result<()> {
    let last_beat = Arc::new(Mutex::new(Instant::now()));
    tokio::spawn(beat(last_beat.clone()));
    let routes = Router::new()
        .route("/healthz", get(liveness).with_state(last_beat))
        .route("/readyz", get(async |State(ops): State<Arc<Ops>>| readiness(&ops.life)))
        .route("/metrics", get(metrics))
        .with_state(Arc::new(ops));

    let runtime = Builder::new_current_thread().enable_all().build()?;
    let listener = {
        let _on_its_runtime = runtime.enter();
        TcpListener::from_std(listener.into_std()?)?
    };
    let serve = move || runtime.block_on(axum::serve(listener, routes).into_future());
    std::thread::Builder::new().name("ops".into()).spawn(serve)?;
    Ok(())
}

async fn beat(last_beat: Arc<Mutex<Instant>>) {
    loop {
        sleep(BEAT_INTERVAL).await;
        *last_beat.lock() = Instant::now();
    }
}

async fn liveness(State(last_beat): State<Arc<Mutex<Instant>>>) -> impl IntoResponse {
    if last_beat.lock().elapsed() < HUNG_AFTER {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "hung\n")
    }
}

async fn metrics(State(ops): State<Arc<Ops>>) -> impl IntoResponse {
    let readings = Readings {
        connections: ops.connections.count(),
        buffers: ops.buffers.level(),
        audit_dropped: ops.audit.as_ref().map_or(0, |audit| audit.dropped_lines()),
    };
    let text = ops.metrics.render(readings).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
