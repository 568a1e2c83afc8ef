//! A session id: `lgs_`, then in base64url 16 random bytes, the revision, the rescue deadline, and a
//! signature over those and the realm. The store keeps only its hash.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_store::Digest;

use crate::keyring::{Keyring, Purpose, Signature};

const PREFIX: &str = "lgs_";
const REVISION_AT: usize = 16;
const DEADLINE_AT: usize = REVISION_AT + 1;
/// The deadline is the low six bytes of a big-endian `u64`.
const SIGNATURE_AT: usize = DEADLINE_AT + 6;
const LENGTH: usize = SIGNATURE_AT + size_of::<Signature>();

#[derive(Clone, Copy)]
pub struct SessionId {
    pub digest: Digest,
    bytes: [u8; LENGTH],
}

fn signed_part(bytes: &[u8; LENGTH], realm: &str) -> Vec<u8> {
    [&bytes[..SIGNATURE_AT], realm.as_bytes()].concat()
}

impl SessionId {
    pub(crate) fn issue(keyring: &Keyring, realm: &str, revision: u8, rescue_until: u64) -> String {
        let mut bytes: [u8; LENGTH] = rand::random();
        bytes[REVISION_AT] = revision;
        bytes[DEADLINE_AT..SIGNATURE_AT].copy_from_slice(&rescue_until.to_be_bytes()[2..]);
        let signature = keyring.sign(Purpose::SessionId, &signed_part(&bytes, realm));
        bytes[SIGNATURE_AT..].copy_from_slice(&signature);
        PREFIX.to_owned() + &BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    /// The signature is not checked here: a live session outlasts the secret that signed its id.
    pub fn parse(text: &str) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text.strip_prefix(PREFIX)?).ok()?.try_into().ok()?;
        Some(Self { digest: Digest::of(text), bytes })
    }

    /// The door's number for the MCP revision that `initialize` agreed on.
    pub fn revision(&self) -> u8 {
        self.bytes[REVISION_AT]
    }

    pub(super) fn rescue_until(&self) -> u64 {
        let mut ms = [0; 8];
        ms[2..].copy_from_slice(&self.bytes[DEADLINE_AT..SIGNATURE_AT]);
        u64::from_be_bytes(ms)
    }

    pub(super) fn was_issued_by(&self, keyring: &Keyring, realm: &str) -> bool {
        keyring.verify(Purpose::SessionId, &signed_part(&self.bytes, realm), &self.bytes[SIGNATURE_AT..])
    }

    /// Names one of this session's requests to the other replicas.
    pub fn request_key(&self, request_id: &str) -> Digest {
        Digest::of([&self.digest.0, request_id.as_bytes()].concat())
    }
}
