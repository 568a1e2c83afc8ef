//! One app's share of the gateway: its settings, and this replica's copy of its quota.

use std::sync::Arc;

use anyhow::Context;
use lapgate_mcp::{apps::Apps, server::Server};
use lapgate_proto::quota::{Quota, QuotaSpec, Rate};
use lapgate_store::{Bearer, CallRules, Digest, Grace, Ledger, LedgerReport, Limits, StoreError, Tid};
use parking_lot::RwLock;
use quick_cache::sync::Cache;

use crate::{call::held::HeldCalls, config::RealmConfig, gateway::Scope, identity::Identity, shield::Shield};

const CACHED_HINTS: usize = 100_000;
const MOVING_GRACE_MS: u64 = 300_000;

pub struct Realm {
    pub name: &'static str,
    pub config: RealmConfig,
    pub identity: Identity,
    pub mcp: Server,
    pub shield: Shield,
    /// Which pairing a secret was last seen to belong to. The gate verifies it.
    pub hints: Cache<Digest, Tid>,
    /// What an MCP session was last seen to be bound to. Only a guess, like `hints`.
    pub bindings: Cache<Digest, Bearer>,
    pub held_calls: HeldCalls,
    limits: RwLock<Arc<Limits>>,
}

impl Realm {
    pub fn new(
        name: String,
        config: RealmConfig,
        flood_rate: Rate,
        apps: &Arc<Apps>,
    ) -> anyhow::Result<Self> {
        let quota = QuotaSpec::default().over(&config.quota);
        Ok(Self {
            identity: Identity::new(&config.identity).with_context(|| format!("realms.{name}.identity"))?,
            mcp: Server::for_endpoint(&config.mcp_profile(), apps.clone())
                .with_context(|| format!("realms.{name}.views"))?,
            shield: Shield::new(quota.allocate_rate, flood_rate),
            hints: Cache::new(CACHED_HINTS),
            bindings: Cache::new(CACHED_HINTS),
            held_calls: HeldCalls::default(),
            limits: RwLock::new(Arc::new(Limits { quota, revision: String::new() })),
            name: name.leak(),
            config,
        })
    }

    pub fn limits(&self) -> Arc<Limits> {
        self.limits.read().clone()
    }

    pub fn quota(&self) -> Quota {
        self.limits.read().quota
    }

    pub fn ledger<'a>(&'a self, limits: &'a Limits) -> Ledger<'a> {
        Ledger { realm: self.name, limits }
    }

    pub fn sliding_ms(&self) -> u64 {
        self.config.sliding_ttl_ms.get()
    }

    pub fn denies(&self, message_type: &str) -> bool {
        self.config.deny_message_types.iter().any(|denied| denied == message_type)
    }

    pub fn grace_for_leaving(&self) -> Grace {
        Grace { ms: self.config.pairing_grace_ms.get(), moving: false }
    }

    /// For a socket that the gateway ended or lost, through no wish of the person's.
    pub fn grace_for_moving(&self) -> Grace {
        Grace { ms: MOVING_GRACE_MS.max(self.config.pairing_grace_ms.get()), moving: true }
    }

    pub fn call_rules(&self) -> CallRules {
        let quota = self.quota();
        CallRules { rate: quota.call_rate, sliding_ms: self.sliding_ms(), handle_idle_ms: quota.idle_ttl_ms }
    }
}

impl Scope {
    /// Reads the quota and usage anew, and reclaims a slice of what has expired.
    pub async fn refresh(self) -> Result<(LedgerReport, Quota), StoreError> {
        let realm = self.realm;
        let report = self.store().tend_ledger(realm.ledger(&realm.limits())).await?;
        let (spec, revision) =
            report.quota.as_ref().map(|stored| (stored.spec, stored.revision.clone())).unwrap_or_default();
        let quota = spec.over(&realm.config.quota);
        let before = std::mem::replace(&mut *realm.limits.write(), Arc::new(Limits { quota, revision }));
        if before.quota != quota {
            tracing::info!(realm = realm.name, ?quota, "quota changed");
            realm.shield.follow(quota.allocate_rate);
        }
        self.gateway.metrics.note_usage(realm.name, report.usage, &quota);
        Ok((report, quota))
    }

    /// Runs an admission under the current limits, reading them anew for as long as it answers `stale`.
    pub async fn under_current_limits<T: PartialEq, F>(
        self,
        stale: T,
        admit: impl Fn(Arc<Limits>) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        for _ in 0..3 {
            let verdict = admit(self.realm.limits()).await?;
            if verdict != stale {
                return Ok(verdict);
            }
            self.refresh().await?;
        }
        Ok(stale)
    }
}
