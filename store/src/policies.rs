//! The policy of a realm's override, which is written and read in one step with its budgets.

use async_trait::async_trait;
use lapgate_proto::policy::Policy;

use crate::{Ledger, LedgerReport, QuotaWrite, QuotaWritten, Result};

/// Like [`crate::Store`]'s, each method is one atomic step and safe to repeat.
#[async_trait]
pub trait Policies: Send + Sync {
    /// As [`crate::Store::write_quota`]. A write that clears the override ignores `policy`.
    async fn write_with_policy(
        &self,
        realm: &str,
        write: &QuotaWrite,
        policy: &Policy,
    ) -> Result<QuotaWritten>;
    /// As [`crate::Store::tend_ledger`].
    async fn tend_with_policy(&self, ledger: Ledger<'_>) -> Result<(LedgerReport, Policy)>;
}
