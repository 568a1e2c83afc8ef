//! The control loop. Each pass takes the whole namespace, since who holds a realm, and which claims are abandoned,
//! are questions about all its resources at once.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::{StreamExt, stream};
use kube::{
    Api, Client, ResourceExt,
    runtime::{WatchStreamExt, reflector, watcher},
};
use lapgate_proto::admin::{RealmQuota, SetQuotaRequest};
use tokio::sync::Notify;
use tonic::{Code, Status};
use tracing::{info, warn};

use crate::{
    gateway::{self, Gateway},
    ops::Ops,
    plan::{Claims, Step},
    report::Reporter,
    resource::{AgentQuota, Usage},
    status::Verdict,
};

/// How often the gateway is read while nothing happens, and so how long a wiped Redis goes without its quotas.
const RESYNC: Duration = Duration::from_secs(2);
/// How often usage may change a status.
const USAGE_INTERVAL: Duration = Duration::from_secs(30);
const LONGEST_RETRY: Duration = Duration::from_secs(8);
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(LONGEST_RETRY)
    .without_max_times();
/// A replica that leaves during a rolling update costs a call or two, which is not an outage.
const FAILURES_TO_REPORT: u32 = 4;
const CONCURRENT_WRITES: usize = 16;

/// A resource, with what its status should say.
type Finding = (Arc<AgentQuota>, Verdict, Option<Usage>);

pub struct Controller {
    namespace: String,
    api: Api<AgentQuota>,
    reporter: Reporter,
    options: gateway::Options,
    gateway: Gateway,
    gateway_failures: u32,
    usage_due: Instant,
    ops: Arc<Ops>,
}

impl Controller {
    pub fn new(
        client: Client,
        namespace: String,
        options: gateway::Options,
        ops: Arc<Ops>,
    ) -> anyhow::Result<Self> {
        let api = Api::namespaced(client.clone(), &namespace);
        Ok(Self {
            reporter: Reporter::new(client, api.clone()),
            gateway: Gateway::new(&options)?,
            gateway_failures: 0,
            usage_due: Instant::now(),
            namespace,
            api,
            options,
            ops,
        })
    }

    /// Safe to drop at any point: every write is repeatable, and the next start finishes the rest.
    pub async fn run(mut self, selector: Option<String>) -> anyhow::Result<Infallible> {
        let (cache, writer) = reflector::store();
        let config = watcher::Config { label_selector: selector, ..watcher::Config::default() };
        let (changed, ops) = (Notify::new(), self.ops.clone());
        let watch =
            watcher(self.api.clone(), config).default_backoff().reflect(writer).for_each(async |event| {
                match event {
                    Ok(_) => changed.notify_one(),
                    Err(error) => {
                        ops.count_error("watch");
                        warn!(%error, "cannot watch AgentQuota resources");
                    }
                }
            });
        let passes = async {
            // An empty cache would look as if every resource had been deleted.
            cache.wait_until_ready().await?;
            self.ops.set_ready();
            let mut retries = RETRIES.build();
            loop {
                let pause = if self.pass(Claims::new(&self.namespace, cache.state())).await {
                    retries = RETRIES.build();
                    RESYNC
                } else {
                    retries.next().unwrap_or(LONGEST_RETRY)
                };
                tokio::select! {
                    () = changed.notified() => {}
                    () = tokio::time::sleep(pause) => {}
                }
            }
        };
        tokio::select! {
            () = watch => anyhow::bail!("the watch on AgentQuota resources ended"),
            failure = passes => failure,
        }
    }

    /// Returns whether everything worked.
    async fn pass(&mut self, claims: Claims) -> bool {
        self.ops.count_pass();
        let mut findings = match self.enforce(&claims).await {
            Ok(findings) => {
                self.gateway_failures = 0;
                findings
            }
            Err(error) => {
                let Some(verdict) = self.gateway_failed(&error) else { return false };
                claims.holders().map(|holder| (holder.clone(), verdict.clone(), None)).collect()
            }
        };
        findings
            .extend(claims.outranked().iter().cloned().map(|(resource, verdict)| (resource, verdict, None)));
        self.ops.set_quotas(findings.iter().map(|(_, verdict, _)| verdict.reason()));
        let writes = stream::iter(findings).map(|finding| self.report(finding));
        let written: Vec<bool> = writes.buffer_unordered(CONCURRENT_WRITES).collect().await;
        self.gateway_failures == 0 && !written.contains(&false)
    }

    async fn report(&self, (resource, verdict, usage): Finding) -> bool {
        let Err(error) = self.reporter.status(&resource, &verdict, usage).await else { return true };
        self.ops.count_error("status");
        warn!(resource = resource.name_any(), error = format!("{error:#}"), "cannot write a status");
        false
    }

    /// Brings the gateway in line with `claims`, and says how each holder fared.
    async fn enforce(&mut self, claims: &Claims) -> Result<Vec<Finding>, Status> {
        let mut realms = self.gateway.quotas().await?;
        let sample = self.usage_due <= Instant::now();
        let mut findings = Vec::new();
        for holder in claims.holders() {
            let verdict = match claims.step(holder, &realms) {
                Step::Settled(verdict) => verdict,
                Step::Set(request) => self.set(holder, request, &mut realms).await?,
            };
            let mut usage = None;
            if verdict == Verdict::Applied && (sample || !holder.was_applied()) {
                usage = Some(self.gateway.usage(&holder.spec.realm).await?.into());
            }
            findings.push((holder.clone(), verdict, usage));
        }
        for request in realms.iter().filter_map(|current| claims.release(current)) {
            self.gateway.clear(request.clone()).await?;
            info!(realm = request.realm, owner = request.owner, "returned to the configured quota");
        }
        if sample {
            self.usage_due = Instant::now() + USAGE_INTERVAL;
        }
        Ok(findings)
    }

    async fn set(
        &self,
        holder: &AgentQuota,
        request: SetQuotaRequest,
        realms: &mut Vec<RealmQuota>,
    ) -> Result<Verdict, Status> {
        match self.gateway.set(request).await {
            Ok(written) => {
                // Its last owner needs no release now.
                realms.retain(|current| current.realm != written.realm);
                if holder.was_applied() {
                    self.reporter.restored(holder).await;
                }
                Ok(Verdict::Applied)
            }
            Err(error) if error.code() == Code::InvalidArgument => {
                Ok(Verdict::Invalid(error.message().into()))
            }
            // This includes a new owner or a realm that has just gone: the next pass reads them.
            Err(error) => Err(error),
        }
    }

    /// Returns the verdict on every holder, once the failure has lasted.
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
        match error.code() {
            Code::Unauthenticated => Some(Verdict::Unauthorized),
            _ => Some(Verdict::GatewayUnreachable),
        }
    }
}
