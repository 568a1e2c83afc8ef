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

/// As `lua/lib/entries.lua` reads a field.
fn live_text(mut stored: String, now: u64) -> Option<String> {
    let (expiry, _) = stored.split_once(' ')?;
    if expiry.parse::<u64>().ok()? <= now {
        return None;
    }
    stored.replace_range(..=expiry.len(), "");
    Some(stored)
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
    /// Every signed-in call makes this read, and as a script it would cost Redis as much again as the gate does.
    async fn read_account(&self, account: AccountKey<'_>, wanted: Wanted<'_>) -> Result<Account> {
        let named =
            [(List::Grants, wanted.grant), (List::Handles, wanted.handle), (List::Sessions, wanted.session)];
        // `TIME` is first, so that an `ASKING` before it lets no read miss an entry that has yet to migrate.
        let mut reads = ::redis::pipe();
        reads.cmd("TIME");
        for (list, name) in named.iter().filter(|(_, name)| !name.is_empty()) {
            reads.cmd("HGET").arg(&*self.prefixed(&keys::list(account, *list))).arg(name);
        }
        if wanted.tabs {
            reads.cmd("HVALS").arg(&*self.prefixed(&keys::list(account, List::Tabs)));
        }
        let mut items: Items = self.read(&reads, &self.prefixed(&keys::block(account))).await?.into();

        let (seconds, micros): (u64, u64) = items.take()?;
        let now = self.clock.as_ref().map_or(seconds * 1_000_000 + micros, ManualClock::micros) / 1000;
        let [grant, handle, session] = named.map(|(_, name)| -> Result<_> {
            let stored: Option<String> = if name.is_empty() { None } else { items.take()? };
            Ok(stored.and_then(|stored| live_text(stored, now)))
        });
        let tabs: Vec<String> = if wanted.tabs { items.take()? } else { Vec::new() };
        let mut tabs: Vec<_> = tabs.into_iter().filter_map(|stored| live_text(stored, now)).collect();
        tabs.sort_unstable();
        Ok(Account { now, grant: grant?, handle: handle?, session: session?, tabs })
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

    async fn write_block(&self, account: AccountKey<'_>, uid: Option<&str>) -> Result<Vec<Entry>> {
        let keys = [keys::block(account), keys::list(account, List::Grants)];
        self.run_durably(&LUA.write_block, &keys, uid).await.map(entries)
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
