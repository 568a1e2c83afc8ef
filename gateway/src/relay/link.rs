//! One long-lived stream to a peer, which carries every request for it.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use futures_util::{StreamExt, stream};
use lapgate_proto::relay::{Abandon, Request, Response, relay_client::RelayClient, request, response};
use parking_lot::Mutex;
use tokio::sync::{SetOnce, mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Streaming, metadata::MetadataValue, transport::Endpoint};

use super::{Delivery, PING_INTERVAL, PING_TIMEOUT, PROOF_HEADER, WINDOW_BYTES};
use crate::{gateway::Gateway, keyring::Purpose, tabs::Fate};

const DIAL_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a failed dial answers for new ones.
const REDIAL_PAUSE: Duration = Duration::from_millis(100);
const MAX_UNSENT_REQUESTS: usize = 4096;

pub struct Link {
    requests: mpsc::Sender<Request>,
    /// `None` once the link has ended.
    pending: Mutex<Option<HashMap<u64, oneshot::Sender<Delivery>>>>,
    next_id: AtomicU64,
    dialled: SetOnce<bool>,
}

/// Tells the peer if the caller leaves before the answer, which ends a wait there.
struct Unanswered<'a>(&'a Link, u64);

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if self.0.take_pending(self.1).is_some() {
            self.0.send(self.1, request::Kind::Abandon(Abandon {}));
        }
    }
}

impl Link {
    pub fn open(gateway: &'static Gateway, replica: &str) -> Arc<Self> {
        let (requests, queued) = mpsc::channel(MAX_UNSENT_REQUESTS);
        let pending = Mutex::new(Some(HashMap::new()));
        let link = Arc::new(Self { requests, pending, next_id: 1.into(), dialled: SetOnce::new() });
        tokio::spawn(link.clone().run(gateway, replica.to_owned(), queued));
        link
    }

    pub async fn is_up(&self) -> bool {
        *self.dialled.wait().await
    }

    fn send(&self, id: u64, kind: request::Kind) -> bool {
        self.requests.try_send(Request { id, kind: Some(kind) }).is_ok()
    }

    fn take_pending(&self, id: u64) -> Option<oneshot::Sender<Delivery>> {
        self.pending.lock().as_mut()?.remove(&id)
    }

    pub fn tell(&self, kind: request::Kind) {
        self.send(self.next_id.fetch_add(1, Ordering::Relaxed), kind);
    }

    pub async fn ask(&self, kind: request::Kind) -> Delivery {
        let (id, (sender, answer)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        match &mut *self.pending.lock() {
            None => return Delivery::NotSent,
            Some(_) if self.requests.capacity() == 0 => return Delivery::Answered(Err(Fate::Busy.into())),
            Some(pending) if self.send(id, kind) => pending.insert(id, sender),
            Some(_) => return Delivery::NotSent,
        };
        let _unanswered = Unanswered(self, id);
        answer.await.unwrap_or(Delivery::Lost)
    }

    async fn run(
        self: Arc<Self>,
        gateway: &'static Gateway,
        replica: String,
        queued: mpsc::Receiver<Request>,
    ) {
        // Requests stay queued until the peer has accepted the link, so a failed dial has sent none.
        let (release, released) = oneshot::channel();
        let requests =
            stream::once(released).flat_map(|queued| stream::iter(queued).flat_map(ReceiverStream::new));
        let dialled = tokio::time::timeout(DIAL_TIMEOUT, dial(gateway, &replica, requests)).await;
        let dialled = dialled.context("no answer in time").flatten();
        let _ = self.dialled.set(dialled.is_ok());
        let none_ran = match dialled {
            Ok(responses) => release.send(queued).is_err() || self.take_answers(responses).await,
            Err(error) => {
                if gateway.peers.warnings.check(&()).is_ok() {
                    tracing::warn!(peer = replica, error = format!("{error:#}"), "cannot reach a peer");
                }
                true
            }
        };
        for caller in self.pending.lock().take().unwrap_or_default().into_values() {
            let _ = caller.send(if none_ran { Delivery::NotSent } else { Delivery::Lost });
        }
        tokio::time::sleep(REDIAL_PAUSE).await;
        gateway.peers.links.write().remove(&replica);
    }

    /// Returns whether the peer said goodbye, which vouches that it ran nothing that is unanswered.
    async fn take_answers(&self, mut responses: Streaming<Response>) -> bool {
        while let Ok(Some(Response { id, kind })) = responses.message().await {
            let delivery = match kind {
                Some(response::Kind::Body(body)) => Delivery::Answered(Ok(body)),
                Some(response::Kind::Failure(failure)) => Delivery::Answered(Err(failure)),
                Some(response::Kind::Goodbye(_)) => return true,
                None => Delivery::Lost,
            };
            if let Some(caller) = self.take_pending(id) {
                let _ = caller.send(delivery);
            }
        }
        false
    }
}

async fn dial(
    gateway: &Gateway,
    replica: &str,
    requests: impl stream::Stream<Item = Request> + Send + 'static,
) -> anyhow::Result<Streaming<Response>> {
    let (_, address) = replica.split_once('@').context("its name holds no address")?;
    let endpoint = match gateway.peers.tls.clone() {
        Some(tls) => Endpoint::from_shared(format!("https://{address}"))?.tls_config(tls)?,
        None => Endpoint::from_shared(format!("http://{address}"))?,
    };
    let endpoint = endpoint
        .http2_keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(PING_TIMEOUT)
        .keep_alive_while_idle(true)
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES);
    let mut request = tonic::Request::new(requests);
    for proof in gateway.keyring.sign_with_all(Purpose::Relay, replica.as_bytes()) {
        request.metadata_mut().append_bin(PROOF_HEADER, MetadataValue::from_bytes(&proof));
    }
    let mut client = RelayClient::new(endpoint.connect().await?)
        .max_decoding_message_size(lapgate_proto::lap::MAX_ANSWER_BYTES);
    Ok(client.link(request).await?.into_inner())
}
