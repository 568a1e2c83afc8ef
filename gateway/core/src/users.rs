//! What a user's pairings need of their account: that they are not blocked, and a place among their tabs.

use std::sync::Arc;

use lapgate_store::{Bearer, Digest, EntryWrite, EntryWritten, List, StoreError};

use crate::{quotas::Quotas, realm::Realm, refusal::Refusal};

pub struct Users {
    pub realm: Arc<Realm>,
    pub quotas: Arc<Quotas>,
}

/// A tab is listed with its token's hash, which the gate checks. So an entry that is out of date opens nothing.
fn text_of(tab: Bearer) -> String {
    format!("{} {}", tab.tid, tab.token)
}

/// Reads an entry of the list of tabs. A later release may add more words.
pub fn tab_in(text: &str) -> Option<Bearer> {
    let mut words = text.split(' ');
    Some(Bearer { tid: words.next()?.parse().ok()?, token: words.next()?.parse().ok()? })
}

impl Users {
    pub async fn check_not_blocked(&self, uid: &str) -> Result<(), Refusal> {
        match self.realm.accounts.read_block(self.realm.account(Digest::of(uid))).await? {
            Some(_) => Err(Refusal::Blocked),
            None => Ok(()),
        }
    }

    /// Lets a socket of this user in, and their signed-in assistants find it. The pairing is on the user's roster
    /// by now, so a block either refuses it here or finds it there.
    pub async fn admit_tab(&self, uid: &str, tab: Bearer, ttl_ms: u64) -> Result<(), Refusal> {
        if self.realm.settings().sign_in.is_none() {
            return self.check_not_blocked(uid).await;
        }
        let write = EntryWrite {
            list: List::Tabs,
            name: &tab.tid.to_string(),
            text: &text_of(tab),
            ttl_ms,
            cap: self.quotas.current().max_pairings_per_user,
            replacing: None,
        };
        match self.realm.accounts.write_entry(self.realm.account(Digest::of(uid)), write).await? {
            EntryWritten::Blocked => Err(Refusal::Blocked),
            _ => Ok(()),
        }
    }

    /// For a tab that cannot come back with this token. If a claim has given it another meanwhile, it stays.
    pub async fn forget_tab(&self, user: Digest, tab: Bearer) -> Result<(), StoreError> {
        if self.realm.settings().sign_in.is_none() {
            return Ok(());
        }
        let account = self.realm.account(user);
        self.realm.accounts.drop_entry(account, List::Tabs, &tab.tid.to_string(), Some(&text_of(tab))).await
    }
}
