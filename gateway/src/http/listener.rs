//! Accepts public connections, within limits, and lets them finish at shutdown.

use std::{convert::Infallible, net::IpAddr, pin::pin, time::Duration};

use axum::{body::Body, http::Request, serve::Listener};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio_util::task::TaskTracker;

use super::{
    Sites,
    connection::{Connection, close_gently},
};
use crate::gateway::Gateway;

/// Also how long an idle connection is kept, so it is above the 60 s after which balancers drop theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 64 * 1024;

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
content-type: application/json\r\ncontent-length: 74\r\n\r\n\
{\"error\":{\"code\":\"busy\",\"detail\":\"this replica has too many connections\"}}";

/// Returns once the replica is stopping and every request has its answer.
pub async fn serve(gateway: &'static Gateway, mut listener: TcpListener) {
    let sites: &'static Sites = Box::leak(Box::new(Sites::new(gateway)));
    let connections = TaskTracker::new();
    // axum's `accept` waits out errors such as a lack of file descriptors.
    while let Some((stream, peer)) =
        gateway.life.stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        if gateway.metrics.connections.get() as u64 >= gateway.config.max_connections.get() {
            close_gently(stream, FULL);
            continue;
        }
        connections.spawn(converse(sites, Connection::new(gateway, stream), peer.ip()));
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

async fn converse(sites: &'static Sites, connection: Connection, peer: IpAddr) {
    // A token of its own, so that polling it does not contend with every other connection.
    let stopping = connection.gateway.life.stopping.child_token();
    let service = service_fn(move |request: Request<Incoming>| async move {
        Ok::<_, Infallible>(sites.handle(request.map(Body::new), peer).await)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
    let mut served = pin!(builder.serve_connection(TokioIo::new(connection), service).with_upgrades());
    if stopping.run_until_cancelled(served.as_mut()).await.is_none() {
        served.as_mut().graceful_shutdown();
        // A broken connection concerns only its client.
        let _ = served.await;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_canned_refusal_states_its_own_length() {
        let (head, body) = str::from_utf8(super::FULL).unwrap().split_once("\r\n\r\n").unwrap();
        assert!(head.ends_with(&format!("content-length: {}", body.len())));
    }
}
