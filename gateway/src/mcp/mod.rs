//! The MCP door: streamable HTTP, with and without sessions, open or signed-in.

mod access;
mod admitted;
mod endpoint;
mod pasted;
mod post;
mod rejection;
mod reply;
mod runner;
mod signed_in;

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
    routing::any,
};
use lapgate_core::{refusal::Refusal, sign_in::Credential};
use lapgate_mcp::revision;
use lapgate_proto::jsonrpc::{RpcError, TRANSPORT_ERROR};

pub use self::endpoint::Endpoint;
use self::{access::Entrance, rejection::Rejection};
use crate::{
    http::{Head, bodies::json_response},
    principal,
};

pub fn routes(path: &str, endpoint: Endpoint) -> Router {
    Router::new()
        .route(path, any(serve))
        .route(&format!("{path}/"), any(serve))
        .with_state(Arc::new(endpoint))
}

async fn serve(State(endpoint): State<Arc<Endpoint>>, method: Method, head: Head, body: Body) -> Response {
    match (answer_if_allowed(&endpoint, method, &head, body).await, &endpoint.guard) {
        (Err(Rejection::Refused(refusal)), Some(guard)) => guard.respond(refusal, &head),
        (answer, _) => answer.into_response(),
    }
}

/// `None` on the open endpoint.
async fn credential(endpoint: &Endpoint, head: &Head) -> Result<Option<Credential>, Refusal> {
    let Some(guard) = &endpoint.guard else { return Ok(None) };
    Box::pin(guard.credential(head)).await.map(Some).inspect_err(|refusal| {
        // Every client first comes with no token, to learn where it signs in.
        if *refusal != Refusal::AuthRequired {
            endpoint.sign_in.assistants.audit_refusal(head.address, None, refusal);
        }
    })
}

async fn answer_if_allowed(
    endpoint: &Arc<Endpoint>,
    method: Method,
    head: &Head,
    body: Body,
) -> Result<Response, Rejection> {
    endpoint.origins.check_assistant(&head.headers)?;
    let credential = credential(endpoint, head).await?;
    let entrance = Entrance { endpoint, head, credential: credential.as_ref() };
    let answer = answer(endpoint, entrance, method, body).await;
    // A good request has its grant checked beside its call. Any other must also hear first that its token is bad.
    let is_unchecked = match &answer {
        Ok(response) => response.status() == StatusCode::METHOD_NOT_ALLOWED,
        Err(Rejection::Refused(refusal)) => *refusal == Refusal::SessionNotFound,
        Err(_) => true,
    };
    if let Some(credential) = entrance.credential.filter(|_| is_unchecked) {
        Box::pin(entrance.check_grant(credential, None, None)).await?;
    }
    answer
}

async fn answer(
    endpoint: &Arc<Endpoint>,
    entrance: Entrance<'_>,
    method: Method,
    body: Body,
) -> Result<Response, Rejection> {
    if method == Method::POST {
        return post::serve(endpoint, entrance, body).await;
    }
    if method == Method::DELETE && !revision::names_modern(&entrance.head.headers) {
        Box::pin(end_session(entrance)).await?;
        return Ok(StatusCode::OK.into_response());
    }
    // Nothing is ever pushed, so there is no standing stream to GET. Every client asks, so it is no refusal.
    let error = RpcError::new(TRANSPORT_ERROR, "Method not allowed.").response(None);
    Ok(([("allow", "POST, DELETE")], json_response(StatusCode::METHOD_NOT_ALLOWED, error)).into_response())
}

async fn end_session(entrance: Entrance<'_>) -> Result<(), Rejection> {
    let Entrance { endpoint, head, credential } = entrance;
    let id = principal::session_id(head).ok_or(Rejection::NoSessionId)??;
    let Some(credential) = credential else {
        // It shares a slow connection to Redis with revoke, and needs no credential.
        endpoint.flood_limit.check(head.address)?;
        return Ok(endpoint.sessions.delete(&id).await?);
    };
    let assistant = entrance.check_grant(credential, Some(id), None).await?;
    endpoint.sign_in.assistants.check_rate(&assistant)?;
    Ok(endpoint.sign_in.connections.end_session(&assistant).await?)
}
