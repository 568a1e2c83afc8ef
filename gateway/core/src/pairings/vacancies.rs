//! Frees the place of a pairing whose tab is long gone, so that closed tabs never lock anyone out.

use std::sync::Arc;

use lapgate_store::{Pairing, Roster, RosterEntry, StoreError};
use tokio::{sync::Mutex, time::Instant};

use super::{
    directory::{Directory, Found},
    revoking::{By, Revoker},
};
use crate::realm::Realm;

const PAGE_SIZE: usize = 32;
/// How many pages of the realm's pairings one mint looks through.
const SEARCHED_PAGES: usize = 32;
/// After a search that found nothing, none begins for this many times as long as it took.
const REST_FACTOR: u32 = 4;

pub struct Vacancies {
    realm: Arc<Realm>,
    directory: Arc<Directory>,
    revoker: Arc<Revoker>,
    /// One search of the realm runs at a time.
    search: Mutex<Search>,
}

struct Search {
    /// Each search goes on from where the last one stopped, so that they cover a long roster between them.
    after: Option<RosterEntry>,
    not_before: Instant,
}

impl Vacancies {
    pub fn new(realm: Arc<Realm>, directory: Arc<Directory>, revoker: Arc<Revoker>) -> Self {
        Self {
            realm,
            directory,
            revoker,
            search: Mutex::new(Search { after: None, not_before: Instant::now() }),
        }
    }

    fn is_abandoned(&self, pairing: &Pairing) -> bool {
        pairing.is_lapsed() || !pairing.is_alive(self.realm.settings().sliding_ttl_ms)
    }

    /// Ends the user's oldest abandoned pairing. False if there is none.
    pub async fn free_for_user(&self, uid: &str) -> Result<bool, StoreError> {
        for entry in self.directory.page_of_user(uid, None, PAGE_SIZE).await? {
            let Some(pairing) = self.directory.owners.read_settled(entry.tid).await? else { continue };
            if self.is_abandoned(&pairing) {
                self.revoker
                    .revoke(Found { tid: entry.tid, pairing }, By::Other("maxPairingsPerUser"))
                    .await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Ends an abandoned pairing for a newcomer. False if none was found. A user may still come back and claim
    /// theirs, so it does not make way for an anonymous newcomer.
    pub async fn free_in_realm(&self, is_signed_in: bool) -> Result<bool, StoreError> {
        let mut search = self.search.lock().await;
        let began = Instant::now();
        if began < search.not_before {
            return Ok(false);
        }
        let may_go = |found: &Found| {
            self.is_abandoned(&found.pairing) && (is_signed_in || found.pairing.uid.is_none())
        };
        let mut has_seen_start = false;
        for _ in 0..SEARCHED_PAGES {
            has_seen_start |= search.after.is_none();
            let (page, next) = self.directory.page(Roster::Realm, search.after, PAGE_SIZE).await?;
            if let Some(found) = page.into_iter().find(may_go) {
                self.revoker.revoke(found, By::Other("maxPairings")).await?;
                return Ok(true);
            }
            search.after = next;
            if next.is_none() && has_seen_start {
                break;
            }
        }
        search.not_before = Instant::now() + began.elapsed() * REST_FACTOR;
        Ok(false)
    }
}
