//! The `llui-connect` prompt.

use lapgate_proto::{
    json::Fields,
    jsonrpc::{INVALID_PARAMS, RpcError},
};
use serde_json::{Value, json};

use crate::reading::Budget;

const NAME: &str = "llui-connect";

pub fn listing(needs_url: bool) -> Value {
    json!([{
        "name": NAME,
        "title": "Connect to a web app",
        "description": "Connects to the app that is open in your browser, with the snippet that it shows.",
        "arguments": [
            { "name": "url", "description": "The url from the snippet", "required": needs_url },
            { "name": "token", "description": "The token from the snippet", "required": true },
        ],
    }])
}

pub fn get(params: &Fields<'_>, needs_url: bool) -> Result<String, RpcError> {
    let invalid = |why: &str| RpcError::new(INVALID_PARAMS, format!("Invalid params: {why}"));
    if params.text("name").as_deref() != Some(NAME) {
        return Err(invalid("the only prompt is llui-connect"));
    }
    let arguments = params.object("arguments").unwrap_or_default();
    let token = arguments.text("token").ok_or_else(|| invalid("token is required"))?;
    let url = arguments.text("url").filter(|url| !url.is_empty());
    if needs_url && url.is_none() {
        return Err(invalid("url is required"));
    }
    let with_url = url.as_ref().map(|url| format!("url={} and ", json!(url))).unwrap_or_default();
    let text = format!(
        "Connect to the app in my browser: call connect_session with {with_url}token={}, and budget={}. While you work through \
         several steps, use narrate so that I can follow in the app. Your client may show these tools with a prefix, \
         as in mcp__<server>__connect_session, and may load them only after you search for them.",
        json!(token),
        Budget::USUAL.bytes()
    );
    let description = url.map_or("Bind to LLui app".into(), |url| format!("Bind to LLui app at {url}"));
    let message = json!({ "role": "user", "content": { "type": "text", "text": text } });
    Ok(json!({ "description": description, "messages": [message] }).to_string())
}
