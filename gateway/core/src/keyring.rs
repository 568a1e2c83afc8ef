//! The cluster secrets, and what is signed and sealed with them.

use anyhow::{Result, ensure};
use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    constant_time::verify_slices_are_equal,
    hmac,
};

const MIN_SECRET_LENGTH: usize = 32;
pub(crate) const MAX_SECRETS: usize = 4;
const SALT_BYTES: usize = 16;
/// A 32-byte key and its AEAD tag.
const WRAPPED_KEY_BYTES: usize = 48;

pub type Signature = [u8; 16];

pub struct Keyring {
    signer: hmac::Key,
    /// Every key, the signer's first.
    all: Vec<hmac::Key>,
}

/// Keeps the uses of one secret apart.
#[derive(Clone, Copy)]
pub enum Purpose {
    SessionId = 1,
    Relay = 2,
    Seal = 3,
    Identity = 4,
    Consent = 5,
    ClientId = 6,
}

fn mac(key: &hmac::Key, purpose: Purpose, message: &[u8]) -> hmac::Tag {
    hmac::sign(key, &[&[purpose as u8], message].concat())
}

fn signature(key: &hmac::Key, purpose: Purpose, message: &[u8]) -> Signature {
    let mut short = Signature::default();
    short.copy_from_slice(&mac(key, purpose, message).as_ref()[..size_of::<Signature>()]);
    short
}

/// Each key encrypts one message, so the nonce can be fixed.
fn one_time(key: &[u8]) -> Option<(LessSafeKey, Nonce)> {
    Some((LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key).ok()?), Nonce::assume_unique_for_key([0; 12])))
}

fn encrypt(key: &[u8], context: &[u8], plain: &[u8]) -> Option<Vec<u8>> {
    let ((key, nonce), mut bytes) = (one_time(key)?, plain.to_vec());
    key.seal_in_place_append_tag(nonce, Aad::from(context), &mut bytes).ok()?;
    Some(bytes)
}

fn decrypt(key: &[u8], context: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
    let ((key, nonce), mut bytes) = (one_time(key)?, sealed.to_vec());
    let length = key.open_in_place(nonce, Aad::from(context), &mut bytes).ok()?.len();
    bytes.truncate(length);
    Some(bytes)
}

/// The key of what [`Keyring::seal`] made, if it was wrapped for this secret, and the ciphertext.
fn unwrap_key<'a>(secret: &hmac::Key, sealed: &'a [u8]) -> Option<(Vec<u8>, &'a [u8])> {
    let (&count, rest) = sealed.split_first()?;
    let (salt, rest) = rest.split_at_checked(SALT_BYTES)?;
    let (wrapped_keys, ciphertext) = rest.split_at_checked(usize::from(count) * WRAPPED_KEY_BYTES)?;
    let wrapping = mac(secret, Purpose::Seal, salt);
    let key = wrapped_keys
        .chunks(WRAPPED_KEY_BYTES)
        .find_map(|wrapped| decrypt(wrapping.as_ref(), &[], wrapped))?;
    Some((key, ciphertext))
}

impl Keyring {
    /// From a comma-separated list, whose first entry signs.
    pub fn parse(list: &str) -> Result<Self> {
        let secrets: Vec<&str> = list.split(',').map(str::trim).collect();
        ensure!(
            secrets.len() <= MAX_SECRETS && secrets.iter().all(|secret| secret.len() >= MIN_SECRET_LENGTH),
            "LAPGATE_CLUSTER_SECRET must hold 1 to {MAX_SECRETS} comma-separated secrets of at least \
             {MIN_SECRET_LENGTH} characters; make one with `openssl rand -hex 32`"
        );
        let all: Vec<_> =
            secrets.iter().map(|secret| hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes())).collect();
        Ok(Self { signer: all[0].clone(), all })
    }

    /// For the embedded store, where nothing outlives the process.
    pub fn ephemeral() -> Self {
        let signer = hmac::Key::new(hmac::HMAC_SHA256, &rand::random::<[u8; 32]>());
        Self { all: vec![signer.clone()], signer }
    }

    pub fn sign(&self, purpose: Purpose, message: &[u8]) -> Signature {
        signature(&self.signer, purpose, message)
    }

    /// One signature per secret, for a peer that may know only some of them.
    pub fn sign_with_all(&self, purpose: Purpose, message: &[u8]) -> impl Iterator<Item = Signature> {
        self.all.iter().map(move |key| signature(key, purpose, message))
    }

    pub fn verify(&self, purpose: Purpose, message: &[u8], given: &[u8]) -> bool {
        self.sign_with_all(purpose, message).any(|good| verify_slices_are_equal(&good, given).is_ok())
    }

    /// Encrypts under a fresh key that is wrapped once per secret, so that during a rotation replicas
    /// with only the old secret and replicas with only the new one can both read it.
    /// Layout: the number of wrapped keys, a salt, the wrapped keys, the ciphertext.
    pub fn seal(&self, context: &[u8], plain: &str) -> Option<Vec<u8>> {
        let (key, salt): ([u8; 32], [u8; SALT_BYTES]) = rand::random();
        let mut sealed = [&[self.all.len() as u8], &salt[..]].concat();
        for secret in &self.all {
            sealed.extend(encrypt(mac(secret, Purpose::Seal, &salt).as_ref(), &[], &key)?);
        }
        sealed.extend(encrypt(&key, context, plain.as_bytes())?);
        Some(sealed)
    }

    pub fn open(&self, context: &[u8], sealed: &[u8]) -> Option<String> {
        let (key, ciphertext) = self.all.iter().find_map(|secret| unwrap_key(secret, sealed))?;
        String::from_utf8(decrypt(&key, context, ciphertext)?).ok()
    }

    /// If not, what must outlast a rotation is sealed again.
    pub(crate) fn opens_with_each_secret(&self, sealed: &[u8]) -> bool {
        self.all.iter().all(|secret| unwrap_key(secret, sealed).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ring(names: &[&str]) -> Keyring {
        Keyring::parse(&names.iter().map(|name| name.repeat(32)).collect::<Vec<_>>().join(", ")).unwrap()
    }

    #[test]
    fn what_is_sealed_mid_rotation_opens_on_either_side_of_it() {
        let sealed = ring(&["n", "o"]).seal(b"tab", "state").unwrap();
        for names in [&["o"][..], &["n"], &["x", "o"]] {
            assert_eq!(ring(names).open(b"tab", &sealed).as_deref(), Some("state"));
        }
        assert_eq!(ring(&["x"]).open(b"tab", &sealed), None);
        assert_eq!(ring(&["n"]).open(b"another tab", &sealed), None);
        assert!((0..sealed.len()).all(|cut| ring(&["n"]).open(b"tab", &sealed[..cut]).is_none()));
    }

    #[test]
    fn a_signature_holds_for_one_purpose() {
        let signature = ring(&["o"]).sign(Purpose::Relay, b"m");
        assert!(ring(&["n", "o"]).verify(Purpose::Relay, b"m", &signature));
        assert!(!ring(&["o"]).verify(Purpose::SessionId, b"m", &signature));
    }
}
