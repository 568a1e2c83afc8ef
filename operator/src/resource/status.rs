//! The status that both kinds have.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use lapgate_proto::admin;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator last found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// Ready is True (Applied) while this generation is in force; else its reason is Unwatched, NotGranted, Conflict, Invalid, UnknownRealm (a quota), SecretUnreadable or CeilingUnreadable (a realm), Unauthorized or GatewayUnreachable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The realm's usage while Ready, sampled every 30 seconds. The gateway's metrics have live figures.
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    /// MCP sessions, the unauthenticated ones included.
    pub sessions: u32,
    /// MCP sessions without a token.
    pub unauthenticated_sessions: u32,
    /// The ceiling in force on sessions.
    pub max_sessions: u32,
    /// Pairings of a tab with a token.
    pub pairings: u32,
}

impl From<admin::Usage> for Usage {
    fn from(usage: admin::Usage) -> Self {
        Self {
            sessions: usage.sessions,
            unauthenticated_sessions: usage.unauthenticated_sessions,
            max_sessions: usage.effective.unwrap_or_default().max_sessions(),
            pairings: usage.pairings,
        }
    }
}
