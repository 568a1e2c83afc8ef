//! Takes pairings away from sockets and replicas that are gone.

use std::sync::Arc;

use lapgate_store::{Owner, Pairing, SocketId, StoreError, Tid};

use crate::{realm::Realm, relay::Relay};

pub struct Owners {
    pub realm: Arc<Realm>,
    pub relay: Arc<Relay>,
}

impl Owners {
    /// Marks the pairing as moving, unless a newer socket has it.
    pub async fn orphan(&self, tid: Tid, socket: SocketId) -> Result<(), StoreError> {
        self.realm.store.detach_tab(self.realm.key(tid), socket, self.realm.grace_for_moving()).await?;
        Ok(())
    }

    /// Returns whether the owner was dead.
    pub async fn orphan_if_dead(&self, tid: Tid, owner: &Owner) -> Result<bool, StoreError> {
        let is_dead = self.relay.is_dead(&owner.replica).await?;
        if is_dead {
            self.orphan(tid, owner.socket).await?;
        }
        Ok(is_dead)
    }

    /// Reads a pairing, having started its grace if its replica died holding the socket.
    pub async fn read_settled(&self, tid: Tid) -> Result<Option<Pairing>, StoreError> {
        let pairing = self.realm.read_pairing(tid).await?;
        if let Some(Pairing { owner: Some(owner), .. }) = &pairing
            && self.orphan_if_dead(tid, owner).await?
        {
            return self.realm.read_pairing(tid).await;
        }
        Ok(pairing)
    }
}
