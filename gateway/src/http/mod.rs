//! The public listener: connections, realms, origins, and the pieces that both front doors share.

mod assets;
mod connection;
pub mod listener;
pub mod ops;
mod origin;
mod site;
mod visit;

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::Response,
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use lapgate_proto::lap::MAX_BODY_BYTES;

pub use self::{origin::is_loopback, site::Sites, visit::Visit};
use crate::refusal::Refusal;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub fn json_response(status: StatusCode, json: String) -> Response {
    let mut response = Response::new(Body::from(json));
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// Refuses by `Content-Length`, before anything is read.
pub fn check_length(body: &Body) -> Result<(), Refusal> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 { Err(Refusal::BodyTooLarge) } else { Ok(()) }
}

pub async fn read_body(body: Body) -> Result<Bytes, Refusal> {
    check_length(&body)?;
    match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Refusal::BodyTooLarge),
        Ok(Err(_)) => Err(Refusal::Invalid("the body was cut short")),
        Err(_) => Err(Refusal::BodyTooSlow),
    }
}

/// The body of a response to a request of our own.
pub async fn read_response(response: reqwest::Response, limit: usize) -> anyhow::Result<Bytes> {
    let collected = Limited::new(reqwest::Body::from(response), limit).collect().await;
    Ok(collected.map_err(anyhow::Error::from_boxed)?.to_bytes())
}

pub fn strip_bearer(value: &str) -> Option<&str> {
    value
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim())
}

pub fn header_text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
