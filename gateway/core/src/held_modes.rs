//! The switch for an incident: a mode that realms are held at, apart from their quotas and whoever owns those.

use std::{collections::BTreeMap, sync::Arc};

use lapgate_proto::policy::Mode;
use lapgate_store::StoreError;
use parking_lot::RwLock;

use crate::{
    audit::Audit,
    catalog::{Catalog, Entries, Entry},
};

/// In place of a realm's name.
pub const ALL_REALMS: &str = "*";
const ENTRY_PREFIX: &str = "mode:";

type Modes = BTreeMap<String, Mode>;

pub struct HeldModes {
    catalog: Arc<Catalog>,
    audit: Arc<Audit>,
    by_realm: Arc<RwLock<Modes>>,
}

fn modes_in(entries: &Entries) -> Modes {
    let held = entries.iter().filter(|(_, entry)| !entry.has_ended());
    // A later release's mode is meant to forbid something, so it is not read as open.
    let mode_of = |entry: &Entry| entry.text.parse().unwrap_or(Mode::Closed);
    held.filter_map(|(name, entry)| Some((name.strip_prefix(ENTRY_PREFIX)?.into(), mode_of(entry)))).collect()
}

impl HeldModes {
    pub(crate) fn new(catalog: Arc<Catalog>, audit: Arc<Audit>) -> Self {
        let by_realm = Arc::<RwLock<Modes>>::default();
        let shared = by_realm.clone();
        catalog.listen(Box::new(move |entries| {
            let modes = modes_in(entries);
            if std::mem::replace(&mut *shared.write(), modes.clone()) != modes {
                tracing::warn!(?modes, "the held modes changed; `lapgate admin mode open` lifts one");
            }
        }));
        Self { catalog, audit, by_realm }
    }

    pub fn of(&self, realm: &str) -> Mode {
        let modes = self.by_realm.read();
        modes.get(realm).max(modes.get(ALL_REALMS)).copied().unwrap_or_default()
    }

    pub async fn list(&self) -> Result<Modes, StoreError> {
        self.catalog.refresh().await?;
        Ok(self.by_realm.read().clone())
    }

    /// [`Mode::Open`] lifts the hold.
    pub async fn hold(&self, realm: &str, mode: Mode) -> Result<(), StoreError> {
        let entry = match mode {
            Mode::Open => Entry::ended(String::new()),
            _ => Entry::lasting(mode.as_str().into(), None),
        };
        let decide = |entries: &Entries| {
            let current = modes_in(entries).get(realm).copied().unwrap_or_default();
            Ok::<_, StoreError>((current != mode).then(|| entry.clone()))
        };
        if self.catalog.change(&format!("{ENTRY_PREFIX}{realm}"), decide).await? {
            self.audit
                .record_by_admin("mode-held", |detail| detail.value("realm", realm).value("mode", mode));
        }
        Ok(())
    }
}
