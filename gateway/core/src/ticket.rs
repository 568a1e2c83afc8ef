//! A short-lived proof that some replica has vouched for a thing. Nothing of it is stored.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use crate::{
    clock::now_ms,
    keyring::{Keyring, Purpose},
};

pub fn issue(keyring: &Keyring, purpose: Purpose, about: &[u8], life_ms: u64) -> String {
    let until = (now_ms() + life_ms).to_be_bytes();
    let signature = keyring.sign(purpose, &[&until, about].concat());
    BASE64_URL_SAFE_NO_PAD.encode([&until[..], &signature].concat())
}

pub fn is_good(keyring: &Keyring, purpose: Purpose, about: &[u8], ticket: &str) -> bool {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(ticket).unwrap_or_default();
    let Some((until, signature)) = bytes.split_first_chunk() else { return false };
    u64::from_be_bytes(*until) > now_ms() && keyring.verify(purpose, &[until, about].concat(), signature)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_holds_for_one_thing_and_for_its_life() {
        let keyring = Keyring::ephemeral();
        let ticket = |life_ms| issue(&keyring, Purpose::Consent, b"ann", life_ms);
        assert!(is_good(&keyring, Purpose::Consent, b"ann", &ticket(60_000)));
        assert!(!is_good(&keyring, Purpose::Consent, b"bob", &ticket(60_000)));
        assert!(!is_good(&keyring, Purpose::Identity, b"ann", &ticket(60_000)));
        assert!(!is_good(&keyring, Purpose::Consent, b"ann", &ticket(0)));
    }
}
