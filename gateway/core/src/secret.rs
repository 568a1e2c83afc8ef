//! Tokens and handles: a prefix, then 32 random bytes in base64url. Only their hashes are kept.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_store::Digest;

use crate::refusal::Refusal;

const TOKEN_PREFIX: &str = "agt_";
const HANDLE_PREFIX: &str = "lgh_";
const ENCODED_LENGTH: usize = 43;

/// What a request gave as a pairing's token. Nothing has checked it yet.
#[derive(Debug, Clone, Copy)]
pub struct Token(Option<Digest>);

/// What a request gave as a `session_handle`. Nothing has checked it yet.
#[derive(Debug, Clone, Copy)]
pub struct Handle(Option<Digest>);

fn generate(prefix: &str) -> String {
    prefix.to_owned() + &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

fn digest_if_well_formed(prefix: &str, text: &str) -> Option<Digest> {
    let encoded = text.strip_prefix(prefix)?;
    if encoded.len() == ENCODED_LENGTH { Some(Digest::of(text)) } else { None }
}

impl Token {
    pub(crate) fn generate() -> String {
        generate(TOKEN_PREFIX)
    }

    pub fn from_text(text: &str) -> Self {
        Self(digest_if_well_formed(TOKEN_PREFIX, text))
    }

    /// Refuses text that cannot be a token, which spares the store a look-up.
    pub(crate) fn digest(self) -> Result<Digest, Refusal> {
        self.0.ok_or(Refusal::AuthFailed)
    }
}

impl Handle {
    pub fn generate() -> String {
        generate(HANDLE_PREFIX)
    }

    pub fn from_text(text: &str) -> Self {
        Self(digest_if_well_formed(HANDLE_PREFIX, text))
    }

    /// Refuses text that cannot be a handle, which spares the store a look-up.
    pub(crate) fn digest(self) -> Result<Digest, Refusal> {
        self.0.ok_or(Refusal::AuthFailed)
    }
}
