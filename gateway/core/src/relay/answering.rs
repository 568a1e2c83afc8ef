//! The owner's end of a link: runs a peer's calls on the tabs that are here.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::{AbortHandle, BoxFuture, abortable},
    stream::{BoxStream, FuturesUnordered},
};
use lapgate_proto::{
    lap::{Call, Route},
    relay::{self, Failure, Goodbye, Request, Response, failure::Kind as FailureKind, request, response},
};
use lapgate_store::{Digest, SocketId};
use tokio_util::sync::WaitForCancellationFutureOwned;
use tracing::Instrument;

use crate::{
    caller::Caller,
    keyring::{Keyring, Purpose},
    life::Life,
    tabs::{Outcome, TabCall, Tabs},
    traces::{self, Carrier},
};

/// Ends the MCP request with this key, if this replica is serving it.
pub type OnCancel = Arc<dyn Fn(Digest) + Send + Sync>;

pub struct Answerer {
    /// This replica's id.
    pub(crate) replica: String,
    pub(crate) keyring: Arc<Keyring>,
    pub(crate) tabs: Arc<Tabs>,
    pub(crate) life: Life,
    pub(crate) on_cancel: OnCancel,
}

impl Answerer {
    /// `None` unless one of `proofs` shows that the peer knows a cluster secret, and means this very replica.
    pub fn accept(
        &self,
        proofs: &[impl AsRef<[u8]>],
        requests: BoxStream<'static, Request>,
    ) -> Option<Answers> {
        let is_good = |proof: &[u8]| self.keyring.verify(Purpose::Relay, self.replica.as_bytes(), proof);
        if !proofs.iter().any(|proof| is_good(proof.as_ref())) {
            return None;
        }
        Some(Answers {
            tabs: self.tabs.clone(),
            on_cancel: self.on_cancel.clone(),
            requests: Some(requests),
            running: FuturesUnordered::new(),
            aborts: HashMap::new(),
            stopping: Box::pin(self.life.stopping.child_token().cancelled_owned()),
        })
    }
}

/// The calls run inside the response stream, so answers that are ready together leave in one write.
pub struct Answers {
    tabs: Arc<Tabs>,
    on_cancel: OnCancel,
    /// `None` after the goodbye.
    requests: Option<BoxStream<'static, Request>>,
    /// Each gives its request's id, and no outcome if it was abandoned.
    running: FuturesUnordered<BoxFuture<'static, (u64, Option<Outcome>)>>,
    aborts: HashMap<u64, AbortHandle>,
    stopping: Pin<Box<WaitForCancellationFutureOwned>>,
}

async fn run(tabs: Arc<Tabs>, relayed: relay::Call) -> Outcome {
    let socket = SocketId::from_slice(&relayed.socket).map_err(|_| FailureKind::NotHere)?;
    let call = Route::from_path(&relayed.route).and_then(|route| Call::parse(route, &relayed.body).ok());
    let call = call.ok_or_else(|| Failure::internal("the tab's replica does not know this call"))?;
    // For the body, and for the call that was parsed from it.
    let _room = tabs.claim_for(socket, 2 * relayed.body.len())?;
    let patience = Duration::from_millis(relayed.wait_ms.into());
    let from = Carrier { parent: relayed.traceparent, state: relayed.tracestate };
    let span = traces::server_span("relayed", call.route().path(), from);
    let caller = Caller::from_json(&relayed.caller);
    tabs.run(TabCall { socket, call: &call, patience, is_first: relayed.activate, caller: caller.as_ref() })
        .instrument(span)
        .await
}

impl Answers {
    fn start(&mut self, Request { id, kind }: Request) {
        match kind {
            Some(request::Kind::Call(call)) => {
                let (outcome, abort) = abortable(run(self.tabs.clone(), call));
                self.aborts.insert(id, abort);
                self.running.push(outcome.map(move |outcome| (id, outcome.ok())).boxed());
            }
            Some(request::Kind::Abandon(_)) => {
                if let Some(abort) = self.aborts.get(&id) {
                    abort.abort();
                }
            }
            Some(request::Kind::Close(close)) => {
                if let Ok(socket) = SocketId::from_slice(&close.socket) {
                    self.tabs.dismiss(socket, close.revoked);
                }
            }
            Some(request::Kind::CancelMcp(key)) => {
                if let Ok(key) = key.try_into() {
                    (self.on_cancel)(Digest(key));
                }
            }
            // A later release's kind of request must not end the link that its calls share.
            None => {}
        }
    }
}

impl Stream for Answers {
    type Item = Response;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Response>> {
        let respond = |id, kind| Poll::Ready(Some(Response { id, kind: Some(kind) }));
        // First start all that has been asked.
        loop {
            let Some(requests) = &mut self.requests else { return Poll::Ready(None) };
            match requests.poll_next_unpin(cx) {
                Poll::Ready(Some(request)) => self.start(request),
                // The peer has gone, and nobody is left to answer.
                Poll::Ready(None) => return Poll::Ready(None),
                Poll::Pending => break,
            }
        }
        // Then give an answer that is ready.
        while let Poll::Ready(Some((id, outcome))) = self.running.poll_next_unpin(cx) {
            self.aborts.remove(&id);
            match outcome {
                Some(Ok(body)) => return respond(id, response::Kind::Body(body.text)),
                Some(Err(failure)) => return respond(id, response::Kind::Failure(failure)),
                None => {}
            }
        }
        // A replica that stops says goodbye once it owes no answer, and starts nothing after that.
        if self.running.is_empty() && self.stopping.poll_unpin(cx).is_ready() {
            self.requests = None;
            return respond(0, response::Kind::Goodbye(Goodbye {}));
        }
        Poll::Pending
    }
}
