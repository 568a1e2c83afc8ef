//! One JSON-RPC message, understood: what it asks for, and how its answer is addressed.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use lapgate_proto::{
    json::{Object, Raw},
    jsonrpc::{self, INVALID_PARAMS, Message, RpcError},
    text::clip,
};
use tokio::time::{Instant, sleep_until};

use crate::{
    invocation::Invocation,
    results::{self, ToolResult},
    server::Server,
};

pub const FIRST_PROGRESS: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

pub enum Exchange {
    /// A notification that needs nothing done.
    Nothing,
    /// Of the request with this id, as JSON text.
    Cancel(String),
    Settled(ReplyTo, Result<String, RpcError>),
    Tool(ReplyTo, Invocation),
}

pub struct ReplyTo {
    /// As JSON text, so that `1` and `"1"` differ.
    pub id: String,
    modern: bool,
}

impl Exchange {
    pub fn new(server: &Server, message: &Message<'_>, modern: bool) -> Self {
        let Some(id) = message.id else {
            return match (message.method.as_str(), message.params.get("requestId")) {
                ("notifications/cancelled", Some(id)) => Self::Cancel(id.json().to_owned()),
                _ => Self::Nothing,
            };
        };
        let to = ReplyTo { id: id.json().to_owned(), modern };
        if message.method != "tools/call" {
            return Self::Settled(to, server.answer(message, modern));
        }
        let name = message.params.text("name").unwrap_or_default();
        let Some(tool) = server.tool(&name) else {
            let unknown = RpcError::new(INVALID_PARAMS, format!("Tool {} not found", clip(&name)));
            return Self::Settled(to, Err(unknown));
        };
        match Invocation::new(tool, message.params.get("arguments")) {
            Ok(invocation) => Self::Tool(to, invocation),
            Err(error) => Self::Settled(to, Ok(results::render(Err(error)))),
        }
    }
}

impl ReplyTo {
    pub fn respond(&self, server: &Server, result: Result<String, RpcError>) -> String {
        match result {
            Ok(result) if self.modern => jsonrpc::response(&self.id, &server.complete(result)),
            Ok(result) => jsonrpc::response(&self.id, &result),
            Err(error) => error.response(Some(&self.id)),
        }
    }

    pub fn respond_as_tool(&self, server: &Server, result: ToolResult) -> String {
        self.respond(server, Ok(results::render(result)))
    }
}

/// As JSON text.
pub fn progress_token(message: &Message<'_>) -> Option<String> {
    let token = message.params.object("_meta")?.get("progressToken");
    token.filter(|token| token.is_string() || token.number().is_some()).map(Raw::json).map(String::from)
}

/// The notifications for a request that began at `began`, for as long as it runs.
pub fn progress(token: Option<String>, began: Instant) -> impl Stream<Item = Option<String>> + Send + use<> {
    stream::iter(0_u32..).then(move |beat| {
        let (token, after) = (token.clone(), FIRST_PROGRESS + PROGRESS_INTERVAL * beat);
        async move {
            sleep_until(began + after).await;
            let params = Object::new().raw("progressToken", &token?).value("progress", after.as_secs());
            let params = params.value("message", "Waiting for the app").finish();
            Some(
                Object::new()
                    .value("jsonrpc", "2.0")
                    .value("method", "notifications/progress")
                    .raw("params", &params)
                    .finish(),
            )
        }
    })
}
