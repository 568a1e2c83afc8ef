//! The names that things have in the store. None of them opens anything, but for an anonymous tid.

use std::{fmt, str::FromStr};

use sha2::{Digest as _, Sha256};
use uuid::Uuid;

/// Names a pairing.
pub type Tid = Uuid;
/// Names one WebSocket, and fences its late writes once a newer one has the pairing.
pub type SocketId = Uuid;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PairingKey<'a> {
    /// Made of `[a-z0-9-]`, as it becomes part of Redis keys.
    pub realm: &'a str,
    pub tid: Tid,
}

/// A SHA-256: the only form in which a secret, or text that a user chose, becomes a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// Its first 16 hex digits, which tell it from a few others.
    pub fn short(self) -> String {
        String::from_utf8_lossy(&self.hex()[..16]).into_owned()
    }

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub(crate) fn hex(&self) -> [u8; 64] {
        let mut text = [0; 64];
        // The buffer is exactly twice the input, so this cannot fail.
        let _ = hex::encode_to_slice(self.0, &mut text);
        text
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(str::from_utf8(&self.hex()).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)?;
        Ok(Self(bytes))
    }
}

/// Marks one request, so that a script which runs twice for it charges once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChargeId(pub [u8; 4]);

impl ChargeId {
    pub fn random() -> Self {
        Self(rand::random())
    }
}
