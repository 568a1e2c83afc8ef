//! Off-boarding: a blocked user has no pairing and no grant, and can get none.

use std::sync::Arc;

use futures_util::future::try_join_all;
use lapgate_store::{Digest, IndexedUser, StoreError, UserIndex};

use super::grants::{Grants, RevokedBy};
use crate::{
    audit::{Audit, Subject},
    pairings::Revoker,
    realm::Realm,
};

/// A hundred years: the index needs an expiry, and a block has none.
const INDEX_TTL_MS: u64 = 100 * 365 * 86_400_000;

pub struct Blocks {
    pub(crate) realm: Arc<Realm>,
    pub(crate) grants: Arc<Grants>,
    pub(crate) revoker: Arc<Revoker>,
    pub(crate) audit: Arc<Audit>,
}

impl Blocks {
    /// Returns how many pairings and grants it ended. If it fails halfway, a repeat does the rest.
    pub async fn block(&self, uid: &str) -> Result<(u32, u32), StoreError> {
        let account = self.realm.account(Digest::of(uid));
        // First, so that nothing new comes while the rest is ended.
        let grants = self.realm.accounts.write_block(account, Some(uid)).await?;
        self.record("block", uid);
        let count = grants.len() as u32;
        self.grants.after_all_end(grants, RevokedBy::Block).await;
        let pairings = self.revoker.revoke_user(uid).await?;
        // Last, as it is the one step that a full Redis refuses.
        self.realm.accounts.index_user(account, UserIndex::Blocked, INDEX_TTL_MS).await?;
        Ok((pairings, count))
    }

    /// False if the user was not blocked.
    pub async fn unblock(&self, uid: &str) -> Result<bool, StoreError> {
        let (accounts, account) = (&self.realm.accounts, self.realm.account(Digest::of(uid)));
        let was_blocked = accounts.read_block(account).await?.is_some();
        accounts.write_block(account, None).await?;
        if was_blocked {
            self.record("unblock", uid);
        }
        accounts.unindex_user(account, UserIndex::Blocked).await?;
        Ok(was_blocked)
    }

    /// The ids of blocked users, and where the next page starts if this one was full.
    pub async fn page(
        &self,
        after: Option<IndexedUser>,
        size: usize,
    ) -> Result<(Vec<String>, Option<IndexedUser>), StoreError> {
        let accounts = &self.realm.accounts;
        let users = accounts.list_users(self.realm.name(), UserIndex::Blocked, after, size).await?;
        let uids =
            try_join_all(users.iter().map(|indexed| accounts.read_block(self.realm.account(indexed.user))));
        Ok((uids.await?.into_iter().flatten().collect(), users.get(size - 1).copied()))
    }

    fn record(&self, event: &str, uid: &str) {
        let subject = Subject { uid: Some(uid), ..Subject::default() };
        self.audit.record(subject, event, |detail| detail.value("by", "admin"));
    }
}
