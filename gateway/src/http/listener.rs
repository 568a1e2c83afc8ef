//! Accepts public connections, within limits, and lets them finish at shutdown.

use std::{convert::Infallible, net::IpAddr, pin::pin, sync::Arc, time::Duration};

use axum::{body::Body, extract::Request, response::Response, serve::Listener};
use futures_util::TryFutureExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use lapgate_core::buffers::{Buffers, Holder};
use lapgate_proto::forwarded::caller_of;
use socket2::SockRef;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::{ServiceExt, util::BoxCloneSyncService};

use super::{
    connection::{Connection, FIRST_CLAIM_BYTES, MAX_READ_BUFFER_BYTES, OpenConnections, close_gently},
    room::Room,
};

/// It finds the peer's `IpAddr`, and a [`Room`], among each request's extensions.
pub type HttpService = BoxCloneSyncService<Request, Response, Infallible>;

/// Left alone, the kernel grows each of a socket's buffers to several MiB, and a pod pays for that too.
const KERNEL_BUFFER_BYTES: usize = 128 * 1024;

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
content-type: application/json\r\ncontent-length: 74\r\n\r\n\
{\"error\":{\"code\":\"busy\",\"detail\":\"this replica has too many connections\"}}";

/// The connections that it accepts take these settings over.
pub fn bound_kernel_buffers(listener: &TcpListener) -> std::io::Result<()> {
    let socket = SockRef::from(listener);
    // What a peer has no window for then waits with us, where it is counted.
    #[cfg(target_os = "linux")]
    socket.set_tcp_notsent_lowat(16 * 1024)?;
    socket.set_send_buffer_size(KERNEL_BUFFER_BYTES)?;
    socket.set_recv_buffer_size(KERNEL_BUFFER_BYTES)
}

/// Returns once the replica is stopping and every request has its answer. `idle_timeout` is how long a connection may
/// take to bring the headers of its next request.
pub async fn serve(
    mut listener: TcpListener,
    service: HttpService,
    open: OpenConnections,
    buffers: Arc<Buffers>,
    idle_timeout: Duration,
    stopping: CancellationToken,
) {
    let tasks = TaskTracker::new();
    // axum's `accept` waits out errors such as a lack of file descriptors.
    while let Some((stream, peer)) = stopping.run_until_cancelled(Listener::accept(&mut listener)).await {
        let claim = buffers.claim(Holder::Connections(caller_of(peer.ip())), FIRST_CLAIM_BYTES);
        match claim {
            Ok(claim) if !open.is_full() => {
                let connection = Connection::new(stream, open.clone(), claim);
                // A token of its own, so that polling it does not contend with every other connection.
                let stopping = stopping.child_token();
                tasks.spawn(serve_connection(
                    connection,
                    peer.ip(),
                    service.clone(),
                    buffers.clone(),
                    idle_timeout,
                    stopping,
                ));
            }
            _ => close_gently(stream, FULL),
        }
        // One newcomer a turn, so that a crowd of them does not stand in front of the calls under way.
        tokio::task::yield_now().await;
    }
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

async fn serve_connection(
    connection: Connection,
    peer: IpAddr,
    service: HttpService,
    buffers: Arc<Buffers>,
    idle_timeout: Duration,
    stopping: CancellationToken,
) {
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(peer);
        let room = Room::new(buffers.clone());
        request.extensions_mut().insert(room.clone());
        service.clone().oneshot(request.map(Body::new)).map_ok(|response| room.until_sent(response))
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(idle_timeout).max_buf_size(MAX_READ_BUFFER_BYTES);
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
