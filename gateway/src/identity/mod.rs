//! Who is at the browser. Only the management routes, the socket and the consent page ask.

mod cookies;
mod credentials;
mod forward_auth;
pub mod jwks;
mod jwt;
mod signed_cookie;

use axum::http::HeaderName;
use lapgate_core::{principal::User, refusal::Refusal};

use self::{credentials::sole_value, forward_auth::ForwardAuth, jwt::Jwt, signed_cookie::SignedCookie};
use crate::{config::IdentityConfig, http::Head};

const MAX_UID_BYTES: usize = 256;
const DEMO_UID: &str = "you";

pub fn is_uid(text: &str) -> bool {
    (1..=MAX_UID_BYTES).contains(&text.len())
}

pub enum Identity {
    None,
    /// Whoever reaches the demo, which listens on loopback, is its one user.
    Demo,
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
            IdentityConfig { is_demo: true, .. } => Self::Demo,
            _ => Self::None,
        })
    }

    /// `None` is an anonymous caller. A provider that is down is an error, never anonymity.
    pub async fn resolve(&self, head: &Head) -> Result<Option<User>, Refusal> {
        let on_socket = |uid: &str| User { uid: uid.to_owned(), on_socket: true };
        let user = match self {
            Self::None => None,
            Self::Demo => Some(on_socket(DEMO_UID)),
            Self::SignedCookie(cookie) => cookie.uid(&head.headers).as_deref().map(on_socket),
            Self::Jwt(jwt) => jwt.user(&head.headers).await?,
            Self::ForwardAuth(auth) => auth.user(head).await?,
            Self::TrustedHeader(name) => sole_value(&head.headers, name).map(on_socket),
        };
        Ok(user.filter(|user| is_uid(&user.uid)))
    }
}
