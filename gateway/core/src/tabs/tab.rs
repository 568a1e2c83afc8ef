//! One tab, for as long as one socket of it lasts.

use std::{sync::Arc, time::Duration};

use lapgate_proto::{
    frames,
    json::Object,
    relay::{Failure, failure::Kind as FailureKind},
};
use lapgate_store::{Bearer, SocketId};
use parking_lot::Mutex;
use tokio::{sync::oneshot, time::Instant};
use uuid::Uuid;

use super::{
    ending::Ending,
    records::Records,
    services::TabServices,
    socket::FrameRoom,
    state::{Awaited, Message, Outcome, State, Waiter},
};
use crate::{audit::Subject, buffers::Holder, caller::Caller};

pub struct Tab {
    pub socket: SocketId,
    /// The pairing, and the token that the socket was admitted with.
    pub(super) bearer: Bearer,
    uid: Option<String>,
    pub(super) services: Arc<TabServices>,
    pub(super) state: Mutex<State>,
    pub(super) records: Arc<Records>,
}

/// A caller's end of a wait, which ends the wait when it is dropped.
pub(super) struct Wait<'a> {
    tab: &'a Tab,
    id: Uuid,
    awaited: Awaited,
    until: Instant,
    answer: oneshot::Receiver<Outcome>,
}

impl Wait<'_> {
    pub async fn outcome(mut self) -> Outcome {
        match tokio::time::timeout_at(self.until, &mut self.answer).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err(FailureKind::Timeout.into()),
        }
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let mut state = self.tab.state.lock();
        state.abandon_waiter(self.id);
        if let Awaited::Change(id) = self.awaited {
            state.offer(frames::unwatch(&id.to_string()));
        }
    }
}

impl Tab {
    pub fn new(services: Arc<TabServices>, socket: SocketId, bearer: Bearer, uid: Option<String>) -> Self {
        let records = Arc::new(Records::new(services.clone(), bearer.tid, uid.clone()));
        let state = Mutex::new(State::new(services.buffers.empty_claim(Holder::Pairing(bearer.tid))));
        Self { socket, bearer, uid, services, state, records }
    }

    pub fn realm(&self) -> &'static str {
        self.services.realm.name()
    }

    pub fn frame_room(&self) -> FrameRoom {
        FrameRoom { buffers: self.services.buffers.clone(), tid: self.bearer.tid }
    }

    pub fn audit(&self, caller: Option<&Caller>, event: &str, detail: impl FnOnce(Object) -> Object) {
        let subject = Subject { tid: Some(self.bearer.tid), uid: self.uid.as_deref(), caller };
        self.services.audit.record(subject, event, detail);
    }

    /// The store has named this socket. If the tab `resumed` within its grace, its assistant is still there.
    pub fn note_attached(&self, resumed: bool) {
        let mut state = self.state.lock();
        state.is_attached = true;
        state.is_active = resumed;
        if resumed {
            state.offer(frames::ACTIVE);
        }
    }

    /// Sends `frame`, if any, and starts to wait. `message` is the one that it holds.
    pub(super) fn expect(
        &self,
        awaited: Awaited,
        frame: Option<String>,
        until: Instant,
        message: Option<Arc<Message>>,
    ) -> Result<Wait<'_>, Failure> {
        let id = Uuid::new_v4();
        let (sender, answer) = oneshot::channel();
        let waiter = Waiter { id, awaited, since: Instant::now(), until, message, answer: sender };
        self.state.lock().add_waiter(waiter, frame)?;
        Ok(Wait { tab: self, id, awaited, until, answer })
    }

    /// How long the socket may last before its person must prove who they are again.
    pub(super) fn proof_life(&self) -> Option<Duration> {
        let ms = self.services.realm.settings().recheck_identity_ms;
        if ms > 0 && self.uid.is_some() { Some(Duration::from_millis(ms)) } else { None }
    }

    /// Ends the socket if no call is unanswered, or else at `give_up`. False if it must be tried again.
    pub fn try_to_end(&self, ending: Ending, give_up: Instant) -> bool {
        // Under one lock, so that no call is taken in between.
        let mut state = self.state.lock();
        let may_end = state.leave(give_up) || Instant::now() >= give_up;
        if may_end {
            state.end(ending);
            drop(state);
            self.records.stop_retrying();
        }
        may_end
    }

    /// The first ending stands, and is returned.
    pub fn end(&self, ending: Ending) -> Ending {
        self.records.stop_retrying();
        self.state.lock().end(ending)
    }

    /// Ends the socket if the store no longer names it: a notice can be lost, and a token can expire.
    pub async fn recheck(self: Arc<Self>) {
        if !self.state.lock().is_attached {
            return;
        }
        let realm = &self.services.realm;
        let Ok(pairing) = realm.read_pairing(self.bearer.tid).await else { return };
        let ending = match pairing {
            None => Ending::Expired,
            Some(pairing) if pairing.token.is_none() => Ending::Revoked,
            Some(pairing) if !pairing.accepts(self.bearer.token, realm.settings().sliding_ttl_ms) => {
                Ending::Expired
            }
            Some(pairing) if pairing.owner.as_ref().is_some_and(|owner| owner.socket == self.socket) => {
                return;
            }
            // Not `Replaced`: after a Redis failover the other socket may be the older one.
            Some(_) => Ending::Moved,
        };
        self.end(ending);
    }
}
