//! A refusal as an HTTP response.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use lapgate_core::{buffers::NoRoom, refusal::Refusal};
use lapgate_proto::json::Object;

use super::{bodies::json_response, refusals::Reason};

/// It names no `resource_metadata` or scope, which would send an MCP client to an OAuth server. Unlike `Basic`,
/// this scheme makes no browser ask for a password.
const CHALLENGE: HeaderValue = HeaderValue::from_static(r#"Bearer realm="lapgate""#);

pub struct Refused(pub Refusal);

/// Runs `work` in a task of its own, so that a caller who leaves at once cannot leave a revoke half done.
pub async fn to_the_end<T: Send + 'static, E: From<Refusal> + Send + 'static>(
    work: impl Future<Output = Result<T, E>> + Send + 'static,
) -> Result<T, E> {
    tokio::spawn(work).await.unwrap_or_else(|_| Err(Refusal::Unavailable("the gateway is stopping").into()))
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let Self(refusal) = self;
        let error = refusal.to_lap_error();
        let body = match refusal {
            // The original's MCP endpoint says it so.
            Refusal::SessionNotFound => Object::new().value("error", "session not found"),
            _ => Object::new().raw("error", &error.json()),
        };
        let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = json_response(status, body.finish());
        response.extensions_mut().insert(Reason::from(&refusal));

        let headers = response.headers_mut();
        if let Some(seconds) = error.retry_after_seconds {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if let Some(Ok(reconnect)) = error.reconnect.map(HeaderValue::try_from) {
            headers.insert("x-llui-reconnect", reconnect);
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, CHALLENGE);
        }
        if let Refusal::MethodNotAllowed(allowed) = refusal {
            headers.insert(header::ALLOW, HeaderValue::from_static(allowed));
        }
        // The rest of the body may be unread, so the connection cannot serve another request.
        if matches!(refusal, Refusal::BodyTooLarge | Refusal::BodyTooSlow) || refusal == NoRoom.into() {
            headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}
