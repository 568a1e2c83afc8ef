//! What a replica does unasked: holds its lease, follows the quota, and reclaims what has expired.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, future::try_join_all, stream};
use lapgate_store::{RedisStore, StoreError};
use tokio::time::sleep;

use crate::{
    gateway::{Gateway, Scope},
    tabs::Tab,
};

const LEASE_MS: u64 = 5000;
const LEASE_INTERVAL: Duration = Duration::from_secs(1);
const QUOTA_INTERVAL: Duration = Duration::from_millis(500);
const PRUNE_INTERVAL: Duration = Duration::from_secs(10);
const CONCURRENT_RECHECKS: usize = 32;

pub fn start(gateway: &'static Gateway, redis: Option<Arc<RedisStore>>) -> tokio::task::JoinHandle<()> {
    for scope in gateway.scopes() {
        tokio::spawn(follow_quota(scope));
        tokio::spawn(async move {
            loop {
                sleep(PRUNE_INTERVAL).await;
                scope.realm.shield.prune();
            }
        });
    }
    if let Some(redis) = redis {
        tokio::spawn(warn_of_eviction(gateway, redis));
    }
    tokio::spawn(hold_lease(gateway))
}

async fn follow_quota(scope: Scope) {
    loop {
        match scope.refresh().await {
            Ok((report, _)) if report.more_expired => tokio::task::yield_now().await,
            _ => sleep(QUOTA_INTERVAL).await,
        }
    }
}

async fn warn_of_eviction(gateway: &Gateway, redis: Arc<RedisStore>) {
    gateway.life.ready.cancelled().await;
    // A managed Redis may refuse INFO, which is no reason to stop.
    if let Ok(Some(policy)) = redis.harmful_eviction_policy().await {
        tracing::warn!(
            policy,
            "Redis may evict our keys and so end pairings; set maxmemory-policy to noeviction"
        );
    }
}

/// Returns whether the lease was still good. A replica is ready once it also knows its quotas.
async fn renew(gateway: &'static Gateway) -> Result<bool, StoreError> {
    let was_held = gateway.store.renew_lease(&gateway.replica, LEASE_MS).await?;
    if !gateway.life.ready.is_cancelled() {
        try_join_all(gateway.scopes().map(Scope::refresh)).await?;
        gateway.life.ready.cancel();
    }
    Ok(was_held)
}

async fn hold_lease(gateway: &'static Gateway) {
    let mut was_up = true;
    loop {
        let renewed = renew(gateway).await;
        gateway.metrics.store_up.set(renewed.is_ok().into());
        match &renewed {
            Err(error) if was_up => {
                tracing::error!(%error, "the store is not answering; requests get 503 until it does")
            }
            Ok(_) if !was_up => tracing::info!("the store is answering"),
            _ => {}
        }
        // Meanwhile a peer may have orphaned our tabs, or a notice of revocation been lost.
        if renewed.as_ref().is_ok_and(|was_held| !was_held || !was_up) {
            tokio::spawn(
                stream::iter(gateway.tabs.all()).for_each_concurrent(CONCURRENT_RECHECKS, Tab::recheck),
            );
        }
        was_up = renewed.is_ok();
        sleep(LEASE_INTERVAL).await;
    }
}
