//! Answers a POST as JSON where it can: a client whose event stream is cut waits out its whole timeout.

use std::convert::Infallible;

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response, Sse, sse::Event},
};
use futures_util::{FutureExt, Stream, StreamExt, future::BoxFuture, stream};
use lapgate_mcp::exchange::{FIRST_PROGRESS, progress};
use lapgate_proto::json;
use tokio::time::Instant;

use crate::http::bodies::json_response;

/// The forms of reply that a client takes.
#[derive(Clone, Copy)]
pub struct Accepted {
    json: bool,
    events: bool,
}

impl Accepted {
    /// `None` if the client takes neither form.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let lines = headers.get_all(header::ACCEPT).iter().filter_map(|line| line.to_str().ok());
        let ranges = lines.flat_map(|line| line.split(',')).filter_map(|range| range.split(';').next());
        let mut ranges = ranges.map(str::trim).filter(|range| !range.is_empty()).peekable();
        if ranges.peek().is_none() {
            return Some(Self { json: true, events: true });
        }
        let mut accepted = Self { json: false, events: false };
        for range in ranges {
            let covers = |names: [&str; 3]| names.iter().any(|name| name.eq_ignore_ascii_case(range));
            accepted.json |= covers(["application/json", "application/*", "*/*"]);
            accepted.events |= covers(["text/event-stream", "text/*", "*/*"]);
        }
        if accepted.json || accepted.events { Some(accepted) } else { None }
    }

    /// `work` gives `None` when no response is owed.
    pub async fn reply(
        self,
        progress_token: Option<String>,
        work: impl Future<Output = Option<String>> + Send + 'static,
    ) -> Response {
        let wants_progress = self.events && progress_token.is_some();
        if self.json && !wants_progress {
            return match work.await {
                Some(json) => json_response(StatusCode::OK, json),
                None => StatusCode::ACCEPTED.into_response(),
            };
        }
        // The head is held back until there is something to send, so a quick call still fails at once.
        let (began, mut work) = (Instant::now(), work.boxed());
        match tokio::time::timeout(FIRST_PROGRESS, &mut work).await {
            Ok(None) => StatusCode::ACCEPTED.into_response(),
            Ok(response) => event_stream(stream::iter([response])),
            Err(_) => event_stream(progress_until(work, progress(progress_token, began))),
        }
    }
}

/// The beats for as long as the work runs, and then its response.
fn progress_until(
    work: BoxFuture<'static, Option<String>>,
    beats: impl Stream<Item = Option<String>> + Send + 'static,
) -> impl Stream<Item = Option<String>> {
    stream::unfold(Some((work, beats.boxed())), async |running| {
        let (mut work, mut beats) = running?;
        tokio::select! {
            biased;
            response = &mut work => Some((response, None)),
            Some(beat) = beats.next() => Some((beat, Some((work, beats)))),
        }
    })
}

/// Where there is no message, a comment keeps the connection alive.
fn event_stream(messages: impl Stream<Item = Option<String>> + Send + 'static) -> Response {
    let events = messages.map(|message| match message {
        Some(message) => Event::default().event("message").data(json::one_line(message)),
        None => Event::DEFAULT_KEEP_ALIVE,
    });
    let headers = [("cache-control", "no-store"), ("x-accel-buffering", "no")];
    (headers, Sse::new(events.map(Ok::<_, Infallible>))).into_response()
}
