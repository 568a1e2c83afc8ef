//! How a session's calls go without the ledger, which is on one slot for a whole realm.
//!
//! A *mark* in a pairing says that the ledger held a session's binding a moment ago. Whatever ends a binding leaves an
//! *ending* in the ledger, in the same step, and ends the pairing's marks before it answers.

use std::time::Instant;

use ::redis::Value;
use async_trait::async_trait;

use super::{
    RedisStore, keys,
    readers::gate_arguments,
    replies::{self, Items, parse},
    scripts::LUA,
    trust::LONGEST_MARK_MS,
};
use crate::*;

const MARKS_PER_IDLE_TIME: u64 = 30;

/// Marks are ended as firmly as the write that ended their binding.
#[derive(Clone, Copy)]
pub enum Write {
    Plain,
    Durable,
}

/// Tells a replica whose copy of a binding is out of date that the mark is for another.
fn name_of(Binding { handle, schema, .. }: &Binding) -> String {
    Digest::of([&handle.0, schema.as_bytes()].concat()).short()
}

#[async_trait]
impl SessionGate for RedisStore {
    async fn gate_session(&self, call: SessionCall<'_>) -> Result<GatedCall> {
        if !self.trust.holds(Instant::now()) {
            return Box::pin(call.ask_both(self)).await;
        }
        let binding = name_of(call.binding);
        let life_ms = LONGEST_MARK_MS.min(call.ledger.limits.quota.idle_ttl_ms / MARKS_PER_IDLE_TIME);
        let arguments = (
            gate_arguments(call.secret, call.reader, call.rules, &call.charge),
            call.session,
            binding,
            life_ms,
        );
        let mut items: Items =
            self.run::<Vec<Value>>(&LUA.gate_call, &[keys::pairing(call.pairing())], arguments).await?.into();
        let gate = Ok(replies::gate_and_notes(&mut items)?);
        let is_bound = match items.take::<Option<String>>()? {
            Some(start) if start.is_empty() => true,
            start => Box::pin(self.ask_ledger_and_mark(call, start)).await?,
        };
        Ok(GatedCall { is_bound, gate })
    }
}

impl RedisStore {
    async fn ask_ledger_and_mark(&self, call: SessionCall<'_>, start: Option<String>) -> Result<bool> {
        let is_bound = call.ask_ledger(self).await?;
        if let Some(start) = start.filter(|_| is_bound) {
            self.write_mark(call.ledger, call.session, call.binding, &start).await;
        }
        Ok(is_bound)
    }

    /// `start` must have been read before the ledger was seen to hold the binding.
    pub(super) async fn write_mark(
        &self,
        ledger: Ledger<'_>,
        session: Digest,
        binding: &Binding,
        start: &str,
    ) {
        let key = keys::pairing(PairingKey { realm: ledger.realm, tid: binding.bearer.tid });
        let arguments = (session, start, name_of(binding), ledger.limits.quota.max_sessions_per_identity);
        // Without it, the next call just asks the ledger again.
        let _: Result<()> = self.run(&LUA.write_mark, &[key], arguments).await;
    }

    /// Runs an admission that counts a session against a pairing, and so may evict the one that called longest ago.
    /// Also returns the start of a mark for it.
    pub(super) async fn place_on(
        &self,
        pairing: PairingKey<'_>,
        session: Digest,
        admit: impl Future<Output = Result<Admission>>,
    ) -> Result<(Admission, String)> {
        let (start, last_calls): (String, Vec<Vec<String>>) =
            self.run(&LUA.read_marks, &[keys::pairing(pairing)], None::<u8>).await?;
        if !last_calls.is_empty() {
            let key = keys::in_ledger(pairing.realm, keys::AUTHENTICATED);
            self.run::<()>(&LUA.note_last_calls, &[key], last_calls).await?;
        }
        let admission = admit.await?;
        // By the pairing too, since the repeat of an `initialize` has a new id.
        self.settle_endings(pairing.realm, format!("{session} {}", pairing.tid), Write::Plain).await?;
        Ok((admission, start))
    }

    pub(super) async fn end_marks(&self, pairing: PairingKey<'_>, write: Write) -> Result<()> {
        let key = [keys::pairing(pairing)];
        match write {
            Write::Plain => self.run(&LUA.end_marks, &key, None::<u8>).await,
            Write::Durable => self.run_durably(&LUA.end_marks, &key, None::<u8>).await,
        }
    }

    /// Ends the marks of the bindings that the named sessions or pairings have lost, or have caused others to lose. That
    /// includes any that another request has not come to yet, or failed to end.
    pub(super) async fn settle_endings(&self, realm: &str, names: impl ToString, write: Write) -> Result<()> {
        let (key, names) = ([keys::in_ledger(realm, keys::ENDINGS)], names.to_string());
        let endings: Vec<String> = self.run(&LUA.list_endings, &key, &names).await?;
        if endings.is_empty() {
            return Ok(());
        }
        let mut tids: Vec<&str> = endings.iter().filter_map(|ending| ending.split(' ').next()).collect();
        tids.sort_unstable();
        tids.dedup();
        for tid in tids {
            self.end_marks(PairingKey { realm, tid: parse(tid)? }, write).await?;
        }
        self.run(&LUA.list_endings, &key, (&names, &endings)).await
    }
}
