//! What a tool returns. A failure starts as the original's does, and goes on to say what to do next.

use std::{borrow::Cow, fmt::Write};

use lapgate_proto::json::{Fields, Object};

use crate::{refusal::Refusal, telemetry::audit::clip};

/// A JSON answer, or a text that says why there is none.
pub type ToolResult = Result<String, String>;

pub const DISCONNECTED: &str = r#"{"status":"disconnected"}"#;
pub const HOW_TO_CONNECT: &str = "call connect_session with the token from the user's snippet (ask the user for it if \
    the chat has none), and pass the session_handle that it returns to every other tool.";
pub const HANDLE_ENDED: &str = "this session_handle has expired or was ended. Call connect_session again with the \
    user's token, and use the new handle.";
pub const NEED_NEW_TOKEN: &str =
    "To go on, ask the user to connect again in the app and to paste the new snippet.";

pub fn render(result: ToolResult) -> String {
    let content = |text: &str| {
        Object::new().raw(
            "content",
            &["[", &Object::new().value("type", "text").value("text", text).finish(), "]"].concat(),
        )
    };
    match result {
        Ok(answer) => {
            // Before 2026-07-28, structured content must be an object.
            let answer =
                if answer.starts_with('{') { answer } else { Object::new().raw("value", &answer).finish() };
            content(&answer).raw("structuredContent", &answer)
        }
        Err(text) => content(&text).value("isError", true),
    }
    .finish()
}

/// The result of `connect_session`, from the answer of `/observe`.
pub fn connected(observed: &str, handle: &str) -> String {
    let seen = Fields::parse(observed).unwrap_or_default();
    let description = seen.object("description").unwrap_or_default();
    let head = Object::new()
        .value("status", "connected")
        .value("session_handle", handle)
        .optional("appName", description.get("name"))
        .optional("appVersion", description.get("version"));
    ["state", "actions", "description", "context"]
        .into_iter()
        .fold(head, |result, key| result.optional(key, seen.get(key)))
        .finish()
}

/// From the answer of `/observe`.
pub fn schema_hash(observed: &str) -> String {
    let description = Fields::parse(observed).and_then(|seen| seen.object("description"));
    clip(&description.and_then(|description| description.text("schemaHash")).unwrap_or_default()).to_owned()
}

pub fn with_schema_change(observed: String, was: &str, now: &str) -> String {
    let note = format!(
        "App schema changed (was {was}, now {now}). Read the description and actions in this result before you send \
         another message."
    );
    Object::reopen(observed).value("schemaChanged", true).value("schemaChangedNote", note).finish()
}

/// A LAP error response.
pub struct LapError {
    /// 0 if no response came.
    pub status: u16,
    /// The JSON value of `error`.
    pub error: String,
    pub retry_after_seconds: Option<u64>,
}

impl From<&Refusal> for LapError {
    fn from(refusal: &Refusal) -> Self {
        let (status, error) = (refusal.class().0.as_u16(), refusal.error_json());
        Self { status, error, retry_after_seconds: refusal.retry_after_seconds() }
    }
}

impl LapError {
    /// `what` names the step that failed.
    pub fn explain(&self, what: &str) -> String {
        let error = Fields::parse(&self.error).unwrap_or_default();
        let code = error.text("code").unwrap_or_else(|| self.status.to_string().into());
        let mut text = format!("{what} failed: status={} code={code}", self.status);
        // Writing to a string cannot fail.
        if let Some(detail) = error.text("detail") {
            let _ = write!(text, " — {detail}");
        }
        for (key, value) in ["reconnect", "retryAfterMs", "delivery"]
            .into_iter()
            .filter_map(|key| Some((key, error.get(key)?)))
        {
            let _ = write!(text, " {key}={}", value.text().unwrap_or(value.json().into()));
        }
        text + "\n" + &self.advice(&code, &error)
    }

    fn advice(&self, code: &str, error: &Fields<'_>) -> Cow<'static, str> {
        let asked_wait =
            error.get("retryAfterMs").and_then(|ms| ms.number()).map(|ms| (ms / 1000.0).ceil() as u64);
        let wait = self.retry_after_seconds.or(asked_wait).unwrap_or(5);
        match (self.status, code) {
            _ if error.get("delivery").is_some() => {
                "It may or may not have run. Do not simply repeat it: observe the app, or use describe_recent_actions, first."
            }
            (401 | 403, _) => return format!("The token has expired or was revoked. {NEED_NEW_TOKEN}").into(),
            (_, "paused") if error.text("reconnect").is_some_and(|hint| hint != "pending") => {
                return format!("The app's tab is gone. {NEED_NEW_TOKEN}").into();
            }
            (_, "paused") => {
                return format!(
                    "The app's tab is closed or reloading, and may be back within {wait} s. Try again shortly; if it \
                     stays away, ask the user to open the app."
                )
                .into();
            }
            (429 | 503, _) => return format!("Wait {wait} s, then try again.").into(),
            (504, _) => "The tab did not answer. Try again; if it stays silent, ask the user to bring it to the front.",
            (_, "too-large") => "Read a smaller part, with get_state or query_state and a path.",
            (400 | 413, _) | (_, "invalid") => "Correct the arguments and call it again.",
            (0 | 300..=499, _) => "Check the url against the user's snippet, and ask the user whether the app's server is up.",
            _ => "The app reported this error. Look at it with observe before you try again, and tell the user if it persists.",
        }
        .into()
    }
}
