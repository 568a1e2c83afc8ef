//! A POST: checks its headers and messages, and opens or finds its session.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use futures_util::future::join_all;
use lapgate_core::{
    buffers::{Holder, SHORT_TEXT_BYTES},
    caller::plain_name,
    principal::Client,
    refusal::Refusal,
    sessions::{Need, NextCall, Resumed, SessionId},
    traces,
};
use lapgate_mcp::{
    exchange::{Exchange, progress_token},
    invocation::{Action, Invocation},
    revision::{self, LAST_WITH_BATCHES, LEGACY, VERSION_HEADER},
    tools::{self, Tool, Work},
};
use lapgate_proto::{
    jsonrpc::{self, INVALID_REQUEST, METHOD_NOT_FOUND, Message, Payload, RpcError},
    lap::Call,
    text::clip,
};
use tracing::{Instrument, Span};

use super::{
    endpoint::Endpoint,
    pasted::Pasted,
    rejection::{Rejection, transport_error},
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
    endpoint: Arc<Endpoint>,
    head: &'a Head,
    client: Client,
    accepted: Accepted,
}

pub async fn serve(endpoint: Arc<Endpoint>, head: &Head, body: Body) -> Result<Response, Rejection> {
    let body = read_body(body, &head.room, Holder::Address(head.address)).await?;
    answer(endpoint, head, &body).await.map_err(|rejection| rejection.in_reply_to(&body))
}

async fn answer(endpoint: Arc<Endpoint>, head: &Head, body: &[u8]) -> Result<Response, Rejection> {
    let Some(accepted) = Accepted::of(&head.headers) else {
        let message = "Not Acceptable: accept application/json or text/event-stream";
        return Err(transport_error(StatusCode::NOT_ACCEPTABLE, message));
    };
    let media_type =
        head.header(header::CONTENT_TYPE).and_then(|value| value.split(';').next()).unwrap_or_default();
    if !media_type.trim().eq_ignore_ascii_case("application/json") {
        let message = "Unsupported Media Type: send application/json";
        return Err(transport_error(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
    }
    let post = Post { endpoint, head, client: principal::mcp_client(head), accepted };
    match Payload::parse(body)? {
        Payload::One(message) => post.answer_one(&message).instrument(span_for(head, &message)).await,
        Payload::Batch(messages) => Box::pin(post.answer_batch(&messages)).await,
    }
}

impl Post<'_> {
    async fn answer_one(self, message: &Message<'_>) -> Result<Response, Rejection> {
        let modern = revision::names_modern(&self.head.headers) || revision::is_modern(message);
        let exchange = self.understand(message, modern)?;
        let is_initialize = message.method == "initialize" && message.id.is_some();
        let name = revision::client_name(message).and_then(|name| plain_name(&name));
        let (mut session, mut new_session_id) = (None, None);
        if modern {
            self.check_modern(message, &exchange)?;
            if self.client.token.is_some() {
                Box::pin(self.endpoint.sessions.check_token(self.client)).await?;
            }
        } else if is_initialize && principal::session_id(self.head).is_none() {
            let revision = revision::negotiate(&message.params)?;
            new_session_id = Some(
                Box::pin(self.endpoint.sessions.open(self.client, revision as u8, name.as_deref())).await?,
            );
        } else {
            let (id, _) = self.named_session()?;
            session = Some(self.resume(id, std::slice::from_ref(message), next_call_of(&exchange)).await?);
        }

        let outlives_request = session.is_some() && sends_message(&exchange);
        let runner = self.runner(session, name);
        let work = async move { runner.carry_out(exchange).await }.in_current_span();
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
            exchanges.push((self.understand(message, false)?, span_for(self.head, message)));
        }
        let session = self.resume(id, messages, None).await?;

        let outlives_request = exchanges.iter().any(|(exchange, _)| sends_message(exchange));
        let runner = self.runner(Some(session), None);
        let work = async move {
            let running =
                exchanges.into_iter().map(|(exchange, span)| runner.carry_out(exchange).instrument(span));
            jsonrpc::batch_response(&join_all(running).await)
        };
        Ok(self.accepted.reply(None, detached_if(outlives_request, work)).await)
    }

    fn runner(&self, session: Option<Resumed>, name: Option<String>) -> Runner {
        Runner {
            endpoint: self.endpoint.clone(),
            room: self.head.room.clone(),
            session: session.as_ref().map(|session| session.id),
            access: Pasted {
                client: self.client,
                session,
                name,
                user_agent: principal::user_agent(self.head),
            },
        }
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

    async fn resume(
        &self,
        id: SessionId,
        messages: &[Message<'_>],
        next_call: Option<NextCall>,
    ) -> Result<Resumed, Rejection> {
        let Endpoint { sessions, tool_calls, .. } = &*self.endpoint;
        let need = messages.iter().map(need_of).max().unwrap_or(Need::LiveSession);
        let session = tool_calls.resume(self.client, id, need, next_call).await?;
        if messages.iter().any(|message| message.method == "initialize") {
            return Err(invalid_request("Server already initialized").into());
        }
        for message in messages {
            if message.method != "tools/call" {
                sessions.check_rate(&id)?;
            }
        }
        tool_calls.demote_if_expired(&session).await.map_err(Refusal::from)?;
        Ok(session)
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

fn invalid_request(why: &str) -> RpcError {
    RpcError::new(INVALID_REQUEST, format!("Invalid Request: {why}"))
}

fn tool_of(message: &Message<'_>) -> Option<&'static Tool> {
    if message.method != "tools/call" {
        return None;
    }
    tools::find(&message.params.text("name")?)
}

fn need_of(message: &Message<'_>) -> Need {
    match tool_of(message) {
        Some(tool) if tool.work == Work::Connect => Need::Rescue,
        _ if message.method == "tools/call" || message.id.is_none() => Need::IssuedId,
        _ => Need::LiveSession,
    }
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
fn span_for(head: &Head, message: &Message<'_>) -> Span {
    let (verb, subject) = match tool_of(message) {
        Some(tool) => ("tools/call", tool.name),
        None if message.method == "initialize" => ("mcp", "initialize"),
        None => ("mcp", "request"),
    };
    traces::server_span(verb, subject, head.trace_context(Some(&message.params)))
}
