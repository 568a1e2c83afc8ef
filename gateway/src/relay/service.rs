//! The owner's end of a link: runs a peer's calls on the tabs that are here.

use std::{
    collections::HashMap,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::{AbortHandle, BoxFuture, abortable},
    stream::FuturesUnordered,
};
use lapgate_proto::{
    lap::{Call, Route},
    relay::{self, Goodbye, Request, Response, relay_server::*, request, response},
};
use lapgate_store::{Digest, SocketId};
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::{Status, Streaming};
use tracing::Instrument;

use super::PROOF_HEADER;
use crate::{
    gateway::Gateway,
    keyring::Purpose,
    tabs::{Errand, Failure, Fate, Outcome},
    telemetry::traces::{self, Carrier},
};

pub struct Service(&'static Gateway);

pub fn server(gateway: &'static Gateway) -> RelayServer<Service> {
    RelayServer::new(Service(gateway))
}

#[tonic::async_trait]
impl Relay for Service {
    type LinkStream = Answers;

    async fn link(
        &self,
        request: tonic::Request<Streaming<Request>>,
    ) -> Result<tonic::Response<Answers>, Status> {
        let gateway = self.0;
        let mut proofs = request
            .metadata()
            .get_all_bin(PROOF_HEADER)
            .into_iter()
            .filter_map(|proof| proof.to_bytes().ok());
        if !proofs.any(|proof| gateway.keyring.verify(Purpose::Relay, gateway.replica.as_bytes(), &proof)) {
            return Err(Status::unauthenticated(
                "another replica has this address now, or the cluster secrets differ",
            ));
        }
        Ok(tonic::Response::new(Answers {
            gateway,
            requests: Some(request.into_inner()),
            running: FuturesUnordered::new(),
            aborts: HashMap::new(),
            stopping: Box::pin(gateway.life.stopping.child_token().cancelled_owned()),
        }))
    }
}

/// The calls run inside the response stream, so answers that are ready together leave in one write.
pub struct Answers {
    gateway: &'static Gateway,
    /// `None` once the link has ended.
    requests: Option<Streaming<Request>>,
    running: FuturesUnordered<BoxFuture<'static, (u64, Option<Outcome>)>>,
    aborts: HashMap<u64, AbortHandle>,
    stopping: Pin<Box<WaitForCancellationFutureOwned>>,
}

async fn run(gateway: &'static Gateway, relayed: relay::Call) -> Outcome {
    let socket = SocketId::from_slice(&relayed.socket).map_err(|_| Fate::NotHere)?;
    let call = Route::from_path(&relayed.route).and_then(|route| Call::parse(route, &relayed.body).ok());
    let call = call.ok_or_else(|| Failure::internal("the tab's replica does not know this call"))?;
    let patience = Duration::from_millis(relayed.wait_ms.into());
    let from = Carrier { parent: relayed.traceparent, state: relayed.tracestate };
    let span = traces::server_span("relayed", call.route().path(), from);
    gateway.tabs.run(Errand { socket, call: &call, patience, first: relayed.activate }).instrument(span).await
}

impl Answers {
    fn accept(&mut self, Request { id, kind }: Request) {
        match kind {
            Some(request::Kind::Call(call)) => {
                let (outcome, abort) = abortable(run(self.gateway, call));
                self.aborts.insert(id, abort);
                self.running.push(outcome.map(move |outcome| (id, outcome.ok())).boxed());
            }
            Some(request::Kind::Abandon(_)) => self.aborts.get(&id).into_iter().for_each(AbortHandle::abort),
            Some(request::Kind::Close(close)) => {
                if let Ok(socket) = SocketId::from_slice(&close.socket) {
                    self.gateway.tabs.dismiss(socket, close.revoked);
                }
            }
            Some(request::Kind::CancelMcp(key)) => {
                if let Ok(key) = key.try_into() {
                    self.gateway.cancellations.cancel(&Digest(key));
                }
            }
            None => {}
        }
    }
}

impl Stream for Answers {
    type Item = Result<Response, Status>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let respond = |id, kind| Poll::Ready(Some(Ok(Response { id, kind: Some(kind) })));
        loop {
            match self.requests.as_mut().map_or(Poll::Ready(None), |requests| requests.poll_next_unpin(cx)) {
                Poll::Ready(Some(Ok(request))) => self.accept(request),
                Poll::Ready(_) => return Poll::Ready(None),
                Poll::Pending => break,
            }
        }
        while let Poll::Ready(Some((id, outcome))) = self.running.poll_next_unpin(cx) {
            self.aborts.remove(&id);
            if let Some(outcome) = outcome {
                return respond(id, outcome.map_or_else(response::Kind::Failure, response::Kind::Body));
            }
        }
        if self.running.is_empty() && self.stopping.poll_unpin(cx).is_ready() {
            self.requests = None;
            return respond(0, response::Kind::Goodbye(Goodbye {}));
        }
        Poll::Pending
    }
}
