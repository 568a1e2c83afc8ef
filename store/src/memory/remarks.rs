//! The embedded store's side of remarks.

use async_trait::async_trait;

use super::MemoryStore;
use crate::*;

#[async_trait]
impl Remarks for MemoryStore {
    async fn write_remark(&self, key: PairingKey<'_>, remark: Remark, text: &str) -> Result<()> {
        self.on_record(key, |record| record.write_remark(remark, text)).map(drop)
    }

    async fn read_remarks(&self, key: PairingKey<'_>) -> Result<PairingRemarks> {
        Ok(self.on_record(key, |record| record.remarks().clone())?.unwrap_or_default())
    }
}
