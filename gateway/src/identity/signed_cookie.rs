//! The original's cookie: `<uid>.<base64url of HMAC-SHA-256 over the uid>`.

use anyhow::{Result, ensure};
use aws_lc_rs::hmac;
use axum::http::HeaderMap;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use super::{cookies, credentials::Unproven};
use crate::config::{Reach, SignedCookieConfig};

const MIN_KEY_LENGTH: usize = 32;

pub struct SignedCookie {
    name: String,
    key: hmac::Key,
}

impl SignedCookie {
    pub fn new(config: &SignedCookieConfig, reach: &Reach) -> Result<Self> {
        let key = reach.cookie_key(config)?;
        ensure!(
            key.len() >= MIN_KEY_LENGTH,
            "the cookie's key must have at least {MIN_KEY_LENGTH} characters"
        );
        Ok(Self { name: config.name.clone(), key: hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()) })
    }

    pub fn uid(&self, headers: &HeaderMap) -> Result<String, Unproven> {
        let readings = cookies::readings(headers, &self.name);
        if readings.is_empty() {
            return Err(Unproven::absent("the identity's cookie was not sent", &self.name));
        }
        let forged = || {
            Unproven::rejected(
                "the cookie's signature is wrong; the app may sign with another key",
                &self.name,
            )
        };
        readings.iter().find_map(|value| self.verified(value)).ok_or_else(forged)
    }

    fn verified(&self, value: &str) -> Option<String> {
        // At the last dot, since a uid is often an email address.
        let (uid, signature) = value.rsplit_once('.')?;
        hmac::verify(&self.key, uid.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
        Some(uid.to_owned())
    }
}
