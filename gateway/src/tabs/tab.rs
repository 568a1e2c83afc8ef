//! One socket's shared state: what is waiting to be sent, and who is waiting for an answer.

use std::{collections::VecDeque, sync::Arc, task::Context, task::Waker};

use lapgate_proto::frames;
use lapgate_store::{Digest, SocketId, Tid};
use parking_lot::Mutex;
use tokio::{sync::oneshot, time::Instant};
use uuid::Uuid;

use super::{Ending, Fate, Outcome, saving::Unsaved};
use crate::{gateway::Scope, telemetry::audit::Subject};

const MAX_WAITERS: usize = 128;
const MAX_UNSENT_BYTES: usize = 4 * 1024 * 1024;
const MAX_UNSENT_FRAMES: usize = 1024;

/// The pairing that a socket was admitted for.
pub struct Holder {
    pub tid: Tid,
    pub token: Digest,
    pub uid: Option<String>,
}

pub struct Tab {
    pub scope: Scope,
    pub socket: SocketId,
    pub holder: Holder,
    pub(super) state: Mutex<State>,
    /// Held while writing to the store, which keeps the writes in order.
    pub(super) saving: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub(super) struct State {
    /// From the latest `hello`.
    pub description: Option<Arc<str>>,
    /// The store has named this socket as the pairing's.
    pub attached: bool,
    pub activated: bool,
    /// It takes no more calls, and is finishing those that were sent.
    pub leaving: bool,
    pub ending: Option<Ending>,
    /// Log entries that the tab is about to send.
    pub owed_logs: u32,
    pub unsaved: Unsaved,
    waiters: Vec<Waiter>,
    outbox: VecDeque<String>,
    outbox_bytes: usize,
    socket_task: Option<Waker>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Awaited {
    Reply(Uuid),
    Change(Uuid),
    Decision(Digest),
    OwedLogs,
}

pub(super) struct Waiter {
    id: Uuid,
    awaited: Awaited,
    until: Instant,
    /// For a message. It is waited for even if its caller leaves, so that its fate is audited.
    pub variant: Option<String>,
    pub answer: oneshot::Sender<Outcome>,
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
            _ => Err(Fate::Timeout.into()),
        }
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let mut state = self.tab.state.lock();
        state.waiters.retain(|waiter| waiter.id != self.id || waiter.variant.is_some());
        if let Awaited::Change(id) = self.awaited {
            state.offer(frames::unwatch(&id.to_string()));
        }
    }
}

impl State {
    fn wake(&mut self) {
        if let Some(task) = self.socket_task.take() {
            task.wake();
        }
    }

    fn check_open(&self) -> Result<(), Fate> {
        if self.leaving || self.ending.is_some() { Err(Fate::Leaving) } else { Ok(()) }
    }

    pub fn ready(&self) -> Result<Arc<str>, Fate> {
        self.check_open()?;
        // A tab that has come back is still on its way until it says `hello`, and calls are held for it.
        self.description.clone().ok_or(if self.activated { Fate::Leaving } else { Fate::NoHello })
    }

    fn queue(&mut self, frame: String) -> Result<(), Fate> {
        if self.outbox.len() >= MAX_UNSENT_FRAMES || self.outbox_bytes + frame.len() > MAX_UNSENT_BYTES {
            return Err(Fate::Busy);
        }
        self.outbox_bytes += frame.len();
        self.outbox.push_back(frame);
        self.wake();
        Ok(())
    }

    pub fn send(&mut self, frame: String) -> Result<(), Fate> {
        self.check_open()?;
        self.queue(frame)
    }

    /// For frames that a tab too slow to take them can do without.
    pub fn offer(&mut self, frame: impl Into<String>) {
        let _ = self.queue(frame.into());
    }

    pub fn next_frame(&mut self) -> Option<String> {
        let frame = self.outbox.pop_front()?;
        self.outbox_bytes -= frame.len();
        Some(frame)
    }

    pub fn wake_on_news(&mut self, cx: &Context<'_>) {
        self.socket_task.get_or_insert_with(|| cx.waker().clone());
    }

    pub fn take_waiter(&mut self, awaited: Awaited) -> Option<Waiter> {
        let index = self.waiters.iter().position(|waiter| waiter.awaited == awaited)?;
        Some(self.waiters.swap_remove(index))
    }

    pub fn resolve(&mut self, outcome: impl Fn() -> Outcome, which: impl Fn(Awaited) -> bool) {
        for waiter in self.waiters.extract_if(.., |waiter| which(waiter.awaited)) {
            // A caller that has left needs no answer.
            let _ = waiter.answer.send(outcome());
        }
    }
}

impl Tab {
    pub fn new(scope: Scope, holder: Holder) -> Self {
        Self {
            scope,
            socket: Uuid::new_v4(),
            holder,
            state: Mutex::default(),
            saving: tokio::sync::Mutex::default(),
        }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { tid: Some(self.holder.tid), uid: self.holder.uid.as_deref() }
    }

    pub fn note_attached(&self, resumed: bool) {
        let mut state = self.state.lock();
        (state.attached, state.activated) = (true, resumed);
        if resumed {
            state.offer(frames::ACTIVE);
        }
    }

    /// Sends `frame` and starts to wait, in one step, so that no answer can come first.
    pub(super) fn expect(
        &self,
        awaited: Awaited,
        frame: Option<String>,
        until: Instant,
        variant: Option<String>,
    ) -> Result<Wait<'_>, Fate> {
        let mut state = self.state.lock();
        state.check_open()?;
        if state.waiters.len() >= MAX_WAITERS {
            let now = Instant::now();
            state.waiters.retain(|waiter| waiter.until > now);
        }
        if state.waiters.len() >= MAX_WAITERS {
            return Err(Fate::Busy);
        }
        frame.map_or(Ok(()), |frame| state.queue(frame))?;
        let (id, (sender, answer)) = (Uuid::new_v4(), oneshot::channel());
        state.waiters.push(Waiter { id, awaited, until, variant, answer: sender });
        Ok(Wait { tab: self, id, awaited, until, answer })
    }

    /// Takes no more calls, sends waits elsewhere, and moves the tab once no RPC is unanswered.
    /// False if it must be repeated.
    pub fn leave(&self) -> bool {
        let (mut state, now) = (self.state.lock(), Instant::now());
        state.leaving = true;
        state.resolve(|| Err(Fate::Moved.into()), |awaited| !matches!(awaited, Awaited::Reply(_)));
        let is_idle = state.outbox.is_empty() && state.waiters.iter().all(|waiter| waiter.until <= now);
        drop(state);
        if is_idle {
            self.end(Ending::Moved);
        }
        is_idle
    }

    /// The first ending stands, and is returned.
    pub fn end(&self, ending: Ending) -> Ending {
        let mut state = self.state.lock();
        let ending = *state.ending.get_or_insert(ending);
        state.resolve(|| Err(ending.fate().into()), |_| true);
        (state.outbox, state.outbox_bytes) = Default::default();
        state.wake();
        ending
    }

    /// Ends the socket if the store no longer names it: a notice can be lost, and a token can expire.
    pub async fn recheck(self: Arc<Self>) {
        if !self.state.lock().attached {
            return;
        }
        let Ok(pairing) = self.scope.store().read_pairing(self.scope.key(self.holder.tid)).await else {
            return;
        };
        self.end(match pairing {
            Some(pairing) if pairing.token.is_none() => Ending::Revoked,
            Some(pairing) if pairing.accepts(self.holder.token, self.scope.realm.sliding_ms()) => {
                if pairing.owner.is_some_and(|owner| owner.socket == self.socket) {
                    return;
                }
                // Not `Replaced`: after a Redis failover the other socket may be the older one.
                Ending::Moved
            }
            _ => Ending::Expired,
        });
    }
}
