//! A quota override as Redis holds it, for releases older and newer than the one that wrote it.
//!
//! The first release refuses an override with a key that it does not know, and then never becomes ready.
//! So its keys are stored in one value and every later key in another, which it does not read.

use lapgate_proto::{policy::Policy, quota::QuotaSpec, quota_keys::QuotaKeys};
use serde_json::{Map, Value};

/// The keys that the first release knows. Never add to this list.
const FIRST_KEYS: [&str; 11] = [
    "maxSessions",
    "maxUnauthenticatedSessions",
    "maxSessionsPerIdentity",
    "unauthenticatedMaxLifetimeMs",
    "idleTtlMs",
    "maxResurrectableSessions",
    "rescueWindowMs",
    "maxPairings",
    "maxPairingsPerUser",
    "allocateRate",
    "callRate",
];

type Keys = Map<String, Value>;

/// Each part is a JSON object.
#[derive(Debug, Default, PartialEq)]
pub struct StoredQuota {
    pub first_keys: String,
    /// Empty when none is set, so that such an override is stored just as the first release stores it.
    pub later_keys: String,
}

impl StoredQuota {
    pub fn of(spec: &QuotaSpec, policy: &Policy) -> Self {
        match serde_json::to_value(QuotaKeys { budgets: *spec, policy: policy.clone() }) {
            Ok(Value::Object(keys)) => Self::split(keys),
            _ => Self::default(),
        }
    }

    fn split(keys: Keys) -> Self {
        let (first, mut later): (Keys, Keys) =
            keys.into_iter().partition(|(key, _)| FIRST_KEYS.contains(&key.as_str()));
        later.retain(|_, value| !value.is_null());
        Self {
            first_keys: Value::Object(first).to_string(),
            later_keys: if later.is_empty() { String::new() } else { Value::Object(later).to_string() },
        }
    }

    /// Leaves out each key and value that this release does not know. `None` if it is no override at all.
    pub fn read(&self) -> Option<QuotaKeys> {
        let first: Keys = serde_json::from_str(&self.first_keys).ok()?;
        let later: Keys = serde_json::from_str(&self.later_keys).unwrap_or_default();
        let known: Keys =
            first.into_iter().chain(later).filter(|(key, value)| is_known(key, value)).collect();
        serde_json::from_value(Value::Object(known)).ok()
    }
}

fn is_known(key: &str, value: &Value) -> bool {
    serde_json::from_value::<QuotaKeys>(serde_json::json!({ key: value })).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(json: &str) -> StoredQuota {
        StoredQuota::split(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn a_later_key_stays_out_of_what_the_first_release_reads() {
        let stored = split(r#"{"maxSessions":3,"maxStoredBytes":9,"mode":null,"callRate":null}"#);
        assert_eq!(stored.first_keys, r#"{"maxSessions":3,"callRate":null}"#);
        assert_eq!(stored.later_keys, r#"{"maxStoredBytes":9}"#);
        assert_eq!(split(r#"{"maxSessions":3,"mode":null}"#).later_keys, "");
    }

    #[test]
    fn what_this_release_does_not_know_is_left_out() {
        let stored = StoredQuota {
            first_keys: r#"{"maxSessions":3,"idleTtlMs":5,"callRate":"5/day","unheardOf":{}}"#.into(),
            later_keys: r#"{"maxPairings":7,"idleTtlMs":"for ever","unheardOf":1}"#.into(),
        };
        let known = serde_json::from_str(r#"{"maxSessions":3,"idleTtlMs":5,"maxPairings":7}"#).unwrap();
        assert_eq!(stored.read(), Some(known));
    }
}
