//! Short texts about a pairing that no script decides by.

use async_trait::async_trait;

use crate::{PairingKey, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remark {
    /// What its user's identity named.
    Tier,
    /// Why it has no socket. It is not written while there is one, and the next socket clears it.
    Absence,
}

/// Each is empty if there is none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairingRemarks {
    pub tier: String,
    pub absence: String,
}

/// Like [`crate::Store`]'s, each method is one atomic step and safe to repeat.
#[async_trait]
pub trait Remarks: Send + Sync {
    /// It does nothing to a pairing that is revoked or gone.
    async fn write_remark(&self, pairing: PairingKey<'_>, remark: Remark, text: &str) -> Result<()>;
    async fn read_remarks(&self, pairing: PairingKey<'_>) -> Result<PairingRemarks>;
}
