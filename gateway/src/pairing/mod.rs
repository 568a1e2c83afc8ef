//! A pairing's life, in steps that span the store's slots. Each reserves first and releases last, so a
//! crash over-counts until an expiry and never under-counts.

mod allocation;
mod ending;
mod issuing;

use lapgate_store::{Bearer, Digest, Owner, Pairing, Roster, SocketId, StoreError, Tid};

pub use self::{allocation::Payer, issuing::Issued};
use crate::{gateway::Scope, refusal::Refusal, secret::TOKEN};

impl Scope {
    /// The pairing that a token or handle may belong to.
    pub async fn locate(self, secret: Digest) -> Result<Option<Tid>, StoreError> {
        if let Some(tid) = self.realm.hints.get(&secret) {
            return Ok(Some(tid));
        }
        let tid = self.store().locate_secret(self.realm.name, secret).await?;
        Ok(tid.inspect(|tid| self.realm.hints.insert(secret, *tid)))
    }

    pub async fn verify(self, token: &str) -> Result<(Bearer, Pairing), Refusal> {
        let token = TOKEN.digest(token).ok_or(Refusal::AuthFailed)?;
        let tid = self.locate(token).await?.ok_or(Refusal::AuthFailed)?;
        let pairing = self.store().read_pairing(self.key(tid)).await?;
        let pairing = pairing.filter(|pairing| pairing.accepts(token, self.realm.sliding_ms()));
        Ok((Bearer { tid, token }, pairing.ok_or(Refusal::AuthFailed)?))
    }

    /// Takes a pairing from a socket that is gone, unless a newer one has it.
    pub async fn orphan(self, tid: Tid, socket: SocketId) -> Result<(), StoreError> {
        self.store().detach_tab(self.key(tid), socket, self.realm.grace_for_moving()).await.map(drop)
    }

    /// A lapsed lease is not enough: after an outage of the store, every lease has lapsed.
    pub async fn orphan_if_dead(self, tid: Tid, owner: &Owner) -> Result<bool, StoreError> {
        let is_dead = owner.replica != self.gateway.replica
            && !self.store().list_replicas().await?.contains(&owner.replica)
            && !self.gateway.can_reach(&owner.replica).await;
        if is_dead {
            self.orphan(tid, owner.socket).await?;
        }
        Ok(is_dead)
    }

    /// Reads a pairing, having started its grace if its replica died holding the socket.
    pub async fn read_settled(self, tid: Tid) -> Result<Option<Pairing>, StoreError> {
        let pairing = self.store().read_pairing(self.key(tid)).await?;
        match pairing.as_ref().and_then(|pairing| pairing.owner.as_ref()) {
            Some(owner) if self.orphan_if_dead(tid, owner).await? => {
                self.store().read_pairing(self.key(tid)).await
            }
            _ => Ok(pairing),
        }
    }

    /// The first `count` pairings of a user, by expiry.
    pub async fn tids_of(self, uid: &str, count: usize) -> Result<Vec<Tid>, StoreError> {
        let entries =
            self.store().list_roster(self.realm.name, Roster::User(Digest::of(uid)), None, count).await?;
        Ok(entries.iter().map(|entry| entry.tid).collect())
    }
}
