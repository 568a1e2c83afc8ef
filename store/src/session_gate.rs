//! The gate of a call on a connected MCP session, which also checks the session.

use async_trait::async_trait;

use crate::{
    Binding, CallRules, ChargeId, Digest, Gate, Ledger, PairingKey, Presence, Readers, Result, Secret, Store,
};

/// Starts the id of a replica that ends marks. While any other holds a lease, every call asks the ledger.
pub const REPLICA_PREFIX: &str = "m";

/// A call to the pairing of `binding`.
#[derive(Debug, Clone, Copy)]
pub struct SessionCall<'a> {
    pub ledger: Ledger<'a>,
    pub session: Digest,
    /// What the session was last seen to be bound to.
    pub binding: &'a Binding,
    pub secret: Secret,
    pub reader: Option<Digest>,
    pub rules: CallRules,
    pub charge: Option<ChargeId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GatedCall {
    /// The session is live, and still has that binding.
    pub is_bound: bool,
    /// As [`Readers::gate_reader`] gives it. In a Cluster it can fail while the ledger answers.
    pub gate: Result<(Gate, String)>,
}

#[async_trait]
pub trait SessionGate: Store + Readers {
    /// As [`Store::touch_session`] beside [`Readers::gate_reader`], except that the ledger's time of the session's last
    /// request may lag by a thirtieth of its idle time, and at most a minute.
    async fn gate_session(&self, call: SessionCall<'_>) -> Result<GatedCall>;
}

impl SessionCall<'_> {
    pub(crate) fn pairing(&self) -> PairingKey<'_> {
        PairingKey { realm: self.ledger.realm, tid: self.binding.bearer.tid }
    }

    pub(crate) async fn ask_ledger(self, store: &impl Store) -> Result<bool> {
        Ok(match store.touch_session(self.ledger, self.session).await? {
            Presence::Live(session) => {
                !session.binding_dead && session.binding.as_ref() == Some(self.binding)
            }
            _ => false,
        })
    }

    /// Asks the ledger and the gate at once, so that both can leave in one write.
    pub(crate) async fn ask_both(self, store: &(impl Store + Readers)) -> Result<GatedCall> {
        let gate = store.gate_reader(self.pairing(), self.secret, self.reader, self.rules, self.charge);
        let (is_bound, gate) = tokio::join!(self.ask_ledger(store), gate);
        Ok(GatedCall { is_bound: is_bound?, gate })
    }
}
