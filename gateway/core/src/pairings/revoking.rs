//! Revocation, and freeing what a dead token held.

use std::{net::IpAddr, sync::Arc};

use futures_util::future::try_join_all;
use lapgate_store::{Bearer, Digest, Roster, StoreError, Tid};

use super::directory::{Directory, Found};
use crate::{
    audit::{Audit, Subject},
    caller::Caller,
    principal::Person,
    realm::Realm,
    refusal::Refusal,
    relay::Relay,
    secret_index::SecretIndex,
    sessions::Sessions,
    users::Users,
};

const PAGE_SIZE: usize = 100;

/// Who ends a pairing.
#[derive(Clone, Copy)]
pub(super) enum By {
    /// Its own person, from this address.
    Person(IpAddr),
    /// An administrator, or a ceiling.
    Other(&'static str),
}

pub struct Revoker {
    pub(crate) realm: Arc<Realm>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) users: Arc<Users>,
    pub(crate) relay: Arc<Relay>,
    pub(crate) audit: Arc<Audit>,
}

impl Revoker {
    pub async fn revoke_own(self: &Arc<Self>, person: &Person, tid: Tid) -> Result<(), Refusal> {
        let found = self.directory.own(person, tid).await?;
        Ok(self.revoke(found, By::Person(person.address)).await?)
    }

    /// For an administrator. False if there was no live pairing to end.
    pub async fn revoke_any(self: &Arc<Self>, tid: Tid) -> Result<bool, StoreError> {
        let Some(pairing) = self.realm.read_pairing(tid).await? else { return Ok(false) };
        let was_live = pairing.token.is_some();
        self.revoke(Found { tid, pairing }, By::Other("admin")).await?;
        Ok(was_live)
    }

    /// For an administrator. Returns how many pairings it ended.
    pub async fn revoke_user(self: &Arc<Self>, uid: &str) -> Result<u32, StoreError> {
        let (mut revoked, mut after) = (0, None);
        loop {
            let page = self.directory.page_of_user(uid, after, PAGE_SIZE).await?;
            for entry in &page {
                if self.revoke_any(entry.tid).await? {
                    revoked += 1;
                }
            }
            if page.len() < PAGE_SIZE {
                return Ok(revoked);
            }
            after = page.last().copied();
        }
    }

    pub(super) async fn revoke(self: &Arc<Self>, found: Found, by: By) -> Result<(), StoreError> {
        match self.realm.store.revoke_pairing(self.realm.key(found.tid)).await {
            Ok(handles) => {
                self.after_revoke(found, handles, by).await;
                Ok(())
            }
            Err(error) => {
                tokio::spawn(self.clone().finish_if_revoked(found, by));
                Err(error)
            }
        }
    }

    /// A revoke that got no answer may have happened all the same, and then a retry would no longer find the
    /// socket or the token.
    async fn finish_if_revoked(self: Arc<Self>, found: Found, by: By) {
        if let Ok(Some(now)) = self.realm.read_pairing(found.tid).await
            && now.token.is_none()
        {
            self.after_revoke(found, Vec::new(), by).await;
        }
    }

    /// `found` is the pairing as it was before.
    async fn after_revoke(&self, found: Found, handles: Vec<Digest>, by: By) {
        if let Some(owner) = &found.pairing.owner {
            self.relay.dismiss(owner, true);
        }
        let (caller, by) = match by {
            By::Person(address) => (Some(Caller::at(address)), None),
            By::Other(name) => (None, Some(name)),
        };
        let subject =
            Subject { tid: Some(found.tid), uid: found.pairing.uid.as_deref(), caller: caller.as_ref() };
        self.audit.record(subject, "revoke", |detail| detail.value_if_some("by", by));
        // The token is dead; what this fails to free expires by itself.
        let _ = self.release(&found, handles).await;
    }

    async fn release(&self, Found { tid, pairing }: &Found, handles: Vec<Digest>) -> Result<(), StoreError> {
        if let Some(token) = pairing.token {
            let bearer = Bearer { tid: *tid, token };
            self.retire(bearer, handles).await?;
            if let Some(uid) = &pairing.uid {
                self.users.forget_tab(Digest::of(uid), bearer).await?;
            }
        }
        let rosters = Roster::all_of(pairing.uid.as_deref());
        try_join_all(rosters.map(|roster| self.realm.store.release_pairing(self.realm.key(*tid), roster)))
            .await?;
        Ok(())
    }

    /// Frees the session slots and index entries of a dead token and its handles.
    pub(super) async fn retire(&self, bearer: Bearer, mut secrets: Vec<Digest>) -> Result<(), StoreError> {
        self.sessions.demote(bearer).await?;
        secrets.push(bearer.token);
        self.secrets.forget(&secrets).await
    }
}
