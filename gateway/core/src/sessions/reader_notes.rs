//! Keeps what the MCP door notes of each reader. The gate gives it back with each call.

use std::sync::Arc;

use lapgate_store::{Digest, Readers, StoreError, Tid};

use crate::{quotas::Quotas, realm::Realm};

/// A tab may have `maxSessionsPerIdentity` handles and as many sessions, and ended ones linger beside them.
const READERS_PER_SESSION: u64 = 4;

pub struct ReaderNotes {
    pub realm: Arc<Realm>,
    pub quotas: Arc<Quotas>,
    pub readers: Arc<dyn Readers>,
}

impl ReaderNotes {
    pub async fn write(&self, tid: Tid, reader: Digest, notes: &str) -> Result<(), StoreError> {
        let cap = self.quotas.current().max_sessions_per_identity.saturating_mul(READERS_PER_SESSION);
        self.readers.note_reader(self.realm.key(tid), reader, notes, cap).await
    }
}
