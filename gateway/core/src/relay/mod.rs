//! Reaches a socket wherever it is: here, or on a peer.

mod answering;
mod link;
mod links;
mod network;

use std::{sync::Arc, time::Duration};

use lapgate_proto::relay::{self, request::Kind};
use lapgate_store::{Digest, Owner, Store, StoreError};
use tracing::Instrument;

use self::link::AnswerRoom;
pub use self::{
    answering::{Answerer, Answers, OnCancel},
    network::{Network, Unproven},
};
pub(crate) use self::{link::Delivery, links::Links};
use crate::{
    answers,
    buffers::Claim,
    caller::Caller,
    meter::Meter,
    tabs::{TabCall, Tabs},
    traces::{self, Carrier},
};

/// What an owner gets beyond the call's own deadline: enough for two store operations.
const ANSWER_MARGIN: Duration = Duration::from_secs(4);

pub struct Relay {
    /// This replica's id.
    pub(crate) replica: String,
    pub(crate) tabs: Arc<Tabs>,
    pub(crate) links: Arc<Links>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) meter: Arc<dyn Meter>,
}

impl Relay {
    /// An answer from a peer is kept on the share that `share` comes from.
    pub(crate) async fn deliver(&self, replica: &str, call: TabCall<'_>, share: Claim) -> Delivery {
        if replica == self.replica {
            return Delivery::Answered(self.tabs.run(call).await);
        }
        let route = call.call.route().path();
        let span = traces::client_span("relay", route);
        let Carrier { parent, state } = Carrier::of_span(&span);
        let request = Kind::Call(relay::Call {
            socket: call.socket.into(),
            route: route.into(),
            body: call.call.body(),
            wait_ms: call.patience.as_millis() as u32,
            activate: call.is_first,
            traceparent: parent,
            tracestate: state,
            caller: call.caller.map(Caller::json).unwrap_or_default().into(),
        });
        let link = self.links.to(replica);
        let room = AnswerRoom { share, kind: answers::Kind::of(call.call) };
        let asking = tokio::time::timeout(call.patience + ANSWER_MARGIN, link.ask(request, room));
        let delivery = asking.instrument(span).await.unwrap_or(Delivery::Lost);
        self.meter.note_relay(match delivery {
            Delivery::Answered(_) => "answered",
            Delivery::NotSent => "not_sent",
            Delivery::Lost => "lost",
        });
        delivery
    }

    /// The replicas whose lease is good.
    pub async fn live_replicas(&self) -> Result<Vec<String>, StoreError> {
        self.store.list_replicas().await
    }

    /// A lapsed lease is not enough: after an outage of the store, every lease has lapsed.
    pub(crate) async fn is_dead(&self, replica: &String) -> Result<bool, StoreError> {
        if *replica == self.replica || self.live_replicas().await?.contains(replica) {
            return Ok(false);
        }
        Ok(!self.links.to(replica).is_up().await)
    }

    /// Only a courtesy: the store already refuses the socket's calls, and its owner rechecks it.
    pub(crate) fn dismiss(&self, owner: &Owner, revoked: bool) {
        if owner.replica == self.replica {
            self.tabs.dismiss(owner.socket, revoked);
        } else {
            self.links
                .to(&owner.replica)
                .tell(Kind::Close(relay::Close { socket: owner.socket.into(), revoked }));
        }
    }

    /// Nothing records where an MCP request runs, as cancellations are rare; so every peer is told.
    pub async fn cancel_on_peers(&self, request: Digest) {
        // With the store down, the request just runs to its end.
        for replica in self.live_replicas().await.unwrap_or_default() {
            if replica != self.replica {
                self.links.to(&replica).tell(Kind::CancelMcp(request.0.into()));
            }
        }
    }
}
