//! Which pages may call the gateway, and the CORS headers that tell their browsers so.

use axum::{
    http::{HeaderMap, HeaderValue, StatusCode, header::*},
    response::{IntoResponse, Response},
};
use url::{Host, Origin, Url};

use super::header_text;
use crate::gateway::Scope;

const MAX_HOST_BYTES: usize = 261;

/// The origin that the request was sent to, by the forwarded headers if `forwarded`.
pub fn of_request(headers: &HeaderMap, forwarded: bool) -> Option<Origin> {
    let first = |name| header_text(headers, name).filter(|_| forwarded)?.split(',').next().map(str::trim);
    let scheme = if matches!(first("x-forwarded-proto"), Some("https" | "wss")) { "https" } else { "http" };
    let host = first("x-forwarded-host")
        .or(header_text(headers, HOST))
        .filter(|host| host.len() <= MAX_HOST_BYTES)?;
    Some(Url::parse(&format!("{scheme}://{host}")).ok()?.origin())
}

pub fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

pub fn is_allowed(Scope { gateway, realm }: Scope, headers: &HeaderMap, origin: &HeaderValue) -> bool {
    let config = &realm.config;
    if !config.allowed_origins.is_empty() {
        return config.allowed_origins.iter().any(|allowed| origin == allowed.as_str());
    }
    let is = |own: &Origin| origin == own.ascii_serialization().as_str();
    // DNS rebinding gives a hostile page the gateway's address under its own name. On a developer's
    // machine, therefore, an unknown name is not taken as the gateway's own.
    let is_expected = |own: &Origin| match own {
        Origin::Tuple(_, host, _) if gateway.is_local && !gateway.config.is_behind_proxy() => {
            is_loopback(host)
                || config.hosts.iter().any(|listed| **listed == host.to_string())
                || headers.contains_key("x-forwarded-host")
                    && of_request(headers, false).is_some_and(|direct| is_local(&direct))
        }
        _ => true,
    };
    // A page on another origin cannot set forwarded headers without a preflight, which has none.
    config.public_url.as_ref().is_some_and(|url| is(&url.origin()))
        || of_request(headers, true).is_some_and(|own| is(&own) && is_expected(&own))
}

fn is_local(origin: &Origin) -> bool {
    matches!(origin, Origin::Tuple(_, host, _) if is_loopback(host))
}

pub fn preflight(request: &HeaderMap) -> Response {
    let mut response = StatusCode::NO_CONTENT.into_response();
    let headers = response.headers_mut();
    headers.insert(ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
    headers.insert(ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("600"));
    headers.extend(
        request
            .get(ACCESS_CONTROL_REQUEST_HEADERS)
            .map(|asked| (ACCESS_CONTROL_ALLOW_HEADERS, asked.clone())),
    );
    response
}

pub fn allow(response: &mut HeaderMap, origin: HeaderValue) {
    response.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    response.insert(ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
    response.insert(
        ACCESS_CONTROL_EXPOSE_HEADERS,
        HeaderValue::from_static("Mcp-Session-Id, Retry-After, X-LLui-Reconnect"),
    );
    response.insert(VARY, HeaderValue::from_static("Origin"));
}
