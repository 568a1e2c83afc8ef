//! Codes, access tokens and refresh tokens: a prefix, then in base64url the hash of the user's id, the grant's id,
//! 32 secret bytes and a checksum. The first two find the grant with no index. Only hashes of the whole are kept.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_store::Digest;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Code,
    Access,
    Refresh,
}

const KINDS: [Kind; 3] = [Kind::Code, Kind::Access, Kind::Refresh];

impl Kind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Code => "lgo_",
            Self::Access => "lga_",
            Self::Refresh => "lgr_",
        }
    }
}

/// The secret bytes that all the refresh tokens of one grant begin with. They tell an old one from a forgery.
const FAMILY_BYTES: usize = 16;

/// Nothing has checked one that a request gave.
#[derive(Clone, Copy)]
pub struct OAuthSecret {
    pub(super) kind: Kind,
    pub(super) user: Digest,
    grant: [u8; 8],
    secret: [u8; 32],
}

/// Keeps a damaged refresh token from passing for an old one, which would end its grant.
fn checksum(bytes: &[u8]) -> [u8; 3] {
    let [a, b, c, ..] = Digest::of(bytes).0;
    [a, b, c]
}

pub fn is_oauth_secret(text: &str) -> bool {
    OAuthSecret::parse(text).is_some()
}

impl OAuthSecret {
    /// Of a new grant.
    pub(super) fn new_code(user: Digest) -> Self {
        Self { kind: Kind::Code, user, grant: rand::random(), secret: rand::random() }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (kind, encoded) =
            KINDS.iter().find_map(|kind| Some((*kind, text.strip_prefix(kind.prefix())?)))?;
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?;
        let (bytes, _) = bytes.split_last_chunk().filter(|(bytes, sum)| checksum(bytes) == **sum)?;
        let (user, rest) = bytes.split_first_chunk()?;
        let (grant, secret) = rest.split_first_chunk()?;
        Some(Self { kind, user: Digest(*user), grant: *grant, secret: secret.try_into().ok()? })
    }

    pub(super) fn text(&self) -> String {
        let bytes = [&self.user.0[..], &self.grant, &self.secret].concat();
        self.kind.prefix().to_owned()
            + &BASE64_URL_SAFE_NO_PAD.encode([&bytes[..], &checksum(&bytes)].concat())
    }

    pub(super) fn grant_id(&self) -> String {
        hex::encode(self.grant)
    }

    pub(super) fn digest(&self) -> Digest {
        self.digest_with("")
    }

    pub(super) fn digest_with(&self, more: &str) -> Digest {
        Digest::of([self.kind.prefix().as_bytes(), &self.secret, more.as_bytes()].concat())
    }

    pub(super) fn family(&self) -> Digest {
        Digest::of(&self.secret[..FAMILY_BYTES])
    }

    /// The token that this code or refresh token is exchanged for. It takes both this secret and the grant's random
    /// `salt`, so requests that race get the same tokens, and the store still holds none.
    pub(super) fn successor(&self, kind: Kind, salt: &str) -> Self {
        let mut secret = self.digest_with(&format!("{}{salt}", kind.prefix())).0;
        if (self.kind, kind) == (Kind::Refresh, Kind::Refresh) {
            secret[..FAMILY_BYTES].copy_from_slice(&self.secret[..FAMILY_BYTES]);
        }
        Self { kind, secret, ..*self }
    }
}
