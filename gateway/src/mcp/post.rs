//! A POST: checks its headers and messages, and opens or finds its session.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode},
    response::Response,
};
use futures_util::future::join_all;
use lapgate_core::{
    buffers::{Holder, SHORT_TEXT_BYTES},
    refusal::Refusal,
    sessions::{NextCall, SessionId},
    traces,
};
use lapgate_mcp::{
    exchange::{Exchange, progress_token},
    invocation::{Action, Invocation},
    revision::{self, LAST_WITH_BATCHES, LEGACY, VERSION_HEADER},
};
use lapgate_proto::{
    jsonrpc::{self, METHOD_NOT_FOUND, Message, Payload},
    lap::Call,
    text::clip,
};
use tracing::{Instrument, Span};

use super::{
    access::{Access, Entrance, Session},
    endpoint::Endpoint,
    rejection::{Rejection, invalid_request, transport_error},
    reply::Accepted,
    runner::Runner,
};
use crate::{
    http::{
        Head,
        bodies::{MAX_MEMBERS, read_body},
    },
    principal::{self, SESSION_HEADER},
};

/// For each message of a batch: its task, and a short answer as a tool's result has it.
const BATCHED_MESSAGE_BYTES: usize = 4 * SHORT_TEXT_BYTES;

struct Post<'a> {
    endpoint: &'a Arc<Endpoint>,
    head: &'a Head,
    entrance: Entrance<'a>,
    accepted: Accepted,
}

pub async fn serve(
    endpoint: &Arc<Endpoint>,
    entrance: Entrance<'_>,
    body: Body,
) -> Result<Response, Rejection> {
    let body = read_body(body, &entrance.head.room, Holder::Address(entrance.head.address)).await?;
    answer(endpoint, entrance, &body).await.map_err(|rejection| rejection.in_reply_to(&body))
}

async fn answer(
    endpoint: &Arc<Endpoint>,
    entrance: Entrance<'_>,
    body: &[u8],
) -> Result<Response, Rejection> {
    let head = entrance.head;
    let Some(accepted) = Accepted::of(&head.headers) else {
        let message = "Not Acceptable: accept application/json or text/event-stream";
        return Err(transport_error(StatusCode::NOT_ACCEPTABLE, message));
    };
    if !head.has_media_type("application/json") {
        let message = "Unsupported Media Type: send application/json";
        return Err(transport_error(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
    }
    let post = Post { endpoint, head, entrance, accepted };
    match Payload::parse(body)? {
        Payload::One(message) => post.answer_one(&message).instrument(span_for(entrance, &message)).await,
        Payload::Batch(messages) => Box::pin(post.answer_batch(&messages)).await,
    }
}

impl Post<'_> {
    async fn answer_one(self, message: &Message<'_>) -> Result<Response, Rejection> {
        let modern = revision::names_modern(&self.head.headers) || revision::is_modern(message);
        let exchange = self.understand(message, modern)?;
        let is_initialize = message.method == "initialize" && message.id.is_some();
        let session = if modern {
            self.check_modern(message, &exchange)?;
            Session::None
        } else if is_initialize && principal::session_id(self.head).is_none() {
            Session::New(revision::negotiate(&message.params)? as u8)
        } else {
            Session::Named(self.named_session()?.0)
        };
        let (access, new_session_id) =
            self.entrance.admit(session, std::slice::from_ref(message), next_call_of(&exchange)).await?;

        let outlives_request = session.id().is_some() && sends_message(&exchange);
        let runner = self.runner(session.id(), access);
        // Boxed, or each future that it is passed through would hold a copy of its own.
        let work = Box::pin(async move { runner.carry_out(exchange).await }).in_current_span();
        let mut response =
            self.accepted.reply(progress_token(message), detached_if(outlives_request, work)).await;
        if let Some(Ok(id)) = new_session_id.map(HeaderValue::try_from) {
            response.headers_mut().insert(SESSION_HEADER, id);
        }
        Ok(response)
    }

    async fn answer_batch(self, messages: &[Message<'_>]) -> Result<Response, Rejection> {
        let must_be_alone =
            |message: &Message<'_>| message.method == "initialize" || revision::is_modern(message);
        if revision::names_modern(&self.head.headers) || messages.iter().any(must_be_alone) {
            return Err(invalid_request("this message must be sent alone").into());
        }
        let (id, version) = self.named_session()?;
        if version > LAST_WITH_BATCHES {
            return Err(invalid_request(&format!("revision {version} has no batches")).into());
        }
        self.take_room(messages.len() * BATCHED_MESSAGE_BYTES)?;
        let mut exchanges = Vec::new();
        for message in messages {
            exchanges.push((self.understand(message, false)?, span_for(self.entrance, message)));
        }
        let (access, _) = self.entrance.admit(Session::Named(id), messages, None).await?;

        let outlives_request = exchanges.iter().any(|(exchange, _)| sends_message(exchange));
        let runner = self.runner(Some(id), access);
        let work = Box::pin(async move {
            let running =
                exchanges.into_iter().map(|(exchange, span)| runner.carry_out(exchange).instrument(span));
            jsonrpc::batch_response(&join_all(running).await)
        });
        Ok(self.accepted.reply(None, detached_if(outlives_request, work)).await)
    }

    fn runner(&self, session: Option<SessionId>, access: Access) -> Runner {
        Runner { endpoint: self.endpoint.clone(), room: self.head.room.clone(), session, access }
    }

    fn take_room(&self, bytes: usize) -> Result<(), Refusal> {
        Ok(self.head.room.take(Holder::Address(self.head.address), bytes)?)
    }

    /// Also finds room for an answer that needs no tab, such as a view's page.
    fn understand(&self, message: &Message<'_>, modern: bool) -> Result<Exchange, Rejection> {
        if message.params.count() > MAX_MEMBERS {
            return Err(invalid_request(&format!("params may have at most {MAX_MEMBERS} members")).into());
        }
        let exchange = Exchange::new(&self.endpoint.server, message, modern);
        if let Exchange::Settled(_, Ok(result)) = &exchange
            && result.len() > SHORT_TEXT_BYTES
        {
            self.take_room(result.len())?;
        }
        Ok(exchange)
    }

    /// What revision 2026-07-28 demands of a message, with the statuses that it prescribes.
    fn check_modern(&self, message: &Message<'_>, exchange: &Exchange) -> Result<(), Rejection> {
        if message.method.is_empty() {
            return Err(invalid_request("this revision takes no responses").into());
        }
        if message.id.is_some() {
            revision::check_modern(message, Some(&self.head.headers))?;
        }
        match exchange {
            Exchange::Settled(_, Err(error)) if error.code == METHOD_NOT_FOUND => {
                Err(Rejection::protocol(StatusCode::NOT_FOUND, error.clone()))
            }
            _ => Ok(()),
        }
    }

    /// The session that the request names, and the revision that it speaks.
    fn named_session(&self) -> Result<(SessionId, &str), Rejection> {
        let Some(id) = principal::session_id(self.head) else {
            return Err(transport_error(StatusCode::BAD_REQUEST, "Bad Request: Server not initialized"));
        };
        let id = id?;
        let agreed = LEGACY.get(usize::from(id.revision())).copied();
        let version = self.head.header(VERSION_HEADER).or(agreed).unwrap_or(LAST_WITH_BATCHES);
        if !LEGACY.contains(&version) {
            let (version, known) = (clip(version), LEGACY.join(", "));
            let message =
                format!("Bad Request: Unsupported protocol version: {version} (supported: {known})");
            return Err(transport_error(StatusCode::BAD_REQUEST, message));
        }
        Ok((id, version))
    }
}

/// Dropping a message cancels its action. A client with a session cancels by a notification, and not by hanging up.
async fn detached_if(
    is_detached: bool,
    work: impl Future<Output = Option<String>> + Send + 'static,
) -> Option<String> {
    if is_detached { tokio::spawn(work).await.ok()? } else { work.await }
}

fn sends_message(exchange: &Exchange) -> bool {
    matches!(
        exchange,
        Exchange::Tool(_, Invocation { action: Action::Call { call: Call::Message { .. }, .. }, .. })
    )
}

fn next_call_of(exchange: &Exchange) -> Option<NextCall> {
    match exchange {
        Exchange::Tool(_, Invocation { action: Action::Call { handle, .. }, .. }) => {
            Some(principal::of_next_tool_call(handle.as_deref()))
        }
        _ => None,
    }
}

/// Named from a fixed set, never by the caller's own text.
fn span_for(Entrance { endpoint, head, .. }: Entrance<'_>, message: &Message<'_>) -> Span {
    let (verb, subject) = match endpoint.server.tool_of(message) {
        Some(tool) => ("tools/call", tool.name),
        None if message.method == "initialize" => ("mcp", "initialize"),
        None => ("mcp", "request"),
    };
    traces::server_span(verb, subject, head.trace_context(Some(&message.params)))
}
