//! Tokens and handles: a prefix, then 32 random bytes in base64url. Only their hashes are kept.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_store::Digest;

const ENCODED_LENGTH: usize = 43;

#[derive(Clone, Copy)]
pub struct Kind(&'static str);

pub const TOKEN: Kind = Kind("agt_");
pub const HANDLE: Kind = Kind("lgh_");

impl Kind {
    pub fn generate(self) -> (String, Digest) {
        let secret = self.0.to_owned() + &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
        let digest = Digest::of(&secret);
        (secret, digest)
    }

    /// `None` for text that cannot be one, which spares the store a look-up.
    pub fn digest(self, text: &str) -> Option<Digest> {
        text.strip_prefix(self.0).filter(|rest| rest.len() == ENCODED_LENGTH).map(|_| Digest::of(text))
    }
}
