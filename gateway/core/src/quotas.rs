//! A realm's quota: this replica's copy of it, and the override that the fleet shares.

use std::{sync::Arc, time::Duration};

use lapgate_proto::{
    policy::{Mode, Policy},
    quota::Quota,
    quota_keys::QuotaKeys,
};
use lapgate_store::{Limits, Policies, QuotaWrite, QuotaWritten, StoreError, Usage};
use parking_lot::{Mutex, RwLock};
use tokio::time::{Instant, timeout};

use crate::{audit::Audit, held_modes::HeldModes, meter::Meter, realm::Realm};

/// A realm is in use for this long after a request, and its copy is then read at every tick.
const IN_USE: Duration = Duration::from_secs(10);
/// A request that finds an older copy reads it anew, which keeps a change of policy within two seconds.
const STALE_AFTER: Duration = Duration::from_millis(1500);
/// A store that takes longer is about to fail the request anyway.
const CATCH_UP_PATIENCE: Duration = Duration::from_millis(500);
const ADMISSION_ATTEMPTS: usize = 3;

pub struct Quotas {
    realm: Arc<Realm>,
    store: Arc<dyn Policies>,
    held_modes: Arc<HeldModes>,
    audit: Arc<Audit>,
    meter: Arc<dyn Meter>,
    in_force: RwLock<InForce>,
    times: Mutex<Times>,
}

struct InForce {
    overrides: QuotaKeys,
    limits: Arc<Limits>,
    policy: Arc<Policy>,
}

#[derive(Default)]
struct Times {
    used_at: Option<Instant>,
    /// When the last read ended, even in failure: asking again at each request would only slow the 503s.
    read_at: Option<Instant>,
}

/// What the store has of a realm.
pub struct Report {
    pub usage: Usage,
    pub overrides: Option<QuotaKeys>,
    /// Of the override.
    pub owner: String,
    more_expired: bool,
}

impl InForce {
    fn new(overrides: QuotaKeys, revision: String, configured: &QuotaKeys) -> Self {
        let limits = Arc::new(Limits { quota: overrides.budgets.over(&configured.budgets), revision });
        Self { limits, policy: Arc::new(overrides.policy.over(&configured.policy)), overrides }
    }
}

impl Quotas {
    pub(crate) fn new(
        realm: Arc<Realm>,
        store: Arc<dyn Policies>,
        held_modes: Arc<HeldModes>,
        audit: Arc<Audit>,
        meter: Arc<dyn Meter>,
    ) -> Self {
        let in_force =
            RwLock::new(InForce::new(QuotaKeys::default(), String::new(), &realm.settings().quota));
        Self { realm, store, held_modes, audit, meter, in_force, times: Mutex::default() }
    }

    /// The keys that an override leaves as they are.
    pub fn configured(&self) -> QuotaKeys {
        self.realm.settings().quota.clone()
    }

    pub fn current(&self) -> Quota {
        self.in_force.read().limits.quota
    }

    /// Its mode is the quota's own. [`Self::mode`] is the one in force.
    pub fn policy(&self) -> Arc<Policy> {
        self.in_force.read().policy.clone()
    }

    pub fn held_mode(&self) -> Mode {
        self.held_modes.of(self.realm.name())
    }

    pub fn mode(&self) -> Mode {
        self.in_force.read().policy.mode.unwrap_or_default().max(self.held_mode())
    }

    /// The current quota, with the revision by which the store can tell that it is out of date.
    pub(crate) fn limits(&self) -> Arc<Limits> {
        self.in_force.read().limits.clone()
    }

    /// Follows a change of the realm's settings.
    pub(crate) fn reconfigure(&self) {
        let in_force = &mut *self.in_force.write();
        self.put_in_force(in_force, in_force.overrides.clone(), in_force.limits.revision.clone());
    }

    fn put_in_force(&self, in_force: &mut InForce, overrides: QuotaKeys, revision: String) {
        let next = InForce::new(overrides, revision, &self.realm.settings().quota);
        let (quota, policy) = (next.limits.quota, &next.policy);
        if quota != in_force.limits.quota || *policy != in_force.policy {
            tracing::info!(realm = self.realm.name(), ?quota, ?policy, "quota changed");
        }
        *in_force = next;
    }

    /// Comes before each request. The copy of a realm that is not in use may be minutes old.
    pub async fn catch_up(&self) {
        let now = Instant::now();
        let is_stale = {
            let mut times = self.times.lock();
            times.used_at = Some(now);
            times.read_at.is_none_or(|read_at| now > read_at + STALE_AFTER)
        };
        if is_stale {
            let _ = Box::pin(timeout(CATCH_UP_PATIENCE, self.refresh())).await;
        }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.times.lock().used_at.is_some_and(|used_at| used_at.elapsed() < IN_USE)
    }

    /// Reads the quota and usage anew, and reclaims a slice of what has expired.
    pub async fn refresh(&self) -> Result<Report, StoreError> {
        let read = self.store.tend_with_policy(self.realm.ledger(&self.limits())).await;
        self.times.lock().read_at = Some(Instant::now());
        let (ledger, policy) = read?;
        let (overrides, owner, revision) = match ledger.quota {
            Some(stored) => (Some(QuotaKeys { budgets: stored.spec, policy }), stored.owner, stored.revision),
            None => Default::default(),
        };
        self.put_in_force(&mut self.in_force.write(), overrides.clone().unwrap_or_default(), revision);
        self.meter.note_usage(self.realm.name(), ledger.usage, &self.current());
        Ok(Report { usage: ledger.usage, overrides, owner, more_expired: ledger.more_expired })
    }

    /// Refreshes until there is no more to reclaim.
    pub(crate) async fn tend(&self) -> Result<(), StoreError> {
        while self.refresh().await?.more_expired {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Sets the override, or with `None` clears it, for an administrator.
    pub async fn write(
        &self,
        keys: Option<QuotaKeys>,
        owner: String,
        force: bool,
    ) -> Result<QuotaWritten, StoreError> {
        let write = QuotaWrite { spec: keys.as_ref().map(|keys| keys.budgets), owner, force };
        let policy = keys.clone().unwrap_or_default().policy;
        let written = self.store.write_with_policy(self.realm.name(), &write, &policy).await?;
        if written == QuotaWritten::Changed {
            self.audit
                .record_by_admin(if keys.is_some() { "quota-set" } else { "quota-cleared" }, |detail| {
                    detail.value("owner", &write.owner).value("force", force).value("overrides", keys)
                });
        }
        Ok(written)
    }

    /// Runs an admission under the current limits. If its verdict is `stale`, reads them anew and repeats it.
    pub(crate) async fn under_current_limits<Verdict: PartialEq, F>(
        &self,
        stale: Verdict,
        admit: impl Fn(Arc<Limits>) -> F,
    ) -> Result<Verdict, StoreError>
    where
        F: Future<Output = Result<Verdict, StoreError>>,
    {
        for _ in 0..ADMISSION_ATTEMPTS {
            let verdict = admit(self.limits()).await?;
            if verdict != stale {
                return Ok(verdict);
            }
            self.refresh().await?;
        }
        Ok(stale)
    }
}
