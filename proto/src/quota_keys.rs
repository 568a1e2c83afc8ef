//! All that a `quota` section may hold. Budgets and policy are two types, since the first is released as `Copy`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    admin,
    policy::{ActionRules, Mode, Policy, Tier, by_name},
    quota::{Count, InvalidQuota, Millis, QuotaSpec, Rate, Size},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Written")]
pub struct QuotaKeys {
    #[serde(flatten)]
    pub budgets: QuotaSpec,
    #[serde(flatten)]
    pub policy: Policy,
}

/// Reading through `flatten` would accept a misspelt key, and lose the line of a bad value.
macro_rules! written {
    ($($budget:ident: $type:ty),*) => {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields, default)]
        struct Written {
            $($budget: Option<$type>,)*
            mode: Option<Mode>,
            #[serde(deserialize_with = "by_name")]
            actions: ActionRules,
            #[serde(deserialize_with = "by_name")]
            tiers: BTreeMap<String, Tier>,
        }

        impl From<Written> for QuotaKeys {
            fn from(Written { $($budget,)* mode, actions, tiers }: Written) -> Self {
                Self { budgets: QuotaSpec { $($budget,)* }, policy: Policy { mode, actions, tiers } }
            }
        }
    };
}

written! {
    max_sessions: Count<1>,
    max_unauthenticated_sessions: Count<1>,
    max_sessions_per_identity: Count<1>,
    unauthenticated_max_lifetime_ms: Millis<1>,
    idle_ttl_ms: Millis<1>,
    max_resurrectable_sessions: Count<0>,
    rescue_window_ms: Millis<0>,
    max_pairings: Count<1>,
    max_pairings_per_user: Count<1>,
    allocate_rate: Rate,
    call_rate: Rate,
    max_stored_bytes: Size<0>
}

impl TryFrom<&admin::Quota> for QuotaKeys {
    type Error = InvalidQuota;

    fn try_from(wire: &admin::Quota) -> Result<Self, InvalidQuota> {
        Ok(Self { budgets: wire.try_into()?, policy: wire.try_into()? })
    }
}

impl From<&QuotaKeys> for admin::Quota {
    fn from(keys: &QuotaKeys) -> Self {
        keys.policy.to_wire(keys.budgets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_survives_the_admin_message_and_json() {
        let json = r#"{"callRate":"1/hour","mode":"closed","actions":{"a/*":{"deny":true,"rate":"2/hour"}},
            "tiers":{"gold":{"callRate":"3/hour","actions":{"b":{"rate":"4/hour"}}}}}"#;
        let keys: QuotaKeys = serde_json::from_str(json).unwrap();
        assert_eq!(keys.policy.tiers["gold"].actions["b"].rate.unwrap().count(), 4);
        assert_eq!(QuotaKeys::try_from(&admin::Quota::from(&keys)).unwrap(), keys);
        assert_eq!(serde_json::from_value::<QuotaKeys>(serde_json::json!(keys)).unwrap(), keys);
    }
}
