//! Why a request is answered before any of its messages is.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use lapgate_core::{
    refusal::Refusal,
    refusal_log::{Cause, without_secrets},
};
use lapgate_proto::jsonrpc::{self, INVALID_REQUEST, RpcError, TRANSPORT_ERROR};

use crate::http::{Reason, Refused, bodies::json_response};

pub enum Rejection {
    Refused(Refusal),
    Protocol {
        status: StatusCode,
        error: Box<RpcError>,
        /// The request's, as JSON text.
        id: Option<String>,
    },
    NoSessionId,
}

impl Rejection {
    pub fn protocol(status: StatusCode, error: RpcError) -> Self {
        Self::Protocol { status, error: Box::new(error), id: None }
    }

    /// Gives a JSON-RPC error the id of the request in `body`, by which a client finds the call that failed.
    pub fn in_reply_to(mut self, body: &[u8]) -> Self {
        if let Self::Protocol { id, .. } = &mut self {
            *id = jsonrpc::request_id(body).map(String::from);
        }
        self
    }
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<RpcError> for Rejection {
    fn from(error: RpcError) -> Self {
        Self::protocol(StatusCode::BAD_REQUEST, error)
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let (mut response, detail) = match self {
            Self::Refused(refusal) => return Refused(refusal).into_response(),
            Self::Protocol { status, error, id } => {
                (json_response(status, error.response(id.as_deref())), without_secrets(&error.message))
            }
            Self::NoSessionId => {
                let body = r#"{"error":"mcp-session-id required"}"#.into();
                (json_response(StatusCode::BAD_REQUEST, body), "it names no session".into())
            }
        };
        let cause = Cause::new("the request breaks the rules of MCP", detail);
        response.extensions_mut().insert(Reason { name: "invalid", cause });
        response
    }
}

pub fn invalid_request(why: &str) -> RpcError {
    RpcError::new(INVALID_REQUEST, format!("Invalid Request: {why}"))
}

pub fn transport_error(status: StatusCode, message: impl Into<String>) -> Rejection {
    Rejection::protocol(status, RpcError::new(TRANSPORT_ERROR, message))
}
