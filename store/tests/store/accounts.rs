use lapgate_store::*;

use crate::rig::*;

crate::contract!(
    of_two_writers_that_read_the_same_entry_one_wins,
    the_entry_that_would_expire_first_makes_way,
    a_block_ends_grants_and_stops_writes_until_it_is_lifted,
);

fn account(uid: &str) -> AccountKey<'static> {
    AccountKey { realm: REALM, user: Digest::of(uid) }
}

async fn write(rig: &Rig, name: &str, text: &str, ttl_ms: u64, replacing: Option<&str>) -> EntryWritten {
    let write = EntryWrite { list: List::Grants, name, text, ttl_ms, cap: 2, replacing };
    rig.store.write_entry(account("ann"), write).await.unwrap()
}

async fn read(rig: &Rig, uid: &str, grant: &str) -> Account {
    rig.store.read_account(account(uid), Wanted { grant, ..Wanted::default() }).await.unwrap()
}

const DONE: EntryWritten = EntryWritten::Done(Vec::new());

async fn of_two_writers_that_read_the_same_entry_one_wins(rig: Rig) {
    write(&rig, "g", "old", DAY_MS, None).await;
    for _repeat in 0..2 {
        assert_eq!(write(&rig, "g", "first", DAY_MS, Some("old")).await, DONE);
        assert_eq!(write(&rig, "g", "second", DAY_MS, Some("old")).await, EntryWritten::Changed);
    }
    rig.store.drop_entry(account("ann"), List::Grants, "g", Some("old")).await.unwrap();
    assert_eq!(read(&rig, "ann", "g").await.grant.as_deref(), Some("first"));
    assert_eq!(read(&rig, "bob", "g").await.grant, None);

    rig.store.drop_entry(account("ann"), List::Grants, "g", None).await.unwrap();
    assert_eq!(write(&rig, "g", "second", DAY_MS, Some("first")).await, EntryWritten::Changed);
    assert_eq!(read(&rig, "ann", "g").await.grant, None);
}

async fn the_entry_that_would_expire_first_makes_way(mut rig: Rig) {
    write(&rig, "long", "1", DAY_MS, None).await;
    write(&rig, "short", "2", 1000, None).await;
    let short = Entry { name: "short".into(), text: "2".into(), expires_at: rig.now() + 1000 };
    assert_eq!(write(&rig, "new", "3", 500, None).await, EntryWritten::Done(vec![short]));

    rig.advance(500);
    assert_eq!(read(&rig, "ann", "new").await.grant, None);
    assert_eq!(write(&rig, "newer", "4", 500, None).await, DONE);
    let listed = rig.store.list_entries(account("ann"), List::Grants).await.unwrap();
    assert_eq!(listed.iter().map(|entry| &*entry.name).collect::<Vec<_>>(), ["newer", "long"]);
}

async fn a_block_ends_grants_and_stops_writes_until_it_is_lifted(mut rig: Rig) {
    write(&rig, "g", "1", DAY_MS, None).await;
    let grant = Entry { name: "g".into(), text: "1".into(), expires_at: rig.now() + DAY_MS };
    assert_eq!(rig.store.write_block(account("ann"), Some("ann")).await, Ok(vec![grant]));
    assert_eq!(read(&rig, "ann", "g").await.grant, None);

    rig.advance(400 * DAY_MS);
    assert_eq!(write(&rig, "g", "1", DAY_MS, None).await, EntryWritten::Blocked);
    assert_eq!(rig.store.read_block(account("ann")).await, Ok(Some("ann".into())));
    assert_eq!(rig.store.read_block(account("bob")).await, Ok(None));

    rig.store.write_block(account("ann"), None).await.unwrap();
    assert_eq!(write(&rig, "g", "1", DAY_MS, None).await, DONE);
}
