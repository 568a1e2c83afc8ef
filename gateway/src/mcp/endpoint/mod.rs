//! The MCP front door: streamable HTTP, with and without sessions, on one path.

mod caller;
mod connect;
mod early_gate;
mod rejection;
mod reply;
mod session_id;
mod sessions;

use axum::{
    Router,
    body::Body,
    http::{HeaderValue, Method, StatusCode},
    response::{IntoResponse, Response},
    routing::any,
};
use futures_util::future::join_all;
use lapgate_proto::{
    json,
    jsonrpc::{INVALID_REQUEST, METHOD_NOT_FOUND, Message, Payload, RpcError, TRANSPORT_ERROR},
};
use tracing::{Instrument, Span};

use self::{
    caller::Caller,
    early_gate::EarlyGate,
    rejection::{Rejection, transport_error},
    reply::Accepted,
    session_id::SessionId,
    sessions::Need,
};
use crate::{
    gateway::Scope,
    http::{Visit, json_response, read_body},
    refusal::Refusal,
    telemetry::{
        audit::clip,
        traces::{self, Carrier},
    },
};
use lapgate_mcp::{
    exchange::{Exchange, progress_token},
    revision::{self, LAST_WITH_BATCHES, LEGACY, VERSION_HEADER},
    tools::{self, Work},
};

const SESSION_HEADER: &str = "mcp-session-id";

pub fn routes(scope: Scope) -> Router<Scope> {
    let path = &*scope.realm.config.mcp_path;
    Router::new().route(path, any(serve)).route(&format!("{path}/"), any(serve))
}

fn session_header(visit: &Visit) -> Option<&str> {
    visit.header(SESSION_HEADER).filter(|id| !id.is_empty())
}

async fn serve(method: Method, visit: Visit, body: Body) -> Result<Response, Rejection> {
    visit.check_origin()?;
    if method == Method::POST {
        return post(visit, body).await;
    }
    if !revision::names_modern(&visit.headers) {
        let id = session_header(&visit).ok_or(Rejection::NoSessionId)?;
        if method == Method::DELETE {
            Box::pin(sessions::delete(&visit, &SessionId::parse(id).ok_or(Refusal::SessionNotFound)?))
                .await?;
            return Ok(StatusCode::OK.into_response());
        }
    }
    // Nothing is ever pushed, so there is no standing stream to GET. Every client asks, so it is no refusal.
    let error = RpcError::new(TRANSPORT_ERROR, "Method not allowed.").response(None);
    Ok(([("allow", "POST, DELETE")], json_response(StatusCode::METHOD_NOT_ALLOWED, error)).into_response())
}

async fn post(visit: Visit, body: Body) -> Result<Response, Rejection> {
    let not_acceptable = "Not Acceptable: accept application/json or text/event-stream";
    let accepted = Accepted::of(&visit.headers)
        .ok_or_else(|| transport_error(StatusCode::NOT_ACCEPTABLE, not_acceptable))?;
    let media_type =
        visit.header("content-type").and_then(|value| value.split(';').next()).unwrap_or_default();
    if !media_type.trim().eq_ignore_ascii_case("application/json") {
        return Err(transport_error(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "Unsupported Media Type: send application/json",
        ));
    }
    let body = read_body(body).await?;
    match Payload::parse(&body)? {
        Payload::One(message) => {
            let span = span_for(&visit, &message);
            post_one(visit, accepted, message).instrument(span).await
        }
        Payload::Batch(messages) => Box::pin(post_batch(visit, accepted, messages)).await,
    }
}

fn tool_of(message: &Message<'_>) -> Option<&'static tools::Tool> {
    tools::find(&message.params.text("name").filter(|_| message.method == "tools/call")?)
}

/// Named from a fixed set, never by the caller's own text.
fn span_for(visit: &Visit, message: &Message<'_>) -> Span {
    let (verb, subject) = match tool_of(message) {
        Some(tool) => ("tools/call", tool.name),
        None => ("mcp", if message.method == "initialize" { "initialize" } else { "request" }),
    };
    traces::server_span(verb, subject, Carrier::of_request(&visit.headers, Some(&message.params)))
}

async fn post_one(visit: Visit, accepted: Accepted, message: Message<'_>) -> Result<Response, Rejection> {
    let modern = revision::names_modern(&visit.headers) || revision::is_modern(&message);
    let request_id = || message.id.map(|id| id.json().to_owned());
    let exchange = Exchange::new(&visit.scope.realm.mcp, &message, modern);
    let mut new_session = None;
    let caller = if modern {
        check_modern(&visit, &message, &exchange)
            .map_err(|(status, error)| Rejection::Protocol(status, error, request_id()))?;
        if visit.bearer().is_some() {
            Box::pin(sessions::check_bearer(&visit))
                .await
                .inspect_err(|refusal| sessions::audit_refusal(&visit, refusal, false))?;
        }
        Caller::without_session(visit)
    } else if message.method == "initialize" && message.id.is_some() && session_header(&visit).is_none() {
        let revision = revision::negotiate(&message.params)
            .map_err(|error| Rejection::Protocol(StatusCode::BAD_REQUEST, error, request_id()))?;
        new_session = HeaderValue::try_from(Box::pin(sessions::open(&visit, revision)).await?).ok();
        Caller::without_session(visit)
    } else {
        resume(visit, std::slice::from_ref(&message), Some(&exchange)).await?
    };
    let work = async move { carry_out(&caller, exchange).await };
    let mut response = accepted.reply(progress_token(&message), work.in_current_span()).await;
    response
        .headers_mut()
        .extend(new_session.map(|id| (axum::http::HeaderName::from_static(SESSION_HEADER), id)));
    Ok(response)
}

fn check_modern(
    visit: &Visit,
    message: &Message<'_>,
    exchange: &Exchange,
) -> Result<(), (StatusCode, RpcError)> {
    if message.method.is_empty() {
        return Err((
            StatusCode::BAD_REQUEST,
            RpcError::new(INVALID_REQUEST, "Invalid Request: this revision takes no responses"),
        ));
    }
    if message.id.is_some() {
        revision::check_modern(message, Some(&visit.headers))
            .map_err(|error| (StatusCode::BAD_REQUEST, error))?;
    }
    match exchange {
        Exchange::Settled(_, Err(error)) if error.code == METHOD_NOT_FOUND => {
            Err((StatusCode::NOT_FOUND, error.clone()))
        }
        _ => Ok(()),
    }
}

async fn post_batch(
    visit: Visit,
    accepted: Accepted,
    messages: Vec<Message<'_>>,
) -> Result<Response, Rejection> {
    let is_alone = |message: &Message<'_>| message.method == "initialize" || revision::is_modern(message);
    if revision::names_modern(&visit.headers) || messages.iter().any(is_alone) {
        return Err(RpcError::new(INVALID_REQUEST, "Invalid Request: this message must be sent alone").into());
    }
    let caller = resume(visit, &messages, None).await?;
    let understand = |message| {
        (Exchange::new(&caller.visit.scope.realm.mcp, message, false), span_for(&caller.visit, message))
    };
    let exchanges: Vec<_> = messages.iter().map(understand).collect();
    let work = async move {
        let responses = join_all(
            exchanges.into_iter().map(|(exchange, span)| carry_out(&caller, exchange).instrument(span)),
        )
        .await;
        responses.iter().any(Option::is_some).then(|| json::array(responses.iter().flatten()))
    };
    Ok(accepted.reply(None, work).await)
}

fn need_of(message: &Message<'_>) -> Need {
    match tool_of(message) {
        Some(tool) if tool.work == Work::Connect => Need::Rescue,
        _ if message.method == "tools/call" || message.id.is_none() => Need::IssuedId,
        _ => Need::LiveSession,
    }
}

/// The caller of messages that name a session. `sole` is what the message means, unless they are a batch.
async fn resume(
    visit: Visit,
    messages: &[Message<'_>],
    sole: Option<&Exchange>,
) -> Result<Caller, Rejection> {
    let bad_request = |message: String| transport_error(StatusCode::BAD_REQUEST, message);
    let id =
        session_header(&visit).ok_or_else(|| bad_request("Bad Request: Server not initialized".into()))?;
    let id = SessionId::parse(id).ok_or(Refusal::SessionNotFound)?;
    let version = visit.header(VERSION_HEADER).or(id.revision()).unwrap_or(LAST_WITH_BATCHES);
    if !LEGACY.contains(&version) {
        let known = LEGACY.join(", ");
        return Err(bad_request(format!(
            "Bad Request: Unsupported protocol version: {} (supported: {known})",
            clip(version)
        )));
    }
    if sole.is_none() && version > LAST_WITH_BATCHES {
        return Err(RpcError::new(
            INVALID_REQUEST,
            format!("Invalid Request: revision {version} has no batches"),
        )
        .into());
    }
    let need = messages.iter().map(need_of).max().unwrap_or(Need::LiveSession);
    let scope = visit.scope;
    let (session, gate) =
        tokio::join!(sessions::resume(&visit, &id, need), EarlyGate::ask(scope, id.digest, sole));
    EarlyGate::learn(scope, id.digest, session.as_ref().ok().and_then(Option::as_deref));
    let session = session?;
    if messages.iter().any(|message| message.method == "initialize") {
        return Err(RpcError::new(INVALID_REQUEST, "Invalid Request: Server already initialized").into());
    }
    for _ in messages.iter().filter(|message| message.method != "tools/call") {
        scope.realm.shield.sessions.check(&id.digest)?;
    }
    let standing = session.as_ref().and_then(|session| session.standing());
    if let Some(bearer) = standing.filter(|bearer| !gate.has_passed(bearer.tid)) {
        Box::pin(sessions::check_standing(scope, bearer)).await.map_err(Refusal::from)?;
    }
    Ok(Caller { visit, id: Some(id), session, gate })
}

/// The response, if one is owed.
async fn carry_out(caller: &Caller, exchange: Exchange) -> Option<String> {
    let Scope { gateway, realm } = caller.visit.scope;
    match exchange {
        Exchange::Nothing => None,
        Exchange::Settled(to, result) => Some(to.respond(&realm.mcp, result)),
        Exchange::Tool(to, invocation) => {
            let result = match caller.id.filter(|_| invocation.may_be_long()) {
                Some(id) => {
                    gateway
                        .cancellations
                        .run(id.request_key(&to.id), Box::pin(caller.run(&invocation)))
                        .await?
                }
                None => caller.run(&invocation).await,
            };
            Some(to.respond_as_tool(&realm.mcp, result))
        }
        Exchange::Cancel(request_id) => {
            // Nothing records where a request runs, as cancellations are rare; so every replica is told.
            let key = caller.id?.request_key(&request_id);
            if !gateway.cancellations.cancel(&key) {
                let replicas = gateway.store.list_replicas().await.ok()?;
                replicas
                    .iter()
                    .filter(|replica| **replica != gateway.replica)
                    .for_each(|replica| gateway.cancel_on(replica, &key.0));
            }
            None
        }
    }
}
