//! Reading bodies within limits, and writing JSON ones.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use lapgate_core::refusal::Refusal;
use lapgate_proto::lap::MAX_BODY_BYTES;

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
