//! The doctor's requests to the app's URL, and what their failures mean.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use axum::http::{HeaderMap, Method, StatusCode, header};
use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;
use url::{Position, Url};

use crate::{
    http::{CAUSE_HEADER, bodies::read_response, header_text},
    outgoing,
};

/// Longer than the gateway holds a call for a tab that it cannot reach.
const TIMEOUT: Duration = Duration::from_secs(25);
const MAX_BODY_BYTES: usize = 1024 * 1024;

pub struct Site {
    pub url: Url,
    client: Client,
    /// Those of a page's requests. Only `Host` goes with an assistant's too.
    headers: HeaderMap,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Null unless the body is JSON.
    pub json: Value,
}

impl Site {
    pub fn new(url: Url, headers: HeaderMap) -> Result<Self> {
        // Each request has a connection of its own, so that a balancer spreads them over the replicas.
        let client = outgoing::http(&url).http1_only().pool_max_idle_per_host(0).timeout(TIMEOUT).build()?;
        let mut site = Self { url, client, headers };
        let own_origin = format!("{}://{}", site.url.scheme(), site.host()).parse().context("bad Host")?;
        site.headers.entry(header::ORIGIN).or_insert(own_origin);
        Ok(site)
    }

    /// From now on its requests are from no page, and are for this host.
    pub fn become_probe(&mut self, host: &str) -> Result<()> {
        self.headers = HeaderMap::from_iter([(header::HOST, host.parse()?)]);
        Ok(())
    }

    pub fn host(&self) -> String {
        header_text(&self.headers, header::HOST)
            .unwrap_or(&self.url[Position::BeforeHost..Position::AfterPort])
            .into()
    }

    pub fn origin(&self) -> &str {
        header_text(&self.headers, header::ORIGIN).unwrap_or_default()
    }

    pub fn base(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    pub fn by_page(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, [self.base(), path].concat()).headers(self.headers.clone())
    }

    pub fn by_assistant(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, [self.base(), path].concat()).header(header::HOST, self.host())
    }

    /// For a well-known path, which is not under the URL's own.
    pub fn get_from_root(&self, path: &str) -> RequestBuilder {
        self.client.get([&self.url[..Position::BeforePath], path].concat()).header(header::HOST, self.host())
    }
}

pub async fn send(request: RequestBuilder) -> Result<Response> {
    request.send().await.map_err(|error| anyhow!(outgoing::causes(error)))
}

pub async fn ask(request: RequestBuilder) -> Result<Answer> {
    Answer::read(send(request).await?).await
}

pub async fn post(request: RequestBuilder, body: Value) -> Result<Answer> {
    ask(request.header(header::CONTENT_TYPE, "application/json").body(body.to_string())).await
}

impl Answer {
    pub async fn read(response: Response) -> Result<Self> {
        let (status, headers) = (response.status(), response.headers().clone());
        let json =
            serde_json::from_slice(&read_response(response, MAX_BODY_BYTES).await?).unwrap_or_default();
        Ok(Self { status, headers, json })
    }

    pub fn code(&self) -> &str {
        self.json["error"]["code"].as_str().unwrap_or_default()
    }

    /// Why the gateway took the request for nobody's.
    pub fn identity_cause(&self) -> Option<&str> {
        header_text(&self.headers, CAUSE_HEADER)
    }

    /// The JSON of an answer that is no refusal.
    pub fn into_json(self) -> Result<Value> {
        if self.status.is_success() && self.json.is_object() { Ok(self.json) } else { Err(self.unexpected()) }
    }

    pub fn unexpected(&self) -> anyhow::Error {
        let (status, error) = (self.status, &self.json["error"]);
        match (error["detail"].as_str().or(error["message"].as_str()), self.code()) {
            (Some(detail), _) => anyhow!("the gateway answered {status}: {detail}"),
            (None, "") if status.is_redirection() => {
                anyhow!("the answer is a redirect ({status}); give the final URL")
            }
            (None, "") => anyhow!(
                "the answer ({status}) is not the gateway's; a proxy or the app may have taken the request"
            ),
            (None, code) => {
                anyhow!("the gateway answered {status}, with the code {code}; its log has the cause")
            }
        }
    }
}
