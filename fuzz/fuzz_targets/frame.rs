//! A tab's frame is accepted exactly when it is well typed, and means what a JSON tree of it means.
#![no_main]

use lapgate_fuzz::{assert_json, tree, tree_of};
use lapgate_proto::frames::FromTab;
use serde_json::Value;

fn is_well_typed(frame: &Value) -> bool {
    let strings = |keys: &[&str]| keys.iter().all(|key| frame[key].is_string());
    let absent_or = |key, check: fn(&Value) -> bool| frame.get(key).is_none_or(check);
    match frame["t"].as_str() {
        Some("hello") => {
            strings(&["appName", "appVersion", "schemaHash"]) && absent_or("lapVersion", Value::is_number)
        }
        Some("rpc-reply") => strings(&["id"]),
        Some("rpc-error") => strings(&["id", "code"]) && absent_or("detail", Value::is_string),
        Some("state-update") => strings(&["path"]) && absent_or("id", Value::is_string),
        Some("log-append") => frame["entry"].is_object(),
        Some("confirm-resolved") => {
            strings(&["confirmId"])
                && matches!(frame["outcome"].as_str(), Some("confirmed" | "user-cancelled"))
        }
        _ => false,
    }
}

fn assert_means(parsed: FromTab<'_>, frame: &Value) {
    let same = |key, raw| assert_eq!(tree_of(raw).as_ref(), frame.get(key), "{key}");
    let same_text = |key: &str, text: Option<&str>| assert_eq!(text, frame[key].as_str(), "{key}");
    match parsed {
        FromTab::Hello { description, too_old } => {
            let description = tree(&description).expect("a description as plain as its hello");
            for (ours, theirs) in [("name", "appName"), ("messages", "msgSchema"), ("docs", "docs")] {
                assert_eq!(description.get(ours), frame.get(theirs));
            }
            assert_eq!(too_old, frame["lapVersion"].as_f64().is_some_and(|version| version < 2.0));
        }
        FromTab::Reply { id, result } => {
            same_text("id", Some(&id));
            same("result", result);
        }
        FromTab::Error { id, code, detail } => {
            same_text("id", Some(&id));
            same_text("code", Some(&code));
            same_text("detail", detail.as_deref());
        }
        FromTab::Decision { confirm_id, approved, state_after } => {
            same_text("confirmId", Some(&confirm_id));
            same("stateAfter", state_after);
            assert_eq!(approved, frame["outcome"] == "confirmed");
        }
        FromTab::StateUpdate { id, state_after } => {
            same_text("id", id.as_deref());
            same("stateAfter", state_after);
        }
        FromTab::Log { entry } => same("entry", Some(entry)),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parsed = FromTab::parse(text);
    if parsed.is_some() {
        assert_json(text);
    }
    if let Some(FromTab::Hello { description, .. }) = &parsed {
        assert_json(description);
    }
    let Some(frame) = tree(text) else { return };
    assert_eq!(parsed.is_some(), is_well_typed(&frame));
    if let Some(parsed) = parsed {
        assert_means(parsed, &frame);
    }
});
