//! The second opinion on JSON: a plain tree, against which the parsers that keep raw text are compared.

use lapgate_proto::json::Raw;
use serde_json::Value;

/// `None` for text that is not JSON, and for JSON that only raw text can hold: unpaired surrogates, huge
/// numbers, deep nesting, and the key by which serde_json marks a raw value.
pub fn tree(json: &str) -> Option<Value> {
    if json.contains("private::RawValue") {
        return None;
    }
    serde_json::from_str(json).ok()
}

pub fn tree_of(raw: Option<Raw<'_>>) -> Option<Value> {
    tree(raw?.json())
}

#[track_caller]
pub fn assert_json(text: &str) {
    assert!(Raw::parse(text).is_some(), "wrote text that is not JSON: {text}");
}
