//! What the gateway remembers of each reader: one connection of an assistant, named by its handle's hash.
//!
//! A session's binding outlives its handle, so the notes are kept in the pairing beside the handles, and not in them.

use async_trait::async_trait;

use crate::{CallRules, ChargeId, Digest, Gate, PairingKey, Result, Secret};

/// Like [`crate::Store`]'s, each method is one atomic step and safe to repeat. Notes are opaque text, and end with
/// their pairing's token.
#[async_trait]
pub trait Readers: Send + Sync {
    /// As [`crate::Store::gate_call`]. If the gate is open or the tab is moving, it also gives the reader's notes,
    /// which are empty if there are none.
    async fn gate_reader(
        &self,
        pairing: PairingKey<'_>,
        secret: Secret,
        reader: Option<Digest>,
        rules: CallRules,
        charge: Option<ChargeId>,
    ) -> Result<(Gate, String)>;

    /// Past `cap` readers, those that called longest ago are forgotten.
    async fn note_reader(&self, pairing: PairingKey<'_>, reader: Digest, notes: &str, cap: u64)
    -> Result<()>;
}
