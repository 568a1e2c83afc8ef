//! The scripts and arguments of [`Readers`].

use ::redis::Value;
use async_trait::async_trait;

use super::{
    RedisStore, keys,
    replies::{self, Items},
    scripts::LUA,
};
use crate::*;

/// A reader is no secret, and needs only to differ from the few others of its pairing.
fn short_name(reader: Digest) -> String {
    reader.to_string().chars().take(16).collect()
}

#[async_trait]
impl Readers for RedisStore {
    async fn gate_reader(
        &self,
        key: PairingKey<'_>,
        secret: Secret,
        reader: Option<Digest>,
        rules: CallRules,
        charge: Option<ChargeId>,
    ) -> Result<(Gate, String)> {
        let handle_idle_ms = if matches!(secret, Secret::Handle(_)) { rules.handle_idle_ms } else { 0 };
        let charge = charge.as_ref().map_or(&[][..], |charge| &charge.0);
        let arguments = (
            secret.digest(),
            handle_idle_ms,
            rules.sliding_ms,
            rules.rate.count(),
            rules.rate.window_ms(),
            charge,
            reader.map(short_name),
        );
        let mut items: Items =
            self.run::<Vec<Value>>(&LUA.gate_call, &[keys::pairing(key)], arguments).await?.into();
        Ok((replies::gate(&mut items)?, items.take::<Option<String>>()?.unwrap_or_default()))
    }

    async fn note_reader(&self, key: PairingKey<'_>, reader: Digest, notes: &str, cap: u64) -> Result<()> {
        self.run(&LUA.note_reader, &[keys::pairing(key)], (short_name(reader), notes, cap)).await
    }
}
