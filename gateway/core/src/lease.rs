//! A replica's one lease, which vouches for all of its sockets and is also its check on the store.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use lapgate_store::{Cause, Store, StoreError};

use crate::{
    catalog::Catalog,
    fleet::{self, Fleet},
    life::Life,
    meter::Meter,
    tabs::{Tab, Tabs},
};

/// No shorter than that of release 8a62b63, or the fence of `store/lua/lib/leases.lua` would end early.
const LEASE_MS: u64 = 5000;
const RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
const CONCURRENT_RECHECKS: usize = 32;

pub struct Lease {
    pub replica: String,
    pub store: Arc<dyn Store>,
    pub tabs: Arc<Tabs>,
    pub fleet: Arc<Fleet>,
    pub catalog: Arc<Catalog>,
    pub life: Life,
    pub meter: Arc<dyn Meter>,
}

impl Lease {
    pub async fn hold(self: Arc<Self>) {
        let mut was_up = true;
        loop {
            let renewed = if self.life.ready.is_cancelled() { self.renew().await } else { self.join().await };
            self.meter.note_store_up(renewed.is_ok());
            match (was_up, &renewed) {
                // All is well.
                (true, Ok(true)) => {}
                // The lease had lapsed, so a peer may have orphaned our tabs.
                (true, Ok(false)) => self.recheck_tabs(),
                (true, Err(error)) if error.cause() == Cause::Unanswered => {
                    tracing::error!(%error, "the store is not answering; requests get 503 until it does");
                }
                (true, Err(error)) => tracing::error!(%error, "the store cannot be used; requests get 503"),
                // The outage goes on, and has been logged.
                (false, Err(_)) => {}
                // The outage is over. A notice of revocation may have been lost in it.
                (false, Ok(_)) => {
                    tracing::info!("the store is answering");
                    self.recheck_tabs();
                }
            }
            was_up = renewed.is_ok();
            tokio::time::sleep(RENEWAL_INTERVAL).await;
        }
    }

    /// Returns whether the lease was still good.
    async fn renew(&self) -> Result<bool, StoreError> {
        self.store.renew_lease(&self.replica, LEASE_MS).await
    }

    /// The first renewal. A replica is ready once its peers accept it, and it has its lease and its realms.
    async fn join(&self) -> Result<bool, StoreError> {
        let mut peers = self.fleet.try_peers().await?;
        if fleet::is_shut_out(&peers) {
            self.life.shut_out.cancel();
            tracing::error!(
                "the replicas on this Redis refuse this one's LAPGATE_CLUSTER_SECRET, so it stays unready; give \
                 it one of theirs or, if it is another installation, its own --redis-prefix"
            );
        }
        while fleet::is_shut_out(&peers) {
            tokio::time::sleep(RENEWAL_INTERVAL).await;
            peers = self.fleet.try_peers().await?;
        }
        fleet::log_other_installations(&peers);
        self.catalog.refresh().await?;
        let was_held = self.renew().await?;
        self.life.ready.cancel();
        Ok(was_held)
    }

    fn recheck_tabs(&self) {
        tokio::spawn(stream::iter(self.tabs.all()).for_each_concurrent(CONCURRENT_RECHECKS, Tab::recheck));
    }

    pub async fn give_up(&self) {
        // If this fails, it lapses by itself.
        let _ = self.store.renew_lease(&self.replica, 0).await;
    }
}
