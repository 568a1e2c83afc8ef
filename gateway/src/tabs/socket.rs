//! The task behind each WebSocket: frames in and out, pings, and an orderly end.

use std::{
    error::Error,
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use futures_util::{SinkExt, StreamExt};
use lapgate_proto::frames::FromTab;
use lapgate_store::StoreError;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Ending, Registration, Tab};

const HELLO_DEADLINE: Duration = Duration::from_secs(10);
const MISSED_PINGS: u8 = 2;
const PINGS_PER_RECHECK: u32 = 3;
/// How long a tab has to answer our close. Until then it may still send a decision.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
const STORE_RETRY_PAUSE: Duration = Duration::from_secs(1);
/// As long as a stored decision would have lasted.
const STORE_PATIENCE: Duration = Duration::from_secs(300);

struct Pump {
    socket: WebSocket,
    tab: Arc<Tab>,
    unflushed: bool,
    ping_due: bool,
    unanswered_pings: u8,
}

fn ending_for(error: &axum::Error) -> Ending {
    use tungstenite::{Error as E, error::ProtocolError};
    match error.source().and_then(|cause| cause.downcast_ref()) {
        Some(E::Capacity(_)) => Ending::Oversize,
        Some(E::Utf8(_)) => Ending::NotUtf8,
        Some(E::Protocol(cause)) if *cause != ProtocolError::ResetWithoutClosingHandshake => Ending::Unfit,
        _ => Ending::Left,
    }
}

impl Pump {
    fn take(&mut self, message: &Message) {
        self.unanswered_pings = 0;
        let text = match message {
            Message::Text(text) => text.as_str(),
            Message::Binary(bytes) => str::from_utf8(bytes).unwrap_or_default(),
            _ => return,
        };
        if let Some(frame) = FromTab::parse(text) {
            self.tab.receive(frame);
        }
    }

    /// Ready only on an error.
    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), axum::Error>> {
        loop {
            ready!(self.socket.poll_ready_unpin(cx))?;
            let ping = std::mem::take(&mut self.ping_due).then(|| Message::Ping(Default::default()));
            let Some(message) = ping.or_else(|| self.tab.state.lock().next_frame().map(Message::text)) else {
                break;
            };
            self.socket.start_send_unpin(message)?;
            self.unflushed = true;
        }
        if self.unflushed {
            ready!(self.socket.poll_flush_unpin(cx))?;
            self.unflushed = false;
        }
        Poll::Pending
    }

    /// Reads and writes side by side, so that a tab that is slow to read is still heard.
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Ending> {
        while let Poll::Ready(next) = self.socket.poll_next_unpin(cx) {
            match next {
                None | Some(Ok(Message::Close(_))) => return Poll::Ready(Ending::Left),
                Some(Ok(message)) => self.take(&message),
                Some(Err(error)) => return Poll::Ready(ending_for(&error)),
            }
        }
        let mut state = self.tab.state.lock();
        if let Some(ending) = state.ending {
            return Poll::Ready(ending);
        }
        state.wake_on_news(cx);
        drop(state);
        self.poll_write(cx).map(|_| Ending::Left)
    }

    async fn converse(&mut self, token_life: Duration) -> Ending {
        let began = Instant::now();
        let interval = Duration::from_millis(self.tab.scope.gateway.config.ping_interval_ms.get());
        let (mut next_ping, mut pings, mut expiry) = (began + interval, 0_u32, began + token_life);
        let mut hello_due = Some(began + HELLO_DEADLINE);
        loop {
            let mut alarm = pin!(sleep_until(next_ping.min(expiry).min(hello_due.unwrap_or(next_ping))));
            let event = poll_fn(|cx| match self.poll(cx) {
                Poll::Ready(ending) => Poll::Ready(Some(ending)),
                Poll::Pending => alarm.as_mut().poll(cx).map(|()| None),
            });
            if let Some(ending) = event.await {
                return ending;
            }
            let now = Instant::now();
            if hello_due.take_if(|due| *due <= now).is_some() && self.tab.state.lock().description.is_none() {
                return Ending::Unfit;
            }
            // The store's clock decides, and it may be behind ours.
            let mut recheck = expiry <= now;
            if recheck {
                expiry = now + STORE_RETRY_PAUSE;
            }
            if next_ping <= now {
                if self.unanswered_pings >= MISSED_PINGS {
                    return Ending::Silent;
                }
                (next_ping, pings) = (now + interval, pings.wrapping_add(1));
                (self.ping_due, self.unanswered_pings) = (true, self.unanswered_pings + 1);
                recheck |= pings % PINGS_PER_RECHECK == 0;
            }
            if recheck {
                tokio::spawn(self.tab.clone().recheck());
            }
        }
    }

    async fn say_goodbye(&mut self, ending: Ending) -> Result<(), axum::Error> {
        if let Some(frame) = ending.last_frame() {
            self.socket.feed(Message::text(frame)).await?;
        }
        let (code, reason) = ending.close_frame();
        // Fails if the tab closed first, and the read below then sends the reply that it is owed.
        let _ = self.socket.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await;
        while let Some(message) = self.socket.next().await {
            self.take(&message?);
        }
        Ok(())
    }

    /// Saves, starts the grace, and closes: in that order, so that a tab which returns finds both done.
    async fn finish(mut self, ending: Ending) {
        let tab = self.tab.clone();
        // A balancer may cut the connections of a replica that is leaving.
        let is_cut = ending == Ending::Left && tab.scope.gateway.life.draining.is_cancelled();
        let ending = tab.end(if is_cut { Ending::Moved } else { ending });
        let mut grace = ending.grace(tab.scope.realm);
        let mut settle = async || -> Result<(), StoreError> {
            let saved = tab.save().await;
            if let Some(started) = grace {
                tab.scope.store().detach_tab(tab.scope.key(tab.holder.tid), tab.socket, started).await?;
                grace = None;
            }
            saved
        };
        // What fails here is tried again below.
        let _ = settle().await;
        let _ = timeout(CLOSE_PATIENCE, self.say_goodbye(ending)).await;
        drop(self);
        let give_up = Instant::now() + STORE_PATIENCE;
        while settle().await.is_err() && Instant::now() < give_up {
            sleep(STORE_RETRY_PAUSE).await;
        }
    }
}

pub async fn serve(mut registration: Registration, socket: WebSocket, token_life: Duration) {
    registration.is_served = true;
    let tab = registration.tab.clone();
    let mut pump = Pump { socket, tab, unflushed: false, ping_due: false, unanswered_pings: 0 };
    let ending = pump.converse(token_life).await;
    // Boxed, so that an idle tab does not pay for the size of this future.
    Box::pin(pump.finish(ending)).await;
    drop(registration);
}
