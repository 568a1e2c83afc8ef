//! Exchanges a code or a refresh token for new tokens, and ends a grant by one of its tokens.

use std::{net::IpAddr, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_store::{ChargeId, Digest, StoreError};

use super::{
    grant::{Grant, Keys, Scope, key_of},
    grants::{Grants, Read, RevokedBy},
    secrets::{Kind, OAuthSecret},
};
use crate::{
    allocations::{Allocations, Payer},
    audit::{Audit, Subject},
    caller::Caller,
    realm::Realm,
    refusal::Refusal,
};

const ACCESS_TTL_MS: u64 = 3_600_000;
/// Requests that are under way may still carry the access tokens before the newest.
const KEPT_ACCESS_TOKENS: usize = 3;
/// Hosts refresh from several places at once, and retry. For this long, that is no reuse.
const OVERLAP_MS: u64 = 10_000;
/// A request that loses a race finds, at its next read, what the winner wrote.
const ATTEMPTS: usize = 4;

const UNKNOWN: TokenError = TokenError::InvalidGrant("it is unknown, has expired or was revoked");

pub struct Tokens {
    pub(crate) realm: Arc<Realm>,
    pub(crate) grants: Arc<Grants>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) audit: Arc<Audit>,
}

pub enum Redemption<'a> {
    Code { verifier: &'a str, redirect_uri: Option<&'a str> },
    Refresh { scope: Option<Scope> },
}

pub struct TokenPair {
    pub access: String,
    pub refresh: String,
    pub access_life_ms: u64,
    pub scope: Scope,
}

#[derive(Debug, PartialEq)]
pub enum TokenError {
    InvalidGrant(&'static str),
    WiderScope,
    Refused(Refusal),
}

impl From<Refusal> for TokenError {
    fn from(refusal: Refusal) -> Self {
        if refusal == Refusal::Blocked { UNKNOWN } else { Self::Refused(refusal) }
    }
}

impl From<StoreError> for TokenError {
    fn from(error: StoreError) -> Self {
        Self::Refused(error.into())
    }
}

/// What a genuine code or refresh token is to its grant.
enum Standing {
    Fresh,
    JustSpent,
    Reused,
}

fn standing(
    secret: &OAuthSecret,
    how: &Redemption<'_>,
    keys: &Keys,
    read: &Read,
) -> Result<Standing, TokenError> {
    match how {
        Redemption::Code { verifier, redirect_uri } => {
            let challenge = BASE64_URL_SAFE_NO_PAD.encode(Digest::of(verifier).0);
            if secret.kind != Kind::Code || key_of(secret.digest_with(&challenge)) != keys.code {
                return Err(TokenError::InvalidGrant("the code and code_verifier do not match"));
            }
            if redirect_uri.is_some_and(|uri| key_of(Digest::of(uri)) != keys.redirect_uri) {
                return Err(TokenError::InvalidGrant("the code was issued for another redirect_uri"));
            }
            Ok(if keys.awaits_redemption() { Standing::Fresh } else { Standing::Reused })
        }
        Redemption::Refresh { .. }
            if secret.kind != Kind::Refresh || key_of(secret.family()) != keys.family =>
        {
            Err(UNKNOWN)
        }
        Redemption::Refresh { scope } if *scope > Some(read.grant.scope) => Err(TokenError::WiderScope),
        Redemption::Refresh { .. } => Ok(match key_of(secret.digest()) {
            key if key == keys.refresh => Standing::Fresh,
            key if key == keys.spent && keys.spent_until.is_none_or(|until| read.now < until) => {
                Standing::JustSpent
            }
            _ => Standing::Reused,
        }),
    }
}

/// The keys once `secret` has been exchanged.
fn renewed(keys: &Keys, secret: &OAuthSecret, now: u64) -> Keys {
    let salt = hex::encode(rand::random::<[u8; 16]>());
    let (access, refresh) = (secret.successor(Kind::Access, &salt), secret.successor(Kind::Refresh, &salt));
    let newest = (key_of(access.digest()), now + ACCESS_TTL_MS);
    let earlier = keys.access.iter().filter(|(_, expiry)| *expiry > now).cloned();
    Keys {
        family: key_of(refresh.family()),
        refresh: key_of(refresh.digest()),
        spent: key_of(secret.digest()),
        salt,
        spent_until: None,
        access: [newest].into_iter().chain(earlier).take(KEPT_ACCESS_TOKENS).collect(),
        ..keys.clone()
    }
}

impl Tokens {
    pub async fn redeem(
        &self,
        text: &str,
        how: Redemption<'_>,
        client_id: &str,
        address: IpAddr,
    ) -> Result<TokenPair, TokenError> {
        let secret = OAuthSecret::parse(text).ok_or(UNKNOWN)?;
        let id = secret.grant_id();
        for _ in 0..ATTEMPTS {
            let read = self.grants.read(secret.user, &id).await?.ok_or(UNKNOWN)?;
            let keys = read.grant.keys.as_ref().ok_or(UNKNOWN)?;
            if read.grant.client.id != client_id {
                return Err(TokenError::InvalidGrant("it was issued to another client"));
            }
            if !self.realm.settings().allows_client(client_id) {
                return Err(TokenError::InvalidGrant("this client is no longer allowed"));
            }
            match standing(&secret, &how, keys, &read)? {
                Standing::Fresh => {
                    if let Some(pair) = self.renew(&secret, keys, &read, address).await? {
                        return Ok(pair);
                    }
                }
                Standing::JustSpent => return Ok(self.hand_over(&secret, keys, &read)),
                // Two parties have it, and nothing tells which is the thief.
                Standing::Reused => {
                    self.grants.end(secret.user, &id, Some(&read.grant), RevokedBy::Reuse(address)).await?;
                    return Err(TokenError::InvalidGrant(
                        "it was used before, so its grant has been revoked",
                    ));
                }
            }
        }
        Err(Refusal::Unavailable("the grant is being changed; retry shortly").into())
    }

    /// `None` if another request has changed the grant first.
    async fn renew(
        &self,
        secret: &OAuthSecret,
        keys: &Keys,
        Read { grant, text, now }: &Read,
        address: IpAddr,
    ) -> Result<Option<TokenPair>, Refusal> {
        if secret.kind == Kind::Refresh {
            // Requests that race name one charge.
            let [a, b, c, d, ..] = secret.digest_with("charge").0;
            self.allocations.pay_once(Payer::Refreshing(&grant.uid), ChargeId([a, b, c, d])).await?;
        }
        let (id, keys) = (secret.grant_id(), renewed(keys, secret, *now));
        let grant = Grant { renewed_at: *now, keys: Some(keys.clone()), ..grant.clone() };
        if !self.grants.write(&id, &grant, Some(text)).await? {
            return Ok(None);
        }
        if secret.kind == Kind::Code {
            let caller = Caller::new(Some(address), grant.client.program(Some(&id)));
            let subject = Subject::of_user(&grant.uid, &caller);
            self.audit.record(subject, "grant-issued", |detail| detail.value("scope", grant.scope.as_str()));
        }
        Ok(Some(self.hand_over(secret, &keys, &Read { text: grant.text(), grant, now: *now })))
    }

    /// The tokens that `secret` was exchanged for. Only now does its overlap begin, so a client whose refresh was
    /// stored and yet failed can retry it after an outage of any length.
    fn hand_over(&self, secret: &OAuthSecret, keys: &Keys, Read { grant, text, now }: &Read) -> TokenPair {
        if secret.kind == Kind::Refresh && keys.spent_until.is_none() {
            let keys = Some(Keys { spent_until: Some(now + OVERLAP_MS), ..keys.clone() });
            let (grants, id, text) = (self.grants.clone(), secret.grant_id(), text.clone());
            let grant = Grant { keys, ..grant.clone() };
            tokio::spawn(async move { grants.write(&id, &grant, Some(&text)).await });
        }
        TokenPair {
            access: secret.successor(Kind::Access, &keys.salt).text(),
            refresh: secret.successor(Kind::Refresh, &keys.salt).text(),
            access_life_ms: (grant.renewed_at + ACCESS_TTL_MS).saturating_sub(*now),
            scope: grant.scope,
        }
    }

    /// Ends the grant of an access or refresh token, as its client asks. Any other text ends nothing.
    pub async fn revoke(
        &self,
        text: &str,
        client_id: Option<&str>,
        address: IpAddr,
    ) -> Result<(), TokenError> {
        let Some(secret) = OAuthSecret::parse(text) else { return Ok(()) };
        let id = secret.grant_id();
        let grant = self.grants.read(secret.user, &id).await?.map(|read| read.grant);
        if let Some(grant) = &grant {
            let is_genuine = match secret.kind {
                Kind::Refresh => {
                    grant.keys.as_ref().is_some_and(|keys| keys.family == key_of(secret.family()))
                }
                Kind::Access | Kind::Code => grant.access_expiry(secret.digest()).is_some(),
            };
            if !is_genuine {
                return Ok(());
            }
            if client_id.is_some_and(|id| id != grant.client.id) {
                return Err(TokenError::InvalidGrant("it was issued to another client"));
            }
        }
        Ok(self.grants.end(secret.user, &id, grant.as_ref(), RevokedBy::Client(address)).await?)
    }
}
