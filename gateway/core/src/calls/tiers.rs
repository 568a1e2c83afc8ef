//! Finds the tier of a call's pairing.

use std::sync::Arc;

use lapgate_store::{Digest, StoreError, Tid};
use quick_cache::sync::Cache;

use crate::realm::Realm;

const CACHED_TIERS: usize = 100_000;

pub struct Tiers {
    realm: Arc<Realm>,
    /// By secret. Only a claim changes a tier, and it ends every secret of its pairing.
    cache: Cache<Digest, Arc<str>>,
}

impl Tiers {
    pub fn new(realm: Arc<Realm>) -> Self {
        Self { realm, cache: Cache::new(CACHED_TIERS) }
    }

    /// Empty if it has none.
    pub async fn of(&self, tid: Tid, secret: Digest) -> Result<Arc<str>, StoreError> {
        if let Some(tier) = self.cache.get(&secret) {
            return Ok(tier);
        }
        let tier = Arc::<str>::from(self.realm.remarks.read_remarks(self.realm.key(tid)).await?.tier);
        self.cache.insert(secret, tier.clone());
        Ok(tier)
    }
}
