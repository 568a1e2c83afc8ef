//! The scripts and arguments of [`CatalogStore`].

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::{RedisStore, keys, scripts::LUA};
use crate::*;

#[async_trait]
impl CatalogStore for RedisStore {
    async fn read_catalog(&self, known: &str) -> Result<Option<StoredCatalog>> {
        let fields: Option<BTreeMap<String, String>> =
            self.run(&LUA.read_catalog, &[keys::catalog()], known).await?;
        let entry = |(field, text): (String, String)| Some((field.strip_prefix("e:")?.to_owned(), text));
        Ok(fields.map(|mut fields| StoredCatalog {
            revision: fields.remove("revision").unwrap_or_default(),
            entries: fields.into_iter().filter_map(entry).collect(),
        }))
    }

    async fn write_catalog(&self, known: &str, changes: &StoredCatalog) -> Result<bool> {
        let entries: Vec<_> = changes.entries.iter().collect();
        self.run_durably(&LUA.write_catalog, &[keys::catalog()], (known, &changes.revision, entries)).await
    }
}
