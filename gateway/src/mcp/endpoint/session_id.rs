//! A session id: `lgs_`, then in base64url 16 random bytes, the revision, the rescue deadline, and a
//! signature over those and the realm. The store keeps only its hash.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_mcp::revision::LEGACY;
use lapgate_store::Digest;

use crate::{
    gateway::{Scope, now_ms},
    keyring::{Purpose, Signature},
};

const PREFIX: &str = "lgs_";
const REVISION_AT: usize = 16;
const DEADLINE_AT: usize = REVISION_AT + 1;
const SIGNATURE_AT: usize = DEADLINE_AT + 6;
const LENGTH: usize = SIGNATURE_AT + size_of::<Signature>();

#[derive(Clone, Copy)]
pub struct SessionId {
    pub digest: Digest,
    bytes: [u8; LENGTH],
}

fn signed_part(scope: Scope, bytes: &[u8; LENGTH]) -> Vec<u8> {
    [&bytes[..SIGNATURE_AT], scope.realm.name.as_bytes()].concat()
}

impl SessionId {
    pub fn issue(scope: Scope, revision: usize) -> (String, Digest) {
        let mut bytes: [u8; LENGTH] = rand::random();
        bytes[REVISION_AT] = revision as u8;
        let deadline = now_ms() + scope.realm.quota().rescue_window_ms;
        bytes[DEADLINE_AT..SIGNATURE_AT].copy_from_slice(&deadline.to_be_bytes()[2..]);
        let signature = scope.gateway.keyring.sign(Purpose::SessionId, &signed_part(scope, &bytes));
        bytes[SIGNATURE_AT..].copy_from_slice(&signature);
        let text = PREFIX.to_owned() + &BASE64_URL_SAFE_NO_PAD.encode(bytes);
        let digest = Digest::of(&text);
        (text, digest)
    }

    /// The signature is not checked here: a live session outlasts the secret that signed its id.
    pub fn parse(text: &str) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text.strip_prefix(PREFIX)?).ok()?.try_into().ok()?;
        Some(Self { digest: Digest::of(text), bytes })
    }

    pub fn revision(&self) -> Option<&'static str> {
        LEGACY.get(usize::from(self.bytes[REVISION_AT])).copied()
    }

    pub fn rescue_until(&self) -> u64 {
        self.bytes[DEADLINE_AT..SIGNATURE_AT].iter().fold(0, |ms, byte| ms << 8 | u64::from(*byte))
    }

    /// Issued by this realm and in time, whatever the store remembers of it.
    pub fn is_rescuable(&self, scope: Scope) -> bool {
        scope.realm.quota().rescue_window_ms > 0
            && self.rescue_until() > now_ms()
            && scope.gateway.keyring.verify(
                Purpose::SessionId,
                &signed_part(scope, &self.bytes),
                &self.bytes[SIGNATURE_AT..],
            )
    }

    /// Names one of this session's requests to the other replicas.
    pub fn request_key(&self, request_id: &str) -> Digest {
        Digest::of([&self.digest.0, request_id.as_bytes()].concat())
    }
}
