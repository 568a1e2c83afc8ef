//! Accepts public connections, within limits, and lets them finish at shutdown.

use std::{
    convert::Infallible,
    io::{self, IoSlice},
    net::IpAddr,
    pin::{Pin, pin},
    task::{Context, Poll},
    time::Duration,
};

use axum::{body::Body, http::Request, serve::Listener};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{Sleep, sleep, timeout},
};
use tokio_util::task::TaskTracker;

use super::Sites;
use crate::gateway::Gateway;

/// Also how long an idle connection is kept, so it is above the 60 s after which balancers drop theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// How long a peer may take none of what we have to send.
const WRITE_STALL: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(1);
/// Keeps a flood past the connection limit from holding file descriptors of its own.
static LINGERING: Semaphore = Semaphore::const_new(256);

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
content-type: application/json\r\ncontent-length: 74\r\n\r\n\
{\"error\":{\"code\":\"busy\",\"detail\":\"this replica has too many connections\"}}";

/// Counted for as long as it is open, also after it has become a WebSocket.
struct Connection {
    /// Taken only by `drop`.
    stream: Option<TcpStream>,
    stalled: Option<Pin<Box<Sleep>>>,
    gateway: &'static Gateway,
}

/// Closing with unread input resets the connection, which can destroy a refusal before it is read.
fn close_gently(mut stream: TcpStream, last_words: &'static [u8]) {
    let (Ok(permit), Ok(runtime)) = (LINGERING.try_acquire(), tokio::runtime::Handle::try_current()) else {
        return;
    };
    runtime.spawn(timeout(LINGER, async move {
        let _permit = permit;
        stream.write_all(last_words).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    }));
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.gateway.metrics.connections.dec();
        if let Some(stream) = self.stream.take() {
            close_gently(stream, b"");
        }
    }
}

impl Connection {
    fn stream(&mut self) -> io::Result<Pin<&mut TcpStream>> {
        self.stream.as_mut().map(Pin::new).ok_or_else(|| io::ErrorKind::NotConnected.into())
    }

    fn watch_progress(
        &mut self,
        cx: &mut Context<'_>,
        written: Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let deadline = self.stalled.get_or_insert_with(|| Box::pin(sleep(WRITE_STALL)));
        deadline.as_mut().poll(cx).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.stream()?.poll_read(cx, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = self.stream()?.poll_write(cx, bytes);
        self.watch_progress(cx, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = self.stream()?.poll_write_vectored(cx, parts);
        self.watch_progress(cx, written)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream()?.poll_shutdown(cx)
    }
}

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
        // It fails only on a connection that is already dead, which the first read will show.
        let _ = stream.set_nodelay(true);
        gateway.metrics.connections.inc();
        connections.spawn(converse(
            sites,
            Connection { stream: Some(stream), stalled: None, gateway },
            peer.ip(),
        ));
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
