//! The CORS headers that tell a browser that its page is allowed.

use std::time::Duration;

use axum::{
    Router,
    extract::Request,
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use lapgate_core::refusal::Refusal;
use tower::{Layer, ServiceExt};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::{
    assets,
    origins::{Origins, PageAccess},
    refused::Refused,
};

const EXPOSED_HEADERS: HeaderValue =
    HeaderValue::from_static("Mcp-Session-Id, Retry-After, X-LLui-Reconnect, WWW-Authenticate");

/// Only a request from an allowed page goes through tower-http, which would answer every `OPTIONS` itself,
/// and with a 200 whatever its origin.
pub async fn cors(origins: &Origins, request: Request, routes: Router) -> Response {
    let (headers, is_options) = (request.headers(), request.method() == Method::OPTIONS);
    let access = headers
        .get(header::ORIGIN)
        .map_or(PageAccess::None, |origin| origins.access(origin, request.uri().path(), headers));
    let is_preflight = is_options && headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
    match (access != PageAccess::None, is_preflight) {
        (false, true) => Refused(Refusal::ForeignOrigin).into_response(),
        (true, true) => (StatusCode::NO_CONTENT, Box::pin(with_cors_headers(access, request, routes)).await)
            .into_response(),
        // The browser client is for any origin, and says so itself.
        (true, false) if !is_options && !assets::is_client(request.uri().path()) => {
            Box::pin(with_cors_headers(access, request, routes)).await
        }
        (_, false) => routes.oneshot(request).await.into_response(),
    }
}

async fn with_cors_headers(access: PageAccess, request: Request, routes: Router) -> Response {
    let layer = CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_credentials(access == PageAccess::WithCookies)
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .max_age(Duration::from_secs(600));
    let Ok(mut response) = layer.layer(routes).oneshot(request).await;
    // tower-http would write the names in these two in lower case, and clients have seen them as they are.
    response.headers_mut().insert(header::VARY, HeaderValue::from_static("Origin"));
    response.headers_mut().insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, EXPOSED_HEADERS);
    response
}
