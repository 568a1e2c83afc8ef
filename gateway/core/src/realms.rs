//! The realms that a replica has at the moment, and their upkeep, which costs the store little for those not in use.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use lapgate_proto::quota::Quota;
use parking_lot::RwLock;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    realm::Settings,
    services::{RealmServices, Shared},
    tabs::Ending,
};

const TICK: Duration = Duration::from_millis(500);
/// At each tick, every realm in use gets its turn, and so do this many in rotation.
const IN_ROTATION: usize = 5;

pub struct Realms {
    shared: Shared,
    by_name: RwLock<BTreeMap<&'static str, Member>>,
}

struct Member {
    services: RealmServices,
    turn: Arc<Notify>,
    _upkeep: AbortOnDropHandle<()>,
}

async fn tend_at_each_turn(RealmServices { quotas, storage, .. }: RealmServices, turn: Arc<Notify>) {
    loop {
        turn.notified().await;
        // Logs are weighed only against a quota that is known, as an override may allow more than the config.
        if quotas.tend().await.is_ok() {
            storage.tend().await;
        }
    }
}

impl Realms {
    pub(crate) fn new(shared: Shared) -> Self {
        Self { shared, by_name: RwLock::default() }
    }

    /// Adds a realm, or gives one new settings. Its tabs and calls go on.
    pub fn put(&self, settings: Settings) -> RealmServices {
        let mut by_name = self.by_name.write();
        if let Some(Member { services, .. }) = by_name.get(settings.name) {
            services.configure(settings);
            return services.clone();
        }
        let (services, turn) = (self.shared.services_for(settings), Arc::new(Notify::new()));
        let upkeep = AbortOnDropHandle::new(tokio::spawn(tend_at_each_turn(services.clone(), turn.clone())));
        by_name.insert(services.name, Member { services: services.clone(), turn, _upkeep: upkeep });
        services
    }

    /// Ends its sockets. What the store has of it stays until it expires.
    pub fn remove(&self, name: &str) {
        self.by_name.write().remove(name);
        for tab in self.shared.tabs.all().iter().filter(|tab| tab.realm() == name) {
            tab.end(Ending::RealmRemoved);
        }
    }

    pub fn get(&self, name: &str) -> Option<RealmServices> {
        self.by_name.read().get(name).map(|member| member.services.clone())
    }

    /// By name.
    pub fn all(&self) -> Vec<RealmServices> {
        self.by_name.read().values().map(|member| member.services.clone()).collect()
    }

    /// The quota in force in each.
    pub fn ceilings(&self) -> Vec<Quota> {
        self.by_name.read().values().map(|member| member.services.quotas.current()).collect()
    }

    pub(crate) async fn give_turns(self: Arc<Self>) {
        let mut first = 0;
        loop {
            first = self.give_turns_from(first);
            tokio::time::sleep(TICK).await;
        }
    }

    /// Returns where the rotation goes on.
    fn give_turns_from(&self, first: usize) -> usize {
        let (by_name, rotation) = (self.by_name.read(), first..first + IN_ROTATION);
        for (place, member) in by_name.values().enumerate() {
            if rotation.contains(&place) || member.services.quotas.is_in_use() {
                member.turn.notify_one();
            }
        }
        if rotation.end < by_name.len() { rotation.end } else { 0 }
    }
}
