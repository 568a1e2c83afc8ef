//! Who is at the browser. Only the management routes, the socket and the consent page ask.

mod cookies;
mod credentials;
mod forward_auth;
pub mod jwks;
mod jwt;
mod signed_cookie;

use lapgate_core::{principal::User, refusal::Refusal};
use lapgate_proto::policy::MAX_NAME_BYTES;

pub use self::credentials::Unproven;
use self::{
    credentials::{sole_value, tier_in},
    forward_auth::ForwardAuth,
    jwt::Jwt,
    signed_cookie::SignedCookie,
};
use crate::{
    config::{IdentityConfig, Reach, TrustedHeaderConfig},
    http::Head,
};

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
    TrustedHeader(TrustedHeaderConfig),
}

impl Identity {
    pub fn new(config: &IdentityConfig, reach: &Reach) -> anyhow::Result<Self> {
        Ok(match config {
            IdentityConfig { signed_cookie: Some(cookie), .. } => {
                Self::SignedCookie(SignedCookie::new(cookie, reach)?.into())
            }
            IdentityConfig { jwt: Some(jwt), .. } => Self::Jwt(Jwt::new(jwt.clone(), reach)?.into()),
            IdentityConfig { forward_auth: Some(auth), .. } => {
                Self::ForwardAuth(ForwardAuth::new(auth.clone(), reach)?.into())
            }
            IdentityConfig { trusted_header: Some(header), .. } => Self::TrustedHeader(header.clone()),
            IdentityConfig { is_demo: true, .. } => Self::Demo,
            _ => Self::None,
        })
    }

    /// `None` is an anonymous caller, and `head` is told why. A provider that is down is an error, never anonymity.
    pub async fn resolve(&self, head: &Head) -> Result<Option<User>, Refusal> {
        match self.user(head).await {
            Ok(user) => {
                Ok(Some(User { tier: user.tier.filter(|tier| tier.len() <= MAX_NAME_BYTES), ..user }))
            }
            Err(Unproven::Nobody(nobody)) => {
                head.credential_note.write(nobody);
                Ok(None)
            }
            Err(Unproven::Refused(refusal)) => Err(refusal),
        }
    }

    async fn user(&self, head: &Head) -> Result<User, Unproven> {
        let on_socket = |uid: &str, tier| User { uid: uid.to_owned(), on_socket: true, tier };
        let user = match self {
            Self::None => return Err(Unproven::absent("the realm has no identity to name a user by", "")),
            Self::Demo => on_socket(DEMO_UID, None),
            Self::SignedCookie(cookie) => on_socket(&cookie.uid(&head.headers)?, None),
            Self::Jwt(jwt) => jwt.user(&head.headers).await?,
            Self::ForwardAuth(auth) => auth.user(head).await?,
            Self::TrustedHeader(TrustedHeaderConfig { name, tier_header }) => {
                let absent =
                    || Unproven::absent("the trustedHeader is missing, or is there twice", name.as_str());
                let uid = sole_value(&head.headers, name).ok_or_else(absent)?;
                on_socket(uid, tier_in(&head.headers, tier_header.as_ref()))
            }
        };
        if !is_uid(&user.uid) {
            return Err(Unproven::rejected("the user's id is empty, or longer than 256 bytes", ""));
        }
        Ok(user)
    }
}
