//! Calls a LAP server over HTTP.

use std::time::Duration;

use lapgate_proto::{
    json::{Fields, Raw},
    lap::{Call, MAX_ANSWER_BYTES},
    lap_error::LapError,
};
use reqwest::{Client, Response, StatusCode, header, redirect::Policy};
use url::Url;

use crate::http::{bodies::read_response, header_text, is_loopback};

/// Beyond the time that the server may take, before and after a tab's move.
const MARGIN: Duration = Duration::from_secs(5);

pub struct LapClient {
    remote: Client,
    /// A proxy named by the environment cannot reach this machine's own servers.
    local: Client,
}

/// Where a token may be sent.
pub struct Target {
    pub url: Url,
    pub token: String,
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
    pub fn new() -> reqwest::Result<Self> {
        // A redirect would carry the token to an address that the user never gave.
        let builder = || Client::builder().redirect(Policy::none()).connect_timeout(Duration::from_secs(10));
        Ok(Self { remote: builder().build()?, local: builder().no_proxy().build()? })
    }

    pub async fn call(&self, Target { url, token }: &Target, call: &Call) -> Result<String, LapError> {
        let client = if url.host().is_some_and(|host| is_loopback(&host.to_owned())) {
            &self.local
        } else {
            &self.remote
        };
        let mut url = url.clone();
        url.set_path(&[url.path().trim_end_matches('/'), call.route().path()].concat());
        let request = client.post(url).bearer_auth(token).header(header::CONTENT_TYPE, "application/json");
        let sent = request.body(call.body()).timeout(call.deadline() * 2 + MARGIN).send().await;
        let response = sent.map_err(|error| {
            let in_doubt = call.has_effect() && !error.is_connect() && !error.is_builder();
            network_error(&format!("{:#}", anyhow::Error::from(error.without_url())), in_doubt)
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
        let not_json = || network_error("the answer is not JSON, so this url is not a LAP server's", false);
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
    let is_from_proxy = status.is_server_error() && given.is_none();
    let mut error = LapError::read(status.as_u16(), &given.unwrap_or_default());
    // The original, and a proxy in front of any server, do not say when a message may have run.
    // Its `paused` has no `reconnect` only when the socket closed after the message had left.
    let was_cut = error.code.as_deref() == Some("paused") && error.reconnect.is_none();
    if call.has_effect() && (was_cut || is_from_proxy || matches!(error.status, 502 | 504)) {
        error.delivery_unknown = true;
    }
    error
}
