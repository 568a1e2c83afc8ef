//! The `KEY=VALUE` words of `lapgate admin quota set`.

use anyhow::{Context, Result};
use lapgate_proto::{admin::Quota, quota_keys::QuotaKeys};
use serde_json::{Map, Value, json};

/// The overrides in `current`, with `settings` on top.
pub fn with_settings(current: Option<Quota>, settings: &[String]) -> Result<Quota> {
    let mut keys = json!(current.unwrap_or_default());
    // The JSON leaves out a map that is empty.
    for map in ["actions", "tiers"] {
        keys[map] = keys.get(map).cloned().unwrap_or(json!({}));
    }
    for setting in settings {
        let (key, value) =
            setting.split_once('=').with_context(|| format!("{setting:?} is not KEY=VALUE"))?;
        let set = |keys: &mut Value| {
            match &mut keys[key] {
                Value::Object(entries) => add_entries(entries, value)?,
                other => *other = value.parse().map_or(json!(value), Value::Number),
            }
            anyhow::Ok(serde_json::from_value::<QuotaKeys>(keys.clone())?)
        };
        set(&mut keys).with_context(|| format!("cannot set {key}"))?;
    }
    Ok((&serde_json::from_value::<QuotaKeys>(keys)?).into())
}

/// The others stay, and a null removes one.
fn add_entries(entries: &mut Map<String, Value>, yaml: &str) -> Result<()> {
    let added: Map<_, _> =
        serde_norway::from_str(yaml).context("write a mapping, such as {refund: {deny: true}}")?;
    entries.extend(added);
    entries.retain(|_, entry| !entry.is_null());
    Ok(())
}
