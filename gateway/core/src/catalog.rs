//! This replica's copy of the catalog, in which administrators tell the whole fleet of realms and held modes.
//!
//! An entry is never just removed: it is replaced by one that ends. So an entry that the store lacks has been lost,
//! and any replica that has it writes it back.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use lapgate_store::{CatalogStore, StoreError, StoredCatalog};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::{clock::now_ms, keyring::Keyring};

const REFRESH_INTERVAL: Duration = Duration::from_millis(500);
/// As long as the store keeps the ledger of a realm that nobody serves.
const ENDED_MS: u64 = 30 * 86_400_000;
/// No catalog has it, so the next read is a whole one.
const NO_REVISION: &str = "none";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub text: String,
    /// It is stored sealed. `None` if there is none, or no cluster secret of this replica opens it.
    #[serde(skip)]
    pub secret: Option<String>,
    /// When it is forgotten.
    until: Option<u64>,
}

impl Entry {
    pub fn lasting(text: String, secret: Option<String>) -> Self {
        Self { text, secret, until: None }
    }

    /// Stands where a lasting one stood, for 30 days.
    pub fn ended(text: String) -> Self {
        Self { text, secret: None, until: Some(now_ms() + ENDED_MS) }
    }

    pub fn has_ended(&self) -> bool {
        self.until.is_some()
    }

    fn is_forgotten(&self) -> bool {
        self.until.is_some_and(|until| until <= now_ms())
    }
}

pub type Entries = BTreeMap<String, Entry>;

/// Is given all the entries after each change.
pub type Listener = Box<dyn Fn(&Entries) + Send + Sync>;

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    #[serde(flatten)]
    entry: Entry,
    /// The secret, in Base64.
    sealed: Option<String>,
}

#[derive(Default)]
struct Local {
    revision: String,
    entries: Entries,
    /// Each entry as it was last stored.
    stored: BTreeMap<String, String>,
    /// What the store must be given to be whole again.
    repairs: BTreeMap<String, String>,
}

pub struct Catalog {
    store: Arc<dyn CatalogStore>,
    keyring: Arc<Keyring>,
    local: Mutex<Local>,
    listeners: parking_lot::Mutex<Vec<Listener>>,
}

impl Catalog {
    pub(crate) fn new(store: Arc<dyn CatalogStore>, keyring: Arc<Keyring>) -> Self {
        Self { store, keyring, local: Mutex::default(), listeners: Default::default() }
    }

    /// It must come before the replica joins its fleet.
    pub fn listen(&self, listener: Listener) {
        self.listeners.lock().push(listener);
    }

    /// Once it returns, the listeners have had all that the store holds.
    pub async fn refresh(&self) -> Result<(), StoreError> {
        self.catch_up(&mut *self.local.lock().await).await
    }

    pub(crate) async fn follow(self: Arc<Self>) {
        loop {
            tokio::time::sleep(REFRESH_INTERVAL).await;
            // The lease reports an outage.
            let _ = self.refresh().await;
        }
    }

    /// Writes what `decide` makes of the entries, and decides again if another writer came first. False if it
    /// chose to write nothing.
    pub async fn change<E: From<StoreError>>(
        &self,
        name: &str,
        decide: impl Fn(&Entries) -> Result<Option<Entry>, E>,
    ) -> Result<bool, E> {
        let local = &mut *self.local.lock().await;
        loop {
            self.catch_up(local).await?;
            let Some(entry) = decide(&local.entries)? else { return Ok(false) };
            if self.write(local, [(name.to_owned(), self.encode(name, &entry))].into()).await? {
                self.catch_up(local).await?;
                return Ok(true);
            }
        }
    }

    async fn write(&self, local: &Local, entries: BTreeMap<String, String>) -> Result<bool, StoreError> {
        let changes = StoredCatalog { revision: Uuid::new_v4().to_string(), entries };
        self.store.write_catalog(&local.revision, &changes).await
    }

    async fn catch_up(&self, local: &mut Local) -> Result<(), StoreError> {
        if local.entries.values().any(Entry::is_forgotten) {
            local.revision = NO_REVISION.into();
        }
        if let Some(stored) = self.store.read_catalog(&local.revision).await? {
            self.adopt(local, stored);
            self.listeners.lock().iter().for_each(|listener| listener(&local.entries));
        }
        // Whoever wins this write, the next read finds a new revision, and what is still to repair.
        if !local.repairs.is_empty() && self.write(local, local.repairs.clone()).await? {
            tracing::info!(entries = local.repairs.len(), "brought the stored catalog up to date");
        }
        Ok(())
    }

    fn adopt(&self, local: &mut Local, StoredCatalog { revision, entries: found }: StoredCatalog) {
        // A repair that lost its race is still due while its entry stays as it was.
        local
            .repairs
            .retain(|name, _| found.get(name).is_some_and(|text| local.stored.get(name) == Some(text)));
        for (name, text) in local.stored.iter().filter(|(name, _)| !found.contains_key(*name)) {
            local.repairs.insert(name.clone(), text.clone());
        }
        for (name, text) in &found {
            if local.stored.get(name) == Some(text) {
                continue;
            }
            let Some((entry, needs_sealing)) = self.decode(name, text) else { continue };
            if needs_sealing {
                local.repairs.insert(name.clone(), self.encode(name, &entry));
            }
            local.stored.insert(name.clone(), text.clone());
            local.entries.insert(name.clone(), entry);
        }
        for (name, _) in local.entries.extract_if(.., |_, entry| entry.is_forgotten()) {
            local.stored.remove(&name);
            local.repairs.insert(name, String::new());
        }
        local.revision = revision;
    }

    fn encode(&self, name: &str, entry: &Entry) -> String {
        let sealed =
            entry.secret.as_ref().and_then(|secret| self.keyring.seal(&context(name, entry), secret));
        let sealed = sealed.map(|sealed| BASE64_STANDARD.encode(sealed));
        serde_json::json!(StoredEntry { entry: entry.clone(), sealed }).to_string()
    }

    /// Also says whether a cluster secret has come since it was sealed, which would not open it alone.
    fn decode(&self, name: &str, text: &str) -> Option<(Entry, bool)> {
        let StoredEntry { mut entry, sealed } = serde_json::from_str(text).ok()?;
        let sealed = sealed.and_then(|sealed| BASE64_STANDARD.decode(sealed).ok()).unwrap_or_default();
        entry.secret = self.keyring.open(&context(name, &entry), &sealed);
        let needs_sealing = entry.secret.is_some() && !self.keyring.opens_with_each_secret(&sealed);
        Some((entry, needs_sealing))
    }
}

/// A secret opens only under its own name and text.
fn context(name: &str, entry: &Entry) -> Vec<u8> {
    format!("catalog\n{name}\n{}", entry.text).into_bytes()
}
