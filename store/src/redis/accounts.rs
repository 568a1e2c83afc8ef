//! The scripts and arguments of [`Accounts`]. An index of users has the shape of a roster, and shares its scripts.

use ::redis::{FromRedisValue, ToRedisArgs, Value};
use async_trait::async_trait;
use lapgate_proto::quota::MAX_COUNT;

use super::{
    RedisStore, keys,
    replies::{Items, parse, unreadable},
    scripts::{LUA, Script},
};
use crate::*;

fn entries(rows: Vec<(String, String, u64)>) -> Vec<Entry> {
    rows.into_iter().map(|(name, text, expires_at)| Entry { name, text, expires_at }).collect()
}

impl RedisStore {
    async fn write_list<T: FromRedisValue>(
        &self,
        list: List,
        script: &Script,
        keys: &[String],
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        match list {
            List::Grants => self.run_durably(script, keys, arguments).await,
            _ => self.run(script, keys, arguments).await,
        }
    }
}

#[async_trait]
impl Accounts for RedisStore {
    async fn read_account(&self, account: AccountKey<'_>, wanted: Wanted<'_>) -> Result<Account> {
        let arguments = (wanted.grant, wanted.handle, wanted.session);
        let (now, is_blocked, grant, handle, session, mut tabs): (_, _, _, _, _, Vec<String>) =
            self.run(&LUA.read_account, &keys::whole_account(account), arguments).await?;
        tabs.sort_unstable();
        Ok(Account { now, is_blocked, grant, handle, session, tabs })
    }

    async fn list_entries(&self, account: AccountKey<'_>, list: List) -> Result<Vec<Entry>> {
        self.run(&LUA.list_entries, &[keys::list(account, list)], None::<u8>).await.map(entries)
    }

    async fn write_entry(&self, account: AccountKey<'_>, write: EntryWrite<'_>) -> Result<EntryWritten> {
        let keys = [keys::list(account, write.list), keys::block(account)];
        let arguments = (write.name, write.text, write.ttl_ms, write.cap, write.replacing);
        let mut items: Items =
            self.write_list::<Vec<Value>>(write.list, &LUA.write_entry, &keys, arguments).await?.into();
        match items.take::<String>()?.as_str() {
            "done" => Ok(EntryWritten::Done(entries(items.take()?))),
            "changed" => Ok(EntryWritten::Changed),
            "blocked" => Ok(EntryWritten::Blocked),
            _ => Err(unreadable("verdict")),
        }
    }

    async fn drop_entry(
        &self,
        account: AccountKey<'_>,
        list: List,
        name: &str,
        text: Option<&str>,
    ) -> Result<()> {
        self.write_list(list, &LUA.drop_entry, &[keys::list(account, list)], (name, text)).await
    }

    async fn write_block(&self, account: AccountKey<'_>, uid: Option<&str>) -> Result<()> {
        self.run_durably(&LUA.write_block, &[keys::block(account)], uid).await
    }

    async fn read_block(&self, account: AccountKey<'_>) -> Result<Option<String>> {
        self.run(&LUA.read_block, &[keys::block(account)], None::<u8>).await
    }

    async fn index_user(&self, account: AccountKey<'_>, index: UserIndex, ttl_ms: u64) -> Result<()> {
        let arguments = (account.user, ttl_ms, MAX_COUNT);
        self.run(&LUA.reserve_pairing, &[keys::user_index(account.realm, index)], arguments).await
    }

    async fn unindex_user(&self, account: AccountKey<'_>, index: UserIndex) -> Result<()> {
        self.run(&LUA.release_pairing, &[keys::user_index(account.realm, index)], account.user).await
    }

    async fn list_users(
        &self,
        realm: &str,
        index: UserIndex,
        after: Option<IndexedUser>,
        size: usize,
    ) -> Result<Vec<IndexedUser>> {
        let after = after.map(|after| (after.expires_at, after.user.to_string())).unwrap_or_default();
        let page: Vec<(u64, String)> =
            self.run(&LUA.list_roster, &[keys::user_index(realm, index)], (after, size)).await?;
        page.into_iter()
            .map(|(expires_at, user)| Ok(IndexedUser { expires_at, user: parse(&user)? }))
            .collect()
    }
}
