//! What administrators have told the whole fleet, apart from quotas: the realms that were applied, and held modes.
//!
//! It is one hash with one revision, so that a replica learns by one read that nothing has changed in any realm.

use std::collections::BTreeMap;

use async_trait::async_trait;

use crate::Result;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StoredCatalog {
    /// Empty while nothing has been written.
    pub revision: String,
    /// Opaque text, by name.
    pub entries: BTreeMap<String, String>,
}

/// Like [`crate::Store`]'s, each method is one atomic step and safe to repeat.
#[async_trait]
pub trait CatalogStore: Send + Sync {
    /// `None` if its revision is still `known`.
    async fn read_catalog(&self, known: &str) -> Result<Option<StoredCatalog>>;
    /// Writes the entries of `changes`, where an empty text removes one, and takes its revision. False if the
    /// revision is no longer `known`. It works in a full store, and waits for a Redis replica.
    async fn write_catalog(&self, known: &str, changes: &StoredCatalog) -> Result<bool>;
}
