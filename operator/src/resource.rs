//! The AgentQuota custom resource. Doc comments on its fields are what `kubectl explain` shows.

#![expect(clippy::duplicated_attributes, reason = "several printer columns have one type")]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, CustomResourceExt, KubeSchema};
use lapgate_proto::{
    admin,
    quota::{MAX_BYTES, MAX_COUNT, MAX_MS},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A count from 1 to `MAX_COUNT`, and a window.
const RATE: &str = "^([1-9][0-9]{0,8}|1000000000)/(second|minute|hour)$";
const REALM: &str = "^[a-z0-9][a-z0-9-]{0,62}$";

/// The budgets of one realm, counted over all replicas. A field that is left out keeps the value of the gateway's configuration. Lowering a ceiling ends no pairing or session.
#[derive(CustomResource, KubeSchema, Debug, Clone, Default, Serialize, Deserialize)]
#[kube(
    group = "lapgate.dev",
    version = "v1alpha1",
    kind = "AgentQuota",
    plural = "agentquotas",
    shortname = "aq",
    namespaced,
    status = "AgentQuotaStatus",
    doc = "Overrides the quota of one realm of the lapgate in this namespace.",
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
#[x_kube(validation = Rule::new(
    "!has(self.maxSessions) || !has(self.maxUnauthenticatedSessions) || self.maxUnauthenticatedSessions <= self.maxSessions"
).message("maxUnauthenticatedSessions may be at most maxSessions"))]
#[serde(rename_all = "camelCase")]
pub struct AgentQuotaSpec {
    /// A realm of the gateway's configuration. Where several resources name one realm, the oldest wins.
    #[serde(default = "default_realm")]
    #[schemars(pattern(REALM))]
    pub realm: String,
    /// MCP sessions open at once. The gateway's default is 64.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub max_sessions: Option<u32>,
    /// How many of those sessions may be without a token. The gateway's default is 16, or maxSessions if that is less.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub max_unauthenticated_sessions: Option<u32>,
    /// MCP sessions of one pairing; past it, the least recently used one goes. The gateway's default is 8.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub max_sessions_per_identity: Option<u32>,
    /// How long a session may live without a token, in milliseconds. The gateway's default is 30 minutes.
    #[schemars(range(min = 1, max = MAX_MS))]
    pub unauthenticated_max_lifetime_ms: Option<u64>,
    /// How long a session may go unused, in milliseconds. The gateway's default is 30 minutes.
    #[schemars(range(min = 1, max = MAX_MS))]
    pub idle_ttl_ms: Option<u64>,
    /// Evicted sessions that may come back under their old id; 0 keeps none. The gateway's default is 4 times maxSessions.
    #[schemars(range(min = 0, max = MAX_COUNT))]
    pub max_resurrectable_sessions: Option<u32>,
    /// How long a valid token may revive a forgotten session id, in milliseconds; 0 turns that off. The gateway's default is 7 days.
    #[schemars(range(min = 0, max = MAX_MS))]
    pub rescue_window_ms: Option<u64>,
    /// Pairings of a tab with a token. The gateway's default is 100000.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub max_pairings: Option<u32>,
    /// Pairings of one signed-in user. The gateway's default is 32.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub max_pairings_per_user: Option<u32>,
    /// How fast one user or address may create pairings and sessions: N/second, N/minute or N/hour. The gateway's default is 30/minute.
    #[schemars(pattern(RATE))]
    pub allocate_rate: Option<String>,
    /// How fast one pairing may be called: N/second, N/minute or N/hour. The gateway's default is 600/minute.
    #[schemars(pattern(RATE))]
    pub call_rate: Option<String>,
    /// Bytes of Redis that the logs of the realm's tabs may take; past it, the oldest go. The gateway's default is 48 MiB.
    #[schemars(range(min = 0, max = MAX_BYTES))]
    pub max_stored_bytes: Option<u64>,
}

fn default_realm() -> String {
    "default".into()
}

/// What the operator last found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentQuotaStatus {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// Ready is True (Applied) while this quota is in force; else its reason is Conflict, UnknownRealm, Invalid, Unauthorized or GatewayUnreachable.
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

impl From<&AgentQuotaSpec> for admin::Quota {
    fn from(spec: &AgentQuotaSpec) -> Self {
        Self {
            max_sessions: spec.max_sessions,
            max_unauthenticated_sessions: spec.max_unauthenticated_sessions,
            max_sessions_per_identity: spec.max_sessions_per_identity,
            unauthenticated_max_lifetime_ms: spec.unauthenticated_max_lifetime_ms,
            idle_ttl_ms: spec.idle_ttl_ms,
            max_resurrectable_sessions: spec.max_resurrectable_sessions,
            rescue_window_ms: spec.rescue_window_ms,
            max_pairings: spec.max_pairings,
            max_pairings_per_user: spec.max_pairings_per_user,
            allocate_rate: spec.allocate_rate.clone(),
            call_rate: spec.call_rate.clone(),
            max_stored_bytes: spec.max_stored_bytes,
            ..Self::default()
        }
    }
}

/// The CustomResourceDefinition, as the chart ships it.
pub fn crd_yaml() -> anyhow::Result<String> {
    let mut crd = serde_json::to_value(AgentQuota::crd())?;
    drop_unsigned_formats(&mut crd);
    // Key order would otherwise depend on serde_json's features.
    crd.sort_all_objects();
    Ok(format!(
        "# Generated by `make crd` from operator/src/resource.rs.\n{}",
        serde_norway::to_string(&crd)?
    ))
}

/// Kubernetes knows no unsigned formats and warns of each; the ranges say the same.
fn drop_unsigned_formats(schema: &mut serde_json::Value) {
    match schema {
        serde_json::Value::Object(fields) => {
            fields
                .retain(|key, value| key != "format" || !matches!(value.as_str(), Some("uint32" | "uint64")));
            fields.values_mut().for_each(drop_unsigned_formats);
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(drop_unsigned_formats),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use lapgate_proto::quota::QuotaSpec;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_chart_ships_the_current_crd() {
        let shipped = include_str!("../../charts/lapgate/files/crd.yaml");
        assert!(shipped == crd_yaml().unwrap(), "charts/lapgate/files/crd.yaml is stale; run `make crd`");
    }

    #[test]
    fn the_schema_and_the_gateway_agree_on_every_key_and_range() {
        let crd = serde_json::to_value(AgentQuota::crd()).unwrap();
        let fields =
            &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
        let keys = serde_json::to_value(QuotaSpec::default()).unwrap();
        for key in keys.as_object().unwrap().keys() {
            let gateway_takes =
                |value: f64| serde_json::from_value::<QuotaSpec>(json!({ key: value })).is_ok();
            let field = &fields[key];
            if field["pattern"] == RATE {
                continue;
            }
            let (min, max) = (field["minimum"].as_f64().unwrap(), field["maximum"].as_f64().unwrap());
            assert_eq!(
                [min - 1.0, min, max, max + 1.0].map(gateway_takes),
                [false, true, true, false],
                "{key}"
            );
        }
    }

    #[test]
    fn every_key_reaches_the_gateway_under_its_own_name() {
        let keys = json!({
            "maxSessions": 11, "maxUnauthenticatedSessions": 2, "maxSessionsPerIdentity": 3,
            "unauthenticatedMaxLifetimeMs": 4, "idleTtlMs": 5, "maxResurrectableSessions": 6, "rescueWindowMs": 7,
            "maxPairings": 8, "maxPairingsPerUser": 9, "allocateRate": "1/hour", "callRate": "2/second",
            "maxStoredBytes": 10,
        });
        let spec: AgentQuotaSpec = serde_json::from_value(keys.clone()).unwrap();
        assert_eq!(spec.realm, "default");
        assert_eq!(serde_json::to_value(admin::Quota::from(&spec)).unwrap(), keys);
    }
}
