//! A JWT in a cookie or a header, checked against the issuer's published keys.

use std::{sync::Arc, time::Duration};

use axum::http::{HeaderMap, header};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation, jwk::Jwk};
use lapgate_core::{principal::User, refusal::Refusal};
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use super::credentials::{PROVIDER_DOWN, cookie, provider_client};
use crate::{
    config::JwtConfig,
    http::{bodies::read_response, header_text, strip_bearer},
};

const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_JWKS_BYTES: usize = 1024 * 1024;
const FRESH_FOR: Duration = Duration::from_secs(300);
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

pub struct Jwt {
    config: JwtConfig,
    client: reqwest::Client,
    keys: RwLock<Option<Arc<KeySet>>>,
    /// When the last fetch began.
    fetching: Mutex<Option<Instant>>,
}

impl Jwt {
    pub fn new(config: JwtConfig) -> reqwest::Result<Self> {
        Ok(Self {
            config,
            client: provider_client(FETCH_TIMEOUT)?,
            keys: RwLock::default(),
            fetching: Mutex::default(),
        })
    }

    pub async fn user(&self, headers: &HeaderMap) -> Result<Option<User>, Refusal> {
        let in_cookie = self.config.cookie.as_ref().and_then(|name| cookie(headers, name));
        let Some(token) = in_cookie.as_deref().or(self.token_in_header(headers)) else { return Ok(None) };
        let Ok(header) = jsonwebtoken::decode_header(token) else { return Ok(None) };

        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.config.issuer]);
        validation.set_audience(&[&self.config.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_LEEWAY_SECONDS);

        let keys = self.keys_for(&header.kid).await?;
        let verified = keys
            .named(&header.kid)
            .find_map(|key| jsonwebtoken::decode::<Value>(token, key, &validation).ok());
        let uid = verified.and_then(|token| {
            match token.claims.get(self.config.uid_claim.as_deref().unwrap_or("sub"))? {
                Value::String(uid) => Some(uid.clone()),
                Value::Number(uid) => Some(uid.to_string()),
                _ => None,
            }
        });
        Ok(uid.map(|uid| User { uid, on_socket: in_cookie.is_some() }))
    }

    fn token_in_header<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let value = match (&self.config.header, &self.config.cookie) {
            (Some(name), _) => header_text(headers, &name.0)?,
            (None, None) => header_text(headers, header::AUTHORIZATION)?,
            (None, Some(_)) => return None,
        };
        Some(strip_bearer(value).unwrap_or(value))
    }

    /// The cached keys, fetched anew when they are old or lack this id, as they do after a rotation.
    async fn keys_for(&self, id: &Option<String>) -> Result<Arc<KeySet>, Refusal> {
        let asked = Instant::now();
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
                Err(error) => tracing::warn!(error = format!("{error:#}"), "cannot fetch the JWKS"),
            }
        }
        let usable = |keys: &Arc<KeySet>| {
            keys.fetched >= asked || keys.fetched.elapsed() < USABLE_FOR && keys.named(id).next().is_some()
        };
        self.keys.read().clone().filter(usable).ok_or(PROVIDER_DOWN)
    }

    async fn fetch(&self) -> anyhow::Result<KeySet> {
        #[derive(Deserialize)]
        struct Published {
            keys: Vec<Value>,
        }
        let response = self.client.get(self.config.jwks_url.0.clone()).send().await?.error_for_status()?;
        let published: Published = serde_json::from_slice(&read_response(response, MAX_JWKS_BYTES).await?)?;
        // A key of a kind that we cannot use must not hide the others. A published HMAC key proves nothing.
        let usable = |key: Value| {
            let jwk: Jwk = serde_json::from_value(key).ok()?;
            let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
            Some((jwk.common.key_id, key))
        };
        Ok(KeySet { keys: published.keys.into_iter().filter_map(usable).collect(), fetched: Instant::now() })
    }
}
