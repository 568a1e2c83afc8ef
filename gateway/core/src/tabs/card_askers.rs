//! Who asked for each open card, kept in the store, since a card may be decided on another socket.
//! A proposal's own record cannot hold it: an older release reads all of that as the variant.

use lapgate_store::{AccountKey, Digest, EntryWrite, List, StoreError, Tid};

use crate::{
    caller::{Caller, fingerprint},
    realm::Realm,
};

/// As many cards as a tab shows, for as long as a proposal lasts.
const MAX_CARDS: u64 = 16;
const TTL_MS: u64 = 3_600_000;

/// The pairing may be anonymous, so it has an account of its own.
fn account_of(realm: &Realm, tid: Tid) -> AccountKey<'static> {
    realm.account(Digest::of(tid))
}

pub async fn write(realm: &Realm, tid: Tid, card: Digest, asker: &Caller) -> Result<(), StoreError> {
    let name = &fingerprint(card);
    let write = EntryWrite {
        list: List::Askers,
        name,
        text: asker.json(),
        ttl_ms: TTL_MS,
        cap: MAX_CARDS,
        replacing: None,
    };
    realm.accounts.write_entry(account_of(realm, tid), write).await.map(drop)
}

/// The decision is stored by now, and must be audited even if this fails.
pub async fn take(realm: &Realm, tid: Tid, card: Digest) -> Option<Caller> {
    let (account, name) = (account_of(realm, tid), fingerprint(card));
    let entries = realm.accounts.list_entries(account, List::Askers).await.ok()?;
    let entry = entries.into_iter().find(|entry| entry.name == name)?;
    let _ = realm.accounts.drop_entry(account, List::Askers, &name, None).await;
    Caller::from_json(&entry.text)
}
