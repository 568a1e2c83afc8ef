//! What a realm lets assistants do. `docs/policy.md` describes each key.

use std::{collections::BTreeMap, fmt, marker::PhantomData, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{
    admin, pattern,
    quota::{InvalidQuota, Rate},
    text::clip,
};

/// The most entries in one map of actions or tiers.
pub const MAX_ENTRIES: usize = 256;
pub const MAX_NAME_BYTES: usize = 128;

/// From the most lenient to the strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Open,
    ReadOnly,
    Closed,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::ReadOnly => "readOnly",
            Self::Closed => "closed",
        }
    }
}

impl FromStr for Mode {
    type Err = InvalidQuota;

    fn from_str(text: &str) -> Result<Self, InvalidQuota> {
        let found = [Self::Open, Self::ReadOnly, Self::Closed].into_iter().find(|mode| mode.as_str() == text);
        found.ok_or_else(|| {
            InvalidQuota(format!("{:?} is no mode; write open, readOnly or closed", clip(text)))
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ActionRule {
    pub deny: bool,
    pub rate: Option<Rate>,
}

/// By pattern.
pub type ActionRules = BTreeMap<String, ActionRule>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Tier {
    pub call_rate: Option<Rate>,
    #[serde(deserialize_with = "by_name")]
    pub actions: ActionRules,
}

/// As JSON it has only the keys that are set.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub actions: ActionRules,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tiers: BTreeMap<String, Tier>,
}

impl Policy {
    /// An entry replaces the one of its name in `base`, so that adding a rule in a hurry lifts no other.
    pub fn over(&self, base: &Self) -> Self {
        let mut merged = base.clone();
        merged.mode = self.mode.or(base.mode);
        merged.actions.extend(self.actions.clone());
        merged.tiers.extend(self.tiers.clone());
        merged
    }

    /// Every rule that applies to an action, with its pattern. A tier's rule replaces the one with the same pattern.
    pub fn rules_for<'a>(
        &'a self,
        tier: &str,
        action: &'a str,
    ) -> impl Iterator<Item = (&'a str, ActionRule)> {
        let own = self.tiers.get(tier).map(|tier| &tier.actions);
        let shared =
            self.actions.iter().filter(move |(name, _)| own.is_none_or(|own| !own.contains_key(*name)));
        let rules = own.into_iter().flatten().chain(shared).map(|(name, rule)| (name.as_str(), *rule));
        rules.filter(move |(name, _)| pattern::matches(name, action))
    }
}

fn add_entry<T>(entries: &mut BTreeMap<String, T>, name: String, value: T) -> Result<(), InvalidQuota> {
    let problem = if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        format!("a name must have 1 to {MAX_NAME_BYTES} bytes")
    } else if entries.contains_key(&name) {
        format!("`{name}` is given twice")
    } else if entries.len() == MAX_ENTRIES {
        format!("there may be at most {MAX_ENTRIES} entries")
    } else {
        entries.insert(name, value);
        return Ok(());
    };
    Err(InvalidQuota(problem))
}

/// Unlike a plain map it refuses a repeated name, and takes a section whose lines are all commented out.
pub(crate) fn by_name<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    struct Entries<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Entries<T> {
        type Value = BTreeMap<String, T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a mapping of names to settings")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(BTreeMap::new())
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut entries = BTreeMap::new();
            while let Some((name, value)) = map.next_entry()? {
                add_entry(&mut entries, name, value).map_err(de::Error::custom)?;
            }
            Ok(entries)
        }
    }
    deserializer.deserialize_any(Entries(PhantomData))
}

fn entries_from_wire<Wire, T>(
    key: &str,
    wire: &BTreeMap<String, Wire>,
    read: impl Fn(&Wire) -> Result<T, InvalidQuota>,
) -> Result<BTreeMap<String, T>, InvalidQuota> {
    let mut entries = BTreeMap::new();
    for (name, value) in wire {
        let added = read(value).and_then(|value| add_entry(&mut entries, name.clone(), value));
        added.map_err(|error| InvalidQuota(format!("{key}.{}: {error}", clip(name))))?;
    }
    Ok(entries)
}

fn rules_from_wire(wire: &BTreeMap<String, admin::ActionRule>) -> Result<ActionRules, InvalidQuota> {
    entries_from_wire("actions", wire, |rule| {
        Ok(ActionRule { deny: rule.deny, rate: rule.rate.as_deref().map(str::parse).transpose()? })
    })
}

fn rules_to_wire(rules: &ActionRules) -> BTreeMap<String, admin::ActionRule> {
    let to_wire = |rule: &ActionRule| admin::ActionRule {
        deny: rule.deny,
        rate: rule.rate.map(|rate| rate.to_string()),
    };
    rules.iter().map(|(name, rule)| (name.clone(), to_wire(rule))).collect()
}

impl TryFrom<&admin::Quota> for Policy {
    type Error = InvalidQuota;

    fn try_from(wire: &admin::Quota) -> Result<Self, InvalidQuota> {
        Ok(Self {
            mode: wire.mode.as_deref().map(str::parse).transpose()?,
            actions: rules_from_wire(&wire.actions)?,
            tiers: entries_from_wire("tiers", &wire.tiers, |tier| {
                let call_rate = tier.call_rate.as_deref().map(str::parse).transpose()?;
                Ok(Tier { call_rate, actions: rules_from_wire(&tier.actions)? })
            })?,
        })
    }
}

impl Policy {
    /// The admin API's message, with the policy's keys added to those of `budgets`.
    pub fn to_wire(&self, budgets: impl Into<admin::Quota>) -> admin::Quota {
        let to_wire = |tier: &Tier| admin::Tier {
            call_rate: tier.call_rate.map(|rate| rate.to_string()),
            actions: rules_to_wire(&tier.actions),
        };
        admin::Quota {
            mode: self.mode.map(|mode| mode.as_str().into()),
            actions: rules_to_wire(&self.actions),
            tiers: self.tiers.iter().map(|(name, tier)| (name.clone(), to_wire(tier))).collect(),
            ..budgets.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(json: &str) -> Policy {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn an_override_replaces_entries_by_name_and_keeps_the_others() {
        let base = policy(r#"{"mode":"readOnly","actions":{"a":{"deny":true},"b":{"deny":true}}}"#);
        let expected = policy(r#"{"mode":"readOnly","actions":{"a":{},"b":{"deny":true},"c":{}}}"#);
        assert_eq!(policy(r#"{"actions":{"a":{},"c":{}}}"#).over(&base), expected);
    }

    #[test]
    fn every_matching_rule_applies_and_a_tier_replaces_only_its_namesakes() {
        let policy = policy(
            r#"{"actions":{"pay/*":{"deny":true},"*":{"rate":"9/hour"},"other":{}},
                "tiers":{"gold":{"actions":{"pay/*":{}}}}}"#,
        );
        let denials = |tier| {
            policy.rules_for(tier, "pay/out").map(|(name, rule)| (name, rule.deny)).collect::<Vec<_>>()
        };
        assert_eq!(denials("unknown"), [("*", false), ("pay/*", true)]);
        assert_eq!(denials("gold"), [("pay/*", false), ("*", false)]);
    }
}
