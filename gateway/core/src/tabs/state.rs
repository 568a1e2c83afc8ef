//! What the calls on one socket share with its task: what is waiting to be sent, and who is waiting for what.
//!
//! A socket goes through these stages, and never back:
//!
//! 1. *Registered.* It is on the replica's list, so that it can be found as soon as the store names it.
//! 2. *Attached*, once the store has named it as its pairing's. Calls may come, and are told to try again.
//! 3. *Open*, once the tab has said `hello`. Calls are sent to it.
//! 4. *Leaving*, if its replica drains. New calls are turned away, and those that were sent may finish.
//! 5. *Ended*, from any stage. Whoever still waits is told why.

use std::{
    collections::VecDeque,
    sync::Arc,
    task::{Context, Waker},
};

use lapgate_proto::relay::{Failure, failure::Kind as FailureKind};
use lapgate_store::Digest;
use tokio::{sync::oneshot, time::Instant};
use uuid::Uuid;

use super::ending::Ending;

const MAX_WAITERS: usize = 128;
const MAX_UNSENT_BYTES: usize = 4 * 1024 * 1024;
const MAX_UNSENT_FRAMES: usize = 1024;

/// A JSON answer, or why there is none.
pub type Outcome = Result<String, Failure>;

#[derive(Default)]
pub struct State {
    pub is_attached: bool,
    /// From the latest `hello`.
    pub description: Option<Arc<str>>,
    /// The tab has been told that an assistant is there.
    pub is_active: bool,
    is_leaving: bool,
    ending: Option<Ending>,
    /// Log entries that the tab is about to send.
    pub owed_logs: u32,
    waiters: Vec<Waiter>,
    outbox: VecDeque<String>,
    outbox_bytes: usize,
    socket_task: Option<Waker>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// To the RPC with this id.
    Reply(Uuid),
    /// Of a running action, as the reply to the RPC with this id. It is a wait, so a drain does not see it out.
    End(Uuid),
    /// Of the state under the watch with this id.
    Change(Uuid),
    /// On the card whose id has this hash.
    Decision(Digest),
    OwedLogs,
}

pub struct Waiter {
    pub id: Uuid,
    pub awaited: Awaited,
    pub until: Instant,
    /// For a message, its type. It is waited for even if its caller leaves, so that its outcome is audited.
    pub variant: Option<String>,
    pub answer: oneshot::Sender<Outcome>,
}

impl State {
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    fn check_open(&self) -> Result<(), FailureKind> {
        if self.is_leaving || self.ending.is_some() { Err(FailureKind::Leaving) } else { Ok(()) }
    }

    /// The app's description, if the tab takes calls.
    pub fn description_if_open(&self) -> Result<Arc<str>, FailureKind> {
        self.check_open()?;
        match &self.description {
            Some(description) => Ok(description.clone()),
            // A tab that has come back is still on its way until it says `hello`, and calls are held for it.
            None if self.is_active => Err(FailureKind::Leaving),
            None => Err(FailureKind::NoHello),
        }
    }

    /// Enters the leaving stage, and sends waits elsewhere. True once nothing that was sent is unanswered.
    pub fn leave(&mut self) -> bool {
        self.is_leaving = true;
        self.resolve(|awaited| !matches!(awaited, Awaited::Reply(_)), || Err(FailureKind::Moved.into()));
        let now = Instant::now();
        self.outbox.is_empty() && self.waiters.iter().all(|waiter| waiter.until <= now)
    }

    /// Enters the ended stage. The first ending stands, and is returned.
    pub fn end(&mut self, ending: Ending) -> Ending {
        let ending = *self.ending.get_or_insert(ending);
        self.resolve(|_| true, || Err(ending.failure().into()));
        self.outbox = VecDeque::new();
        self.outbox_bytes = 0;
        self.wake();
        ending
    }

    fn wake(&mut self) {
        if let Some(task) = self.socket_task.take() {
            task.wake();
        }
    }

    /// Wakes the socket's task at the next frame to send, or at the end.
    pub fn wake_on_news(&mut self, cx: &Context<'_>) {
        self.socket_task.get_or_insert_with(|| cx.waker().clone());
    }

    fn queue(&mut self, frame: String) -> Result<(), FailureKind> {
        if self.outbox.len() >= MAX_UNSENT_FRAMES || self.outbox_bytes + frame.len() > MAX_UNSENT_BYTES {
            return Err(FailureKind::Busy);
        }
        self.outbox_bytes += frame.len();
        self.outbox.push_back(frame);
        self.wake();
        Ok(())
    }

    pub fn send(&mut self, frame: String) -> Result<(), FailureKind> {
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

    /// Sends `frame` and adds the waiter in one step, so that no answer can come first.
    pub fn add_waiter(&mut self, waiter: Waiter, frame: Option<String>) -> Result<(), FailureKind> {
        self.check_open()?;
        if self.waiters.len() >= MAX_WAITERS {
            let now = Instant::now();
            self.waiters.retain(|waiter| waiter.until > now);
        }
        if self.waiters.len() >= MAX_WAITERS {
            return Err(FailureKind::Busy);
        }
        if let Some(frame) = frame {
            self.queue(frame)?;
        }
        self.waiters.push(waiter);
        Ok(())
    }

    /// Its caller has left.
    pub fn abandon_waiter(&mut self, id: Uuid) {
        self.waiters.retain(|waiter| waiter.id != id || waiter.variant.is_some());
    }

    pub fn take_waiter(&mut self, awaited: Awaited) -> Option<Waiter> {
        let index = self.waiters.iter().position(|waiter| waiter.awaited == awaited)?;
        Some(self.waiters.swap_remove(index))
    }

    /// Gives `outcome` to every waiter that `which` picks.
    pub fn resolve(&mut self, which: impl Fn(Awaited) -> bool, outcome: impl Fn() -> Outcome) {
        for waiter in self.waiters.extract_if(.., |waiter| which(waiter.awaited)) {
            // A caller that has left needs no answer.
            let _ = waiter.answer.send(outcome());
        }
    }
}
