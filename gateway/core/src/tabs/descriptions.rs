//! All the tabs of one app say the same `hello`, so one copy of it serves them.

use std::sync::Arc;

use lapgate_store::Digest;
use quick_cache::sync::Cache;

const SHARED_DESCRIPTIONS: usize = 64;
/// Keeps the shared ones, which outlive their tabs, within 16 MiB.
const MAX_SHARED_BYTES: usize = 256 * 1024;

pub struct Descriptions(Cache<Digest, Arc<str>>);

impl Descriptions {
    pub fn new() -> Self {
        Self(Cache::new(SHARED_DESCRIPTIONS))
    }

    pub fn share(&self, description: String) -> Arc<str> {
        if description.len() > MAX_SHARED_BYTES {
            return description.into();
        }
        let key = Digest::of(&description);
        if let Some(shared) = self.0.get(&key) {
            return shared;
        }
        let shared = Arc::<str>::from(description);
        self.0.insert(key, shared.clone());
        shared
    }
}
