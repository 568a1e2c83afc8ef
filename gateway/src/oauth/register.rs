//! Dynamic client registration (RFC 7591). It is open to anyone, so it stores nothing.

use std::sync::Arc;

use axum::{body::Body, extract::State, http::StatusCode, response::Response};
use serde::Deserialize;
use serde_json::json;

use super::{clients::Clients, error::OAuthError, params::short_body, redirect};
use crate::http::{Head, bodies::json_response};

/// The id goes into URLs, and into each grant.
const MAX_ID_BYTES: usize = 1024;

#[derive(Deserialize)]
struct Metadata {
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
    grant_types: Option<Vec<String>>,
}

pub async fn serve(
    State(clients): State<Arc<Clients>>,
    head: Head,
    body: Body,
) -> Result<Response, OAuthError> {
    let invalid = |why| OAuthError::new("invalid_client_metadata", why);
    let metadata: Metadata = serde_json::from_slice(&short_body(&head, body).await?)
        .map_err(|_| invalid("send a JSON object, with a string client_name and a list of redirect_uris"))?;
    redirect::check_all(&metadata.redirect_uris)
        .map_err(|why| OAuthError::new("invalid_redirect_uri", why))?;
    if metadata.grant_types.is_some_and(|types| !types.iter().any(|kind| kind == "authorization_code")) {
        return Err(invalid("grant_types must include authorization_code"));
    }
    let (id, client) = clients.register(&metadata.client_name.unwrap_or_default(), &metadata.redirect_uris);
    if id.len() > MAX_ID_BYTES {
        return Err(invalid("client_name and redirect_uris may hold about 700 bytes together"));
    }
    // Whatever else was asked for, this is what holds. A secret that anyone can have would prove nothing.
    let registered = json!({
        "client_id": id,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    Ok(json_response(StatusCode::CREATED, registered.to_string()))
}
