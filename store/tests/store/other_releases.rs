//! What Redis holds after an older or a newer release has written to it.

use lapgate_proto::quota::QuotaSpec;
use lapgate_store::*;

use crate::rig::*;

const QUOTA_KEY: &str = "lg1:{shop}:quota";

fn spec(json: &str) -> QuotaSpec {
    serde_json::from_str(json).unwrap()
}

async fn stored_override(rig: &Rig) -> Override {
    let report = rig.store.tend_ledger(Ledger { realm: REALM, limits: &limits("{}") }).await;
    report.unwrap().quota.unwrap()
}

#[tokio::test]
async fn later_quota_keys_count_until_an_older_release_replaces_the_override() {
    let mut rig = Rig::redis();
    let first = r#"{"maxSessions":3,"unheardOf":1}"#;
    rig.redis_command(&["HSET", QUOTA_KEY, "spec", first, "owner", "", "revision", "one"]);
    rig.redis_command(&["HSET", QUOTA_KEY, "laterKeys", r#"{"maxPairings":7}"#, "laterKeysRevision", "one"]);
    assert_eq!(stored_override(&rig).await.spec, spec(r#"{"maxSessions":3,"maxPairings":7}"#));

    // The first release writes these fields, and leaves the others as they are.
    rig.redis_command(&["HSET", QUOTA_KEY, "spec", r#"{"maxSessions":4}"#, "owner", "", "revision", "two"]);
    assert_eq!(stored_override(&rig).await.spec, spec(r#"{"maxSessions":4}"#));
}

#[tokio::test]
async fn a_pairing_is_read_whatever_a_later_release_added_to_it() {
    let mut rig = Rig::redis();
    let token = bearer(1).token;
    let new = NewPairing { token, token_ttl_ms: DAY_MS, origin: "o", uid: None, owner_only: false };
    rig.store.create_pairing(key(1), &new).await.unwrap();
    rig.store.attach_tab(key(1), token, 0, &owner(1)).await.unwrap();
    let (confirm, batch) = (Digest::of("card"), LogBatch { entries: 1, sealed: vec![7] });
    rig.store.put_confirm(key(1), confirm, &Confirm::Proposed(vec![1])).await.unwrap();
    rig.store.append_log(key(1), &batch).await.unwrap();

    let pairing_key = format!("lg1:{REALM}:{{{}}}", key(1).tid);
    rig.redis_command(&["HSET", &pairing_key, "status", "unheard-of", "unheardOf", "1"]);
    rig.redis_command(&["HSET", &format!("{pairing_key}:confirms"), &confirm.to_string(), "x-unheard-of"]);
    rig.redis_command(&["RPUSH", &format!("{pairing_key}:log"), ""]);

    let pairing = rig.store.read_pairing(key(1)).await.unwrap().unwrap();
    assert_eq!((pairing.status, pairing.owner), (Status::Active, Some(owner(1))));
    assert_eq!(rig.store.get_confirm(key(1), confirm).await, Ok(None));
    assert_eq!(rig.store.read_log(key(1)).await, Ok(vec![batch]));
}
