//! Calls a LAP server over HTTP.

use std::time::Duration;

use lapgate_proto::{
    json::{Fields, Raw},
    lap::{Call, MAX_ANSWER_BYTES},
    lap_error::LapError,
};
use reqwest::{Client, Response, StatusCode, header};
use url::Url;

use crate::{
    http::{bodies::read_response, header_text},
    outgoing::{self, causes},
};

/// Beyond the time that the server may take, before and after a tab's move.
const MARGIN: Duration = Duration::from_secs(5);

/// A token, and the one server to which it may be sent.
pub struct LapClient {
    client: Client,
    url: Url,
    token: String,
}

fn network_error(detail: &str, delivery_unknown: bool) -> LapError {
    LapError {
        code: Some("network".into()),
        detail: Some(detail.into()),
        delivery_unknown,
        ..LapError::default()
    }
}

impl LapClient {
    pub fn new(url: Url, token: &str) -> Result<Self, LapError> {
        let client = outgoing::http(&url).build().map_err(|error| network_error(&causes(error), false))?;
        Ok(Self { client, url, token: token.to_owned() })
    }

    pub async fn call(&self, call: &Call) -> Result<String, LapError> {
        let mut url = self.url.clone();
        url.set_path(&[url.path().trim_end_matches('/'), call.route().path()].concat());
        let request =
            self.client.post(url).bearer_auth(&self.token).header(header::CONTENT_TYPE, "application/json");
        let sent = request.body(call.body()).timeout(call.deadline() * 2 + MARGIN).send().await;
        let response = sent.map_err(|error| {
            let in_doubt = call.has_effect() && !error.is_connect() && !error.is_builder();
            network_error(&causes(error), in_doubt)
        })?;
        read(response, call).await
    }
}

async fn read(response: Response, call: &Call) -> Result<String, LapError> {
    let status = response.status();
    let retry_after_seconds =
        header_text(response.headers(), header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
    let body = read_response(response, MAX_ANSWER_BYTES).await;
    let body = body.map_err(|error| network_error(&format!("{error:#}"), call.has_effect()))?;
    let body = String::from_utf8_lossy(&body);
    if status.is_success() {
        let not_json =
            || network_error("the answer is not JSON, so it is not a LAP server's", call.has_effect());
        return Raw::parse(&body).map(|answer| answer.json().to_owned()).ok_or_else(not_json);
    }
    Err(LapError { retry_after_seconds, ..error_of(status, &body, call) })
}

fn error_of(status: StatusCode, body: &str, call: &Call) -> LapError {
    if status.is_redirection() {
        let detail = Some("the server redirects, and a token never follows a redirect".into());
        return LapError { status: status.as_u16(), detail, ..LapError::default() };
    }
    let given = Fields::parse(body).and_then(|body| body.object("error"));
    let mut error = LapError::read(status.as_u16(), &given.unwrap_or_default());
    if error.code.is_none() {
        error.detail = Some("this is no LAP error, so a firewall or a proxy may have answered".into());
    }
    error.delivery_unknown |= call.has_effect() && !was_turned_away(&error);
    error
}

/// Whether the error shows that a message did not run. Neither the original nor a proxy says when it may have.
fn was_turned_away(error: &LapError) -> bool {
    match (error.status, error.code.as_deref()) {
        // The original leaves `reconnect` out when the socket closed after the message had left.
        (503, Some("paused")) => error.reconnect.is_some(),
        (503, Some("busy" | "unavailable" | "closed")) | (500, Some("invalid")) | (403, Some("revoked")) => {
            true
        }
        // A firewall also answers 403 in place of a response that it will not let out.
        (403 | 500.., _) => false,
        _ => true,
    }
}
