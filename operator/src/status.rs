//! What a resource's status says. No I/O.

use std::{fmt::Debug, sync::Arc};

use k8s_openapi::{
    NamespaceResourceScope,
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::Timestamp,
};
use kube::Resource;
use serde::de::DeserializeOwned;

use crate::{
    resource::{AgentQuota, AgentRealm, Status, Usage},
    verdict::Verdict,
};

const READY: &str = "Ready";

/// A resource, with how it fared in one pass.
pub struct Finding<K> {
    pub resource: Arc<K>,
    pub verdict: Verdict,
    /// The gateway had lost it, and has it again.
    pub is_restored: bool,
}

impl<K> Finding<K> {
    pub fn new(resource: &Arc<K>, verdict: Verdict) -> Self {
        Self { resource: resource.clone(), verdict, is_restored: false }
    }
}

impl Status {
    pub fn ready(&self) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == READY)
    }
}

/// A kind that the operator watches and reports on.
pub trait Managed:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
    fn status(&self) -> Option<&Status>;

    fn realm(&self) -> &str;

    fn ready(&self) -> Option<&Condition> {
        self.status()?.ready()
    }

    /// Whether the status already says that this generation is in force.
    fn was_applied(&self) -> bool {
        self.ready().is_some_and(|ready| {
            ready.status == "True" && ready.observed_generation == self.meta().generation
        })
    }

    /// The status to write, unless it is there already. Without a new `usage`, the last one stands.
    fn next_status(&self, verdict: &Verdict, usage: Option<Usage>, now: Timestamp) -> Option<Status> {
        let status = if verdict.is_applied() { "True" } else { "False" };
        let since = self
            .ready()
            .filter(|ready| ready.status == status)
            .map(|ready| ready.last_transition_time.clone());
        let next = Status {
            observed_generation: self.meta().generation,
            conditions: vec![Condition {
                type_: READY.into(),
                status: status.into(),
                reason: verdict.reason.as_str().into(),
                message: verdict.message.clone(),
                observed_generation: self.meta().generation,
                last_transition_time: since.unwrap_or(Time(now)),
            }],
            usage: if verdict.is_applied() { usage.or_else(|| self.status()?.usage) } else { None },
        };
        if self.status() == Some(&next) { None } else { Some(next) }
    }
}

impl Managed for AgentQuota {
    fn status(&self) -> Option<&Status> {
        self.status.as_ref()
    }

    fn realm(&self) -> &str {
        &self.spec.realm
    }
}

impl Managed for AgentRealm {
    fn status(&self) -> Option<&Status> {
        self.status.as_ref()
    }

    fn realm(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Reason;

    const USAGE: Usage = Usage { sessions: 2, unauthenticated_sessions: 0, max_sessions: 3, pairings: 1 };

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn applied() -> AgentQuota {
        let mut resource = AgentQuota::new("a", Default::default());
        resource.metadata.generation = Some(1);
        resource.status = resource.next_status(&Verdict::applied("a", &[]), Some(USAGE), at(1));
        resource
    }

    #[test]
    fn nothing_is_written_while_nothing_changes() {
        assert_eq!(applied().next_status(&Verdict::applied("a", &[]), Some(USAGE), at(2)), None);
        assert_eq!(applied().next_status(&Verdict::applied("a", &[]), None, at(2)), None);
    }

    #[test]
    fn a_new_generation_is_observed_without_a_transition() {
        let mut resource = applied();
        assert!(resource.was_applied());
        resource.metadata.generation = Some(2);
        assert!(!resource.was_applied());
        let next = resource.next_status(&Verdict::applied("a", &[]), None, at(2)).unwrap();
        let ready = next.ready().unwrap();
        assert_eq!((next.observed_generation, ready.observed_generation), (Some(2), Some(2)));
        assert_eq!(ready.last_transition_time.0, at(1));
    }

    #[test]
    fn a_failure_is_a_transition_and_drops_the_stale_usage() {
        let next = applied().next_status(&Verdict::new(Reason::GatewayUnreachable, ""), None, at(2)).unwrap();
        let ready = next.ready().unwrap();
        assert_eq!((ready.status.as_str(), ready.last_transition_time.0, next.usage), ("False", at(2), None));
    }
}
