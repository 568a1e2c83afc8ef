//! What the calls on one socket share with its task: what is waiting to be sent, and who is waiting for what.
//!
//! A socket goes through these stages, and never back:
//!
//! 1. *Registered.* It is on the replica's list, so that it can be found as soon as the store names it.
//! 2. *Attached*, once the store has named it as its pairing's. Calls may come, and are told to try again.
//! 3. *Open*, once the tab has said `hello`. Calls are sent to it.
//! 4. *Leaving*, if its replica drains or its identity is due. The calls that were sent may finish, and new ones wait for the next socket,
//!    unless a long call keeps the tab here.
//! 5. *Ended*, from any stage. Whoever still waits is told why.

use std::{
    collections::VecDeque,
    sync::Arc,
    task::{Context, Waker},
    time::Duration,
};

use lapgate_proto::relay::{Failure, failure::Kind as FailureKind};
use lapgate_store::Digest;
use tokio::{sync::oneshot, time::Instant};
use uuid::Uuid;

use super::{askers::Askers, descriptions::Description, ending::Ending};
use crate::{
    answers,
    buffers::{Buffer, Claim, NoRoom},
    caller::Caller,
};

const MAX_WAITERS: usize = 128;
const MAX_UNSENT_BYTES: usize = 4 * 1024 * 1024;
const MAX_UNSENT_FRAMES: usize = 1024;
/// A call that has been unanswered for this long may stay so for longer than a new call could wait.
const LONG_CALL: Duration = Duration::from_secs(1);
/// How long a tab may take from its move until it takes calls on another replica.
const MOVE_TIME: Duration = Duration::from_secs(3);

/// A JSON answer, or why there is none.
pub type Outcome = Result<Buffer, Failure>;

impl From<NoRoom> for Failure {
    fn from(_: NoRoom) -> Self {
        Self::no_room()
    }
}

pub struct State {
    /// Empty. Frames and answers are claimed on its share, the pairing's.
    share: Claim,
    pub is_attached: bool,
    /// From the latest `hello`.
    pub description: Option<Arc<Description>>,
    /// The tab has been told that an assistant is there.
    pub is_active: bool,
    /// Once it is leaving: when it will be moved, whatever it still has to answer.
    leaves_by: Option<Instant>,
    ending: Option<Ending>,
    /// Log entries that the tab is about to send.
    pub owed_logs: u32,
    pub askers: Askers,
    waiters: Vec<Waiter>,
    outbox: VecDeque<Buffer>,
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

/// What the audit log is to say of a message that has been sent.
pub struct Message {
    pub variant: String,
    /// As JSON, if the realm audits payloads.
    pub input: Option<String>,
    pub caller: Option<Caller>,
}

pub struct Waiter {
    pub id: Uuid,
    pub awaited: Awaited,
    pub since: Instant,
    pub until: Instant,
    /// A message is waited for even if its caller leaves, so that its outcome is audited.
    pub message: Option<Arc<Message>>,
    pub answer: oneshot::Sender<Outcome>,
}

impl Waiter {
    /// Gives it the tab's answer, as far as there is room for that.
    fn answer_with(self, share: &Claim, answer: Result<&str, Failure>) {
        let is_read = matches!(self.awaited, Awaited::Reply(_)) && self.message.is_none();
        let kind = if is_read { answers::Kind::Read } else { answers::Kind::Report };
        // A caller that has left needs no answer.
        let _ = self.answer.send(answer.and_then(|json| Ok(kind.keep(share, json)?)));
    }
}

impl State {
    pub fn new(share: Claim) -> Self {
        Self {
            share,
            is_attached: false,
            description: None,
            is_active: false,
            leaves_by: None,
            ending: None,
            owed_logs: 0,
            askers: Askers::default(),
            waiters: Vec::new(),
            outbox: VecDeque::new(),
            outbox_bytes: 0,
            socket_task: None,
        }
    }

    pub fn share(&self) -> &Claim {
        &self.share
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    fn check_open(&self) -> Result<(), FailureKind> {
        if self.ending.is_some() { Err(FailureKind::Leaving) } else { Ok(()) }
    }

    /// The RPCs that a drain sees out.
    fn unanswered(&self, now: Instant) -> impl Iterator<Item = &Waiter> {
        self.waiters
            .iter()
            .filter(move |waiter| matches!(waiter.awaited, Awaited::Reply(_)) && waiter.until > now)
    }

    /// A leaving tab turns away a call that has until `until`, if that call can wait for the tab's next socket.
    fn check_takes_call(&self, until: Instant) -> Result<(), FailureKind> {
        self.check_open()?;
        let Some(leaves_by) = self.leaves_by else { return Ok(()) };
        let now = Instant::now();
        let is_kept_here = self.unanswered(now).any(|waiter| now - waiter.since >= LONG_CALL);
        if is_kept_here && until <= leaves_by + MOVE_TIME { Ok(()) } else { Err(FailureKind::Leaving) }
    }

    /// The app's description, if the tab takes calls.
    pub fn description_if_open(&self) -> Result<Arc<Description>, FailureKind> {
        self.check_open()?;
        match &self.description {
            Some(description) => Ok(description.clone()),
            // A tab that has come back is still on its way until it says `hello`, and calls are held for it.
            None if self.is_active => Err(FailureKind::Leaving),
            None => Err(FailureKind::NoHello),
        }
    }

    /// Enters the leaving stage. True once nothing that was sent is unanswered.
    pub fn leave(&mut self, by: Instant) -> bool {
        self.leaves_by = Some(by);
        self.outbox.is_empty() && self.unanswered(Instant::now()).next().is_none()
    }

    /// Enters the ended stage. The first ending stands, and is returned.
    pub fn end(&mut self, ending: Ending) -> Ending {
        let ending = *self.ending.get_or_insert(ending);
        self.resolve(|_| true, Err(ending.failure().into()));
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

    fn queue(&mut self, frame: String) -> Result<(), Failure> {
        if self.outbox.len() >= MAX_UNSENT_FRAMES || self.outbox_bytes + frame.len() > MAX_UNSENT_BYTES {
            return Err(FailureKind::Busy.into());
        }
        let claim = self.share.another(frame.len())?;
        self.outbox_bytes += frame.len();
        self.outbox.push_back(Buffer { text: frame, claim: Some(claim) });
        self.wake();
        Ok(())
    }

    pub fn send(&mut self, frame: String) -> Result<(), Failure> {
        self.check_takes_call(Instant::now())?;
        self.queue(frame)
    }

    /// For frames that a tab too slow to take them can do without.
    pub fn offer(&mut self, frame: impl Into<String>) {
        let _ = self.queue(frame.into());
    }

    pub fn next_frame(&mut self) -> Option<Buffer> {
        let frame = self.outbox.pop_front()?;
        self.outbox_bytes -= frame.len();
        Some(frame)
    }

    /// Sends `frame` and adds the waiter in one step, so that no answer can come first.
    pub fn add_waiter(&mut self, waiter: Waiter, frame: Option<String>) -> Result<(), Failure> {
        match waiter.awaited {
            Awaited::Reply(_) => self.check_takes_call(waiter.until)?,
            // A wait does not keep the tab here, and starts anew on its next socket.
            _ => self.check_open()?,
        }
        if self.waiters.len() >= MAX_WAITERS {
            let now = Instant::now();
            self.waiters.retain(|waiter| waiter.until > now);
        }
        if self.waiters.len() >= MAX_WAITERS {
            return Err(FailureKind::Busy.into());
        }
        if let Some(frame) = frame {
            self.queue(frame)?;
        }
        self.waiters.push(waiter);
        Ok(())
    }

    /// Its caller has left.
    pub fn abandon_waiter(&mut self, id: Uuid) {
        self.waiters.retain(|waiter| waiter.id != id || waiter.message.is_some());
    }

    pub fn waiter_for(&self, awaited: Awaited) -> Option<&Waiter> {
        self.waiters.iter().find(|waiter| waiter.awaited == awaited)
    }

    /// Gives `answer` to every waiter that `which` picks.
    pub fn resolve(&mut self, which: impl Fn(Awaited) -> bool, answer: Result<&str, Failure>) {
        for waiter in self.waiters.extract_if(.., |waiter| which(waiter.awaited)) {
            waiter.answer_with(&self.share, answer.clone());
        }
    }
}
