//! What a tool returns.

use lapgate_proto::json::{self, Fields, Object};

use crate::errors::ToolError;

/// A JSON answer, or why there is none.
pub type ToolResult = Result<String, ToolError>;

pub const DISCONNECTED: &str = r#"{"status":"disconnected"}"#;

fn with_text(text: &str) -> Object {
    let content = Object::new().value("type", "text").value("text", text).finish();
    Object::new().raw("content", &json::array([content]))
}

/// The result of a `tools/call`.
pub fn render(result: ToolResult) -> String {
    match result {
        Ok(answer) => {
            let answer = json::well_formed(answer);
            // Before 2026-07-28, structured content must be an object.
            let answer =
                if answer.starts_with('{') { answer } else { Object::new().raw("value", &answer).finish() };
            with_text(&answer).raw("structuredContent", &answer).finish()
        }
        Err(error) => with_text(&error.to_string()).value("isError", true).finish(),
    }
}

/// The result of `connect_session`, from the answer of `/observe`.
pub fn connected(observed: &str, handle: &str) -> String {
    let seen = Fields::parse(observed).unwrap_or_default();
    let description = seen.object("description").unwrap_or_default();
    Object::new()
        .value("status", "connected")
        .value("session_handle", handle)
        .optional("appName", description.get("name"))
        .optional("appVersion", description.get("version"))
        .optional("state", seen.get("state"))
        .optional("actions", seen.get("actions"))
        .optional("description", seen.get("description"))
        .optional("context", seen.get("context"))
        .optional("url", seen.get("url"))
        .optional("title", seen.get("title"))
        .optional("sketch", seen.get("sketch"))
        .optional("detail", seen.get("detail"))
        .finish()
}

pub fn with_schema_change(observed: String, was: &str, now: &str) -> String {
    let note = format!(
        "App schema changed (was {was}, now {now}). Read the description and actions in this result before you send \
         another message."
    );
    Object::reopen(observed).value("schemaChanged", true).value("schemaChangedNote", note).finish()
}
