//! Whether this replica belongs with the others that hold leases in its store, and whether it can work with them.

use std::sync::Arc;

use futures_util::future::join_all;
use lapgate_proto::quota::{MAX_COUNT, Rate};
use lapgate_store::{ChargeId, Digest, REPLICA_PREFIX, Store, StoreError};

use crate::relay::{Links, Unproven};

const OTHER_INSTALLATION: &str = "that one belongs to another installation, with which this one shares its pairings, \
    quotas and realms; give each its own --redis-prefix";

pub struct Fleet {
    pub(crate) replica: String,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) links: Arc<Links>,
}

pub struct Peer {
    pub replica: String,
    pub dialled: anyhow::Result<()>,
    is_of_other_installation: bool,
}

/// `m<random>[:<installation>]@<gRPC address>`, so that the store's name for an owner also says where it is.
pub fn new_replica_id(installation: Option<&str>, address: &str) -> String {
    let installation = installation.map(|name| format!(":{name}")).unwrap_or_default();
    format!("{REPLICA_PREFIX}{}{installation}@{address}", hex::encode(rand::random::<[u8; 6]>()))
}

pub fn address_of(replica: &str) -> Option<&str> {
    Some(replica.split_once('@')?.1)
}

fn installation_of(replica: &str) -> Option<&str> {
    Some(replica.split_once('@')?.0.split_once(':')?.1)
}

impl Peer {
    pub fn problem(&self) -> Option<String> {
        match &self.dialled {
            _ if self.is_of_other_installation => Some(OTHER_INSTALLATION.into()),
            Ok(()) => None,
            Err(error) => Some(format!("it cannot relay to it: {error:#}")),
        }
    }
}

impl Fleet {
    pub fn replica(&self) -> &str {
        &self.replica
    }

    /// Dials each anew. A lease at this replica's own address is that of its last run.
    pub async fn try_peers(&self) -> Result<Vec<Peer>, StoreError> {
        let mut replicas = self.store.list_replicas().await?;
        let own_address = address_of(&self.replica);
        replicas.retain(|peer| {
            *peer != self.replica && (own_address.is_none() || address_of(peer) != own_address)
        });
        let tries = replicas.into_iter().map(async |replica| {
            let installations = installation_of(&replica).zip(installation_of(&self.replica));
            Peer {
                is_of_other_installation: installations.is_some_and(|(its, ours)| its != ours),
                dialled: self.links.try_dial(&replica).await,
                replica,
            }
        });
        Ok(join_all(tries).await)
    }

    /// A write such as a mint makes, which a full store refuses though it renews a lease.
    pub async fn try_write(&self) -> Result<(), StoreError> {
        let (bucket, rate) = (Digest::of("trial write"), Rate::per_second(MAX_COUNT));
        self.store.spend_allocation("default", bucket, rate, ChargeId::random()).await.map(drop)
    }
}

/// Whether some peer refuses this replica's cluster secret, and none accepts it.
pub(crate) fn is_shut_out(peers: &[Peer]) -> bool {
    let is_refused = |peer: &Peer| peer.dialled.as_ref().is_err_and(|error| error.is::<Unproven>());
    peers.iter().any(is_refused) && !peers.iter().any(|peer| peer.dialled.is_ok())
}

pub(crate) fn log_other_installations(peers: &[Peer]) {
    if let Some(peer) = peers.iter().find(|peer| peer.is_of_other_installation) {
        tracing::error!(
            peer = peer.replica,
            "another replica holds a lease on this Redis, but {OTHER_INSTALLATION}"
        );
    }
}
