//! Calls a LAP server over HTTP.

use std::time::Duration;

use lapgate_proto::{
    json::{Fields, Object, Raw},
    lap::Call,
};
use reqwest::{Client, Response, header, redirect::Policy};
use url::Url;

use crate::{
    http::{header_text, read_response},
    mcp::results::LapError,
    relay::MAX_MESSAGE_BYTES,
};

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

fn network_error(detail: &str, in_doubt: bool) -> LapError {
    let error = Object::new().value("code", "network").value("detail", detail);
    let error = if in_doubt { error.value("delivery", "unknown") } else { error };
    LapError { status: 0, error: error.finish(), retry_after_seconds: None }
}

impl LapClient {
    pub fn new() -> reqwest::Result<Self> {
        // A redirect would carry the token to an address that the user never gave.
        let builder = || Client::builder().redirect(Policy::none()).connect_timeout(Duration::from_secs(10));
        Ok(Self { remote: builder().build()?, local: builder().no_proxy().build()? })
    }

    pub async fn call(&self, Target { url, token }: &Target, call: &Call) -> Result<String, LapError> {
        let client = if url.host().is_some_and(|host| crate::http::is_loopback(&host.to_owned())) {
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
    let body = read_response(response, MAX_MESSAGE_BYTES).await;
    let body = body.map_err(|error| network_error(&format!("{error:#}"), call.has_effect()))?;
    let body = String::from_utf8_lossy(&body);
    let given = Fields::parse(&body).and_then(|body| body.get("error"));
    let error = match given {
        _ if status.is_success() => {
            let not_json =
                || network_error("the answer is not JSON, so this url is not a LAP server's", false);
            return Raw::parse(&body).map(|answer| answer.json().to_owned()).ok_or_else(not_json);
        }
        _ if status.is_redirection() => {
            Object::new().value("detail", "the server redirects, and a token never follows a redirect")
        }
        Some(error) if error.is_object() => Object::reopen(error.json().to_owned()),
        _ => Object::new(),
    };
    // The original, and a proxy in front of any server, do not say when a message may have run.
    // Its `paused` has no `reconnect` only when the socket closed after the message had left.
    let was_cut = given.and_then(Raw::fields).is_some_and(|error| {
        error.text("code").is_some_and(|code| code == "paused") && error.get("reconnect").is_none()
    });
    let is_from_proxy = status.is_server_error() && !given.is_some_and(Raw::is_object);
    let in_doubt = call.has_effect() && (was_cut || is_from_proxy || matches!(status.as_u16(), 502 | 504));
    let error = if in_doubt { error.value("delivery", "unknown") } else { error };
    Err(LapError { status: status.as_u16(), error: error.finish(), retry_after_seconds })
}
