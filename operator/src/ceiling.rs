//! Folds ceilings into a team's quota, since the gateway knows none. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use lapgate_proto::{
    policy::{ActionRule, ActionRules, Policy, Tier},
    quota::{Bounded, Quota, QuotaSpec, Rate},
    quota_keys::QuotaKeys,
};
use serde_json::{Value, json};

/// Calls a macro with the budgets that are numbers, and then those that are rates.
macro_rules! with_budgets {
    ($apply:ident) => {
        $apply!(
            max_sessions, max_unauthenticated_sessions, max_sessions_per_identity, unauthenticated_max_lifetime_ms,
            idle_ttl_ms, max_resurrectable_sessions, rescue_window_ms, max_pairings, max_pairings_per_user,
            max_stored_bytes;
            allocate_rate, call_rate
        )
    };
}

#[derive(Debug)]
pub struct Capped {
    pub keys: QuotaKeys,
    /// The names of the keys that now allow less.
    pub lowered: Vec<String>,
}

/// A realm's own quota, allowing nothing that any of `ceilings` does not.
pub fn cap(own: &QuotaKeys, ceilings: &[&QuotaKeys]) -> Capped {
    let keys = ceilings.iter().fold(own.clone(), |keys, ceiling| QuotaKeys {
        budgets: cap_budgets(&keys.budgets, &ceiling.budgets),
        policy: cap_policy(&keys, ceiling),
    });
    Capped { lowered: lowered(own, &keys), keys }
}

/// An override that keeps a realm whose own quota is `base` under `ceilings`, whether or not `base` was capped.
pub fn cap_override(own: &QuotaKeys, base: &QuotaKeys, ceilings: &[&QuotaKeys]) -> Capped {
    if ceilings.is_empty() {
        return Capped { keys: own.clone(), lowered: Vec::new() };
    }
    macro_rules! merge {
        ($($($key:ident),*);*) => {
            QuotaSpec { $($($key: own.budgets.$key.or(base.budgets.$key),)*)* }
        };
    }
    let merged = QuotaKeys { budgets: with_budgets!(merge), policy: own.policy.over(&base.policy) };
    let Capped { keys: QuotaKeys { budgets: all, mut policy }, lowered } = cap(&merged, ceilings);

    // What neither the override nor a ceiling names is left to the realm. Any tier could get around a ceiling.
    let sources = || ceilings.iter().copied().chain([own]);
    macro_rules! named {
        ($($($key:ident),*);*) => {
            QuotaSpec { $($($key: all.$key.filter(|_| sources().any(|keys| keys.budgets.$key.is_some())),)*)* }
        };
    }
    let mut budgets = with_budgets!(named);
    if budgets.max_unauthenticated_sessions.is_some() {
        // The gateway checks the share against the total, so it must see the total that was used here.
        budgets.max_sessions = all.max_sessions;
    }
    policy.mode = policy.mode.filter(|_| sources().any(|keys| keys.policy.mode.is_some()));
    policy.actions.retain(|pattern, _| sources().any(|keys| keys.policy.actions.contains_key(pattern)));
    Capped { keys: QuotaKeys { budgets, policy }, lowered }
}

fn with_defaults(budgets: &QuotaSpec) -> Quota {
    budgets.over(&QuotaSpec::default())
}

fn cap_budgets(own: &QuotaSpec, ceiling: &QuotaSpec) -> QuotaSpec {
    let mut capped = *own;
    // Defaults are read key by key, as some follow maxSessions, which comes first.
    macro_rules! lower {
        ($($number:ident),*; $($rate:ident),*) => {
            $(if let Some(limit) = ceiling.$number {
                let least = with_defaults(&capped).$number.min(limit.get());
                capped.$number = Some(Bounded::new(least).unwrap_or(limit));
            })*
            $(if let Some(limit) = ceiling.$rate {
                capped.$rate = Some(slower(with_defaults(&capped).$rate, limit));
            })*
        };
    }
    with_budgets!(lower);
    if capped.max_unauthenticated_sessions.is_some() {
        // Reading it back holds it to maxSessions.
        capped.max_unauthenticated_sessions =
            Bounded::new(with_defaults(&capped).max_unauthenticated_sessions).ok();
    }
    capped
}

fn cap_policy(own: &QuotaKeys, ceiling: &QuotaKeys) -> Policy {
    let general = union(&own.policy.actions, &ceiling.policy.actions).map(|pattern| {
        (pattern.clone(), stricter(own.policy.actions.get(pattern), ceiling.policy.actions.get(pattern)))
    });
    let tiers = union(&own.policy.tiers, &ceiling.policy.tiers)
        .map(|name| (name.clone(), cap_tier(name, own, ceiling)));
    Policy {
        mode: own.policy.mode.max(ceiling.policy.mode),
        actions: general.collect(),
        tiers: tiers.collect(),
    }
}

/// Whatever a tier sets replaces the general key, so each is held to what the ceiling allows a user of that tier.
fn cap_tier(name: &str, own: &QuotaKeys, ceiling: &QuotaKeys) -> Tier {
    let tier_of = |keys: &QuotaKeys| keys.policy.tiers.get(name).cloned().unwrap_or_default();
    let (own_tier, ceiling_tier) = (tier_of(own), tier_of(ceiling));
    let (own_rate, own_rules) = for_tier(own, name);
    let (_, ceiling_rules) = for_tier(ceiling, name);
    let limit = ceiling_tier.call_rate.or(ceiling.budgets.call_rate);
    let sets_rate = own_tier.call_rate.is_some() || ceiling_tier.call_rate.is_some();
    let actions = union(&own_tier.actions, &ceiling_tier.actions)
        .map(|pattern| (pattern.clone(), stricter(own_rules.get(pattern), ceiling_rules.get(pattern))));
    Tier {
        call_rate: sets_rate.then(|| limit.map_or(own_rate, |limit| slower(own_rate, limit))),
        actions: actions.collect(),
    }
}

/// The call rate and the rules that a user of this tier gets.
fn for_tier(keys: &QuotaKeys, name: &str) -> (Rate, ActionRules) {
    let tier = keys.policy.tiers.get(name).cloned().unwrap_or_default();
    let mut rules = keys.policy.actions.clone();
    rules.extend(tier.actions);
    (tier.call_rate.unwrap_or(with_defaults(&keys.budgets).call_rate), rules)
}

fn union<'a, T>(
    one: &'a BTreeMap<String, T>,
    other: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = &'a String> {
    one.keys().chain(other.keys()).collect::<BTreeSet<_>>().into_iter()
}

fn stricter(one: Option<&ActionRule>, other: Option<&ActionRule>) -> ActionRule {
    let rules = || one.into_iter().chain(other);
    ActionRule {
        deny: rules().any(|rule| rule.deny),
        rate: rules().filter_map(|rule| rule.rate).reduce(slower),
    }
}

/// The fastest rate that exceeds neither, over an hour or in one burst. It may be a third: 1000/hour under 10/second
/// is 10/minute.
fn slower(one: Rate, other: Rate) -> Rate {
    let burst = u64::from(one.count().min(other.count()));
    let per_hour = one.per_hour().min(other.per_hour());
    let candidates =
        [("second", 3600), ("minute", 60), ("hour", 1)].into_iter().filter_map(|(window, in_hour)| {
            format!("{}/{window}", burst.min(per_hour / in_hour)).parse::<Rate>().ok()
        });
    candidates.max_by_key(|rate| (rate.per_hour(), rate.count())).unwrap_or(other)
}

fn lowered(own: &QuotaKeys, capped: &QuotaKeys) -> Vec<String> {
    let general = |keys: &QuotaKeys| -> Value {
        let mode = Some(keys.policy.mode.unwrap_or_default());
        let policy = Policy { mode, actions: keys.policy.actions.clone(), tiers: BTreeMap::new() };
        json!(policy.to_wire(with_defaults(&keys.budgets)))
    };
    let (before, after) = (general(own), general(capped));
    let changed = after.as_object().into_iter().flatten().filter(|(key, value)| before[key] != **value);
    let mut names: Vec<String> = changed.map(|(key, _)| key.clone()).collect();
    if capped.policy.tiers.keys().any(|name| for_tier(own, name) != for_tier(capped, name)) {
        names.push("tiers".into());
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(value: Value) -> QuotaKeys {
        serde_json::from_value(value).unwrap()
    }

    fn capped(own: Value, ceiling: Value) -> QuotaKeys {
        cap(&keys(own), &[&keys(ceiling)]).keys
    }

    #[test]
    fn each_key_of_a_ceiling_is_the_least_of_it_and_the_own_value_or_default() {
        let own = keys(json!({ "maxSessions": 500, "maxPairings": 5, "idleTtlMs": 7, "mode": "closed" }));
        let named = keys(json!({ "maxSessions": 200, "maxPairings": 9, "maxPairingsPerUser": 99 }));
        let every = keys(json!({ "maxSessions": 100, "maxStoredBytes": 0, "mode": "readOnly" }));
        let capped = cap(&own, &[&named, &every]);
        let expected = json!({
            "maxSessions": 100, "maxPairings": 5, "maxPairingsPerUser": 32, "idleTtlMs": 7, "maxStoredBytes": 0,
            "mode": "closed",
        });
        assert_eq!(capped.keys, keys(expected));
        assert_eq!(capped.lowered, ["maxSessions", "maxResurrectableSessions", "maxStoredBytes"]);
    }

    #[test]
    fn a_ceiling_that_is_not_reached_lowers_nothing() {
        let ceiling =
            json!({ "maxSessions": 99, "mode": "open", "tiers": { "gold": { "callRate": "9000/minute" } } });
        assert!(cap(&QuotaKeys::default(), &[&keys(ceiling)]).lowered.is_empty());
    }

    #[test]
    fn the_anonymous_share_follows_a_lowered_total() {
        assert_eq!(
            capped(
                json!({ "maxSessions": 50, "maxUnauthenticatedSessions": 40 }),
                json!({ "maxSessions": 10 })
            ),
            keys(json!({ "maxSessions": 10, "maxUnauthenticatedSessions": 10 })),
        );
    }

    #[test]
    fn a_rate_exceeds_its_ceiling_neither_over_time_nor_in_a_burst() {
        for (own, limit, expected) in [
            ("60/minute", "600/minute", "60/minute"),
            ("900/minute", "600/minute", "600/minute"),
            ("20/second", "600/minute", "10/second"),
            ("36000/hour", "10/second", "10/second"),
            ("1000/hour", "10/second", "10/minute"),
            ("1/second", "5/hour", "1/hour"),
        ] {
            assert_eq!(slower(own.parse().unwrap(), limit.parse().unwrap()).to_string(), expected);
        }
    }

    #[test]
    fn a_ceilings_rules_are_added_and_no_tier_gets_around_them() {
        let own = json!({
            "actions": { "refund": { "rate": "9/hour" }, "own": { "deny": true } },
            "tiers": { "vip": { "callRate": "9000/minute", "actions": { "admin/*": {}, "refund": {}, "own": {} } } },
        });
        let ceiling = json!({
            "callRate": "100/minute", "actions": { "admin/*": { "deny": true }, "refund": { "rate": "5/hour" } },
        });
        let expected = json!({
            "callRate": "100/minute",
            "actions": { "admin/*": { "deny": true }, "refund": { "rate": "5/hour" }, "own": { "deny": true } },
            "tiers": { "vip": {
                "callRate": "100/minute",
                "actions": { "admin/*": { "deny": true }, "refund": { "rate": "5/hour" }, "own": {} },
            } },
        });
        assert_eq!(capped(own, ceiling), keys(expected));
    }

    #[test]
    fn a_ceilings_tier_binds_that_tier_and_lifts_nothing_of_the_teams() {
        let own = json!({ "actions": { "a": { "deny": true } }, "tiers": { "gold": { "callRate": "9000/minute" } } });
        let ceiling = json!({ "callRate": "100/minute", "tiers": {
            "gold": { "callRate": "6000/minute", "actions": { "a": {} } },
            "free": { "callRate": "10/minute" },
        } });
        let expected = json!({ "callRate": "100/minute", "actions": { "a": { "deny": true } }, "tiers": {
            "gold": { "callRate": "6000/minute", "actions": { "a": { "deny": true } } },
            "free": { "callRate": "10/minute" },
        } });
        assert_eq!(capped(own, ceiling), keys(expected));
    }

    #[test]
    fn an_override_lifts_no_ceiling_and_leaves_other_keys_to_the_realm() {
        let base = keys(json!({ "maxPairings": 5, "idleTtlMs": 7, "actions": { "own": { "deny": true } } }));
        let own = keys(
            json!({ "maxSessions": 500, "mode": "open", "actions": { "a": {} }, "tiers": { "free": {} } }),
        );
        let ceiling = keys(json!({
            "maxSessions": 100, "maxPairings": 9, "mode": "readOnly", "actions": { "a": { "deny": true } },
            "tiers": { "free": { "actions": { "b": { "deny": true } } } },
        }));
        let mut expected = ceiling.clone();
        expected.budgets.max_pairings = base.budgets.max_pairings;
        assert_eq!(cap_override(&own, &base, &[&ceiling]).keys, expected);
        assert_eq!(cap_override(&own, &base, &[]).keys, own);
    }
}
