//! The quota keys, which both kinds have.
//!
//! Its maps are smaller than the gateway allows, so that a realm's entries, an override's and those of two ceilings
//! always fit together. Otherwise a team could fill a map to have its ceiling refused.

use std::collections::BTreeMap;

use lapgate_proto::{
    quota::{MAX_BYTES, MAX_COUNT, MAX_MS},
    quota_keys::QuotaKeys,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A count from 1 to `MAX_COUNT`, and a window.
const RATE: &str = "^([1-9][0-9]{0,8}|1000000000)/(second|minute|hour)$";

/// Budgets and policy, counted over all replicas.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.maxSessions) || !has(self.maxUnauthenticatedSessions) || self.maxUnauthenticatedSessions <= self.maxSessions",
    "message": "maxUnauthenticatedSessions may be at most maxSessions",
}]))]
pub struct Quota {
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
    /// open allows every call, readOnly none that acts, and closed none at all. Tabs stay connected. The gateway's default is open.
    #[schemars(extend("enum" = ["open", "readOnly", "closed"]))]
    pub mode: Option<String>,
    /// Rules by an action's name, in which * stands for any text. Every rule that matches applies.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = name_rules()))]
    pub actions: BTreeMap<String, ActionRule>,
    /// What differs for the users whose identity names a tier, by the tier's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32, "x-kubernetes-validations" = name_rules()))]
    pub tiers: BTreeMap<String, Tier>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ActionRule {
    /// Refuses the action, and leaves it out of lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deny: bool,
    /// How often each user, or each pairing that has none, may run it: N/second, N/minute or N/hour.
    #[schemars(pattern(RATE))]
    pub rate: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tier {
    /// Takes the place of the general callRate.
    #[schemars(pattern(RATE))]
    pub call_rate: Option<String>,
    /// Each takes the place of the general rule with the same name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32, "x-kubernetes-validations" = name_rules()))]
    pub actions: BTreeMap<String, ActionRule>,
}

fn name_rules() -> Value {
    json!([{
        "rule": "self.all(name, name != '' && size(bytes(name)) <= 128)",
        "message": "a name must have 1 to 128 bytes",
    }])
}

impl Quota {
    /// As the gateway reads them.
    pub fn keys(&self) -> Result<QuotaKeys, serde_json::Error> {
        serde_json::from_value(serde_json::to_value(self)?)
    }
}

#[cfg(test)]
mod tests {
    use lapgate_proto::quota::QuotaSpec;

    use super::*;

    #[test]
    fn the_schema_and_the_gateway_agree_on_every_key_and_range() {
        let schema = schemars::schema_for!(Quota).to_value();
        let keys = serde_json::to_value(QuotaSpec::default()).unwrap();
        for key in keys.as_object().unwrap().keys() {
            let gateway_takes =
                |value: f64| serde_json::from_value::<QuotaSpec>(json!({ key: value })).is_ok();
            let field = &schema["properties"][key];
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
            "maxStoredBytes": 10, "mode": "readOnly", "actions": { "a": { "deny": true, "rate": "3/hour" } },
            "tiers": { "gold": { "callRate": "4/hour", "actions": { "b": { "deny": false, "rate": "5/hour" } } } },
        });
        let quota: Quota = serde_json::from_value(keys.clone()).unwrap();
        assert_eq!(json!(quota.keys().unwrap()), keys);
    }
}
