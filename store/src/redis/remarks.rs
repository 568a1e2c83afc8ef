//! The scripts and arguments of [`Remarks`].

use async_trait::async_trait;

use super::{RedisStore, keys, scripts::LUA};
use crate::*;

#[async_trait]
impl Remarks for RedisStore {
    async fn write_remark(&self, key: PairingKey<'_>, remark: Remark, text: &str) -> Result<()> {
        let field = match remark {
            Remark::Tier => "tier",
            Remark::Absence => "absence",
        };
        self.run(&LUA.write_remark, &[keys::pairing(key)], (field, text)).await
    }

    async fn read_remarks(&self, key: PairingKey<'_>) -> Result<PairingRemarks> {
        let (tier, absence): (Option<String>, Option<String>) =
            self.run(&LUA.read_remarks, &[keys::pairing(key)], None::<u8>).await?;
        Ok(PairingRemarks { tier: tier.unwrap_or_default(), absence: absence.unwrap_or_default() })
    }
}
