//! Reaches a socket wherever it is: here, or on a peer over gRPC.

mod link;
pub mod service;

use std::{collections::HashMap, sync::Arc, time::Duration};

use lapgate_proto::{
    quota::Rate,
    relay::{self, request::Kind},
};
use lapgate_store::Owner;
use parking_lot::RwLock;
use tonic::transport::ClientTlsConfig;
use tracing::Instrument;

use self::link::Link;
use crate::{
    gateway::Gateway,
    shield::Limiter,
    tabs::{Errand, Outcome},
    telemetry::traces::{self, Carrier},
};

pub const WINDOW_BYTES: u32 = 8 * 1024 * 1024;
pub const PING_INTERVAL: Duration = Duration::from_secs(1);
pub const PING_TIMEOUT: Duration = Duration::from_secs(4);
/// What an owner gets beyond the call's own deadline: enough for two store operations.
const ANSWER_MARGIN: Duration = Duration::from_secs(4);
/// Proves knowledge of a cluster secret, to one replica only.
const PROOF_HEADER: &str = "lapgate-proof-bin";

pub enum Delivery {
    Answered(Outcome),
    /// It provably never reached the owner.
    NotSent,
    /// It left, and no answer came.
    Lost,
}

pub struct Peers {
    links: RwLock<HashMap<String, Arc<Link>>>,
    tls: Option<ClientTlsConfig>,
    warnings: Limiter<()>,
}

impl Peers {
    pub fn new(tls: Option<ClientTlsConfig>) -> Self {
        Self { links: RwLock::default(), tls, warnings: Limiter::new(Rate::per_minute(6), 1) }
    }
}

impl Gateway {
    fn link_to(&'static self, replica: &str) -> Arc<Link> {
        if let Some(link) = self.peers.links.read().get(replica) {
            return link.clone();
        }
        self.peers
            .links
            .write()
            .entry(replica.to_owned())
            .or_insert_with(|| Link::open(self, replica))
            .clone()
    }

    pub async fn deliver(&'static self, replica: &str, errand: Errand<'_>) -> Delivery {
        if replica == self.replica {
            return Delivery::Answered(self.tabs.run(errand).await);
        }
        let route = errand.call.route().path();
        let span = traces::client_span("relay", route);
        let Carrier { parent, state } = Carrier::of_span(&span);
        let call = Kind::Call(relay::Call {
            socket: errand.socket.into(),
            route: route.into(),
            body: errand.call.body(),
            wait_ms: errand.patience.as_millis() as u32,
            activate: errand.first,
            traceparent: parent,
            tracestate: state,
        });
        let link = self.link_to(replica);
        let delivery =
            tokio::time::timeout(errand.patience + ANSWER_MARGIN, link.ask(call)).instrument(span).await;
        let delivery = delivery.unwrap_or(Delivery::Lost);
        self.metrics.note_relay(match delivery {
            Delivery::Answered(_) => "answered",
            Delivery::NotSent => "not_sent",
            Delivery::Lost => "lost",
        });
        delivery
    }

    pub async fn can_reach(&'static self, replica: &str) -> bool {
        replica == self.replica || self.link_to(replica).is_up().await
    }

    /// Only a courtesy: the store already refuses the socket's calls, and its owner rechecks it.
    pub fn dismiss(&'static self, owner: &Owner, revoked: bool) {
        if owner.replica == self.replica {
            return self.tabs.dismiss(owner.socket, revoked);
        }
        self.link_to(&owner.replica).tell(Kind::Close(relay::Close { socket: owner.socket.into(), revoked }));
    }

    pub fn cancel_on(&'static self, replica: &str, key: &[u8]) {
        self.link_to(replica).tell(Kind::CancelMcp(key.into()));
    }
}
