//! Checks JWTs against the keys that their issuer publishes.

use std::{sync::Arc, time::Duration};

use anyhow::{bail, ensure};
use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Validation, dangerous::insecure_decode, errors::ErrorKind, jwk::Jwk,
};
use lapgate_core::refusal::Refusal;
use parking_lot::RwLock;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};
use url::Url;

use super::credentials::{PROVIDER_DOWN, Unproven};
use crate::{config::Reach, http::bodies::read_response, outgoing, urls};

const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_JWKS_BYTES: usize = 1024 * 1024;
pub const FRESH_FOR: Duration = Duration::from_secs(300);
/// How long keys are still trusted while the issuer is down.
const USABLE_FOR: Duration = Duration::from_secs(3600);
/// Keeps made-up key ids from becoming a flood at the issuer.
const FETCH_PAUSE: Duration = Duration::from_secs(1);
const RETRY_PAUSE: Duration = Duration::from_secs(30);
const CLOCK_LEEWAY_SECONDS: u64 = 5;

struct KeySet {
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

impl KeySet {
    fn named<'a>(&'a self, id: &'a Option<String>) -> impl Iterator<Item = &'a DecodingKey> {
        self.keys.iter().filter(move |(own, _)| id.is_none() || own == id).map(|(_, key)| key)
    }
}

/// Where the keys are.
pub enum Source {
    At(Url),
    /// Wherever the metadata of the issuer at this URL says.
    Discovered(Url),
}

pub struct Jwks {
    source: Source,
    issuers: Vec<String>,
    client: reqwest::Client,
    reach: Reach,
    keys: RwLock<Option<Arc<KeySet>>>,
    /// When the last fetch began.
    fetching: Mutex<Option<Instant>>,
}

/// A claim that is one text or a list of them.
pub fn texts_in<'a>(claims: &'a Value, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let claim = &claims[name];
    claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// A claim that is one text or a number.
pub fn text_in(claims: &Value, name: &str) -> Option<String> {
    match claims.get(name)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn wrong_audience(named: &Value) -> Unproven {
    Unproven::rejected("the JWT is for another audience", format!("it names {named}"))
}

pub fn no_uid(claim: &str) -> Unproven {
    Unproven::rejected("the JWT has no user's id in its uidClaim", claim)
}

fn fault_of(token: &str, error: &ErrorKind) -> Unproven {
    match error {
        ErrorKind::ExpiredSignature => Unproven::rejected("the JWT has expired", ""),
        ErrorKind::ImmatureSignature => {
            Unproven::rejected("the JWT is not valid yet; a clock may be wrong", "")
        }
        ErrorKind::MissingRequiredClaim(name) => {
            Unproven::rejected("the JWT lacks a claim that it needs", name)
        }
        // The library has checked the signature by then.
        ErrorKind::InvalidIssuer => {
            let claims = insecure_decode::<Value>(token).map(|token| token.claims).unwrap_or_default();
            Unproven::rejected("the JWT is from another issuer", format!("it names {}", claims["iss"]))
        }
        _ => Unproven::rejected("the JWT's signature fits none of the issuer's keys", ""),
    }
}

impl Jwks {
    pub fn new(source: Source, issuers: Vec<String>, reach: &Reach) -> anyhow::Result<Self> {
        let (Source::At(url) | Source::Discovered(url)) = &source;
        reach.check_host(url)?;
        let (client, reach) = (outgoing::shared_http(url)?, reach.clone());
        Ok(Self { source, issuers, client, reach, keys: RwLock::default(), fetching: Mutex::default() })
    }

    /// The claims of a token whose signature, issuer and times are good. Its audience is for the caller to check.
    /// `asked` is when the request came.
    pub async fn claims(&self, token: &str, asked: Instant) -> Result<Value, Unproven> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Unproven::rejected("the credential is no JWT", ""))?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&self.issuers);
        validation.set_required_spec_claims(&["exp", "iss"]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_LEEWAY_SECONDS);
        // The library knows no claim for it but `aud`.
        validation.validate_aud = false;

        let mut fault = ErrorKind::InvalidSignature;
        for key in self.keys_for(&header.kid, asked).await?.named(&header.kid) {
            match jsonwebtoken::decode::<Value>(token, key, &validation).map_err(|error| error.into_kind()) {
                Ok(token) => return Ok(token.claims),
                // Another key may be the one.
                Err(ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm) => {}
                Err(other) => fault = other,
            }
        }
        Err(fault_of(token, &fault))
    }

    /// The cached keys, fetched anew when they are old or lack this id, as they do after a rotation.
    async fn keys_for(&self, id: &Option<String>, asked: Instant) -> Result<Arc<KeySet>, Refusal> {
        // While the issuer is down, only one request in a while waits to find that out.
        let is_retry_due = || {
            self.fetching.try_lock().is_ok_and(|last| last.is_none_or(|began| began.elapsed() > RETRY_PAUSE))
        };
        let will_do = |keys: &Arc<KeySet>| {
            let age = keys.fetched.elapsed();
            keys.named(id).next().is_some() && (age < FRESH_FOR || age < USABLE_FOR && !is_retry_due())
        };
        if let Some(keys) = self.keys.read().clone().filter(will_do) {
            return Ok(keys);
        }
        let mut last_fetch = self.fetching.lock().await;
        // A fetch that began after we asked has answered for us too.
        if last_fetch.is_none_or(|began| began < asked) {
            tokio::time::sleep_until(last_fetch.map_or(asked, |began| began + FETCH_PAUSE)).await;
            *last_fetch = Some(Instant::now());
            match self.fetch().await {
                Ok(keys) => *self.keys.write() = Some(Arc::new(keys)),
                Err(error) => tracing::warn!(
                    issuer = self.issuers.first(),
                    error = format!("{error:#}"),
                    "cannot fetch the JWKS"
                ),
            }
        }
        let usable = |keys: &Arc<KeySet>| {
            keys.fetched >= asked || keys.fetched.elapsed() < USABLE_FOR && keys.named(id).next().is_some()
        };
        self.keys.read().clone().filter(usable).ok_or(PROVIDER_DOWN)
    }

    async fn get<T: DeserializeOwned>(&self, url: Url, what: &str) -> anyhow::Result<T> {
        // An issuer's metadata may name any host.
        self.reach.check_host(&url)?;
        let response = self.client.get(url).timeout(FETCH_TIMEOUT).send().await?;
        ensure!(response.status().is_success(), "{what} answered {}", response.status());
        Ok(serde_json::from_slice(&read_response(response, MAX_JWKS_BYTES).await?)?)
    }

    /// Tries the issuer's metadata in the places, and in the order, that MCP clients do.
    async fn discover(&self, issuer: &Url) -> anyhow::Result<Url> {
        #[derive(Deserialize)]
        struct Metadata {
            issuer: String,
            jwks_uri: String,
        }
        let path = issuer.path().trim_end_matches('/');
        let mut failures = Vec::new();
        for place in [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ] {
            match self.get::<Metadata>(issuer.join(&place)?, &place).await {
                Ok(found) if self.issuers.contains(&found.issuer) => return urls::http(&found.jwks_uri),
                Ok(found) => failures.push(format!("{place} names the issuer {:?}", found.issuer)),
                // The other places are on the same server.
                Err(error) if error.is::<reqwest::Error>() => return Err(error),
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        bail!("signIn.issuer has no metadata that names it exactly: {}", failures.join("; "))
    }

    async fn fetch(&self) -> anyhow::Result<KeySet> {
        #[derive(Deserialize)]
        struct Published {
            keys: Vec<Value>,
        }
        let published: Published = match &self.source {
            Source::At(url) => self.get(url.clone(), "jwksUrl").await?,
            Source::Discovered(issuer) => {
                self.get(self.discover(issuer).await?, "the issuer's jwks_uri").await?
            }
        };
        // A key of a kind that we cannot use must not hide the others. A published HMAC key proves nothing.
        let usable = |key: Value| {
            let jwk: Jwk = serde_json::from_value(key).ok()?;
            let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
            Some((jwk.common.key_id, key))
        };
        Ok(KeySet { keys: published.keys.into_iter().filter_map(usable).collect(), fetched: Instant::now() })
    }
}
