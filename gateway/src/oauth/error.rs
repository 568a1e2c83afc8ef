//! An error as OAuth words it.

use std::borrow::Cow;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use lapgate_core::{refusal::Refusal, refusal_log::Cause};
use lapgate_proto::json::Object;

use crate::http::{Reason, Refused, bodies::json_response};

pub struct OAuthError {
    pub status: StatusCode,
    pub code: &'static str,
    /// It never quotes the request, which may hold a secret.
    pub description: Cow<'static, str>,
    refusal: Option<Box<Refusal>>,
}

impl OAuthError {
    pub fn new(code: &'static str, description: impl Into<Cow<'static, str>>) -> Self {
        Self::with_status(StatusCode::BAD_REQUEST, code, description)
    }

    pub fn with_status(
        status: StatusCode,
        code: &'static str,
        description: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { status, code, description: description.into(), refusal: None }
    }

    pub fn invalid_request(description: impl Into<Cow<'static, str>>) -> Self {
        Self::new("invalid_request", description)
    }

    /// `response` with this error's status, counted as a refusal, and with the headers that a refusal has.
    pub fn dress(self, mut response: Response) -> Response {
        *response.status_mut() = self.status;
        let reason = match self.refusal {
            Some(refusal) => {
                let (reason, refused) = (Reason::from(&*refusal), Refused(*refusal).into_response());
                for name in [header::RETRY_AFTER, header::CONNECTION] {
                    response
                        .headers_mut()
                        .extend(refused.headers().get(&name).map(|value| (name, value.clone())));
                }
                reason
            }
            None => Reason {
                name: if self.status == StatusCode::NOT_FOUND { "not-found" } else { "invalid" },
                cause: Cause::new(self.code, self.description),
            },
        };
        response.extensions_mut().insert(reason);
        response
    }
}

/// Never an error that would make a client drop its grant.
impl From<Refusal> for OAuthError {
    fn from(refusal: Refusal) -> Self {
        let error = refusal.to_lap_error();
        let code = match (&refusal, error.status) {
            (Refusal::InsufficientScope, _) => "insufficient_scope",
            (_, 401) => "invalid_token",
            (_, 403) => "access_denied",
            (_, 429 | 500..) => "temporarily_unavailable",
            _ => "invalid_request",
        };
        Self {
            status: StatusCode::from_u16(error.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            code,
            description: error.detail.map_or(refusal.reason().into(), Cow::Owned),
            refusal: Some(Box::new(refusal)),
        }
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let body = Object::new().value("error", self.code).value("error_description", &self.description);
        self.dress(json_response(StatusCode::OK, body.finish()))
    }
}
