//! Tells Kubernetes what was found: statuses and Events.

use std::time::Duration;

use anyhow::Context;
use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::events::{Event, EventType, Recorder},
};
use serde_json::json;
use tokio::time::timeout;
use tracing::{info, warn};

use crate::{
    resource::{AgentQuota, Usage},
    status::Verdict,
};

const NAME: &str = "lapgate-operator";
/// A stalled API server must not keep the operator from restoring a quota.
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Reporter {
    api: Api<AgentQuota>,
    recorder: Recorder,
}

impl Reporter {
    pub fn new(client: Client, api: Api<AgentQuota>) -> Self {
        Self { api, recorder: Recorder::new(client, NAME.into()) }
    }

    /// Writes the status if it differs, and an Event if the Ready condition does.
    pub async fn status(
        &self,
        resource: &AgentQuota,
        verdict: &Verdict,
        usage: Option<Usage>,
    ) -> anyhow::Result<()> {
        let Some(status) = resource.next_status(verdict, usage, Timestamp::now()) else { return Ok(()) };
        // The version makes a write from a stale cache fail, so that each change is announced once.
        let patch =
            json!({ "metadata": { "resourceVersion": resource.resource_version() }, "status": status });
        let params = PatchParams { field_manager: Some(NAME.into()), ..PatchParams::default() };
        let name = resource.name_any();
        let written = timeout(TIMEOUT, self.api.patch_status(&name, &params, &Patch::Merge(patch))).await;
        match written.context("the API server does not answer")? {
            Ok(_) => {}
            // It has changed or gone, and the watch will say so.
            Err(kube::Error::Api(refusal)) if matches!(refusal.code, 404 | 409) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
        if let Some(ready) = status.ready().filter(|ready| Some(*ready) != resource.ready()) {
            let kind = if *verdict == Verdict::Applied { EventType::Normal } else { EventType::Warning };
            self.event(resource, kind, &ready.reason, &ready.message).await;
        }
        Ok(())
    }

    pub async fn restored(&self, resource: &AgentQuota) {
        let note = "The gateway's store had lost this quota, or it was overwritten; it is in force again.";
        self.event(resource, EventType::Warning, "Restored", note).await;
    }

    /// Events are a courtesy: one that fails is logged and dropped.
    async fn event(&self, resource: &AgentQuota, type_: EventType, reason: &str, note: &str) {
        info!(resource = resource.name_any(), reason, "{note}");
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
