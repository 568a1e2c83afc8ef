//! A browser tab that a test plays, frame by frame.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::{Sink, Stream};
use lapgate_core::tabs::{Incoming, Outgoing, Socket};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, error::SendError, unbounded_channel};

use crate::in_time;

/// The gateway's end.
pub struct TestSocket {
    from_tab: UnboundedReceiver<Incoming<String>>,
    to_tab: UnboundedSender<Outgoing>,
}

/// The browser's end. Dropping it closes the socket.
pub struct Tab {
    to_gateway: UnboundedSender<Incoming<String>>,
    from_gateway: UnboundedReceiver<Outgoing>,
}

pub fn socket_pair() -> (Tab, TestSocket) {
    let ((to_gateway, from_tab), (to_tab, from_gateway)) = (unbounded_channel(), unbounded_channel());
    (Tab { to_gateway, from_gateway }, TestSocket { from_tab, to_tab })
}

impl Tab {
    pub fn send(&self, frame: Value) {
        assert!(self.to_gateway.send(Incoming::Text(frame.to_string())).is_ok(), "the socket is gone");
    }

    pub fn close(self, code: u16) {
        assert!(self.to_gateway.send(Incoming::Close(Some(code))).is_ok(), "the socket is gone");
    }

    pub async fn say_hello(&mut self) {
        self.send(json!({ "t": "hello", "appName": "Shop", "appVersion": "1", "schemaHash": "h" }));
        self.expect("hello-ack").await;
    }

    /// The next frame that asks or answers something. A close reads as a frame of the type `close`.
    async fn next(&mut self) -> Value {
        loop {
            match self.from_gateway.recv().await.expect("the socket is gone") {
                Outgoing::Ping => _ = self.to_gateway.send(Incoming::Other),
                Outgoing::Close { code, .. } => return json!({ "t": "close", "code": code }),
                Outgoing::Text(text) => {
                    let frame: Value = serde_json::from_str(&text).unwrap();
                    if frame["t"] != "active" && frame["t"] != "unwatch" {
                        return frame;
                    }
                }
            }
        }
    }

    /// The next frame, which must be of this type.
    pub async fn expect(&mut self, kind: &str) -> Value {
        let frame = in_time(self.next()).await;
        assert_eq!(frame["t"], kind, "{frame}");
        frame
    }

    pub async fn expect_close(&mut self, code: u16) {
        assert_eq!(self.expect("close").await["code"], code);
    }

    /// Plays along for a while, in which nothing may come.
    pub async fn expect_nothing_for(&mut self, seconds: u64) {
        let frame = tokio::time::timeout(std::time::Duration::from_secs(seconds), self.next()).await;
        assert_eq!(frame.ok(), None);
    }

    pub fn reply(&self, rpc: &Value, result: Value) {
        self.send(json!({ "t": "rpc-reply", "id": rpc["id"], "result": result }));
    }

    /// Answers the next RPC, which must be for this tool.
    pub async fn answer(&mut self, tool: &str, result: Value) {
        let rpc = self.expect("rpc").await;
        assert_eq!(rpc["tool"], tool);
        self.reply(&rpc, result);
    }
}

impl Socket for TestSocket {
    type Text = String;
}

impl Stream for TestSocket {
    type Item = Incoming<String>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.from_tab.poll_recv(cx)
    }
}

impl Sink<Outgoing> for TestSocket {
    type Error = SendError<Outgoing>;

    fn start_send(self: Pin<&mut Self>, outgoing: Outgoing) -> Result<(), Self::Error> {
        self.to_tab.send(outgoing)
    }

    fn poll_ready(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }
}
