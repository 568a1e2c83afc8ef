//! Client ID metadata documents: a client's id is the URL of a JSON document that describes it.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use axum::http::{HeaderMap, StatusCode, header};
use lapgate_core::{limiter::Limiter, refusal::Refusal};
use lapgate_proto::{quota::Rate, text::clip};
use quick_cache::sync::Cache;
use serde::Deserialize;
use tokio::{sync::Semaphore, time::Instant};
use url::Url;

use super::{
    error::OAuthError,
    public_address::{PublicOnly, may_be_public},
    redirect,
};
use crate::{
    config::Reach,
    http::{bodies::read_response, header_text},
    outgoing,
};

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 16 * 1024;
const MAX_URL_BYTES: usize = 256;
const MAX_FETCHES: usize = 128;
const FETCHES_PER_USER: Rate = Rate::per_minute(30);
const CACHED_DOCUMENTS: usize = 256;
const USUAL_LIFE_SECONDS: u64 = 300;
const LONGEST_LIFE_SECONDS: u64 = 3600;

#[derive(Deserialize)]
pub struct Document {
    client_id: String,
    pub client_name: String,
    pub redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

pub struct Documents {
    for_strangers: reqwest::Client,
    /// By id. The operator has named these or granted their hosts, so they may be on a private network, or behind the proxy.
    for_listed: HashMap<String, reqwest::Client>,
    cache: Cache<String, (Instant, Arc<Document>)>,
    fetches: Semaphore,
    fetchers: Limiter<String>,
}

/// `None` unless the id is such a URL, in its one spelling.
pub fn url_of(id: &str) -> Option<Url> {
    let url = Url::parse(id).ok().filter(|url| url.as_str() == id && id.len() <= MAX_URL_BYTES)?;
    let is_plain = url.username().is_empty() && url.password().is_none() && url.fragment().is_none();
    (url.scheme() == "https" && url.path() != "/" && is_plain).then_some(url)
}

fn life_of(headers: &HeaderMap) -> Duration {
    let rules = header_text(headers, header::CACHE_CONTROL).unwrap_or_default().to_ascii_lowercase();
    let seconds = rules.split(',').map(str::trim).filter_map(|rule| match rule {
        "no-store" | "no-cache" => Some(0),
        _ => rule.strip_prefix("max-age=")?.parse().ok(),
    });
    Duration::from_secs(seconds.min().unwrap_or(USUAL_LIFE_SECONDS).min(LONGEST_LIFE_SECONDS))
}

impl Document {
    fn parse(id: &str, json: &[u8]) -> Result<Self> {
        let Ok(document) = serde_json::from_slice::<Self>(json) else {
            bail!("it is not JSON with a client_id, a client_name and redirect_uris");
        };
        ensure!(document.client_id == id, "its client_id is not its own URL");
        let mut methods = document.token_endpoint_auth_methods_supported.iter().map(String::as_str);
        let method = document.token_endpoint_auth_method.as_deref().unwrap_or("none");
        ensure!(
            method == "none" || methods.any(|other| other == "none"),
            "its token_endpoint_auth_method is not none"
        );
        redirect::check_all(&document.redirect_uris).map_err(anyhow::Error::msg)?;
        Ok(document)
    }
}

impl Documents {
    pub fn new(allowed_clients: &[String], reach: &Reach) -> Result<Self> {
        static PUBLIC_ONLY: OnceLock<reqwest::Client> = OnceLock::new();
        let mut for_listed = HashMap::new();
        for url in
            allowed_clients.iter().filter_map(|id| url_of(id)).filter(|url| reach.check_host(url).is_ok())
        {
            for_listed.insert(url.to_string(), outgoing::shared_http(&url)?);
        }
        Ok(Self {
            for_strangers: outgoing::once(&PUBLIC_ONLY, || {
                outgoing::http_by(PublicOnly).pool_max_idle_per_host(0)
            })?,
            for_listed,
            cache: Cache::new(CACHED_DOCUMENTS),
            fetches: Semaphore::new(MAX_FETCHES),
            fetchers: Limiter::new(FETCHES_PER_USER, 1),
        })
    }

    pub async fn get(&self, url: &Url, uid: &str) -> Result<Arc<Document>, OAuthError> {
        if let Some((until, document)) = self.cache.get(url.as_str())
            && Instant::now() < until
        {
            return Ok(document);
        }
        self.fetchers.check(&uid.to_owned())?;
        let _turn =
            self.fetches.try_acquire().or(Err(Refusal::Busy("too many clients are being looked up")))?;
        let unusable =
            |why: &str| OAuthError::new("invalid_client", format!("the client's metadata document {why}"));
        // How it failed is for the log alone, since it would let a stranger map the network.
        let (life, json) = self.fetch(url).await.map_err(|error| {
            tracing::info!(
                client = clip(url.as_str()),
                error = format!("{error:#}"),
                "cannot fetch a client's document"
            );
            unusable("cannot be fetched. The gateway's log says why; the assistant may have a setting to register itself instead")
        })?;
        let document =
            Document::parse(url.as_str(), &json).map_err(|why| unusable(&format!("is wrong: {why}")))?;
        let document = Arc::new(document);
        self.cache.insert(url.to_string(), (Instant::now() + life, document.clone()));
        Ok(document)
    }

    async fn fetch(&self, url: &Url) -> Result<(Duration, bytes::Bytes)> {
        let client = match self.for_listed.get(url.as_str()) {
            Some(client) => client,
            None if may_be_public(url) => &self.for_strangers,
            None => bail!("its address is not public"),
        };
        let response = client
            .get(url.clone())
            .timeout(FETCH_TIMEOUT)
            .header(header::ACCEPT, "application/json")
            .send()
            .await?;
        ensure!(response.status() == StatusCode::OK, "it answered {}", response.status());
        Ok((life_of(response.headers()), read_response(response, MAX_BYTES).await?))
    }
}
