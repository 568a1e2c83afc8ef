//! A tab's WebSocket, as little of it as core needs.

use std::ops::Deref;

use futures_util::{Sink, Stream};

use super::ending::Ending;

pub enum Incoming<Text> {
    Text(Text),
    /// Such as a pong. It shows that the tab is alive, and nothing more.
    Other,
    /// With the code that the tab gave, if any.
    Close(Option<u16>),
    /// The connection failed, or the tab broke the WebSocket protocol.
    Broken(Ending),
}

#[derive(Debug, PartialEq)]
pub enum Outgoing {
    Text(String),
    Ping,
    Close { code: u16, reason: &'static str },
}

/// Any error in writing means that the connection is gone.
pub trait Socket: Stream<Item = Incoming<Self::Text>> + Sink<Outgoing, Error: Send> + Unpin + Send {
    /// The socket's own kind of string, so that a large frame is not copied.
    type Text: Deref<Target = str> + Send;
}
