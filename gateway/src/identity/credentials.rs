//! What the kinds of identity share: reading a header, and the ways in which a request names no user.

use axum::http::{HeaderMap, HeaderName};
use lapgate_core::{refusal::Refusal, refusal_log::Cause};

use crate::{config::values::Header, http::Nobody};

pub const PROVIDER_DOWN: Refusal =
    Refusal::Unavailable("the identity provider is not answering; retry shortly");

pub enum Unproven {
    Nobody(Nobody),
    /// It cannot be told who they are, which is never taken for anonymity.
    Refused(Refusal),
}

impl Unproven {
    pub fn absent(what: &'static str, detail: impl Into<String>) -> Self {
        Self::Nobody(Nobody::Absent(Cause::new(what, detail)))
    }

    pub fn rejected(what: &'static str, detail: impl Into<String>) -> Self {
        Self::Nobody(Nobody::Rejected(Cause::new(what, detail)))
    }
}

impl From<Refusal> for Unproven {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// With two values, a proxy has added to the client's own instead of replacing it.
pub fn sole_value<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (Some(value), None) => str::from_utf8(value.as_bytes()).ok(),
        _ => None,
    }
}

pub fn tier_in(headers: &HeaderMap, name: Option<&Header>) -> Option<String> {
    sole_value(headers, name?).map(String::from)
}
