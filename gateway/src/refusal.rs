//! Every way that the gateway says no, mapped to a status and a code once.

use std::borrow::Cow;

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use lapgate_proto::{json::Object, lap::Invalid, lap_error::LapError, relay::Failure};
use lapgate_store::StoreError;

use crate::http::json_response;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// The tab may be back within this many milliseconds.
    Pending(u64),
    Expired,
    Revoked,
}

impl Pause {
    /// For when nothing says how long the tab will be.
    pub const SHORTLY: Self = Self::Pending(5000);

    pub fn for_grace(left_ms: u64) -> Self {
        if left_ms > 0 { Self::Pending(left_ms) } else { Self::Expired }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending(_) => "pending",
            Self::Expired => "expired",
            Self::Revoked => "revoked",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    Invalid(&'static str),
    AuthFailed,
    AuthRequired,
    /// Unknown, someone else's, or in the wrong state: callers are not told which.
    NotYours,
    ForeignOrigin,
    NotFound,
    SessionNotFound,
    MethodNotAllowed(&'static str),
    BodyTooSlow,
    BodyTooLarge,
    RateLimited {
        retry_ms: u64,
    },
    SessionCapacity,
    PairingCapacity(&'static str),
    Paused(Pause),
    Busy(&'static str),
    Unavailable(&'static str),
    Timeout,
    /// The tab's own error.
    App {
        code: String,
        detail: Option<String>,
    },
    ReplyTooLarge,
    /// It happened after a message had left, which may therefore have run.
    InDoubt(Box<Refusal>),
}

pub const STORE_DOWN: Refusal = Refusal::Unavailable("the session store is not answering; retry shortly");

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        // An outage is logged once, by the upkeep; this is for finding a single failure.
        tracing::debug!(%error, "store operation failed");
        STORE_DOWN
    }
}

impl From<Invalid> for Refusal {
    fn from(Invalid(detail): Invalid) -> Self {
        Self::Invalid(detail)
    }
}

/// Marks a response as a refusal, for the metrics.
#[derive(Clone, Copy)]
pub struct Refused(pub &'static str);

impl Refusal {
    /// The tab's own error. Two of its codes mean what ours do.
    pub fn of_app(Failure { code, detail, .. }: Failure, always_detail: bool) -> Self {
        match code.as_str() {
            "paused" => Self::Paused(Pause::SHORTLY),
            "timeout" if always_detail => Self::InDoubt(Self::Timeout.into()),
            "timeout" => Self::Timeout,
            _ => Self::App { detail: detail.or_else(|| always_detail.then(|| rejected_with(&code))), code },
        }
    }

    /// The status, and a name from a fixed set, fit for a metric's label.
    pub fn class(&self) -> (StatusCode, &'static str) {
        use StatusCode as S;
        match self {
            Self::Invalid(_) => (S::BAD_REQUEST, "invalid"),
            Self::AuthFailed => (S::UNAUTHORIZED, "auth-failed"),
            Self::AuthRequired => (S::UNAUTHORIZED, "auth-required"),
            Self::NotYours => (S::FORBIDDEN, "revoked"),
            Self::ForeignOrigin => (S::FORBIDDEN, "forbidden-origin"),
            Self::NotFound => (S::NOT_FOUND, "not-found"),
            Self::SessionNotFound => (S::NOT_FOUND, "session-not-found"),
            Self::MethodNotAllowed(_) => (S::METHOD_NOT_ALLOWED, "method-not-allowed"),
            Self::BodyTooSlow => (S::REQUEST_TIMEOUT, "request-timeout"),
            Self::BodyTooLarge => (S::PAYLOAD_TOO_LARGE, "payload-too-large"),
            Self::RateLimited { .. } => (S::TOO_MANY_REQUESTS, "rate-limited"),
            Self::SessionCapacity => (S::SERVICE_UNAVAILABLE, "session-capacity"),
            Self::PairingCapacity(_) => (S::SERVICE_UNAVAILABLE, "pairing-capacity"),
            Self::Paused(_) => (S::SERVICE_UNAVAILABLE, "paused"),
            Self::Busy(_) => (S::SERVICE_UNAVAILABLE, "busy"),
            Self::Unavailable(_) => (S::SERVICE_UNAVAILABLE, "unavailable"),
            Self::Timeout => (S::GATEWAY_TIMEOUT, "timeout"),
            Self::App { .. } => (S::INTERNAL_SERVER_ERROR, "app-error"),
            Self::ReplyTooLarge => (S::INTERNAL_SERVER_ERROR, "too-large"),
            Self::InDoubt(cause) => cause.class(),
        }
    }

    pub fn reason(&self) -> &'static str {
        self.class().1
    }

    fn cause(&self) -> &Self {
        if let Self::InDoubt(cause) = self { cause } else { self }
    }

    fn detail(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Invalid(detail)
            | Self::PairingCapacity(detail)
            | Self::Busy(detail)
            | Self::Unavailable(detail) => (*detail).into(),
            Self::ForeignOrigin => "this origin is not allowed; add it to the realm's allowedOrigins".into(),
            Self::ReplyTooLarge => {
                "the tab sent more than 4 MiB in one frame; its state is too large to read whole".into()
            }
            Self::App { detail, .. } => detail.as_deref()?.into(),
            Self::InDoubt(cause) => cause.detail().unwrap_or_else(|| rejected_with(cause.reason()).into()),
            _ => return None,
        })
    }

    pub fn retry_after_seconds(&self) -> Option<u64> {
        match self.cause() {
            Self::RateLimited { retry_ms } | Self::Paused(Pause::Pending(retry_ms)) => {
                Some(retry_ms.div_ceil(1000).max(1))
            }
            Self::SessionCapacity | Self::PairingCapacity(_) => Some(30),
            Self::Busy(_) | Self::Unavailable(_) => Some(1),
            _ => None,
        }
    }

    pub fn to_lap_error(&self) -> LapError {
        let mut error = LapError {
            status: self.class().0.as_u16(),
            code: Some(self.reason().into()),
            detail: self.detail().map(String::from),
            delivery_unknown: matches!(self, Self::InDoubt(_)),
            retry_after_seconds: self.retry_after_seconds(),
            ..LapError::default()
        };
        match self.cause() {
            Self::App { code, .. } => error.code = Some(code.clone()),
            Self::Paused(pause) => error.reconnect = Some(pause.as_str().into()),
            Self::RateLimited { retry_ms } => error.retry_after_ms = Some(*retry_ms),
            _ => {}
        }
        error
    }

    fn error_json(&self) -> String {
        if *self == Self::SessionNotFound {
            r#""session not found""#.into()
        } else {
            self.to_lap_error().json()
        }
    }
}

/// The detail of a failed `/message` that has no other.
fn rejected_with(code: &str) -> String {
    format!("rpc rejected with code '{code}'")
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, reason) = self.class();
        let mut response = json_response(status, Object::new().raw("error", &self.error_json()).finish());
        let headers = response.headers_mut();
        headers.extend(self.retry_after_seconds().map(|seconds| (header::RETRY_AFTER, seconds.into())));
        match self.cause() {
            Self::Paused(pause) => {
                headers.insert("x-llui-reconnect", HeaderValue::from_static(pause.as_str()))
            }
            Self::MethodNotAllowed(allowed) => {
                headers.insert(header::ALLOW, HeaderValue::from_static(allowed))
            }
            // The rest of the body is unread, so the connection cannot serve another request.
            Self::BodyTooLarge | Self::BodyTooSlow => {
                headers.insert(header::CONNECTION, HeaderValue::from_static("close"))
            }
            _ => None,
        };
        response.extensions_mut().insert(Refused(reason));
        response
    }
}
