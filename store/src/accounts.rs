//! What a realm keeps of each user: a few short lists, and whether the user is blocked.
//!
//! An account is one Cluster slot, so one trip reads all that a signed-in call depends on, and a block stops every
//! later write. Entries are opaque text, which holds a secret only as its hash.

use async_trait::async_trait;

use crate::{Digest, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AccountKey<'a> {
    pub realm: &'a str,
    /// The hash of the user's id.
    pub user: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum List {
    /// A write to it waits for a Redis replica, so that a failover undoes no revocation.
    Grants,
    Tabs,
    Handles,
    Sessions,
    /// Of a pairing, not of a user: who asked for its cards.
    Askers,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub text: String,
    pub expires_at: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct EntryWrite<'a> {
    pub list: List,
    pub name: &'a str,
    pub text: &'a str,
    pub ttl_ms: u64,
    /// Past this many entries, those that would expire first make way.
    pub cap: u64,
    /// Writes only while the entry has this text, which is not empty.
    pub replacing: Option<&'a str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EntryWritten {
    /// With the entries that made way.
    Done(Vec<Entry>),
    /// The entry is not the one to replace.
    Changed,
    Blocked,
}

/// The names of the entries to read. An empty one names none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub grant: &'a str,
    pub handle: &'a str,
    pub session: &'a str,
    /// All of them.
    pub tabs: bool,
}

/// The texts of the wanted entries.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Account {
    /// The store's time when this was read.
    pub now: u64,
    pub grant: Option<String>,
    pub handle: Option<String>,
    pub session: Option<String>,
    /// Sorted.
    pub tabs: Vec<String>,
}

/// A realm's users, for an administrator to go through. Only a hint: the account says what holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum UserIndex {
    WithGrants,
    Blocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexedUser {
    pub expires_at: u64,
    pub user: Digest,
}

/// Like [`crate::Store`]'s, each method is one atomic step and safe to repeat.
#[async_trait]
pub trait Accounts: Send + Sync {
    /// The one exception: it reads each entry by itself.
    async fn read_account(&self, account: AccountKey<'_>, wanted: Wanted<'_>) -> Result<Account>;
    /// By expiry.
    async fn list_entries(&self, account: AccountKey<'_>, list: List) -> Result<Vec<Entry>>;
    async fn write_entry(&self, account: AccountKey<'_>, write: EntryWrite<'_>) -> Result<EntryWritten>;
    /// Given `text`, it drops the entry only while it has that text.
    async fn drop_entry(
        &self,
        account: AccountKey<'_>,
        list: List,
        name: &str,
        text: Option<&str>,
    ) -> Result<()>;

    /// A block holds the user's id, and lasts until `None` lifts it. It ends the user's grants, and
    /// returns them. It waits for a Redis replica.
    async fn write_block(&self, account: AccountKey<'_>, uid: Option<&str>) -> Result<Vec<Entry>>;
    async fn read_block(&self, account: AccountKey<'_>) -> Result<Option<String>>;

    /// Keeps the user in the index for at least `ttl_ms`.
    async fn index_user(&self, account: AccountKey<'_>, index: UserIndex, ttl_ms: u64) -> Result<()>;
    async fn unindex_user(&self, account: AccountKey<'_>, index: UserIndex) -> Result<()>;
    /// By expiry.
    async fn list_users(
        &self,
        realm: &str,
        index: UserIndex,
        after: Option<IndexedUser>,
        size: usize,
    ) -> Result<Vec<IndexedUser>>;
}
