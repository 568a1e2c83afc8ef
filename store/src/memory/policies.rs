//! The embedded store's side of overrides, and its upkeep.

use async_trait::async_trait;
use lapgate_proto::policy::Policy;

use super::MemoryStore;
use crate::*;

const TEND_SLICE: usize = 256;

#[async_trait]
impl Policies for MemoryStore {
    async fn write_with_policy(
        &self,
        realm: &str,
        write: &QuotaWrite,
        policy: &Policy,
    ) -> Result<QuotaWritten> {
        self.in_realm(realm, |realm, _| realm.sessions.write_quota(write, policy))
    }

    async fn tend_with_policy(&self, ledger: Ledger<'_>) -> Result<(LedgerReport, Policy)> {
        self.locked(ledger.realm, |realm, micros| {
            let (now, sessions) = (micros / 1000, &mut realm.sessions);
            realm.secrets.reclaim(now);
            realm.buckets.reclaim(now);
            realm.rosters.reclaim(now);
            realm.pairings.reclaim(now);
            realm.users.lists.reclaim(now);
            sessions.deleted.reclaim(now);
            let more =
                !sessions.is_stale(ledger.limits) && sessions.step(ledger.limits, micros).sweep(TEND_SLICE);
            let (expired, pairings) = (realm.rosters.get(Roster::Realm, now))
                .map_or((0, 0), |places| (places.take_lowest(now, TEND_SLICE).len(), places.count()));
            let more_expired = more || expired == TEND_SLICE;
            let (quota, policy) = sessions.quota.clone().unzip();
            (
                LedgerReport { usage: sessions.usage(pairings), more_expired, quota },
                policy.unwrap_or_default(),
            )
        })
    }
}
