//! Tells Kubernetes what was found: statuses and Events.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::Context;
use futures_util::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, Client, ResourceExt,
    api::{Patch, PatchParams},
    runtime::events::{Event, EventType, Recorder},
};
use serde_json::json;
use tokio::time::timeout;
use tracing::{info, warn};

use crate::{
    ops::Ops,
    owners::namespace_of,
    resource::Usage,
    status::{Finding, Managed},
};

const NAME: &str = "lapgate-operator";
/// A stalled API server must not keep the operator from restoring a quota.
const TIMEOUT: Duration = Duration::from_secs(5);
const CONCURRENT_WRITES: usize = 16;

/// By realm.
pub type Usages = HashMap<String, Usage>;

pub struct Reporter {
    client: Client,
    recorder: Recorder,
    ops: Arc<Ops>,
}

impl Reporter {
    pub fn new(client: Client, ops: Arc<Ops>) -> Self {
        Self { recorder: Recorder::new(client.clone(), NAME.into()), client, ops }
    }

    /// A status that cannot be written is left for the next pass.
    pub async fn report<K: Managed>(&self, findings: &[Finding<K>], usages: &Usages) {
        let report_one = async |finding: &Finding<K>| {
            let resource = &*finding.resource;
            if finding.is_restored {
                let note = "The gateway's store had lost this, or it was overwritten; it is in force again.";
                self.event(resource, EventType::Warning, "Restored", note).await;
            }
            if let Err(error) = self.status(finding, usages.get(resource.realm()).copied()).await {
                self.ops.count_error("status");
                let (namespace, error) = (namespace_of(resource), format!("{error:#}"));
                warn!(kind = %K::kind(&()), namespace, resource = resource.name_any(), error, "cannot write a status");
            }
        };
        stream::iter(findings).for_each_concurrent(CONCURRENT_WRITES, report_one).await;
    }

    /// Writes the status if it differs, and an Event if the Ready condition does.
    async fn status<K: Managed>(&self, finding: &Finding<K>, usage: Option<Usage>) -> anyhow::Result<()> {
        let (resource, verdict) = (&*finding.resource, &finding.verdict);
        let Some(status) = resource.next_status(verdict, usage, Timestamp::now()) else { return Ok(()) };
        // The version makes a write from a stale cache fail, so that each change is announced once.
        let patch =
            json!({ "metadata": { "resourceVersion": resource.resource_version() }, "status": status });
        let params = PatchParams { field_manager: Some(NAME.into()), ..PatchParams::default() };
        let api: Api<K> = Api::namespaced(self.client.clone(), namespace_of(resource));
        let name = resource.name_any();
        let written = timeout(TIMEOUT, api.patch_status(&name, &params, &Patch::Merge(patch))).await;
        match written.context("the API server does not answer")? {
            Ok(_) => {}
            // It has changed or gone, and the watch will say so.
            Err(kube::Error::Api(refusal)) if matches!(refusal.code, 404 | 409) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
        if let Some(ready) = status.ready().filter(|ready| Some(*ready) != resource.ready()) {
            let kind = if verdict.is_applied() { EventType::Normal } else { EventType::Warning };
            self.event(resource, kind, &ready.reason, &ready.message).await;
        }
        Ok(())
    }

    /// Events are a courtesy: one that fails is logged and dropped.
    async fn event<K: Managed>(&self, resource: &K, type_: EventType, reason: &str, note: &str) {
        let namespace = namespace_of(resource);
        info!(kind = %K::kind(&()), namespace, resource = resource.name_any(), reason, "{note}");
        let event = Event {
            type_,
            reason: reason.into(),
            note: Some(note.into()),
            action: "Reconcile".into(),
            secondary: None,
        };
        match timeout(TIMEOUT, self.recorder.publish(&event, &resource.object_ref(&()))).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => warn!(%error, "cannot record an Event"),
            Err(error) => warn!(%error, "cannot record an Event"),
        }
    }
}
