//! The task behind each socket: frames in and out, pings, and an orderly end.

use std::{
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use backon::{ConstantBuilder, Retryable};
use futures_util::{SinkExt, StreamExt};
use lapgate_proto::frames::FromTab;
use lapgate_store::StoreError;
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    ending::Ending,
    inbound,
    list::Registration,
    pace::{Demand, Pace},
    socket::{Incoming, Outgoing, Socket},
    tab::Tab,
};
use crate::{buffers::Buffer, journal};

/// The close code of a tab that is not about to come back.
const GONE: u16 = 1000;
const HELLO_DEADLINE: Duration = Duration::from_secs(10);
/// How many frames a socket is read for before other tasks get their turn.
const FRAMES_PER_TURN: usize = 8;
const MISSED_PINGS: u8 = 2;
const PINGS_PER_RECHECK: u32 = 3;
/// How long a tab has to answer our close. Until then it may still send a decision.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
/// How long the calls that were sent may keep a socket whose identity is due, and how often that is looked at.
const PROOF_PATIENCE: Duration = Duration::from_secs(5);
const PROOF_POLL: Duration = Duration::from_millis(20);
const STORE_RETRY_PAUSE: Duration = Duration::from_secs(1);
/// As long as a stored decision would have lasted.
const STORE_PATIENCE: Duration = Duration::from_secs(300);

/// Runs until the socket has ended and the store knows it. The tab stays listed for that long.
pub async fn serve(mut registration: Registration, socket: impl Socket, token_life: Duration) {
    registration.is_served = true;
    let tab = registration.tab.clone();
    let pace = Pace::new(tab.services.crowd.clone());
    let mut task =
        SocketTask { socket, tab, pace, needs_flush: false, is_ping_due: false, unanswered_pings: 0 };
    let ending = task.run(token_life).await;
    // Boxed, so that an idle tab does not pay for the size of this future.
    Box::pin(task.finish(ending)).await;
    drop(registration);
}

struct SocketTask<S> {
    socket: S,
    tab: Arc<Tab>,
    pace: Pace,
    needs_flush: bool,
    is_ping_due: bool,
    unanswered_pings: u8,
}

impl<S: Socket> SocketTask<S> {
    /// Passes frames until the socket ends, and wakes for its alarms: `hello`, expiry, identity and pings.
    async fn run(&mut self, token_life: Duration) -> Ending {
        let (began, ping_interval) = (Instant::now(), self.tab.services.ping_interval);
        let mut hello_due = Some(began + HELLO_DEADLINE);
        let mut expiry = began + token_life;
        let mut next_ping = began + ping_interval;
        let proof_due = self.tab.proof_life().map(|life| began + life);
        let mut pings = 0_u32;
        loop {
            let next_proof = proof_due.map(|due| due.max(Instant::now() + PROOF_POLL));
            let alarm =
                [hello_due, next_proof].into_iter().flatten().fold(next_ping.min(expiry), Instant::min);
            if let Some(ending) = self.pass_frames_until(alarm).await {
                return ending;
            }
            let now = Instant::now();
            if hello_due.is_some_and(|due| due <= now) {
                if self.tab.state.lock().description.is_none() {
                    return Ending::Unfit;
                }
                hello_due = None;
            }
            if proof_due
                .is_some_and(|due| due <= now && self.tab.try_to_end(Ending::Unproven, due + PROOF_PATIENCE))
            {
                return Ending::Unproven;
            }
            let mut needs_recheck = false;
            // The store's clock decides, and it may be behind ours.
            if expiry <= now {
                needs_recheck = true;
                expiry = now + STORE_RETRY_PAUSE;
            }
            if next_ping <= now {
                // Its pongs wait behind the frames that we have not read.
                if self.pace.is_resting() {
                    self.unanswered_pings = 0;
                }
                if self.unanswered_pings >= MISSED_PINGS {
                    return Ending::Silent;
                }
                self.is_ping_due = true;
                self.unanswered_pings += 1;
                next_ping = now + ping_interval;
                pings = pings.wrapping_add(1);
                needs_recheck |= pings.is_multiple_of(PINGS_PER_RECHECK);
            }
            if needs_recheck {
                tokio::spawn(self.tab.clone().recheck());
            }
        }
    }

    /// `None` if the alarm comes before the socket's end.
    async fn pass_frames_until(&mut self, alarm: Instant) -> Option<Ending> {
        let mut alarm = pin!(sleep_until(alarm));
        poll_fn(|cx| match self.poll_frames(cx) {
            Poll::Ready(ending) => Poll::Ready(Some(ending)),
            Poll::Pending => alarm.as_mut().poll(cx).map(|()| None),
        })
        .await
    }

    /// Reads and writes side by side, so that a tab that is slow to read is still heard.
    fn poll_frames(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        if let Poll::Ready(ending) = self.poll_read(cx) {
            return Poll::Ready(ending);
        }
        let mut state = self.tab.state.lock();
        if let Some(ending) = state.ending() {
            return Poll::Ready(ending);
        }
        state.wake_on_news(cx);
        drop(state);
        match self.poll_write(cx) {
            Poll::Ready(Err(_)) => Poll::Ready(self.ending_when_cut()),
            Poll::Ready(Ok(())) | Poll::Pending => Poll::Pending,
        }
    }

    /// Takes in frames at the socket's pace. Ready when the tab has closed, or the connection has ended.
    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        for _ in 0..FRAMES_PER_TURN {
            ready!(self.pace.poll_rested(cx));
            let began = Instant::now();
            let demand = match ready!(self.socket.poll_next_unpin(cx)) {
                Some(Incoming::Text(text)) => self.receive(&text),
                Some(Incoming::Other) => Demand::Unasked,
                Some(Incoming::Close(Some(GONE))) => return Poll::Ready(Ending::Left),
                Some(Incoming::Close(_) | Incoming::Broken(Ending::Left)) | None => {
                    return Poll::Ready(self.ending_when_cut());
                }
                Some(Incoming::Broken(ending)) => return Poll::Ready(ending),
            };
            self.unanswered_pings = 0;
            self.pace.charge(began, demand);
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    /// A tab with a journal says so when it goes for good. Of any other, nothing more is known.
    fn ending_when_cut(&self) -> Ending {
        if journal::is_kept_on(self.tab.socket) { Ending::Interrupted } else { Ending::Left }
    }

    fn receive(&self, text: &str) -> Demand {
        FromTab::parse(text).map_or(Demand::Unasked, |frame| inbound::receive(&self.tab, frame, text))
    }

    /// Ready once all that there is to send has been flushed.
    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        loop {
            ready!(self.socket.poll_ready_unpin(cx))?;
            let Some(message) = self.next_to_send() else { break };
            self.socket.start_send_unpin(message)?;
            self.needs_flush = true;
        }
        if self.needs_flush {
            ready!(self.socket.poll_flush_unpin(cx))?;
            self.needs_flush = false;
        }
        Poll::Ready(Ok(()))
    }

    fn next_to_send(&mut self) -> Option<Outgoing> {
        if self.is_ping_due {
            self.is_ping_due = false;
            return Some(Outgoing::Ping);
        }
        self.tab.state.lock().next_frame().map(Outgoing::Text)
    }

    /// Saves, starts the grace, and closes: in that order, so that a tab which returns finds both done.
    async fn finish(mut self, ending: Ending) {
        let tab = self.tab.clone();
        // A balancer may cut the connections of a replica that is leaving.
        let is_cut =
            matches!(ending, Ending::Left | Ending::Interrupted) && tab.services.life.draining.is_cancelled();
        let ending = tab.end(if is_cut { Ending::Moved } else { ending });
        let unsettled = if settle(&tab, Some(ending)).await.is_ok() { None } else { Some(ending) };

        let _ = timeout(CLOSE_PATIENCE, self.say_goodbye(ending)).await;
        drop(self);

        // Again, for what failed above and for what the tab sent as it closed.
        let pauses = ConstantBuilder::new().with_delay(STORE_RETRY_PAUSE).without_max_times();
        let _ = timeout(STORE_PATIENCE, (|| settle(&tab, unsettled)).retry(pauses)).await;
    }

    async fn say_goodbye(&mut self, ending: Ending) {
        if let Some(frame) = ending.last_frame()
            && self.socket.feed(Outgoing::Text(Buffer::short(frame))).await.is_err()
        {
            return;
        }
        let (code, reason) = ending.close_frame();
        // If the tab closed first, this sends the reply that it is owed instead, and the read below ends at once.
        let _ = self.socket.send(Outgoing::Close { code, reason }).await;
        poll_fn(|cx| self.poll_read(cx)).await;
    }
}

/// Saves the tab's records and, even if that fails, starts the grace that its `ending` gives. Safe to repeat.
async fn settle(tab: &Tab, ending: Option<Ending>) -> Result<(), StoreError> {
    let (saved, realm) = (tab.records.save().await, &tab.services.realm);
    if let Some(ending) = ending
        && let Some(grace) = ending.grace(realm)
    {
        let key = realm.key(tab.bearer.tid);
        if realm.store.detach_tab_holding_calls(key, tab.socket, grace, ending.hold_ms()).await? {
            realm.note_absence(tab.bearer.tid, ending.absence()).await;
        }
    }
    saved
}
