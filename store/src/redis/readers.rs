//! The scripts and arguments of [`Readers`].

use ::redis::{ToRedisArgs, Value};
use async_trait::async_trait;

use super::{RedisStore, keys, replies, scripts::LUA};
use crate::*;

pub(super) fn gate_arguments(
    secret: Secret,
    reader: Option<Digest>,
    rules: CallRules,
    charge: &Option<ChargeId>,
) -> impl ToRedisArgs {
    (
        secret.digest(),
        if matches!(secret, Secret::Handle(_)) { rules.handle_idle_ms } else { 0 },
        rules.sliding_ms,
        rules.rate.count(),
        rules.rate.window_ms(),
        charge.as_ref().map_or(&[][..], |charge| &charge.0),
        reader.map(Digest::short).unwrap_or_default(),
    )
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
        let arguments = gate_arguments(secret, reader, rules, &charge);
        let items: Vec<Value> = self.run(&LUA.gate_call, &[keys::pairing(key)], arguments).await?;
        replies::gate_and_notes(&mut items.into())
    }

    async fn note_reader(&self, key: PairingKey<'_>, reader: Digest, notes: &str, cap: u64) -> Result<()> {
        self.run(&LUA.note_reader, &[keys::pairing(key)], (reader.short(), notes, cap)).await
    }
}
