//! Accepts public connections, within limits, and lets them finish at shutdown.

use std::{convert::Infallible, net::IpAddr, pin::pin, time::Duration};

use axum::{body::Body, extract::Request, response::Response, serve::Listener};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::{ServiceExt, util::BoxCloneSyncService};

use super::connection::{Connection, OpenConnections, close_gently};

/// It finds the peer's `IpAddr` among each request's extensions.
pub type HttpService = BoxCloneSyncService<Request, Response, Infallible>;

/// Also how long an idle connection is kept, so it is above the 60 s after which balancers drop theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 64 * 1024;

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
content-type: application/json\r\ncontent-length: 74\r\n\r\n\
{\"error\":{\"code\":\"busy\",\"detail\":\"this replica has too many connections\"}}";

/// Returns once the replica is stopping and every request has its answer.
pub async fn serve(
    mut listener: TcpListener,
    service: HttpService,
    open: OpenConnections,
    stopping: CancellationToken,
) {
    let tasks = TaskTracker::new();
    // axum's `accept` waits out errors such as a lack of file descriptors.
    while let Some((stream, peer)) = stopping.run_until_cancelled(Listener::accept(&mut listener)).await {
        if open.is_full() {
            close_gently(stream, FULL);
            continue;
        }
        let connection = Connection::new(stream, open.clone());
        // A token of its own, so that polling it does not contend with every other connection.
        tasks.spawn(serve_connection(connection, peer.ip(), service.clone(), stopping.child_token()));
    }
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

async fn serve_connection(
    connection: Connection,
    peer: IpAddr,
    service: HttpService,
    stopping: CancellationToken,
) {
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(peer);
        service.clone().oneshot(request.map(Body::new))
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
