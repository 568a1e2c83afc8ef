//! Who is at the browser. Only the management routes and the socket ask.

mod forward_auth;
mod jwt;
mod signed_cookie;

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};

use self::{forward_auth::ForwardAuth, jwt::Jwt, signed_cookie::SignedCookie};
use crate::{config::IdentityConfig, http::Visit, refusal::Refusal};

const MAX_UID_BYTES: usize = 256;
const PROVIDER_DOWN: Refusal = Refusal::Unavailable("the identity provider is not answering; retry shortly");

#[derive(Debug, PartialEq)]
pub struct User {
    pub uid: String,
    /// A browser's WebSocket carries the same credential, so the socket can be held to it.
    pub on_socket: bool,
}

pub enum Identity {
    None,
    SignedCookie(Box<SignedCookie>),
    Jwt(Box<Jwt>),
    ForwardAuth(Box<ForwardAuth>),
    TrustedHeader(HeaderName),
}

impl Identity {
    pub fn new(config: &IdentityConfig) -> anyhow::Result<Self> {
        Ok(match config {
            IdentityConfig { signed_cookie: Some(cookie), .. } => {
                Self::SignedCookie(SignedCookie::new(cookie)?.into())
            }
            IdentityConfig { jwt: Some(jwt), .. } => Self::Jwt(Jwt::new(jwt.clone())?.into()),
            IdentityConfig { forward_auth: Some(auth), .. } => {
                Self::ForwardAuth(ForwardAuth::new(auth.clone())?.into())
            }
            IdentityConfig { trusted_header: Some(header), .. } => Self::TrustedHeader(header.name.0.clone()),
            _ => Self::None,
        })
    }

    /// `None` is an anonymous caller. A provider that is down is an error, never anonymity.
    pub async fn resolve(&self, visit: &Visit) -> Result<Option<User>, Refusal> {
        let on_socket = |uid: &str| User { uid: uid.to_owned(), on_socket: true };
        let user = match self {
            Self::None => None,
            Self::SignedCookie(cookie) => cookie.uid(&visit.headers).map(on_socket),
            Self::Jwt(jwt) => jwt.user(&visit.headers).await?,
            Self::ForwardAuth(auth) => auth.user(visit).await?,
            Self::TrustedHeader(name) => sole_value(&visit.headers, name).map(on_socket),
        };
        Ok(user.filter(|user| (1..=MAX_UID_BYTES).contains(&user.uid.len())))
    }
}

/// With two values, a proxy has added to the client's own instead of replacing it.
fn sole_value<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    let value = values.next().filter(|_| values.next().is_none())?;
    str::from_utf8(value.as_bytes()).ok()
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs =
        headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs
        .filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='))
        .find(|pair| pair.0 == name)
        .map(|pair| pair.1)
}

fn provider_client(timeout: Duration) -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().timeout(timeout).redirect(reqwest::redirect::Policy::none()).build()
}
