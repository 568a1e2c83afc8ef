//! Answers a POST as JSON where it can: a client whose event stream is cut waits out its whole timeout.

use std::convert::Infallible;

use axum::{
    body::Body,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, StreamExt, future::Either, stream};
use lapgate_mcp::exchange::{FIRST_PROGRESS, progress};
use lapgate_proto::json;
use tokio::time::Instant;

use crate::http::json_response;

#[derive(Clone, Copy)]
pub struct Accepted {
    json: bool,
    events: bool,
}

impl Accepted {
    /// `None` if the client takes neither form.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let lines = headers.get_all(header::ACCEPT).iter().filter_map(|line| line.to_str().ok());
        let ranges =
            lines.flat_map(|line| line.split(',')).filter_map(|range| range.split(';').next()).map(str::trim);
        let mut accepted = None;
        for range in ranges.filter(|range| !range.is_empty()) {
            let covers = |names: [&str; 3]| names.iter().any(|name| name.eq_ignore_ascii_case(range));
            let Self { json, events } = accepted.get_or_insert(Self { json: false, events: false });
            *json |= covers(["application/json", "application/*", "*/*"]);
            *events |= covers(["text/event-stream", "text/*", "*/*"]);
        }
        Some(accepted.unwrap_or(Self { json: true, events: true }))
            .filter(|accepted| accepted.json || accepted.events)
    }

    /// `work` gives `None` when no response is owed.
    pub async fn reply(
        self,
        progress_token: Option<String>,
        work: impl Future<Output = Option<String>> + Send + 'static,
    ) -> Response {
        if self.json && !(self.events && progress_token.is_some()) {
            return work.await.map_or_else(no_content, |json| json_response(StatusCode::OK, json));
        }
        // The head is held back until there is something to send, so a quick call still fails at once.
        let (began, mut work) = (Instant::now(), work.boxed());
        let body = match tokio::time::timeout(FIRST_PROGRESS, &mut work).await {
            Ok(None) => return no_content(),
            Ok(message) => Body::from(event(message)),
            Err(_) => {
                let beats = Box::pin(progress(progress_token, began));
                let events = stream::unfold(Some((work, beats)), async |running| {
                    let (work, mut beats) = running?;
                    let next = futures_util::future::select(work, beats.next()).await;
                    Some(match next {
                        Either::Left((message, _)) => (event(message), None),
                        Either::Right((beat, work)) => (event(beat.flatten()), Some((work, beats))),
                    })
                });
                Body::from_stream(events.map(Ok::<_, Infallible>))
            }
        };
        let headers = [
            ("content-type", "text/event-stream"),
            ("cache-control", "no-store"),
            ("x-accel-buffering", "no"),
        ];
        (headers, body).into_response()
    }
}

fn no_content() -> Response {
    StatusCode::ACCEPTED.into_response()
}

/// Without a message, a comment that keeps the connection alive.
fn event(message: Option<String>) -> String {
    message.map_or(":\n\n".into(), |message| {
        ["event: message\ndata: ", &json::one_line(message), "\n\n"].concat()
    })
}
