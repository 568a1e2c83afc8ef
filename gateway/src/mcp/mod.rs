//! The MCP door: streamable HTTP, with and without sessions, on one path.

mod admitted;
mod endpoint;
mod pasted;
mod post;
mod rejection;
mod reply;
mod runner;

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
    routing::any,
};
use lapgate_mcp::revision;
use lapgate_proto::jsonrpc::{RpcError, TRANSPORT_ERROR};

pub use self::endpoint::Endpoint;
use self::rejection::Rejection;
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

async fn serve(
    State(endpoint): State<Arc<Endpoint>>,
    method: Method,
    head: Head,
    body: Body,
) -> Result<Response, Rejection> {
    endpoint.origins.check(&head.headers)?;
    if method == Method::POST {
        return post::serve(endpoint, &head, body).await;
    }
    if method == Method::DELETE && !revision::names_modern(&head.headers) {
        let id = principal::session_id(&head).ok_or(Rejection::NoSessionId)??;
        // It shares a slow connection to Redis with revoke, and needs no credential.
        endpoint.flood_limit.check(head.address)?;
        Box::pin(endpoint.sessions.delete(&id)).await?;
        return Ok(StatusCode::OK.into_response());
    }
    // Nothing is ever pushed, so there is no standing stream to GET. Every client asks, so it is no refusal.
    let error = RpcError::new(TRANSPORT_ERROR, "Method not allowed.").response(None);
    Ok(([("allow", "POST, DELETE")], json_response(StatusCode::METHOD_NOT_ALLOWED, error)).into_response())
}
