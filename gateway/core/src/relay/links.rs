//! This replica's links to its peers. One is dialled when it is first needed, and again after it has ended.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::Context;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use lapgate_proto::{
    quota::Rate,
    relay::{Request, Response},
};
use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;

use super::{link::Link, network::Network};
use crate::{
    keyring::{Keyring, Purpose},
    limiter::Limiter,
};

const DIAL_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a link that has ended answers for new ones.
const REDIAL_PAUSE: Duration = Duration::from_millis(100);
const WARNING_RATE: Rate = Rate::per_minute(6);

pub struct Links {
    network: Arc<dyn Network>,
    keyring: Arc<Keyring>,
    by_replica: RwLock<HashMap<String, Arc<Link>>>,
    warnings: Limiter<()>,
}

impl Links {
    pub fn new(network: Arc<dyn Network>, keyring: Arc<Keyring>) -> Self {
        Self { network, keyring, by_replica: RwLock::default(), warnings: Limiter::new(WARNING_RATE, 1) }
    }

    pub(super) fn to(self: &Arc<Self>, replica: &str) -> Arc<Link> {
        if let Some(link) = self.by_replica.read().get(replica) {
            return link.clone();
        }
        let open = || {
            let (link, queued) = Link::new();
            tokio::spawn(self.clone().run(replica.to_owned(), link.clone(), queued));
            link
        };
        self.by_replica.write().entry(replica.to_owned()).or_insert_with(open).clone()
    }

    async fn dial(
        &self,
        replica: &str,
        requests: BoxStream<'static, Request>,
    ) -> anyhow::Result<BoxStream<'static, Response>> {
        let proofs = self.keyring.sign_with_all(Purpose::Relay, replica.as_bytes()).collect();
        let dialling = self.network.dial(replica, proofs, requests);
        tokio::time::timeout(DIAL_TIMEOUT, dialling).await.context("no answer in time").flatten()
    }

    /// Whether a new link would be accepted.
    pub(crate) async fn try_dial(&self, replica: &str) -> anyhow::Result<()> {
        self.dial(replica, stream::empty().boxed()).await.map(drop)
    }

    /// The life of one link.
    async fn run(self: Arc<Self>, replica: String, link: Arc<Link>, queued: mpsc::Receiver<Request>) {
        // Requests stay queued until the peer has accepted the link, so a failed dial has sent none.
        let (release, released) = oneshot::channel();
        let requests =
            stream::once(released).flat_map(|queued| stream::iter(queued).flat_map(ReceiverStream::new));
        let dialled = self.dial(&replica, requests.boxed()).await;
        link.note_dialled(dialled.is_ok());

        match dialled {
            Ok(responses) => match release.send(queued) {
                Ok(()) => link.take_answers(responses).await,
                // The connection ended before it took the first request.
                Err(_) => link.end_with_nothing_run(),
            },
            Err(error) => {
                if self.warnings.check(&()).is_ok() {
                    tracing::warn!(peer = replica, error = format!("{error:#}"), "cannot reach a peer");
                }
                link.end_with_nothing_run();
            }
        }
        tokio::time::sleep(REDIAL_PAUSE).await;
        self.by_replica.write().remove(&replica);
    }
}
