//! The tabs whose sockets this replica holds.

mod calls;
mod ending;
mod inbound;
mod saving;
pub mod socket;
mod tab;

use std::{collections::HashMap, sync::Arc};

pub use lapgate_proto::relay::{Failure, failure::Kind as Fate};
use lapgate_store::{Digest, SocketId};
use parking_lot::RwLock;
use quick_cache::sync::Cache;

pub use self::{
    calls::Errand,
    ending::Ending,
    tab::{Holder, Tab},
};

/// A JSON answer, or why there is none.
pub type Outcome = Result<String, Failure>;

const SHARED_DESCRIPTIONS: usize = 64;
/// Keeps the shared ones, which outlive their tabs, within 16 MiB.
const MAX_SHARED_BYTES: usize = 256 * 1024;

pub struct Tabs {
    by_socket: RwLock<HashMap<SocketId, Arc<Tab>>>,
    /// All the tabs of one app say the same `hello`, so one copy serves them.
    descriptions: Cache<Digest, Arc<str>>,
}

/// Keeps a tab on the list.
pub struct Registration {
    pub tab: Arc<Tab>,
    is_served: bool,
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (scope, tid, socket) = (self.tab.scope, self.tab.holder.tid, self.tab.socket);
        scope.gateway.tabs.by_socket.write().remove(&socket);
        scope.gateway.metrics.tabs(scope.realm.name).dec();
        // The store may have named this socket, though its upgrade never came.
        if let (false, Ok(runtime)) = (self.is_served, tokio::runtime::Handle::try_current()) {
            runtime.spawn(scope.orphan(tid, socket));
        }
    }
}

impl Tabs {
    pub fn new() -> Self {
        Self { by_socket: RwLock::default(), descriptions: Cache::new(SHARED_DESCRIPTIONS) }
    }

    /// Comes before the store hears of the socket, so that "not here" always means "gone".
    pub fn register(&self, tab: Tab) -> Registration {
        let tab = Arc::new(tab);
        self.by_socket.write().insert(tab.socket, tab.clone());
        tab.scope.gateway.metrics.tabs(tab.scope.realm.name).inc();
        Registration { tab, is_served: false }
    }

    fn get(&self, socket: SocketId) -> Option<Arc<Tab>> {
        self.by_socket.read().get(&socket).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Tab>> {
        self.by_socket.read().values().cloned().collect()
    }

    pub async fn run(&self, errand: Errand<'_>) -> Outcome {
        self.get(errand.socket).ok_or(Fate::NotHere)?.run(errand).await
    }

    /// The socket has lost its pairing, to a revoke or to a newer socket.
    pub fn dismiss(&self, socket: SocketId, revoked: bool) {
        if let Some(tab) = self.get(socket) {
            tab.end(if revoked { Ending::Revoked } else { Ending::Replaced });
        }
    }

    fn share(&self, description: String) -> Arc<str> {
        if description.len() > MAX_SHARED_BYTES {
            return description.into();
        }
        let key = Digest::of(&description);
        self.descriptions.get(&key).unwrap_or_else(|| {
            let shared = Arc::<str>::from(description);
            self.descriptions.insert(key, shared.clone());
            shared
        })
    }
}
