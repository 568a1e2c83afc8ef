//! The messages on a tab's WebSocket.

use std::borrow::Cow;

use crate::json::{Fields, Object, Raw};

pub const LAP_VERSION: u32 = 2;
pub const MAX_FRAME_BYTES: usize = 4 * 1024 * 1024;

pub const HELLO_ACK: &str = r#"{"t":"hello-ack","lapVersion":2,"minClientVersion":2}"#;
pub const ACTIVE: &str = r#"{"t":"active"}"#;
pub const INACTIVE: &str = r#"{"t":"inactive"}"#;
pub const REVOKED: &str = r#"{"t":"revoked"}"#;

const CONVENTIONS: &str = r#"{"dispatchModel":"TEA","confirmationModel":"runtime-mediated","readSurfaces":["state","query_dom","describe_visible_content","describe_context"]}"#;

#[derive(Debug)]
pub enum FromTab<'a> {
    /// `description` is the answer to `/describe`.
    Hello {
        description: String,
        too_old: bool,
    },
    Reply {
        id: Cow<'a, str>,
        result: Option<Raw<'a>>,
    },
    Error {
        id: Cow<'a, str>,
        code: Cow<'a, str>,
        detail: Option<Cow<'a, str>>,
    },
    Decision {
        confirm_id: Cow<'a, str>,
        approved: bool,
        state_after: Option<Raw<'a>>,
    },
    StateUpdate {
        id: Option<Cow<'a, str>>,
        state_after: Option<Raw<'a>>,
    },
    Log {
        entry: Raw<'a>,
    },
}

impl<'a> FromTab<'a> {
    /// `None` for anything that is not a well-typed frame.
    pub fn parse(text: &'a str) -> Option<Self> {
        let frame = Fields::parse(text)?;
        // `None` if the member is there and is not a string.
        let optional_text = |key| match frame.get(key) {
            Some(value) => value.text().map(Some),
            None => Some(None),
        };
        Some(match &*frame.text("t")? {
            "rpc-reply" => Self::Reply { id: frame.text("id")?, result: frame.get("result") },
            "log-append" => Self::Log { entry: frame.get("entry").filter(|entry| entry.is_object())? },
            "rpc-error" => Self::Error {
                id: frame.text("id")?,
                code: frame.text("code")?,
                detail: optional_text("detail")?,
            },
            "state-update" => {
                frame.string("path")?;
                Self::StateUpdate { id: optional_text("id")?, state_after: frame.get("stateAfter") }
            }
            "confirm-resolved" => Self::Decision {
                confirm_id: frame.text("confirmId")?,
                approved: match &*frame.text("outcome")? {
                    "confirmed" => true,
                    "user-cancelled" => false,
                    _ => return None,
                },
                state_after: frame.get("stateAfter"),
            },
            "hello" => {
                let version = match frame.get("lapVersion") {
                    Some(version) => version.number()?,
                    None => LAP_VERSION.into(),
                };
                let description = Object::new()
                    .raw("name", frame.string("appName")?.json())
                    .raw("version", frame.string("appVersion")?.json())
                    .optional("stateSchema", frame.get("stateSchema"))
                    .optional("messages", frame.get("msgSchema"))
                    .optional("docs", frame.get("docs"))
                    .raw("conventions", CONVENTIONS)
                    .raw("schemaHash", frame.string("schemaHash")?.json());
                Self::Hello { description: description.finish(), too_old: version < LAP_VERSION.into() }
            }
            _ => return None,
        })
    }
}

/// `id` and `tool` are ours; `args` is JSON.
pub fn rpc(id: &str, tool: &str, args: &str) -> String {
    [r#"{"t":"rpc","id":""#, id, r#"","tool":""#, tool, r#"","args":"#, args, "}"].concat()
}

/// Says in an `rpc` or `inactive` frame which assistant it is about.
pub fn with_sender(frame: String, by_json: &str) -> String {
    Object::reopen(frame).raw("by", by_json).finish()
}

pub fn watch(id: &str, path_json: Option<&str>) -> String {
    Object::new().value("t", "watch").value("id", id).raw_if_some("path", path_json).finish()
}

pub fn unwatch(id: &str) -> String {
    Object::new().value("t", "unwatch").value("id", id).finish()
}

pub fn confirm_expire(id_json: &str) -> String {
    Object::new().value("t", "confirm-expire").raw("confirmId", id_json).finish()
}

pub fn narration(now_ms: u64, nonce: u32, text_json: &str, intent_json: Option<&str>) -> String {
    let entry = Object::new()
        .value("id", format!("narrate-{now_ms}-{nonce:08x}"))
        .value("at", now_ms)
        .value("kind", "narrate")
        .raw("intent", intent_json.unwrap_or("\"Agent narrated\""))
        .raw("detail", text_json);
    Object::new().value("t", "log-push").raw("entry", &entry.finish()).finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ill_typed_frames_are_dropped_and_opaque_fields_may_be_absent() {
        for bad in [
            r#"{"t":"log-append","entry":null}"#,
            r#"{"t":"rpc-error","id":"a","code":"c","detail":null}"#,
            r#"{"t":"confirm-resolved","confirmId":"a","outcome":"maybe"}"#,
            r#"{"t":"hello","appName":"a","appVersion":"1","schemaHash":"","lapVersion":"2"}"#,
        ] {
            assert!(FromTab::parse(bad).is_none(), "{bad}");
        }
        let cancel = FromTab::parse(r#"{"t":"confirm-resolved","confirmId":"a","outcome":"user-cancelled"}"#);
        assert!(matches!(cancel, Some(FromTab::Decision { approved: false, state_after: None, .. })));
    }
}
