//! `signIn.issuer`: access tokens are JWTs of another authorization server, which lapgate only checks.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use jiff::Timestamp;
use lapgate_core::{
    caller::plain_name,
    refusal::Refusal,
    sign_in::{ClientInfo, Scope, Vouched},
};
use lapgate_proto::text::clip;
use lapgate_store::Digest;
use quick_cache::sync::Cache;
use serde_json::Value;
use tokio::time::Instant;

use super::resources::Resources;
use crate::{
    config::{Reach, SignInConfig},
    http::Head,
    identity::{
        Unproven, is_uid,
        jwks::{FRESH_FOR, Jwks, Source, no_uid, text_in, texts_in, wrong_audience},
    },
    urls,
};

const CACHED_TOKENS: usize = 20_000;
/// As RFC 9068, Auth0 and Keycloak, Okta, and Entra name the client.
const CLIENT_CLAIMS: [&str; 4] = ["client_id", "azp", "cid", "appid"];
const UNKNOWN_URL: Refusal =
    Refusal::Unavailable("the gateway cannot tell its own URL; set the realm's publicUrl or signIn.audience");

pub struct Issuer {
    pub name: String,
    audience: Option<String>,
    uid_claim: String,
    jwks: Jwks,
    /// A signature costs more than the rest of a call. Each is kept until its token expires, or the keys may have.
    verified: Cache<Digest, (Instant, Arc<Vouched>)>,
}

impl Issuer {
    pub fn new(name: &str, config: &SignInConfig, reach: &Reach) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            audience: config.audience.clone(),
            uid_claim: config.uid_claim.clone().unwrap_or("sub".into()),
            jwks: Jwks::new(Source::Discovered(urls::base(name)?), vec![name.into()], reach)?,
            verified: Cache::new(CACHED_TOKENS),
        })
    }

    pub async fn verify(
        &self,
        token: &str,
        resources: &Resources,
        head: &Head,
    ) -> Result<Arc<Vouched>, Refusal> {
        let (key, now) = (Digest::of(token), Instant::now());
        if let Some((until, vouched)) = self.verified.get(&key)
            && now < until
        {
            return Ok(vouched);
        }
        let refuse = |unproven| match unproven {
            Unproven::Nobody(nobody) => {
                head.credential_note.write(nobody);
                Refusal::AuthFailed
            }
            Unproven::Refused(refusal) => refusal,
        };
        let claims = Box::pin(self.jwks.claims(token, now)).await.map_err(refuse)?;
        if !self.is_for_us(&claims, resources, head)? {
            return Err(refuse(wrong_audience(&claims["aud"])));
        }
        let vouched = Arc::new(self.vouched_in(&claims).map_err(refuse)?);
        let seconds_left = claims["exp"].as_i64().unwrap_or(0).saturating_sub(Timestamp::now().as_second());
        let life = Duration::from_secs(seconds_left.try_into().unwrap_or(0)).min(FRESH_FOR);
        self.verified.insert(key, (now + life, vouched.clone()));
        Ok(vouched)
    }

    fn is_for_us(&self, claims: &Value, resources: &Resources, head: &Head) -> Result<bool, Refusal> {
        let mut audiences = texts_in(claims, "aud");
        if let Some(own) = &self.audience {
            return Ok(audiences.any(|audience| audience == own));
        }
        // Otherwise whoever has a token for another server could name that server in `Host`.
        let base = resources.origins.base_url(&head.headers)?;
        if !resources.origins.vouches_for(&base) {
            return Err(UNKNOWN_URL);
        }
        Ok(audiences.any(|audience| resources.has(&base, audience)))
    }

    fn vouched_in(&self, claims: &Value) -> Result<Vouched, Unproven> {
        let uid = text_in(claims, &self.uid_claim)
            .filter(|uid| is_uid(uid))
            .ok_or_else(|| no_uid(&self.uid_claim))?;
        let words = texts_in(claims, "scope").chain(texts_in(claims, "scp")).flat_map(str::split_whitespace);
        let scope = words.filter_map(Scope::of_word).max().ok_or(Refusal::InsufficientScope)?;
        let id = CLIENT_CLAIMS.iter().find_map(|name| claims[name].as_str()).unwrap_or_default();
        let name = claims["client_name"].as_str().and_then(plain_name).or_else(|| plain_name(id));
        let client = ClientInfo {
            id: clip(id).into(),
            name: name.unwrap_or_else(|| "An assistant".into()),
            is_claimed: false,
            host: String::new(),
        };
        Ok(Vouched { uid, client, scope })
    }
}
