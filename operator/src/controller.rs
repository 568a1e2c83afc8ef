//! The control loop. Each pass takes every resource, since who holds a realm, which ceilings it has and which claims
//! are abandoned are questions about all of them at once.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future;
use kube::{Client, runtime::watcher};
use tokio::sync::Notify;
use tonic::{Code, Status};
use tracing::warn;

use crate::{
    gateway::{self, Gateway},
    grants::Grants,
    ops::Ops,
    owners::Owners,
    quota_plan::{Claims, TeamRealms},
    quota_sync::QuotaSync,
    realm_sync::{RealmSync, Refusals},
    report::{Reporter, Usages},
    resource::{AgentQuota, AgentRealm, EVERY_REALM},
    secrets::Secrets,
    snapshot::Snapshot,
    status::{Finding, Managed},
    verdict::{Reason, Verdict},
    watch::Watches,
};

/// How often the gateway is read while nothing happens, and so how long a wiped Redis goes without realms and quotas.
const RESYNC: Duration = Duration::from_secs(2);
/// Reading a realm's quota costs Redis commands, so many realms are read less often.
const RESYNC_PER_REALM: Duration = Duration::from_millis(50);
/// What a gateway that cannot list its realms is given the time for.
const MANY_REALMS: u32 = 1000;
/// How long the first pass waits for every list, so that the oldest resource is known before any is applied.
const FIRST_LISTS: Duration = Duration::from_secs(3);
/// How often usage may change a status.
const USAGE_INTERVAL: Duration = Duration::from_secs(30);
const LONGEST_RETRY: Duration = Duration::from_secs(8);
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(LONGEST_RETRY)
    .without_max_times();
/// A replica that leaves during a rolling update costs a call or two, which is not an outage.
const FAILURES_TO_REPORT: u32 = 4;

/// What one pass has to report.
struct Findings {
    realms: Vec<Finding<AgentRealm>>,
    quotas: Vec<Finding<AgentQuota>>,
    usages: Usages,
}

pub struct Controller {
    client: Client,
    owners: Owners,
    grants: Grants,
    reporter: Reporter,
    secrets: Secrets,
    refusals: Refusals,
    quota_sync: QuotaSync,
    options: gateway::Options,
    gateway: Gateway,
    gateway_failures: u32,
    /// As the gateway last listed them.
    realm_count: u32,
    usage_due: Instant,
    ops: Arc<Ops>,
}

impl Controller {
    pub fn new(
        client: Client,
        owners: Owners,
        grants: Grants,
        options: gateway::Options,
        ops: Arc<Ops>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            reporter: Reporter::new(client.clone(), ops.clone()),
            secrets: Secrets::new(client.clone()),
            refusals: Refusals::default(),
            quota_sync: QuotaSync::default(),
            gateway: Gateway::new(&options)?,
            gateway_failures: 0,
            realm_count: 0,
            usage_due: Instant::now(),
            client,
            owners,
            grants,
            options,
            ops,
        })
    }

    /// Safe to drop at any point: every write is repeatable, and the next start finishes the rest.
    pub async fn run(mut self, selector: Option<String>) -> Infallible {
        let config = watcher::Config { label_selector: selector, ..watcher::Config::default() };
        let changed = Arc::new(Notify::new());
        let realms = Watches::start(&self.client, self.grants.keys(), &config, &changed, &self.ops);
        let quotas = Watches::start(&self.client, self.grants.keys(), &config, &changed, &self.ops);
        tokio::select! {
            _ = future::join(realms.all_listed(), quotas.all_listed()) => {}
            () = tokio::time::sleep(FIRST_LISTS) => {}
        }
        self.ops.set_ready();
        let mut retries = RETRIES.build();
        loop {
            self.pass(&realms.snapshot(), &quotas.snapshot()).await;
            let pause = if self.gateway_failures == 0 {
                retries = RETRIES.build();
                RESYNC.max(RESYNC_PER_REALM * self.realm_count)
            } else {
                retries.next().unwrap_or(LONGEST_RETRY)
            };
            tokio::select! {
                () = changed.notified() => {}
                () = tokio::time::sleep(pause) => {}
            }
        }
    }

    async fn pass(&mut self, realms: &Snapshot<AgentRealm>, quotas: &Snapshot<AgentQuota>) {
        self.ops.count_pass();
        self.secrets.refresh(&realms.resources).await;
        let owners = self.owners.clone();
        let claims = Claims::new(&owners, quotas);
        let mut findings = match self.enforce(realms, &claims).await {
            Ok(findings) => {
                self.gateway_failures = 0;
                findings
            }
            Err(error) => {
                let Some(verdict) = self.gateway_failed(&error) else { return };
                Findings {
                    realms: for_all(&realms.resources, &verdict),
                    quotas: for_all(claims.holders(), &verdict),
                    usages: Usages::new(),
                }
            }
        };
        findings.quotas.extend(claims.refused());
        self.ops.set_findings(&findings.realms, &findings.quotas);
        self.reporter.report(&findings.realms, &findings.usages).await;
        self.reporter.report(&findings.quotas, &findings.usages).await;
    }

    /// Brings the gateway in line with the resources. Realms come first, as quotas name them.
    async fn enforce(
        &mut self,
        snapshot: &Snapshot<AgentRealm>,
        claims: &Claims<'_>,
    ) -> Result<Findings, Status> {
        let listed = self.gateway.realms().await?;
        let (realms, teams) = match &listed {
            Some(listed) => {
                let Self { gateway, owners, grants, secrets, refusals, .. } = self;
                RealmSync { gateway, owners, grants, claims, secrets, refusals }.run(snapshot, listed).await?
            }
            None => {
                let message = "The gateway is too old to take realms from resources; finish its upgrade.";
                (
                    for_all(&snapshot.resources, &Verdict::new(Reason::GatewayUnreachable, message)),
                    TeamRealms::new(),
                )
            }
        };
        let at_most = listed.map_or(MANY_REALMS, |listed| count(listed.len() + realms.len()));
        let current = self.gateway.quotas(at_most).await?;
        self.realm_count = count(current.len());
        let quotas = self.quota_sync.run(&self.gateway, claims, &current, &teams).await?;
        let usages = self.sample(&realms, &quotas).await?;
        Ok(Findings { realms, quotas, usages })
    }

    async fn sample(
        &mut self,
        realms: &[Finding<AgentRealm>],
        quotas: &[Finding<AgentQuota>],
    ) -> Result<Usages, Status> {
        let is_due = self.usage_due <= Instant::now();
        let names: BTreeSet<&str> = to_sample(realms, is_due).chain(to_sample(quotas, is_due)).collect();
        let mut usages = Usages::new();
        for name in names {
            match self.gateway.usage(name).await {
                Ok(usage) => drop(usages.insert(name.into(), usage.into())),
                Err(error) if gateway::is_overtaken(&error) => {}
                Err(error) => return Err(error),
            }
        }
        if is_due {
            self.usage_due = Instant::now() + USAGE_INTERVAL.max(2 * RESYNC_PER_REALM * self.realm_count);
        }
        Ok(usages)
    }

    /// Returns the verdict on every resource, once the failure has lasted.
    fn gateway_failed(&mut self, error: &Status) -> Option<Verdict> {
        self.ops.count_error("gateway");
        warn!(%error, "the gateway's admin API failed");
        // A new connection may reach a healthier replica, and takes up a rotated token or CA.
        match Gateway::new(&self.options) {
            Ok(gateway) => self.gateway = gateway,
            Err(error) => warn!(error = format!("{error:#}"), "cannot renew the connection"),
        }
        self.gateway_failures = self.gateway_failures.saturating_add(1);
        if self.gateway_failures < FAILURES_TO_REPORT {
            return None;
        }
        Some(match error.code() {
            Code::Unauthenticated => Verdict::new(
                Reason::Unauthorized,
                "The gateway refused the operator's admin token; restart both with the same one.",
            ),
            _ => Verdict::new(
                Reason::GatewayUnreachable,
                "The gateway or its Redis does not answer; the operator's log has the error. What was applied \
                 earlier stays.",
            ),
        })
    }
}

fn for_all<'a, K: 'a>(resources: impl IntoIterator<Item = &'a Arc<K>>, verdict: &Verdict) -> Vec<Finding<K>> {
    resources.into_iter().map(|resource| Finding::new(resource, verdict.clone())).collect()
}

/// The realms whose usage a status needs now.
fn to_sample<K: Managed>(findings: &[Finding<K>], is_due: bool) -> impl Iterator<Item = &str> {
    // A new message means that a ceiling has moved.
    let has_changed = |Finding { resource, verdict, .. }: &Finding<K>| {
        !resource.was_applied() || resource.ready().is_some_and(|ready| ready.message != verdict.message)
    };
    let needy = findings
        .iter()
        .filter(move |finding| finding.verdict.is_applied() && (is_due || has_changed(finding)));
    needy.map(|finding| finding.resource.realm()).filter(|realm| *realm != EVERY_REALM)
}

fn count(length: usize) -> u32 {
    u32::try_from(length).unwrap_or(u32::MAX)
}
