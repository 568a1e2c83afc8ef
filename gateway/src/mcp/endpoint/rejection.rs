//! Why a request is answered before any of its messages is.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use lapgate_proto::jsonrpc::{RpcError, TRANSPORT_ERROR};

use crate::{
    http::json_response,
    refusal::{Refusal, Refused},
};

pub enum Rejection {
    Refused(Refusal),
    /// With the request's id, as JSON text.
    Protocol(StatusCode, RpcError, Option<String>),
    NoSessionId,
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<RpcError> for Rejection {
    fn from(error: RpcError) -> Self {
        Self::Protocol(StatusCode::BAD_REQUEST, error, None)
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let mut response = match self {
            Self::Refused(refusal) => return refusal.into_response(),
            Self::Protocol(status, error, id) => json_response(status, error.response(id.as_deref())),
            Self::NoSessionId => {
                json_response(StatusCode::BAD_REQUEST, r#"{"error":"mcp-session-id required"}"#.into())
            }
        };
        response.extensions_mut().insert(Refused("invalid"));
        response
    }
}

pub fn transport_error(status: StatusCode, message: impl Into<String>) -> Rejection {
    Rejection::Protocol(status, RpcError::new(TRANSPORT_ERROR, message), None)
}
