//! Texts that any replica can tell are the fleet's own, though nothing of them is stored.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use crate::{
    clock::now_ms,
    keyring::{Keyring, MAX_SECRETS, Purpose, Signature},
};

/// What a signature is for. `about` is signed too, but is not in the text.
#[derive(Clone, Copy)]
pub struct Signer<'a> {
    pub keyring: &'a Keyring,
    pub purpose: Purpose,
    pub about: &'a [u8],
}

impl Signer<'_> {
    fn message(self, content: &[u8]) -> Vec<u8> {
        [&self.about.len().to_be_bytes(), self.about, content].concat()
    }

    /// In base64url: the number of signatures, one for each cluster secret, and `content`. So it holds on either
    /// side of a rotation.
    pub fn sign(self, content: &[u8]) -> String {
        let signatures: Vec<_> = self.keyring.sign_with_all(self.purpose, &self.message(content)).collect();
        BASE64_URL_SAFE_NO_PAD
            .encode([&[signatures.len() as u8], signatures.as_flattened(), content].concat())
    }

    pub fn content_of(self, text: &str) -> Option<Vec<u8>> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
        let (&count, rest) = bytes.split_first().filter(|(count, _)| usize::from(**count) <= MAX_SECRETS)?;
        let (signatures, content) = rest.split_at_checked(usize::from(count) * size_of::<Signature>())?;
        let message = self.message(content);
        let mut signatures = signatures.chunks(size_of::<Signature>());
        signatures
            .any(|signature| self.keyring.verify(self.purpose, &message, signature))
            .then(|| content.into())
    }

    /// A text that holds only for a while.
    pub fn ticket(self, life_ms: u64) -> String {
        self.sign(&(now_ms() + life_ms).to_be_bytes())
    }

    pub fn is_ticket(self, text: &str) -> bool {
        let until = self.content_of(text).and_then(|until| until.try_into().ok());
        until.is_some_and(|until| u64::from_be_bytes(until) > now_ms())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_holds_for_one_thing_and_for_its_life_on_either_side_of_a_rotation() {
        let ring = |names: &[&str]| names.iter().map(|name| name.repeat(32)).collect::<Vec<_>>().join(",");
        let [both, old, new, other] =
            [&["n", "o"][..], &["o"], &["n"], &["x"]].map(|names| Keyring::parse(&ring(names)).unwrap());
        let signer = Signer { keyring: &both, purpose: Purpose::Consent, about: b"ann" };
        let ticket = signer.ticket(60_000);
        assert!(Signer { keyring: &old, ..signer }.is_ticket(&ticket));
        assert!(Signer { keyring: &new, ..signer }.is_ticket(&ticket));
        assert!(!Signer { keyring: &other, ..signer }.is_ticket(&ticket));
        assert!(!Signer { about: b"bob", ..signer }.is_ticket(&ticket));
        assert!(!Signer { purpose: Purpose::Identity, ..signer }.is_ticket(&ticket));
        assert!(!signer.is_ticket(&signer.ticket(0)));
    }
}
