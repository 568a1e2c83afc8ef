//! A JWT in a cookie or a header.

use axum::http::{HeaderMap, header};
use lapgate_core::{principal::User, refusal::Refusal};
use tokio::time::Instant;

use super::{
    cookies,
    jwks::{Jwks, Source, texts_in, uid_in},
};
use crate::{
    config::JwtConfig,
    http::{header_text, strip_bearer},
};

pub struct Jwt {
    config: JwtConfig,
    jwks: Jwks,
}

impl Jwt {
    pub fn new(config: JwtConfig) -> reqwest::Result<Self> {
        Ok(Self { jwks: Jwks::new(Source::At(config.jwks_url.0.clone()), config.issuer.clone())?, config })
    }

    /// The user of the first token that is good.
    pub async fn user(&self, headers: &HeaderMap) -> Result<Option<User>, Refusal> {
        let in_cookies = self.config.cookie.iter().flat_map(|name| cookies::readings(headers, name));
        let mut tokens: Vec<_> = in_cookies.map(|token| (token, true)).collect();
        tokens.extend(self.token_in_header(headers).map(|token| (token.to_owned(), false)));

        let (asked, mut nobody) = (Instant::now(), Ok(None));
        for (token, on_socket) in tokens {
            match self.uid(strip_bearer(&token).unwrap_or(&token), asked).await {
                Ok(Some(uid)) => return Ok(Some(User { uid, on_socket })),
                Ok(None) => {}
                Err(refusal) => nobody = Err(refusal),
            }
        }
        nobody
    }

    async fn uid(&self, token: &str, asked: Instant) -> Result<Option<String>, Refusal> {
        let Some(claims) = self.jwks.claims(token, asked).await? else { return Ok(None) };
        let JwtConfig { audience, audience_claim, uid_claim, .. } = &self.config;
        let is_for_us =
            texts_in(&claims, audience_claim.as_deref().unwrap_or("aud")).any(|named| named == audience);
        Ok(uid_in(&claims, uid_claim.as_deref()).filter(|_| is_for_us))
    }

    fn token_in_header<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        match (&self.config.header, &self.config.cookie) {
            (Some(name), _) => header_text(headers, &name.0),
            (None, None) => header_text(headers, header::AUTHORIZATION),
            (None, Some(_)) => None,
        }
    }
}
