//! A call on a session is told the truth about its binding, though Redis mostly does not ask the ledger.

use lapgate_store::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::rig::*;

crate::contract!(
    a_call_agrees_with_the_ledger_after_any_change,
    calls_keep_a_session_alive_and_silence_drops_it,
    the_session_that_called_longest_ago_makes_way
);

const REPLICA: &str = "m1@here";
const LEDGER_SESSIONS: &str = "lg1:{shop}:sessions";

fn ledger(limits: &Limits) -> Ledger<'_> {
    Ledger { realm: REALM, limits }
}

async fn pair(rig: &Rig, n: u128) {
    let token = bearer(n).token;
    let new = NewPairing { token, token_ttl_ms: DAY_MS, origin: "o", uid: None, owner_only: false };
    rig.store.create_pairing(key(n), &new).await.unwrap();
    rig.store.attach_tab(key(n), token, 0, &owner(n)).await.unwrap().unwrap();
}

async fn connect(rig: &mut Rig, limits: &Limits, name: &str) {
    rig.advance(1);
    rig.store.bind_session(ledger(limits), Digest::of(name), &binding(1, name)).await.unwrap();
}

async fn is_bound_to(rig: &mut Rig, limits: &Limits, session: Digest, binding: &Binding) -> bool {
    rig.advance(1);
    rig.store.renew_lease(REPLICA, 5000).await.unwrap();
    let (secret, reader) = (Secret::Token(binding.bearer.token), Some(binding.handle));
    let call =
        SessionCall { ledger: ledger(limits), session, binding, secret, reader, rules: RULES, charge: None };
    rig.store.gate_session(call).await.unwrap().is_bound
}

async fn is_bound(rig: &mut Rig, limits: &Limits, name: &str) -> bool {
    is_bound_to(rig, limits, Digest::of(name), &binding(1, name)).await
}

fn deletion(request: u8) -> Deletion {
    Deletion { rescue_until: 0, signed: false, request: ChargeId([request; 4]) }
}

/// Each binding that a session ever had is tried after each change, as a replica may still have any of them.
async fn a_call_agrees_with_the_ledger_after_any_change(mut rig: Rig) {
    let (limits, mut dice) = (limits(r#"{"maxSessionsPerIdentity":2}"#), StdRng::seed_from_u64(1));
    pair(&rig, 1).await;
    pair(&rig, 2).await;
    let (mut ever, mut agreed) = (Vec::<(Digest, Binding)>::new(), [0, 0]);
    for step in 0..200 {
        let id = Digest::of(format!("session {}", step / 20 + dice.random_range(0..5)));
        let new = binding(dice.random_range(1..3), &format!("handle {step}"));
        let last =
            ever.iter().rfind(|(session, _)| *session == id).map_or(new.clone(), |(_, last)| last.clone());
        let (store, ledger) = (&*rig.store, ledger(&limits));
        match dice.random_range(0..10) {
            0 => _ = store.admit_session(ledger, id, Some(new.bearer)).await.unwrap(),
            1 => _ = store.unbind_session(ledger, id, last.handle).await.unwrap(),
            2 => _ = store.delete_session(ledger, id, deletion(step)).await.unwrap(),
            3 => _ = store.evict_session(ledger, id).await.unwrap(),
            4 => {
                store.note_session_schema(REALM, id, last.handle, &step.to_string()).await.unwrap();
                ever.push((id, Binding { schema: step.to_string(), ..last }));
            }
            _ => {
                store.bind_session(ledger, id, &new).await.unwrap();
                ever.push((id, new));
            }
        }
        let listed = store.list_sessions(REALM, "", 100).await.unwrap();
        for (id, binding) in ever.iter().rev().take(8) {
            let has_it = listed.iter().any(|it| it.id == *id && it.session.binding.as_ref() == Some(binding));
            assert_eq!(is_bound_to(&mut rig, &limits, *id, binding).await, has_it, "step {step}");
            agreed[usize::from(has_it)] += 1;
        }
    }
    assert!(agreed.iter().all(|count| *count > 200), "{agreed:?}");
}

async fn calls_keep_a_session_alive_and_silence_drops_it(mut rig: Rig) {
    let limits = limits(r#"{"idleTtlMs":3000}"#);
    pair(&rig, 1).await;
    connect(&mut rig, &limits, "a").await;
    for pause_ms in [40; 100].into_iter().chain([2890]) {
        rig.advance(pause_ms);
        assert!(is_bound(&mut rig, &limits, "a").await);
    }
    rig.advance(3000);
    assert!(!is_bound(&mut rig, &limits, "a").await);
}

async fn the_session_that_called_longest_ago_makes_way(mut rig: Rig) {
    let limits = limits(r#"{"maxSessionsPerIdentity":2}"#);
    pair(&rig, 1).await;
    connect(&mut rig, &limits, "a").await;
    connect(&mut rig, &limits, "b").await;
    assert!(is_bound(&mut rig, &limits, "a").await);
    connect(&mut rig, &limits, "c").await;
    for (name, is_kept) in [("c", true), ("b", false), ("a", true)] {
        assert_eq!(is_bound(&mut rig, &limits, name).await, is_kept, "{name}");
    }
    rig.store.admit_session(ledger(&limits), Digest::of("d"), Some(bearer(1))).await.unwrap();
    for (name, is_kept) in [("c", false), ("a", true)] {
        assert_eq!(is_bound(&mut rig, &limits, name).await, is_kept, "{name}");
    }
}

/// A connected session, taken out of the ledger as release 8a62b63 does it: with no ending.
async fn deleted_by_the_first_release(limits: &Limits) -> Rig {
    let mut rig = Rig::redis();
    pair(&rig, 1).await;
    connect(&mut rig, limits, "a").await;
    rig.redis_command(&["DEL", LEDGER_SESSIONS]);
    rig
}

#[tokio::test]
async fn a_mark_stands_in_for_the_ledger_for_a_minute() {
    let limits = limits("{}");
    let mut rig = deleted_by_the_first_release(&limits).await;
    rig.advance(59_998);
    assert!(is_bound(&mut rig, &limits, "a").await);
    assert!(!is_bound(&mut rig, &limits, "a").await);
}

#[tokio::test]
async fn no_mark_counts_beside_a_replica_that_does_not_end_them() {
    let limits = limits("{}");
    let mut rig = deleted_by_the_first_release(&limits).await;
    rig.store.renew_lease("1@older", 5000).await.unwrap();
    assert!(!is_bound(&mut rig, &limits, "a").await);
}

#[tokio::test]
async fn the_repeat_of_a_delete_ends_the_marks_that_the_first_could_not() {
    let (mut rig, limits) = (Rig::redis(), limits("{}"));
    pair(&rig, 1).await;
    connect(&mut rig, &limits, "a").await;
    rig.redis_command(&["ACL", "SETUSER", "default", "-hincrby"]);
    assert!(rig.store.delete_session(ledger(&limits), Digest::of("a"), deletion(1)).await.is_err());
    rig.redis_command(&["ACL", "SETUSER", "default", "+hincrby"]);
    assert_eq!(rig.store.delete_session(ledger(&limits), Digest::of("a"), deletion(2)).await, Ok(false));
    assert!(!is_bound(&mut rig, &limits, "a").await);
    assert!(!rig.redis_keys().iter().any(|key| key.ends_with(":endings")));
}

#[tokio::test]
async fn a_fence_does_not_lengthen_a_lease() {
    let mut rig = Rig::redis();
    assert_eq!(rig.store.renew_lease(REPLICA, 5000).await, Ok(false));
    rig.advance(4999);
    assert_eq!(rig.store.list_replicas().await.unwrap(), [REPLICA]);
    rig.advance(1);
    assert_eq!(rig.store.list_replicas().await.unwrap(), [""; 0]);
    assert_eq!(rig.store.renew_lease(REPLICA, 5000).await, Ok(false));
}

#[tokio::test]
async fn a_later_admission_ends_the_mark_of_a_session_that_a_failed_one_evicted() {
    let (mut rig, limits) = (Rig::redis(), limits(r#"{"maxSessionsPerIdentity":2}"#));
    pair(&rig, 1).await;
    connect(&mut rig, &limits, "a").await;
    let admit = async |rig: &mut Rig, name| {
        rig.advance(1);
        rig.store.admit_session(ledger(&limits), Digest::of(name), Some(bearer(1))).await
    };
    admit(&mut rig, "b").await.unwrap();
    rig.redis_command(&["ACL", "SETUSER", "default", "-hincrby"]);
    assert!(admit(&mut rig, "c").await.is_err());
    rig.redis_command(&["ACL", "SETUSER", "default", "+hincrby"]);
    admit(&mut rig, "d").await.unwrap();
    assert!(!is_bound(&mut rig, &limits, "a").await);
}

#[tokio::test]
async fn no_mark_counts_soon_after_a_failed_renewal() {
    let limits = limits("{}");
    let mut rig = deleted_by_the_first_release(&limits).await;
    rig.redis_command(&["ACL", "SETUSER", "default", "-zadd"]);
    assert!(rig.store.renew_lease(REPLICA, 5000).await.is_err());
    rig.redis_command(&["ACL", "SETUSER", "default", "+zadd"]);
    assert!(!is_bound(&mut rig, &limits, "a").await);
}
