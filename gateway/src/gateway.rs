//! What one replica is made of. It lives as long as the process, so it is shared by plain reference.

use std::{sync::Arc, time::SystemTime};

use lapgate_mcp::cancel::Cancellations;
use lapgate_store::{Digest, PairingKey, Store, Tid};
use tokio_util::sync::CancellationToken;

use crate::{
    config::{Config, DEFAULT_REALM},
    keyring::Keyring,
    realm::Realm,
    relay::Peers,
    tabs::Tabs,
    telemetry::{audit::AuditLog, metrics::Metrics},
};

pub struct Gateway {
    pub config: Config,
    /// `<id>@<gRPC address>`; the id is new at each start.
    pub replica: String,
    /// Only this machine can reach the public listener.
    pub is_local: bool,
    pub realms: Vec<Realm>,
    pub store: Arc<dyn Store>,
    pub keyring: Keyring,
    pub tabs: Tabs,
    pub peers: Peers,
    pub cancellations: Cancellations<Digest>,
    pub audit: AuditLog,
    pub metrics: Metrics,
    pub life: Life,
}

/// The stages of a replica's life, each reached once and in this order.
#[derive(Default)]
pub struct Life {
    /// It has heard from the store.
    pub ready: CancellationToken,
    /// It takes no new sockets, and moves its tabs away.
    pub draining: CancellationToken,
    /// It takes no new connections, and ends long waits.
    pub stopping: CancellationToken,
}

/// A gateway as one realm sees it.
#[derive(Clone, Copy)]
pub struct Scope {
    pub gateway: &'static Gateway,
    pub realm: &'static Realm,
}

impl Gateway {
    pub fn scopes(&'static self) -> impl Iterator<Item = Scope> {
        self.realms.iter().map(move |realm| Scope { gateway: self, realm })
    }

    /// An empty name means the default realm.
    pub fn scope(&'static self, name: &str) -> Option<Scope> {
        let name = if name.is_empty() { DEFAULT_REALM } else { name };
        self.scopes().find(|scope| scope.realm.name == name)
    }
}

impl Scope {
    pub fn store(self) -> &'static dyn Store {
        &*self.gateway.store
    }

    pub fn key(self, tid: Tid) -> PairingKey<'static> {
        PairingKey { realm: self.realm.name, tid }
    }
}

pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
