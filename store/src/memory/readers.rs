//! The embedded store's side of readers' notes, and of the gates that give them.

use async_trait::async_trait;

use super::{MemoryStore, pairing::Record};
use crate::*;

#[async_trait]
impl Readers for MemoryStore {
    async fn gate_reader(
        &self,
        key: PairingKey<'_>,
        secret: Secret,
        reader: Option<Digest>,
        rules: CallRules,
        charge: Option<ChargeId>,
    ) -> Result<(Gate, String)> {
        let pass = |record: &mut Record| {
            let gate = record.gate(secret, rules, charge);
            let notes = match (&gate, reader) {
                (Gate::Open { .. } | Gate::Moving { .. }, Some(reader)) => record.touch_reader(reader),
                _ => String::new(),
            };
            (gate, notes)
        };
        Ok(self.on_record(key, pass)?.unwrap_or((Gate::Denied, String::new())))
    }

    async fn note_reader(&self, key: PairingKey<'_>, reader: Digest, notes: &str, cap: u64) -> Result<()> {
        self.on_record(key, |record| record.note_reader(reader, notes, cap)).map(drop)
    }
}

/// It has no slots to spread over, so it keeps no marks.
#[async_trait]
impl SessionGate for MemoryStore {
    async fn gate_session(&self, call: SessionCall<'_>) -> Result<GatedCall> {
        call.ask_both(self).await
    }
}
