//! The embedded store's side of accounts.

use async_trait::async_trait;

use super::{MemoryStore, RESERVE_SLICE, users::Users};
use crate::*;

impl MemoryStore {
    fn on_users<T>(&self, realm: &str, step: impl FnOnce(&mut Users, u64) -> T) -> Result<T> {
        self.in_realm(realm, |realm, now| step(&mut realm.users, now))
    }
}

#[async_trait]
impl Accounts for MemoryStore {
    async fn read_account(
        &self,
        AccountKey { realm, user }: AccountKey<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Account> {
        self.on_users(realm, |users, now| {
            let mut tabs: Vec<_> = users
                .live(user, List::Tabs, now)
                .filter(|_| wanted.tabs)
                .map(|entry| entry.text.clone())
                .collect();
            tabs.sort_unstable();
            Account {
                now,
                grant: users.text(user, List::Grants, wanted.grant, now),
                handle: users.text(user, List::Handles, wanted.handle, now),
                session: users.text(user, List::Sessions, wanted.session, now),
                tabs,
            }
        })
    }

    async fn list_entries(&self, account: AccountKey<'_>, list: List) -> Result<Vec<Entry>> {
        self.on_users(account.realm, |users, now| users.live(account.user, list, now).cloned().collect())
    }

    async fn write_entry(&self, account: AccountKey<'_>, write: EntryWrite<'_>) -> Result<EntryWritten> {
        self.on_users(account.realm, |users, now| users.write(account.user, write, now))
    }

    async fn drop_entry(
        &self,
        account: AccountKey<'_>,
        list: List,
        name: &str,
        text: Option<&str>,
    ) -> Result<()> {
        self.on_users(account.realm, |users, now| {
            if let Some(entries) = users.lists.get((account.user, list), now) {
                entries.retain(|entry| entry.name != name || text.is_some_and(|text| text != entry.text));
            }
        })
    }

    async fn write_block(&self, account: AccountKey<'_>, uid: Option<&str>) -> Result<Vec<Entry>> {
        self.on_users(account.realm, |users, now| {
            let Some(uid) = uid else {
                users.blocks.remove(&account.user);
                return Vec::new();
            };
            users.blocks.insert(account.user, uid.into());
            let grants = users.live(account.user, List::Grants, now).cloned().collect();
            users.lists.take((account.user, List::Grants), now);
            grants
        })
    }

    async fn read_block(&self, account: AccountKey<'_>) -> Result<Option<String>> {
        self.on_users(account.realm, |users, _| users.blocks.get(&account.user).cloned())
    }

    async fn index_user(&self, account: AccountKey<'_>, index: UserIndex, ttl_ms: u64) -> Result<()> {
        self.on_users(account.realm, |users, now| {
            let index = users.indexes.entry(index).or_default();
            index.take_lowest(now, RESERVE_SLICE);
            index.set(account.user, index.score(account.user).unwrap_or(0).max(now + ttl_ms));
        })
    }

    async fn unindex_user(&self, account: AccountKey<'_>, index: UserIndex) -> Result<()> {
        self.on_users(account.realm, |users, _| users.indexes.entry(index).or_default().remove(account.user))
    }

    async fn list_users(
        &self,
        realm: &str,
        index: UserIndex,
        after: Option<IndexedUser>,
        size: usize,
    ) -> Result<Vec<IndexedUser>> {
        self.on_users(realm, |users, now| {
            let after = after.map(|after| (after.expires_at, after.user));
            let page = users.indexes.entry(index).or_default().page(after, now, size);
            page.map(|(expires_at, user)| IndexedUser { expires_at, user }).collect()
        })
    }
}
