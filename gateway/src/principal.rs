//! The one place that reads from a request who is asking. It checks nothing: core does that.

use axum::http::{Uri, header};
use lapgate_core::{
    caller::plain_name,
    principal::{Client, Person, Principal},
    refusal::Refusal,
    secret::{Handle, Token},
    sessions::{NextCall, Resumed, SessionId},
};

use crate::{
    http::{Head, strip_bearer},
    identity::Identity,
};

pub const SESSION_HEADER: &str = "mcp-session-id";

/// The WebSocket subprotocol by which a socket's token stays out of its URL.
pub const SOCKET_PROTOCOL: &str = "lapgate";

pub fn bearer(head: &Head) -> Option<&str> {
    strip_bearer(head.header(header::AUTHORIZATION)?)
}

fn bearer_token(head: &Head) -> Option<Token> {
    bearer(head).map(Token::from_text)
}

pub fn of_lap_call(head: &Head) -> Result<Principal<'static>, Refusal> {
    bearer_token(head).map(Principal::Token).ok_or(Refusal::AuthFailed)
}

/// A `session_handle` wins over the session's binding. `None` if there is neither.
pub fn of_tool_call<'a>(handle: Option<&str>, session: Option<&'a Resumed>) -> Option<Principal<'a>> {
    match handle {
        Some(handle) => Some(Principal::Handle(Handle::from_text(handle))),
        None => session?.principal(),
    }
}

/// What [`of_tool_call`] will go by, before the session has been found.
pub fn of_next_tool_call(handle: Option<&str>) -> NextCall {
    match handle {
        Some(handle) => NextCall::ByHandle(Handle::from_text(handle)),
        None => NextCall::BySession,
    }
}

/// `connect_session` carries its token as an argument.
pub fn connect_token(argument: &str) -> Token {
    Token::from_text(argument)
}

pub fn mcp_client(head: &Head) -> Client {
    Client { address: head.address, token: bearer_token(head) }
}

/// What a program that gives no other name calls itself.
pub fn user_agent(head: &Head) -> Option<String> {
    plain_name(head.header(header::USER_AGENT)?)
}

/// `None` if the request names no session, and an error if it names one that cannot exist.
pub fn session_id(head: &Head) -> Option<Result<SessionId, Refusal>> {
    let text = head.header(SESSION_HEADER).filter(|text| !text.is_empty())?;
    Some(SessionId::parse(text).ok_or(Refusal::SessionNotFound))
}

/// The rest of the first subprotocol that a socket offers with this prefix.
pub fn socket_offer<'a>(head: &'a Head, prefix: &str) -> Option<&'a str> {
    head.header(header::SEC_WEBSOCKET_PROTOCOL)?
        .split(',')
        .find_map(|offer| offer.trim().strip_prefix(prefix))
}

/// A browser's WebSocket can send no header of its own, so its token comes as a subprotocol, or in the query.
pub fn socket_token(head: &Head, uri: &Uri) -> Result<Token, Refusal> {
    if let Some(token) = socket_offer(head, "token.") {
        return Ok(Token::from_text(token));
    }
    let mut query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    match query.find(|(key, value)| key == "token" && !value.is_empty()) {
        Some((_, token)) => Ok(Token::from_text(&token)),
        None => bearer_token(head).ok_or(Refusal::AuthFailed),
    }
}

/// Asks the realm's identity provider who is at the browser.
pub async fn person(head: &Head, identity: &Identity) -> Result<Person, Refusal> {
    Ok(Person { address: head.address, user: identity.resolve(head).await? })
}
