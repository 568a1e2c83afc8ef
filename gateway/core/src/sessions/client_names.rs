//! Carries the name that a client gave in `initialize` to its `connect_session`, which may reach another replica.
//!
//! Anyone may open a session, so the names are kept in short lists of a fixed length, each in an account of no user.

use std::sync::Arc;

use lapgate_store::{AccountKey, Digest, EntryWrite, List, Wanted};

use crate::{caller::fingerprint, quotas::Quotas, realm::Realm};

const FEWEST_LISTS: u64 = 256;
const MOST_LISTS: u64 = 4096;
const NAMES_PER_LIST: u64 = 8;
const SPARE_NAMES_PER_LIST: u64 = 8;
const LONGEST_TTL_MS: u64 = 86_400_000;

/// A name is only for the audit log, so a store that fails here fails no request.
pub struct ClientNames {
    pub realm: Arc<Realm>,
    pub quotas: Arc<Quotas>,
}

impl ClientNames {
    /// A write reads its whole list, so more sessions get more lists and not longer ones.
    fn lists(&self) -> u64 {
        (self.quotas.current().max_sessions / NAMES_PER_LIST)
            .clamp(FEWEST_LISTS, MOST_LISTS)
            .next_power_of_two()
    }

    fn account_for(&self, session: Digest) -> AccountKey<'static> {
        let list = u64::from(u16::from_le_bytes([session.0[0], session.0[1]])) % self.lists();
        let mut user = Digest([0; 32]);
        user.0[..8].copy_from_slice(&list.to_le_bytes());
        self.realm.account(user)
    }

    pub async fn write(&self, session: Digest, name: &str) {
        let quota = self.quotas.current();
        // As with a DELETE's marker, the rescue window says how long a session may leave a trace.
        let session_life_ms = match quota.rescue_window_ms {
            0 => quota.unauthenticated_max_lifetime_ms,
            window_ms => window_ms,
        };
        let cap = (quota.max_sessions / self.lists()).min(NAMES_PER_LIST) + SPARE_NAMES_PER_LIST;
        let write = EntryWrite {
            list: List::Sessions,
            name: &fingerprint(session),
            text: name,
            ttl_ms: session_life_ms.min(LONGEST_TTL_MS),
            cap,
            replacing: None,
        };
        let _ = self.realm.accounts.write_entry(self.account_for(session), write).await;
    }

    pub async fn read(&self, session: Digest) -> Option<String> {
        let wanted = Wanted { session: &fingerprint(session), ..Wanted::default() };
        self.realm.accounts.read_account(self.account_for(session), wanted).await.ok()?.session
    }
}
