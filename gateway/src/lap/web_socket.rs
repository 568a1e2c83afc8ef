//! axum's WebSocket, as the socket that core asks for.

use std::{
    error::Error,
    pin::Pin,
    task::{Context, Poll},
};

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use lapgate_core::tabs::{Ending, Incoming, Outgoing, Socket};
use tungstenite::error::{Error as WebSocketError, ProtocolError};

pub struct TabSocket(pub WebSocket);

impl Socket for TabSocket {
    type Text = Utf8Bytes;
}

fn incoming(read: Result<Message, axum::Error>) -> Incoming<Utf8Bytes> {
    match read {
        Ok(Message::Text(text)) => Incoming::Text(text),
        Ok(Message::Binary(bytes)) => Utf8Bytes::try_from(bytes).map_or(Incoming::Other, Incoming::Text),
        Ok(Message::Ping(_) | Message::Pong(_)) => Incoming::Other,
        Ok(Message::Close(frame)) => Incoming::Close(frame.map(|frame| frame.code)),
        Err(error) => Incoming::Broken(ending_for(&error)),
    }
}

fn ending_for(error: &axum::Error) -> Ending {
    match error.source().and_then(|cause| cause.downcast_ref()) {
        Some(WebSocketError::Capacity(_)) => Ending::Oversize,
        Some(WebSocketError::Utf8(_)) => Ending::NotUtf8,
        Some(WebSocketError::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => Ending::Left,
        Some(WebSocketError::Protocol(_)) => Ending::Unfit,
        _ => Ending::Left,
    }
}

impl Stream for TabSocket {
    type Item = Incoming<Utf8Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx).map(|next| next.map(incoming))
    }
}

impl Sink<Outgoing> for TabSocket {
    type Error = axum::Error;

    fn start_send(mut self: Pin<&mut Self>, outgoing: Outgoing) -> Result<(), axum::Error> {
        self.0.start_send_unpin(match outgoing {
            Outgoing::Text(text) => Message::text(text),
            Outgoing::Ping => Message::Ping(Default::default()),
            Outgoing::Close { code, reason } => {
                Message::Close(Some(CloseFrame { code, reason: reason.into() }))
            }
        })
    }

    fn poll_ready(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), axum::Error>> {
        self.0.poll_ready_unpin(cx)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), axum::Error>> {
        self.0.poll_flush_unpin(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), axum::Error>> {
        self.0.poll_close_unpin(cx)
    }
}
