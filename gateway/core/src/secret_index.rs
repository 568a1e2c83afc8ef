//! Finds the pairing that a token or handle belongs to.

use std::sync::Arc;

use futures_util::future::try_join_all;
use lapgate_store::{Bearer, Digest, Pairing, StoreError, Tid};
use quick_cache::sync::Cache;

use crate::{realm::Realm, refusal::Refusal, secret::Token};

const CACHED_SECRETS: usize = 100_000;

/// Its answers are hints: only the pairing itself says whether a secret is still good.
pub struct SecretIndex {
    realm: Arc<Realm>,
    cache: Cache<Digest, Tid>,
}

impl SecretIndex {
    pub fn new(realm: Arc<Realm>) -> Self {
        Self { realm, cache: Cache::new(CACHED_SECRETS) }
    }

    pub async fn add(&self, tid: Tid, secret: Digest, ttl_ms: u64) -> Result<(), StoreError> {
        self.realm.store.index_secret(self.realm.key(tid), secret, ttl_ms).await
    }

    /// As [`Self::locate`], without asking the store.
    pub fn cached(&self, secret: Digest) -> Option<Tid> {
        self.cache.get(&secret)
    }

    pub async fn locate(&self, secret: Digest) -> Result<Option<Tid>, StoreError> {
        if let Some(tid) = self.cached(secret) {
            return Ok(Some(tid));
        }
        let tid = self.realm.store.locate_secret(self.realm.name(), secret).await?;
        if let Some(tid) = tid {
            self.cache.insert(secret, tid);
        }
        Ok(tid)
    }

    /// Finds the token's pairing, and checks that it is still the pairing's token.
    pub async fn verify(&self, token: Token) -> Result<(Bearer, Pairing), Refusal> {
        let token = token.digest()?;
        let tid = self.locate(token).await?.ok_or(Refusal::AuthFailed)?;
        match self.realm.read_pairing(tid).await? {
            Some(pairing) if pairing.accepts(token, self.realm.settings().sliding_ttl_ms) => {
                Ok((Bearer { tid, token }, pairing))
            }
            _ => Err(Refusal::AuthFailed),
        }
    }

    pub async fn forget(&self, secrets: &[Digest]) -> Result<(), StoreError> {
        let forget_one = |secret: &Digest| {
            self.cache.remove(secret);
            self.realm.store.forget_secret(self.realm.name(), *secret)
        };
        try_join_all(secrets.iter().map(forget_one)).await?;
        Ok(())
    }
}
