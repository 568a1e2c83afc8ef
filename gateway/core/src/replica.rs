//! Builds what the realms of one replica share, and takes the replica into its fleet and out of it.

use std::{sync::Arc, time::Duration};

use lapgate_store::BackEnd;
use tokio::{task::JoinSet, time::Instant};

use crate::{
    audit::{self, Audit},
    buffers::Buffers,
    catalog::Catalog,
    drain::drain,
    fleet::Fleet,
    held_modes::{ALL_REALMS, HeldModes},
    keyring::Keyring,
    lease::Lease,
    life::Life,
    meter::Meter,
    realms::Realms,
    refusal_log::RefusalLog,
    relay::{Answerer, Links, Network, OnCancel, Relay},
    services::Shared,
    tabs::{Descriptions, Tabs},
};

/// What core is given by the process that it runs in.
pub struct Parts {
    /// The name by which [`Network::dial`] finds this replica. It must be new at each start.
    pub id: String,
    pub ping_interval: Duration,
    pub keyring: Arc<Keyring>,
    pub buffers: Arc<Buffers>,
    pub store: Arc<dyn BackEnd>,
    pub network: Arc<dyn Network>,
    pub meter: Arc<dyn Meter>,
    /// `None` turns the audit log off.
    pub audit: Option<Arc<dyn audit::Sink>>,
    pub on_cancel: OnCancel,
}

pub struct Replica {
    pub life: Life,
    pub relay: Arc<Relay>,
    pub answerer: Arc<Answerer>,
    pub realms: Arc<Realms>,
    pub catalog: Arc<Catalog>,
    pub held_modes: Arc<HeldModes>,
    pub fleet: Arc<Fleet>,
    /// For what concerns no one realm.
    pub audit: Arc<Audit>,
    pub refusal_log: Arc<RefusalLog>,
    tabs: Arc<Tabs>,
    lease: Arc<Lease>,
    /// What it does unasked, until it is dropped.
    upkeep: JoinSet<()>,
}

impl Replica {
    /// It has no realms yet, and does nothing until it [joins](Self::join).
    pub fn new(parts: Parts) -> Self {
        let Parts { id, ping_interval, keyring, buffers, store, network, meter, audit: sink, on_cancel } =
            parts;
        let (life, tabs) = (Life::default(), Arc::new(Tabs::default()));
        let links = Arc::new(Links::new(network, keyring.clone()));
        let relay = Arc::new(Relay {
            replica: id.clone(),
            tabs: tabs.clone(),
            links: links.clone(),
            store: store.clone(),
            meter: meter.clone(),
        });
        let answerer = Arc::new(Answerer {
            replica: id.clone(),
            keyring: keyring.clone(),
            tabs: tabs.clone(),
            life: life.clone(),
            on_cancel,
        });
        let fleet = Arc::new(Fleet { replica: id.clone(), store: store.clone(), links });
        let catalog = Arc::new(Catalog::new(store.clone(), keyring.clone()));
        let lease = Arc::new(Lease {
            replica: id,
            store: store.clone(),
            tabs: tabs.clone(),
            fleet: fleet.clone(),
            catalog: catalog.clone(),
            life: life.clone(),
            meter: meter.clone(),
        });
        let audit = Arc::new(Audit::new(ALL_REALMS, sink.clone()));
        let held_modes = Arc::new(HeldModes::new(catalog.clone(), audit.clone()));
        let refusal_log = Arc::new(RefusalLog::new());
        let realms = Arc::new(Realms::new(Shared {
            ping_interval,
            keyring,
            descriptions: Descriptions::new(&buffers),
            buffers,
            store,
            meter,
            audit: sink,
            refusal_log: refusal_log.clone(),
            held_modes: held_modes.clone(),
            life: life.clone(),
            tabs: tabs.clone(),
            crowd: Arc::default(),
            relay: relay.clone(),
        }));
        let upkeep = JoinSet::new();
        Self {
            life,
            relay,
            answerer,
            realms,
            catalog,
            held_modes,
            fleet,
            audit,
            refusal_log,
            tabs,
            lease,
            upkeep,
        }
    }

    /// Starts to hold the lease and, once it is ready, to follow the catalog and the quotas.
    pub fn join(&mut self) {
        let (ready, catalog, realms) = (self.life.ready.clone(), self.catalog.clone(), self.realms.clone());
        self.upkeep.spawn(self.lease.clone().hold());
        self.upkeep.spawn(async move {
            ready.cancelled().await;
            tokio::join!(catalog.follow(), realms.give_turns());
        });
    }

    /// Moves the tabs away over `spread`, and then enters the stopping stage. Tabs that still have calls
    /// to answer at `give_up` are moved all the same.
    pub async fn drain(&self, spread: Duration, give_up: Instant) {
        drain(&self.tabs, &self.life, spread, give_up).await;
        self.life.stopping.cancel();
    }

    /// Gives up the lease. It comes last, once every request has its answer.
    pub async fn stop(mut self) {
        self.upkeep.shutdown().await;
        self.lease.give_up().await;
    }
}
