//! A body is accepted exactly when it is JSON-RPC, is read as a JSON tree of it reads, and can be answered.
#![no_main]

use lapgate_fuzz::{assert_json, tree, tree_of};
use lapgate_proto::jsonrpc::{self, MAX_BATCH, Payload};
use serde_json::Value;

fn is_message(message: &Value) -> bool {
    let is_request = |method: &Value| {
        method.is_string()
            && message.get("id").is_none_or(|id| id.is_string() || id.is_number())
            && (message["params"].is_null() || message["params"].is_object())
    };
    let is_response = message.get("result").or(message.get("error")).is_some();
    message["jsonrpc"] == "2.0" && message.get("method").map_or(is_response, is_request)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let messages = match Payload::parse(bytes) {
        Ok(Payload::One(message)) => vec![message],
        Ok(Payload::Batch(messages)) => messages,
        Err(error) => {
            assert_json(&error.response(None));
            Vec::new()
        }
    };
    for id in messages.iter().filter_map(|message| message.id) {
        let response = jsonrpc::response(id.json(), "{}");
        assert_json(&lapgate_proto::json::one_line(response));
    }

    let Ok(text) = str::from_utf8(bytes) else { return assert!(messages.is_empty()) };
    let expected = match tree(text) {
        Some(Value::Array(items)) => items,
        Some(message) => vec![message],
        None if messages.is_empty() => return,
        None => return assert_json(text),
    };
    let is_valid = expected.len() <= MAX_BATCH && expected.iter().all(is_message);
    assert_eq!(messages.len(), if is_valid { expected.len() } else { 0 });
    for (message, expected) in messages.iter().zip(&expected) {
        let Some(method) = expected["method"].as_str() else {
            assert!(message.id.is_none(), "a client's response must get no answer");
            continue;
        };
        assert_eq!(message.method, method);
        assert_eq!(tree_of(message.id).as_ref(), expected.get("id"));
        for (key, value) in expected["params"].as_object().into_iter().flatten() {
            assert_eq!(tree_of(message.params.get(key)).as_ref(), Some(value));
        }
    }
});
