//! A JWT in a cookie or a header.

use axum::http::{HeaderMap, header};
use lapgate_core::principal::User;
use tokio::time::Instant;

use super::{
    cookies,
    credentials::Unproven,
    jwks::{Jwks, Source, no_uid, text_in, texts_in, wrong_audience},
};
use crate::{
    config::{JwtConfig, Reach},
    http::{header_text, strip_bearer},
};

pub struct Jwt {
    config: JwtConfig,
    jwks: Jwks,
}

impl Jwt {
    pub fn new(config: JwtConfig, reach: &Reach) -> anyhow::Result<Self> {
        let jwks = Jwks::new(Source::At(config.jwks_url.0.clone()), config.issuer.clone(), reach)?;
        Ok(Self { jwks, config })
    }

    /// The user of the first token that is good.
    pub async fn user(&self, headers: &HeaderMap) -> Result<User, Unproven> {
        let in_cookies = self.config.cookie.iter().flat_map(|name| cookies::readings(headers, name));
        let mut tokens: Vec<_> = in_cookies.map(|token| (token, true)).collect();
        tokens.extend(self.token_in_header(headers).map(|token| (token.to_owned(), false)));

        let (asked, mut failure) = (Instant::now(), None);
        for (token, on_socket) in tokens {
            match self.user_in(strip_bearer(&token).unwrap_or(&token), on_socket, asked).await {
                Ok(user) => return Ok(user),
                Err(refused @ Unproven::Refused(_)) => failure = Some(refused),
                Err(nobody) => _ = failure.get_or_insert(nobody),
            }
        }
        let cookie = self.config.cookie.clone().unwrap_or_default();
        Err(failure.unwrap_or_else(|| {
            Unproven::absent("no JWT was sent in the identity's cookie or header", cookie)
        }))
    }

    async fn user_in(&self, token: &str, on_socket: bool, asked: Instant) -> Result<User, Unproven> {
        let claims = self.jwks.claims(token, asked).await?;
        let JwtConfig { audience, audience_claim, uid_claim, tier_claim, .. } = &self.config;
        let (audience_claim, uid_claim) =
            (audience_claim.as_deref().unwrap_or("aud"), uid_claim.as_deref().unwrap_or("sub"));
        if !texts_in(&claims, audience_claim).any(|named| named == audience) {
            return Err(wrong_audience(&claims[audience_claim]));
        }
        let uid = text_in(&claims, uid_claim).ok_or_else(|| no_uid(uid_claim))?;
        Ok(User { uid, on_socket, tier: tier_claim.as_ref().and_then(|name| text_in(&claims, name)) })
    }

    fn token_in_header<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        match (&self.config.header, &self.config.cookie) {
            (Some(name), _) => header_text(headers, &name.0),
            (None, None) => header_text(headers, header::AUTHORIZATION),
            (None, Some(_)) => None,
        }
    }
}
