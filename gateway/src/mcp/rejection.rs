//! Why a request is answered before any of its messages is.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use lapgate_core::refusal::Refusal;
use lapgate_proto::{
    json::Raw,
    jsonrpc::{Message, RpcError, TRANSPORT_ERROR},
};

use crate::http::{RefusalReason, Refused, bodies::json_response};

pub enum Rejection {
    Refused(Refusal),
    /// With the JSON-RPC error response.
    Protocol(StatusCode, String),
    NoSessionId,
}

impl Rejection {
    pub fn of_message(status: StatusCode, error: RpcError, message: &Message<'_>) -> Self {
        Self::Protocol(status, error.response(message.id.map(Raw::json)))
    }
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<RpcError> for Rejection {
    fn from(error: RpcError) -> Self {
        Self::Protocol(StatusCode::BAD_REQUEST, error.response(None))
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let mut response = match self {
            Self::Refused(refusal) => return Refused(refusal).into_response(),
            Self::Protocol(status, json) => json_response(status, json),
            Self::NoSessionId => {
                json_response(StatusCode::BAD_REQUEST, r#"{"error":"mcp-session-id required"}"#.into())
            }
        };
        response.extensions_mut().insert(RefusalReason("invalid"));
        response
    }
}

pub fn transport_error(status: StatusCode, message: impl Into<String>) -> Rejection {
    Rejection::Protocol(status, RpcError::new(TRANSPORT_ERROR, message).response(None))
}
