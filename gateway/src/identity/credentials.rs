//! What the kinds of identity share: reading a request's credentials, and asking a provider.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use cookie::Cookie;
use lapgate_core::refusal::Refusal;

pub const PROVIDER_DOWN: Refusal =
    Refusal::Unavailable("the identity provider is not answering; retry shortly");

/// With two values, a proxy has added to the client's own instead of replacing it.
pub fn sole_value<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (Some(value), None) => str::from_utf8(value.as_bytes()).ok(),
        _ => None,
    }
}

/// The value of the first cookie with this name.
pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    // Lossy, so that another cookie's bytes cannot hide this one.
    let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let found = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name)?;
    Some(found.value().to_owned())
}

pub fn provider_client(timeout: Duration) -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().timeout(timeout).redirect(reqwest::redirect::Policy::none()).build()
}
