//! What a tool returns.

use lapgate_proto::{
    json::{self, Fields, Object},
    text::clip,
};
use serde::Serialize;

use crate::errors::{NoTab, ToolError};

/// A JSON answer, or why there is none.
pub type ToolResult = Result<String, ToolError>;

pub const DISCONNECTED: &str = r#"{"status":"disconnected"}"#;

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct Text<'a> {
    text: &'a str,
}

/// With room for the text twice, and for its usual share of escapes.
fn with_text(text: &str) -> Object {
    Object::with_capacity(128 + text.len() * 9 / 4).value("content", [Text { text }])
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
        .optional("policy", seen.get("policy"))
        .finish()
}

/// One tab of `list_tabs`, from the answer of `/observe`, which is empty if the tab gave none.
pub fn listed_tab(id: &str, observed: &str) -> String {
    let seen = Fields::parse(observed).unwrap_or_default();
    let app = seen.object("description").and_then(|description| description.text("name"));
    Object::new()
        .value("tab", id)
        .value_if_some("app", app.as_deref().map(clip))
        .value_if_some("title", seen.text("title").as_deref().map(clip))
        .value_if_some("url", seen.text("url").as_deref().map(clip))
        .value_if_some("detail", observed.is_empty().then_some("It did not say what it shows."))
        .finish()
}

pub fn tabs(listed: &[String]) -> String {
    let detail = listed.is_empty().then(|| NoTab::NoneOpen.to_string());
    Object::new().raw("tabs", &json::array(listed)).value_if_some("detail", detail).finish()
}

pub fn with_schema_change(observed: String, was: &str, now: &str) -> String {
    let note = format!(
        "App schema changed (was {was}, now {now}). Read the description and actions in this result before you send \
         another message."
    );
    Object::reopen(observed).value("schemaChanged", true).value("schemaChangedNote", note).finish()
}
