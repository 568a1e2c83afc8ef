//! The embedded store's catalog.

use async_trait::async_trait;

use super::MemoryStore;
use crate::*;

#[async_trait]
impl CatalogStore for MemoryStore {
    async fn read_catalog(&self, known: &str) -> Result<Option<StoredCatalog>> {
        let catalog = self.catalog.lock();
        Ok((catalog.revision != known).then(|| catalog.clone()))
    }

    async fn write_catalog(&self, known: &str, changes: &StoredCatalog) -> Result<bool> {
        let mut catalog = self.catalog.lock();
        if catalog.revision != known && catalog.revision != changes.revision {
            return Ok(false);
        }
        catalog.entries.extend(changes.entries.clone());
        catalog.entries.retain(|_, text| !text.is_empty());
        catalog.revision.clone_from(&changes.revision);
        Ok(true)
    }
}
