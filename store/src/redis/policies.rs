//! The scripts and arguments of [`Policies`].

use ::redis::Value;
use async_trait::async_trait;
use lapgate_proto::policy::Policy;

use super::{
    RedisStore, keys,
    operations::ABANDONED_LEDGER_TTL_MS,
    replies::{self, Items},
    scripts::LUA,
};
use crate::*;

#[async_trait]
impl Policies for RedisStore {
    async fn write_with_policy(
        &self,
        realm: &str,
        write: &QuotaWrite,
        policy: &Policy,
    ) -> Result<QuotaWritten> {
        let stored = write.stored(policy);
        let arguments =
            (stored.first_keys, stored.later_keys, &write.owner, write.force, write.revision(policy));
        let key = keys::in_ledger(realm, keys::QUOTA);
        let mut items: Items = self.run::<Vec<Value>>(&LUA.write_quota, &[key], arguments).await?.into();
        Ok(match items.take::<String>()?.as_str() {
            "changed" => QuotaWritten::Changed,
            "unchanged" => QuotaWritten::Unchanged,
            _ => QuotaWritten::OwnedBy(items.take()?),
        })
    }

    async fn tend_with_policy(&self, ledger: Ledger<'_>) -> Result<(LedgerReport, Policy)> {
        let roster = Some(keys::roster(ledger.realm, Roster::Realm));
        let reply: Vec<Value> =
            self.run_on_ledger(&LUA.tend_ledger, ledger, roster, ABANDONED_LEDGER_TTL_MS).await?;
        replies::report(reply.into())
    }
}
