//! Follows a tab from replica to replica until a call has its answer, and never sends a message twice.

use std::time::Duration;

use lapgate_proto::lap::Call;
use tokio::time::{Instant, sleep_until};

use super::{Pass, Seat};
use crate::{
    refusal::{Pause, Refusal, STORE_DOWN},
    relay::Delivery,
    tabs::{Errand, Failure, Fate},
};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// How long a call waits for the `hello` of a tab that was not moving.
const HELLO_PATIENCE: Duration = Duration::from_secs(2);

const OWNER_LOST: Refusal = Refusal::Unavailable("the replica that holds the tab is not answering");
const TAB_BUSY: Refusal = Refusal::Busy("the tab is behind with the calls that it already has");
const TOO_MANY_HELD: Refusal = Refusal::Busy("too many calls are waiting for their tabs to reconnect");

/// Why a call has no answer yet, though it may still get one.
#[derive(Clone, Copy, PartialEq)]
enum Delay {
    Moving,
    NoHello,
    /// The owner does not have the socket that the store names.
    Vanished,
    Unreachable,
}

enum Attempt {
    Done(Result<String, Refusal>),
    Delayed(Delay),
}

impl Pass {
    pub(super) async fn pursue(&mut self, call: &Call) -> Result<String, Refusal> {
        let (began, stopping) = (Instant::now(), &self.scope.gateway.life.stopping);
        let pursuit = async {
            match self.attempt(call, call.deadline()).await {
                Attempt::Done(result) => result,
                Attempt::Delayed(delay) => Box::pin(self.hold(call, began, delay)).await,
            }
        };
        let Some(quiet) = call.quiet_answer() else { return pursuit.await };
        // On a replica that stops, a wait ends as if nothing had happened, and its caller waits again.
        stopping.run_until_cancelled(Box::pin(pursuit)).await.unwrap_or_else(|| Ok(quiet.into()))
    }

    async fn hold(&mut self, call: &Call, began: Instant, mut delay: Delay) -> Result<String, Refusal> {
        let _held = self.scope.realm.held_calls.hold(self.tid).ok_or(TOO_MANY_HELD)?;
        let (deadline, mut pause, mut was_moving) = (began + call.deadline(), FIRST_PAUSE, false);
        loop {
            was_moving |= delay != Delay::NoHello;
            let now = Instant::now();
            if now >= deadline || !was_moving && now >= began + HELLO_PATIENCE {
                let refusal =
                    if delay == Delay::Unreachable { OWNER_LOST } else { Refusal::Paused(Pause::SHORTLY) };
                return call.quiet_answer().map(String::from).ok_or(refusal);
            }
            match (&self.seat, delay) {
                (Some(seat), Delay::Vanished) => self.scope.orphan(self.tid, seat.owner.socket).await?,
                (Some(seat), Delay::Unreachable) => {
                    _ = self.scope.orphan_if_dead(self.tid, &seat.owner).await?
                }
                _ => {}
            }
            sleep_until(deadline.min(now + pause)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            self.gate().await?;
            // A wait has only what is left of its time. An RPC gets all of it, or it would fail in doubt.
            let is_wait = call.quiet_answer().is_some();
            let patience =
                if is_wait { deadline.saturating_duration_since(Instant::now()) } else { call.deadline() };
            match self.attempt(call, patience).await {
                Attempt::Done(result) => return result,
                Attempt::Delayed(next) => delay = next,
            }
        }
    }

    async fn attempt(&self, call: &Call, patience: Duration) -> Attempt {
        let Some(Seat { owner, first }) = &self.seat else { return Attempt::Delayed(Delay::Moving) };
        let errand = Errand { socket: owner.socket, call, patience, first: *first };
        match self.scope.gateway.deliver(&owner.replica, errand).await {
            Delivery::Answered(Ok(answer)) => Attempt::Done(Ok(answer)),
            Delivery::Answered(Err(failure)) => self.after_failure(call, failure),
            Delivery::Lost if call.has_effect() => Attempt::Done(Err(Refusal::InDoubt(OWNER_LOST.into()))),
            Delivery::Lost | Delivery::NotSent => Attempt::Delayed(Delay::Unreachable),
        }
    }

    fn after_failure(&self, call: &Call, failure: Failure) -> Attempt {
        let refuse = |refusal| Attempt::Done(Err(refusal));
        let after_sending = match failure.kind() {
            Fate::NotHere => return Attempt::Delayed(Delay::Vanished),
            Fate::NoHello => return Attempt::Delayed(Delay::NoHello),
            Fate::Leaving => return Attempt::Delayed(Delay::Moving),
            Fate::Moved if !call.has_effect() => return Attempt::Delayed(Delay::Moving),
            Fate::Busy => return refuse(TAB_BUSY),
            Fate::StoreDown => return refuse(STORE_DOWN),
            Fate::App => return refuse(Refusal::of_app(failure, call.has_effect())),
            Fate::Moved => Refusal::Paused(Pause::SHORTLY),
            Fate::Closed => Refusal::Paused(Pause::for_grace(self.scope.realm.grace_for_leaving().ms)),
            Fate::Revoked => Refusal::Paused(Pause::Revoked),
            Fate::Timeout => Refusal::Timeout,
            Fate::TooLarge => Refusal::ReplyTooLarge,
            Fate::Garbled => Refusal::of_app(failure, true),
            Fate::Unspecified => OWNER_LOST,
        };
        match (call.quiet_answer(), &after_sending) {
            (Some(quiet), Refusal::Paused(_)) => Attempt::Done(Ok(quiet.into())),
            _ if call.has_effect() => refuse(Refusal::InDoubt(after_sending.into())),
            _ => refuse(after_sending),
        }
    }
}
