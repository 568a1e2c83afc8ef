//! The fingerprint by which a server notices that an app's messages have changed.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub fn schema_hash(messages: &Value, state: &Value, annotations: &Value) -> String {
    let parts = json!({ "msgSchema": sorted(messages), "stateSchema": sorted(state), "msgAnnotations": sorted(annotations) });
    hex::encode(&Sha256::digest(parts.to_string())[..16])
}

/// Keys in the order of a JavaScript object that was filled in sorted order: array indexes come first.
fn sorted(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(sorted).collect(),
        Value::Object(entries) => {
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_cached_key(|(key, _)| {
                let index = key.parse::<u32>().ok().filter(|index| index.to_string() == **key);
                (index.unwrap_or(u32::MAX), key.encode_utf16().collect::<Vec<_>>())
            });
            entries.into_iter().map(|(key, value)| (key.clone(), sorted(value))).collect()
        }
        other => other.clone(),
    }
}
