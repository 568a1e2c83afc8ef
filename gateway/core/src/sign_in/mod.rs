//! Grants, and the assistants that hold them. `docs/sign-in.md` has the rules, and the doors speak OAuth.

mod assistants;
mod blocks;
mod connections;
mod grant;
mod grants;
mod secrets;
mod tokens;

pub use self::{
    assistants::{Assistant, Assistants, Credential, Visit, Vouched},
    blocks::Blocks,
    connections::Connections,
    grant::{ClientInfo, Grant, Scope},
    grants::{Consent, Grants, ISSUER_HAS_GRANTS, ListedGrant, RevokedBy},
    secrets::{OAuthSecret, is_oauth_secret},
    tokens::{Redemption, TokenError, TokenPair, Tokens},
};
