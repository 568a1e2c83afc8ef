//! The revisions of MCP, and what 2026-07-28 demands of each request.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::HeaderMap;
use lapgate_proto::{
    json::Fields,
    jsonrpc::{HEADER_MISMATCH, INVALID_PARAMS, Message, RpcError, UNSUPPORTED_VERSION},
    text::clip,
};
use serde_json::json;

/// The revision without a handshake or sessions.
pub const MODERN: &str = "2026-07-28";
/// Those with a handshake. A session id holds its index here, so this list only grows.
pub const LEGACY: [&str; 5] = ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
pub const LAST_WITH_BATCHES: &str = "2025-03-26";

pub const VERSION_HEADER: &str = "mcp-protocol-version";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";

/// The index in [`LEGACY`] of the revision that answers an `initialize`.
pub fn negotiate(params: &Fields<'_>) -> Result<usize, RpcError> {
    let missing = || RpcError::new(INVALID_PARAMS, "Invalid params: initialize needs a protocolVersion");
    let asked = params.text("protocolVersion").ok_or_else(missing)?;
    Ok(LEGACY.iter().position(|known| *known == asked).unwrap_or(LEGACY.len() - 1))
}

/// What a message calls its client: `initialize` does, and so may each request of revision 2026-07-28.
pub fn client_name<'a>(Message { method, params, .. }: &Message<'a>) -> Option<Cow<'a, str>> {
    let info = match method.as_str() {
        "initialize" => params.object("clientInfo"),
        _ => params.object("_meta")?.object(CLIENT_KEY),
    };
    info?.text("name")
}

pub fn names_modern(headers: &HeaderMap) -> bool {
    let version = headers.get(VERSION_HEADER).and_then(|value| value.to_str().ok());
    version.is_some_and(|version| version >= MODERN && version.starts_with(char::is_numeric))
}

pub fn is_modern(message: &Message<'_>) -> bool {
    message.method == "server/discover"
        || message.params.object("_meta").is_some_and(|meta| meta.get(VERSION_KEY).is_some())
}

/// `headers` is `None` over stdio.
pub fn check_modern(message: &Message<'_>, headers: Option<&HeaderMap>) -> Result<(), RpcError> {
    let missing = |key| RpcError::new(INVALID_PARAMS, format!("Invalid params: _meta must hold {key}"));
    let meta = message.params.object("_meta").unwrap_or_default();
    let version = meta.text(VERSION_KEY).ok_or_else(|| missing(VERSION_KEY))?;
    meta.object(CAPABILITIES_KEY).ok_or_else(|| missing(CAPABILITIES_KEY))?;

    check_mirrored(headers, VERSION_HEADER, &version)?;
    if version != MODERN {
        let data = json!({ "supported": [MODERN], "requested": clip(&version) });
        return Err(RpcError::new(UNSUPPORTED_VERSION, "Unsupported protocol version").with_data(data));
    }
    check_mirrored(headers, "mcp-method", &message.method)?;
    let name = match message.method.as_str() {
        "tools/call" | "prompts/get" => message.params.text("name"),
        "resources/read" => message.params.text("uri"),
        _ => None,
    };
    match name {
        Some(name) => check_mirrored(headers, "mcp-name", &name),
        None => Ok(()),
    }
}

/// Over HTTP, the header `name` must repeat this value of the body.
fn check_mirrored(headers: Option<&HeaderMap>, name: &str, value: &str) -> Result<(), RpcError> {
    let Some(headers) = headers else { return Ok(()) };
    let given = headers.get(name).and_then(|given| decoded(given.to_str().ok()?));
    if given.as_deref() == Some(value.as_bytes()) {
        return Ok(());
    }
    Err(RpcError::new(
        HEADER_MISMATCH,
        format!("Header mismatch: {name} must be present and agree with the body"),
    ))
}

fn decoded(value: &str) -> Option<Vec<u8>> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok(),
        None => Some(value.into()),
    }
}
