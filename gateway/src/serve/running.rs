//! A replica that listens, and its end.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use futures_util::future::join_all;
use lapgate_core::replica::Replica;
use tokio::{
    task::JoinHandle,
    time::{Instant, timeout_at},
};

use super::signals::Signals;
use crate::{realms::InForce, telemetry::audit::StdoutAudit};

pub struct Running {
    pub in_force: Arc<InForce>,
    /// `drainMs` and `shutdownTimeoutMs`.
    pub drain: Duration,
    pub shutdown_timeout: Duration,
    /// Of the public listener.
    pub address: SocketAddr,
    pub replica: Replica,
    pub has_peers: bool,
    /// The public and the gRPC listener, each of which ends once it has answered everything.
    pub servers: [JoinHandle<()>; 2],
    pub signals: Signals,
    pub audit: Option<Arc<StdoutAudit>>,
}

impl Running {
    pub async fn until_stopped(mut self) {
        // Only a deploy is worth a slow drain: without peers, the tabs have nowhere to go.
        let is_deploy = tokio::select! {
            _ = self.signals.terminate.recv() => self.has_peers,
            _ = self.signals.interrupt.recv() => false,
        };
        let began = Instant::now();
        let spread = if is_deploy { self.drain } else { Duration::ZERO };
        let limit = self.shutdown_timeout;
        let stop = async {
            self.replica.drain(spread, began + spread.max(limit * 4 / 5)).await;
            join_all(self.servers).await;
            self.replica.stop().await;
        };
        tokio::select! {
            stopped = timeout_at(began + limit, stop) => match stopped {
                Ok(()) => tracing::info!("stopped"),
                Err(_) => tracing::warn!("stopped at shutdownTimeoutMs, with work unfinished"),
            },
            _ = self.signals.interrupt.recv() => tracing::warn!("interrupted, with work unfinished"),
        }
        if let Some(audit) = self.audit {
            audit.flush();
        }
    }
}
