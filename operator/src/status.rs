//! What a resource's status says. No I/O.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::Timestamp,
};

use crate::resource::{AgentQuota, Status, Usage};

const READY: &str = "Ready";

/// Why a resource is in force, or is not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Applied,
    /// With the owner that holds the realm.
    Conflict(String),
    UnknownRealm,
    /// With the gateway's complaint.
    Invalid(String),
    Unauthorized,
    GatewayUnreachable,
}

impl Verdict {
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Applied => "Applied",
            Self::Conflict(_) => "Conflict",
            Self::UnknownRealm => "UnknownRealm",
            Self::Invalid(_) => "Invalid",
            Self::Unauthorized => "Unauthorized",
            Self::GatewayUnreachable => "GatewayUnreachable",
        }
    }

    // A network error's text changes from try to try, and each change would be a write: it goes to the log.
    fn message(&self, realm: &str) -> String {
        match self {
            Self::Applied => format!("In force for realm {realm}."),
            Self::Conflict(owner) => format!("Realm {realm} is held by {owner}; this resource has no effect."),
            Self::UnknownRealm => format!("The gateway has no realm {realm}; add it to config.realms."),
            Self::Invalid(why) => format!("The gateway refused this generation: {why}"),
            Self::Unauthorized => {
                "The gateway refused the operator's admin token; restart both with the same one.".into()
            }
            Self::GatewayUnreachable => {
                "The gateway or its Redis does not answer; the operator's log has the error. A quota that was \
                 applied earlier stays."
                    .into()
            }
        }
    }
}

impl Status {
    pub fn ready(&self) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == READY)
    }
}

impl AgentQuota {
    pub fn ready(&self) -> Option<&Condition> {
        self.status.as_ref()?.ready()
    }

    /// Whether the status already says that this generation is in force.
    pub fn was_applied(&self) -> bool {
        self.ready().is_some_and(|ready| {
            ready.status == "True" && ready.observed_generation == self.metadata.generation
        })
    }

    /// The status to write, unless it is there already. Without a new `usage`, the last one stands.
    pub fn next_status(&self, verdict: &Verdict, usage: Option<Usage>, now: Timestamp) -> Option<Status> {
        let applied = *verdict == Verdict::Applied;
        let status = if applied { "True" } else { "False" };
        let since = self
            .ready()
            .filter(|ready| ready.status == status)
            .map(|ready| ready.last_transition_time.clone());
        let next = Status {
            observed_generation: self.metadata.generation,
            conditions: vec![Condition {
                type_: READY.into(),
                status: status.into(),
                reason: verdict.reason().into(),
                message: verdict.message(&self.spec.realm),
                observed_generation: self.metadata.generation,
                last_transition_time: since.unwrap_or(Time(now)),
            }],
            usage: if applied { usage.or_else(|| self.status.as_ref()?.usage) } else { None },
        };
        if self.status.as_ref() == Some(&next) { None } else { Some(next) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USAGE: Usage = Usage { sessions: 2, unauthenticated_sessions: 0, max_sessions: 3, pairings: 1 };

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn applied() -> AgentQuota {
        let mut resource = AgentQuota::new("a", Default::default());
        resource.metadata.generation = Some(1);
        resource.status = resource.next_status(&Verdict::Applied, Some(USAGE), at(1));
        resource
    }

    #[test]
    fn nothing_is_written_while_nothing_changes() {
        assert_eq!(applied().next_status(&Verdict::Applied, Some(USAGE), at(2)), None);
        assert_eq!(applied().next_status(&Verdict::Applied, None, at(2)), None);
    }

    #[test]
    fn a_new_generation_is_observed_without_a_transition() {
        let mut resource = applied();
        assert!(resource.was_applied());
        resource.metadata.generation = Some(2);
        assert!(!resource.was_applied());
        let next = resource.next_status(&Verdict::Applied, None, at(2)).unwrap();
        let ready = next.ready().unwrap();
        assert_eq!((next.observed_generation, ready.observed_generation), (Some(2), Some(2)));
        assert_eq!(ready.last_transition_time.0, at(1));
    }

    #[test]
    fn a_failure_is_a_transition_and_drops_the_stale_usage() {
        let next = applied().next_status(&Verdict::GatewayUnreachable, None, at(2)).unwrap();
        let ready = next.ready().unwrap();
        assert_eq!((ready.status.as_str(), ready.last_transition_time.0, next.usage), ("False", at(2), None));
    }
}
