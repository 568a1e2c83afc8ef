//! Follows a tab from replica to replica until a call has its answer, and never lets a message run twice.
//!
//! Each attempt either finishes the call or delays it. A delayed call is *held*: it pauses, asks the gate
//! where the tab is now, and makes another attempt, until its deadline. Only a call that is known not to
//! have run, or that may safely run twice, is ever delayed. A message whose answer was lost is sent again
//! only from one socket with a journal to another.

use std::{sync::Arc, time::Duration};

use lapgate_proto::{
    lap::Call,
    relay::{Failure, failure::Kind as FailureKind},
};
use tokio::time::{Instant, sleep, sleep_until};
use uuid::Uuid;

use super::{
    gate::{Destination, Gate, Pass},
    held::{Found, Held, HeldCalls, Look},
    policy::Policy,
};
use crate::{
    buffers::{Buffer, Buffers, Holder, NoRoom},
    journal,
    life::Life,
    owners::Owners,
    realm::Realm,
    refusal::{Pause, Refusal},
    relay::{Delivery, Relay},
    tabs::TabCall,
};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
/// How long a call waits for the `hello` of a tab that was not moving.
const HELLO_PATIENCE: Duration = Duration::from_secs(2);

/// How long a tab may take to come back and say what came of a message whose answer was lost.
const RESEND_PATIENCE: Duration = Duration::from_secs(15);

const NO_JOURNAL: Refusal =
    Refusal::Invalid("this app's page cannot tell a repeat, so nothing was sent; leave idempotencyKey out");
pub const OWNER_LOST: Refusal = Refusal::Unavailable("the replica that holds the tab is not answering");
const TAB_BUSY: Refusal = Refusal::Busy("the tab is behind with the calls that it already has");
const TOO_MANY_HELD: Refusal = Refusal::Busy("too many calls are waiting for their tabs to reconnect");

pub struct Sender {
    realm: Arc<Realm>,
    gate: Arc<Gate>,
    policy: Arc<Policy>,
    owners: Arc<Owners>,
    relay: Arc<Relay>,
    buffers: Arc<Buffers>,
    life: Life,
    held: HeldCalls,
}

/// Why a call has no answer yet, though it may still get one.
#[derive(Clone, Copy, PartialEq)]
enum Delay {
    /// The gateway ended the tab's socket, and the tab is expected on another.
    Moving,
    /// The socket is new, and the tab has not described its app yet.
    NoHello,
    /// The owner does not have the socket that the store names.
    SocketGone,
    OwnerUnreachable,
}

#[derive(Clone, Copy)]
struct Sending<'a> {
    call: &'a Call,
    /// For a message: what a journal knows it by.
    id: Option<Uuid>,
    /// It may have arrived before.
    is_resent: bool,
}

enum Attempt {
    Done(Result<Buffer, Refusal>),
    Delayed(Delay),
}

impl Sender {
    pub fn new(
        realm: Arc<Realm>,
        gate: Arc<Gate>,
        policy: Arc<Policy>,
        owners: Arc<Owners>,
        relay: Arc<Relay>,
        buffers: Arc<Buffers>,
        life: Life,
    ) -> Self {
        Self { realm, gate, policy, owners, relay, buffers, life, held: HeldCalls::default() }
    }

    pub(super) async fn send(&self, pass: &mut Pass, call: &Call) -> Result<Buffer, Refusal> {
        let sending = self.send_as(pass, Sending { call, id: None, is_resent: false });
        let Some(quiet_answer) = call.quiet_answer() else { return sending.await };
        match self.life.stopping.run_until_cancelled(Box::pin(sending)).await {
            Some(result) => result,
            // On a replica that stops, a wait ends as if nothing had happened, and its caller waits again.
            None => Ok(Buffer::short(quiet_answer)),
        }
    }

    /// Sends a message under this id, and again while its answer is lost and its tab can say what came of it.
    pub(super) async fn send_message(
        &self,
        pass: &mut Pass,
        call: &Call,
        id: Uuid,
    ) -> Result<Buffer, Refusal> {
        let first = self.send_as(pass, Sending { call, id: Some(id), is_resent: false }).await;
        let was_lost = matches!(&first, Err(Refusal::InDoubt(cause)) if is_loss(cause));
        if !was_lost || !pass.leads_to_journal() {
            return first;
        }
        match Box::pin(self.resend(pass, Sending { call, id: Some(id), is_resent: true })).await {
            Some(answer) => Ok(answer),
            // Whatever went wrong since, it is the first loss that leaves the caller in doubt.
            None => first,
        }
    }

    /// Goes on through any refusal that may pass, since giving up leaves the outcome unknown.
    async fn resend(&self, pass: &mut Pass, sending: Sending<'_>) -> Option<Buffer> {
        let give_up = Instant::now() + RESEND_PATIENCE;
        while Instant::now() < give_up {
            let result = match self.gate.check(pass).await {
                Ok(()) => self.send_as(pass, sending).await,
                Err(refusal) => Err(refusal),
            };
            match result {
                Ok(answer) => return Some(answer),
                Err(Refusal::InDoubt(cause)) if is_loss(&cause) => {}
                Err(refusal) if is_loss(&refusal) || matches!(refusal, Refusal::Busy(_)) => {}
                Err(_) => return None,
            }
            sleep(self.held.longest_pause()).await;
        }
        None
    }

    async fn send_as(&self, pass: &mut Pass, sending: Sending<'_>) -> Result<Buffer, Refusal> {
        let began = Instant::now();
        match self.attempt(pass, sending, sending.call.deadline()).await {
            Attempt::Done(result) => result,
            Attempt::Delayed(delay) => Box::pin(self.hold(pass, sending, began, delay)).await,
        }
    }

    async fn hold(
        &self,
        pass: &mut Pass,
        sending: Sending<'_>,
        began: Instant,
        mut delay: Delay,
    ) -> Result<Buffer, Refusal> {
        let held = self.held.hold(pass.tid()).ok_or(TOO_MANY_HELD)?;
        let call = sending.call;
        let deadline = began + call.deadline();
        let mut pause = FIRST_PAUSE;
        let mut was_moving = false;
        loop {
            // A tab that has only ever lacked its `hello` may never say it, so it gets less time.
            was_moving |= delay != Delay::NoHello;
            let give_up = if was_moving { deadline } else { deadline.min(began + HELLO_PATIENCE) };
            let now = Instant::now();
            if now >= give_up {
                return answer_when_out_of_time(call, delay);
            }
            sleep_until(deadline.min(now + pause)).await;
            pause = self.held.longest_pause().min(pause * 2);
            self.look_for_tab(&held, pass, delay, now).await?;
            // The policy may have changed meanwhile. A message that is sent again may have run, and is not denied.
            if call.has_effect()
                && !sending.is_resent
                && let Some(answer) = self.policy.turn_down(pass, call)?
            {
                return Ok(answer);
            }

            // A wait has only what is left of its time. An RPC gets all of it, or it would fail in doubt.
            let is_wait = call.quiet_answer().is_some();
            let patience =
                if is_wait { deadline.saturating_duration_since(Instant::now()) } else { call.deadline() };
            match self.attempt(pass, sending, patience).await {
                Attempt::Done(result) => return result,
                Attempt::Delayed(next) => delay = next,
            }
        }
    }

    /// Brings the pass up to date. It spares the store if another call has looked `since` this one paused, and
    /// found nothing new.
    async fn look_for_tab(
        &self,
        held: &Held<'_>,
        pass: &mut Pass,
        delay: Delay,
        since: Instant,
    ) -> Result<(), Refusal> {
        let mut last_look = held.last_look.lock().await;
        if let Some(look) = last_look.filter(|look| look.at > since) {
            drop(last_look);
            return if look.found == found_by(pass) { Ok(()) } else { self.gate.check(pass).await };
        }
        let checked = match self.orphan_if_gone(pass, delay).await {
            Ok(()) => self.gate.check(pass).await,
            Err(refusal) => Err(refusal),
        };
        let found = if checked.is_ok() { found_by(pass) } else { Found::Refusal };
        *last_look = Some(Look { at: Instant::now(), found });
        checked
    }

    /// Where the store names a socket that is no more, marks the tab as moving, so that it can resume.
    async fn orphan_if_gone(&self, pass: &Pass, delay: Delay) -> Result<(), Refusal> {
        let Some(Destination { owner, .. }) = &pass.destination else { return Ok(()) };
        match delay {
            Delay::SocketGone => self.owners.orphan(pass.tid(), owner.socket).await?,
            Delay::OwnerUnreachable => _ = self.owners.orphan_if_dead(pass.tid(), owner).await?,
            Delay::Moving | Delay::NoHello => {}
        }
        Ok(())
    }

    async fn attempt(&self, pass: &Pass, sending: Sending<'_>, patience: Duration) -> Attempt {
        let Some(Destination { owner, is_first }) = &pass.destination else {
            return Attempt::Delayed(Delay::Moving);
        };
        let has_journal = pass.leads_to_journal();
        if !has_journal && (sending.is_resent || journal::is_needed_by(sending.call)) {
            return Attempt::Done(Err(NO_JOURNAL));
        }
        let id = sending.id.filter(|_| has_journal);
        let with_id = id.and_then(|id| journal::with_id(sending.call, id, sending.is_resent));
        let call = with_id.as_ref().unwrap_or(sending.call);
        let tab_call = TabCall {
            socket: owner.socket,
            call,
            patience,
            is_first: *is_first,
            caller: pass.caller.as_ref(),
        };
        let share = self.buffers.empty_claim(Holder::Pairing(pass.tid()));
        match self.relay.deliver(&owner.replica, tab_call, share).await {
            Delivery::Answered(Ok(answer)) => Attempt::Done(Ok(answer)),
            Delivery::Answered(Err(failure)) => self.after_failure(call, failure),
            // It may have run, so it is never sent again.
            Delivery::Lost if call.has_effect() => Attempt::Done(Err(OWNER_LOST.in_doubt())),
            Delivery::Lost | Delivery::NotSent => Attempt::Delayed(Delay::OwnerUnreachable),
        }
    }

    fn after_failure(&self, call: &Call, failure: Failure) -> Attempt {
        let refuse = |refusal| Attempt::Done(Err(refusal));
        match failure.kind() {
            // The owner never sent it, and another attempt may find the tab.
            FailureKind::NotHere => Attempt::Delayed(Delay::SocketGone),
            FailureKind::NoHello => Attempt::Delayed(Delay::NoHello),
            FailureKind::Leaving => Attempt::Delayed(Delay::Moving),
            // It was sent before the tab moved, but a read or a wait can be sent again.
            FailureKind::Moved if !call.has_effect() => Attempt::Delayed(Delay::Moving),

            // The owner, or the tab itself, said no.
            FailureKind::Busy if failure == Failure::no_room() => refuse(NoRoom.into()),
            FailureKind::Busy => refuse(TAB_BUSY),
            FailureKind::StoreDown => refuse(Refusal::of_store(&failure)),
            FailureKind::App if !call.has_effect() || is_refused_unrun(&failure) => {
                refuse(Refusal::of_app(failure, call.has_effect()))
            }

            // It was sent, and no usable answer came.
            FailureKind::Moved => unanswered(call, Refusal::Paused(Pause::SHORTLY)),
            FailureKind::Closed => {
                unanswered(call, Refusal::Paused(Pause::for_grace(self.realm.grace_for_leaving().ms)))
            }
            FailureKind::Revoked => unanswered(call, Refusal::Paused(Pause::Revoked)),
            FailureKind::Timeout => unanswered(call, Refusal::Timeout),
            FailureKind::TooLarge => unanswered(call, Refusal::ReplyTooLarge),
            // A tab may fail after it has applied a message, as when it cannot report the change.
            FailureKind::App | FailureKind::Garbled => unanswered(call, Refusal::of_app(failure, true)),
            // A later release's kind of failure reads as this one.
            FailureKind::Unspecified => unanswered(call, OWNER_LOST),
        }
    }
}

fn found_by(pass: &Pass) -> Found {
    pass.destination.as_ref().map_or(Found::Moving, |destination| Found::On(destination.owner.socket))
}

/// The only errors by which a tab says that it did not take a call up at all.
fn is_refused_unrun(failure: &Failure) -> bool {
    matches!(failure.code.as_str(), "invalid" | "schema-error")
}

/// Whether the way to the tab is broken for now, as against a tab that is silent or gone for good.
fn is_loss(refusal: &Refusal) -> bool {
    matches!(refusal, Refusal::Unavailable(_) | Refusal::Paused(Pause::Pending(_)))
}

fn unanswered(call: &Call, cause: Refusal) -> Attempt {
    Attempt::Done(match call.quiet_answer() {
        // Nothing changes in a tab that has gone.
        Some(quiet_answer) if matches!(cause, Refusal::Paused(_)) => Ok(Buffer::short(quiet_answer)),
        _ if call.has_effect() => Err(cause.in_doubt()),
        _ => Err(cause),
    })
}

/// The call was never sent, so a message is known not to have run.
fn answer_when_out_of_time(call: &Call, delay: Delay) -> Result<Buffer, Refusal> {
    match call.quiet_answer() {
        Some(quiet_answer) => Ok(Buffer::short(quiet_answer)),
        None if delay == Delay::OwnerUnreachable => Err(OWNER_LOST),
        None => Err(Refusal::Paused(Pause::SHORTLY)),
    }
}
