//! One app's share of the gateway: its name, its settings, and its place in the store.

use std::sync::Arc;

use lapgate_proto::quota_keys::QuotaKeys;
use lapgate_store::{
    AccountKey, Accounts, BackEnd, Digest, Grace, Ledger, Limits, Pairing, PairingKey, Remark, Remarks,
    Store, StoreError, Tid,
};
use parking_lot::RwLock;

const MOVING_GRACE_MS: u64 = 300_000;

/// `docs/configuration.md` describes each under its key.
#[derive(Debug, Clone)]
pub struct Settings {
    pub name: &'static str,
    pub allow_anonymous: bool,
    pub deny_message_types: Vec<String>,
    /// Before any override.
    pub quota: QuotaKeys,
    /// 0 turns sliding expiry off.
    pub sliding_ttl_ms: u64,
    pub pairing_grace_ms: u64,
    pub token_ttl_ms: u64,
    /// Audit lines name it.
    pub mcp_path: String,
    pub audit_payloads: bool,
    /// 0 turns it off.
    pub recheck_identity_ms: u64,
    pub sign_in: Option<SignInSettings>,
}

#[derive(Debug, Clone, Default)]
pub struct SignInSettings {
    /// Empty allows any.
    pub allowed_clients: Vec<String>,
    /// Another authorization server makes the grants.
    pub has_issuer: bool,
}

impl SignInSettings {
    pub fn allows_client(&self, id: &str) -> bool {
        self.allowed_clients.is_empty() || self.allowed_clients.iter().any(|allowed| allowed == id)
    }
}

impl Settings {
    pub(crate) fn allows_client(&self, id: &str) -> bool {
        self.sign_in.as_ref().is_some_and(|sign_in| sign_in.allows_client(id))
    }
}

pub(crate) struct Realm {
    name: &'static str,
    settings: RwLock<Arc<Settings>>,
    pub store: Arc<dyn Store>,
    pub accounts: Arc<dyn Accounts>,
    pub remarks: Arc<dyn Remarks>,
}

impl Realm {
    pub fn new(settings: Settings, store: &Arc<dyn BackEnd>) -> Self {
        Self {
            name: settings.name,
            settings: RwLock::new(Arc::new(settings)),
            store: store.clone(),
            accounts: store.clone(),
            remarks: store.clone(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// They may change at any time.
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.read().clone()
    }

    pub fn configure(&self, settings: Settings) {
        *self.settings.write() = Arc::new(settings);
    }

    pub fn key(&self, tid: Tid) -> PairingKey<'static> {
        PairingKey { realm: self.name(), tid }
    }

    /// `user` is the hash of a user's id.
    pub fn account(&self, user: Digest) -> AccountKey<'static> {
        AccountKey { realm: self.name(), user }
    }

    pub fn ledger<'a>(&self, limits: &'a Limits) -> Ledger<'a> {
        Ledger { realm: self.name(), limits }
    }

    pub async fn read_pairing(&self, tid: Tid) -> Result<Option<Pairing>, StoreError> {
        self.store.read_pairing(self.key(tid)).await
    }

    /// Only an administrator reads it, so nothing fails with it.
    pub async fn note_absence(&self, tid: Tid, why: &str) {
        let _ = self.remarks.write_remark(self.key(tid), Remark::Absence, why).await;
    }

    /// For a tab that the person closed.
    pub fn grace_for_leaving(&self) -> Grace {
        Grace { ms: self.settings().pairing_grace_ms, moving: false }
    }

    /// For a socket that the gateway ended or lost, through no wish of the person's.
    pub fn grace_for_moving(&self) -> Grace {
        Grace { ms: MOVING_GRACE_MS.max(self.settings().pairing_grace_ms), moving: true }
    }
}
