//! A LAP error response: the gateway writes them, and the bridge reads those of any server.

use crate::json::{Fields, Object, Raw};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LapError {
    /// The HTTP status, or 0 if no response came.
    pub status: u16,
    pub code: Option<String>,
    pub detail: Option<String>,
    /// With `paused`: whether the tab may come back.
    pub reconnect: Option<String>,
    pub retry_after_ms: Option<u64>,
    /// The message had left, and may have run.
    pub delivery_unknown: bool,
    /// The `Retry-After` header.
    pub retry_after_seconds: Option<u64>,
}

impl LapError {
    /// From the object under a response's `error`.
    pub fn read(status: u16, error: &Fields<'_>) -> Self {
        let text = |key| error.text(key).map(String::from);
        Self {
            status,
            code: text("code"),
            detail: text("detail"),
            reconnect: text("reconnect"),
            retry_after_ms: error.get("retryAfterMs").and_then(Raw::number).map(|ms| ms.ceil() as u64),
            delivery_unknown: error.get("delivery").is_some(),
            retry_after_seconds: None,
        }
    }

    /// The object under a response's `error`.
    pub fn json(&self) -> String {
        Object::new()
            .value_if_some("code", self.code.as_ref())
            .value_if_some("reconnect", self.reconnect.as_ref())
            .value_if_some("retryAfterMs", self.retry_after_ms)
            .value_if_some("detail", self.detail.as_ref())
            .value_if_some("delivery", if self.delivery_unknown { Some("unknown") } else { None })
            .finish()
    }
}
