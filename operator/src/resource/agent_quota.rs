//! The AgentQuota resource.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{quota::Quota, status::Status};

pub const EVERY_REALM: &str = "*";
const REALM: &str = r"^([a-z0-9][a-z0-9-]{0,62}|\*)$";

/// The budgets and policy of one realm, counted over all replicas. A field that is left out keeps the realm's own value. Lowering a budget ends no pairing or session.
#[derive(CustomResource, JsonSchema, Debug, Clone, Default, Serialize, Deserialize)]
#[kube(
    group = "lapgate.dev",
    version = "v1alpha1",
    kind = "AgentQuota",
    plural = "agentquotas",
    shortname = "aq",
    namespaced,
    status = "Status",
    doc = "Overrides the quota of a realm of this namespace. In the operator's namespace, it may instead be a ceiling on the realms of others.",
    printcolumn(name = "Realm", type_ = "string", json_path = ".spec.realm"),
    printcolumn(
        name = "Ready",
        type_ = "string",
        json_path = ".status.conditions[?(@.type=='Ready')].status"
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        json_path = ".status.conditions[?(@.type=='Ready')].reason"
    ),
    printcolumn(name = "Sessions", type_ = "integer", json_path = ".status.usage.sessions"),
    printcolumn(name = "Max", type_ = "integer", json_path = ".status.usage.maxSessions"),
    printcolumn(name = "Pairings", type_ = "integer", json_path = ".status.usage.pairings"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
pub struct AgentQuotaSpec {
    /// A realm of this namespace; those of the gateway's configuration belong to the operator's. There, naming another namespace's realm makes this a ceiling on it, and "*" on all of them. Where several resources of a namespace name one realm, the oldest wins.
    #[serde(default = "default_realm")]
    #[schemars(pattern(REALM))]
    pub realm: String,
    #[serde(flatten)]
    pub quota: Quota,
}

fn default_realm() -> String {
    "default".into()
}
