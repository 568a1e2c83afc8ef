//! A grant as it is stored: one person's consent to one client. Fields are only ever added.

use lapgate_proto::text::clip;
use lapgate_store::Digest;
use serde::{Deserialize, Serialize};

use crate::caller::Program;

/// How long a grant lasts after its last refresh.
pub const GRANT_TTL_MS: u64 = 30 * 86_400_000;
pub const MAX_GRANTS_PER_USER: u64 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    Read,
    /// It includes reading.
    Act,
}

impl Scope {
    /// As OAuth writes it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "app:read",
            Self::Act => "app:read app:act",
        }
    }

    pub fn of_word(word: &str) -> Option<Self> {
        match word {
            "app:read" => Some(Self::Read),
            "app:act" => Some(Self::Act),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClientInfo {
    pub id: String,
    pub name: String,
    /// Nothing vouches for the name but the client itself.
    pub is_claimed: bool,
    /// Where it lives, as far as that is known.
    pub host: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub uid: String,
    pub client: ClientInfo,
    pub scope: Scope,
    pub created_at: u64,
    pub renewed_at: u64,
    /// `None` if another authorization server made the grant, and this only notes that it was seen.
    pub(super) keys: Option<Keys>,
}

/// The hashes of a grant's secrets, in hex.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Keys {
    /// Of the code together with its PKCE challenge.
    pub code: String,
    pub redirect_uri: String,
    /// This and the rest are empty until the code is redeemed.
    pub family: String,
    pub refresh: String,
    /// Of the secret that the current tokens were made of, with `salt`.
    pub spent: String,
    pub salt: String,
    /// When the overlap for `spent` ends. `None` while the answer that held the current tokens may have been a 503.
    pub spent_until: Option<u64>,
    /// Each with its expiry, the newest first.
    pub access: Vec<(String, u64)>,
}

/// Half of a hash, which is plenty, and keeps short what every call reads.
pub(super) fn key_of(hash: Digest) -> String {
    hex::encode(&hash.0[..16])
}

impl Keys {
    pub(super) fn awaits_redemption(&self) -> bool {
        self.refresh.is_empty()
    }
}

impl Grant {
    /// One that cannot be read counts as none.
    pub(super) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub(super) fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub(super) fn access_expiry(&self, token: Digest) -> Option<u64> {
        let key = key_of(token);
        self.keys.as_ref()?.access.iter().find(|(known, _)| *known == key).map(|(_, expiry)| *expiry)
    }
}

impl ClientInfo {
    pub(super) fn program<'a>(&'a self, grant: Option<&'a str>) -> Program<'a> {
        Program {
            name: Some(&self.name),
            is_claimed: self.is_claimed,
            client_id: Some(clip(&self.id)),
            grant,
            ..Program::default()
        }
    }
}
