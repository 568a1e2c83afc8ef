//! Puts realms in force, and leaves alone those that have not changed.

use std::{collections::BTreeMap, sync::Arc};

use lapgate_core::realms::Realms;
use parking_lot::Mutex;

use crate::{
    config::DEFAULT_REALM,
    hosts::{Hosts, Table},
    sites::{Loaded, Site, Sites},
};

/// By name. A realm that has not changed is the very same `Arc`.
pub type LoadedRealms = BTreeMap<String, Arc<Loaded>>;

pub struct InForce {
    sites: Sites,
    realms: Arc<Realms>,
    hosts: Arc<Hosts>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    from_file: LoadedRealms,
    applied: LoadedRealms,
    serving: BTreeMap<String, Arc<Site>>,
}

impl InForce {
    pub fn new(sites: Sites, realms: Arc<Realms>, hosts: Arc<Hosts>) -> Self {
        Self { sites, realms, hosts, state: Mutex::default() }
    }

    pub fn of_file(&self) -> LoadedRealms {
        self.state.lock().from_file.clone()
    }

    pub fn set_of_file(&self, realms: LoadedRealms) {
        let mut state = self.state.lock();
        state.from_file = realms;
        self.serve(&mut state);
    }

    pub(super) fn set_applied(&self, realms: LoadedRealms) {
        let mut state = self.state.lock();
        state.applied = realms;
        self.serve(&mut state);
    }

    /// The file comes last, and so wins any name or host that both have.
    fn serve(&self, State { from_file, applied, serving }: &mut State) {
        let mut before = std::mem::take(serving);
        let mut table = Table::default();
        let unshadowed = applied.iter().filter(|(name, _)| !from_file.contains_key(*name));
        for (name, loaded) in unshadowed.chain(&*from_file) {
            let unchanged = before.remove(name).filter(|site| Arc::ptr_eq(&site.loaded, loaded));
            let site = unchanged.unwrap_or_else(|| {
                Arc::new(self.sites.build(loaded.clone(), self.realms.put(loaded.config.settings(name))))
            });
            table.named.extend(loaded.config.hosts.iter().map(|host| (host.0.clone(), site.clone())));
            if name == DEFAULT_REALM {
                table.default = Some(site.clone());
            }
            serving.insert(name.clone(), site);
        }
        self.hosts.replace(table);
        for site in before.values() {
            self.realms.remove(site.services.name);
            self.sites.metrics.forget_realm(site.services.name);
            tracing::info!(realm = site.services.name, "realm removed");
        }
    }
}
