//! Calls for a tab that is on its way to another replica.

use lapgate_core::{
    pairings::Issued,
    refusal::{Pause, Refusal},
};
use lapgate_proto::{lap::Route, policy::Mode};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::fleet::*;

/// A replica, and a pairing whose tab has been told to move and has not come back.
async fn moving_tab(fleet: &Fleet) -> (Node, Issued) {
    let (owner, other, pairing, mut tab) = fleet.with_tab().await;
    let stopping = owner.shut_down();
    tab.expect_close(1012).await;
    stopping.await.unwrap();
    (other, pairing)
}

#[tokio::test(start_paused = true)]
async fn a_message_is_held_until_the_tab_says_hello_and_then_runs_once() {
    let (node, pairing) = moving_tab(&Fleet::new()).await;
    let message = node.send_message(&pairing, 30);
    sleep(seconds(10)).await;

    let mut tab = node.open_socket(&pairing).await.unwrap();
    tab.expect_nothing_for(5).await;
    tab.say_hello().await;
    let back = Instant::now();
    tab.answer("send_message", dispatched()).await;

    assert!(back.elapsed().as_millis() <= 250);
    assert_eq!(answer_of(message).await, dispatched());
    tab.expect_nothing_for(60).await;
}

#[tokio::test(start_paused = true)]
async fn a_held_message_does_not_run_once_its_realm_is_read_only() {
    let (node, pairing) = moving_tab(&Fleet::new()).await;
    let message = node.send_message(&pairing, 30);
    sleep(seconds(10)).await;

    node.replica.held_modes.hold("shop", Mode::ReadOnly).await.unwrap();
    let mut tab = node.open_tab(&pairing).await;

    assert_eq!(answer_of(message).await["status"], "rejected");
    tab.expect_nothing_for(60).await;
}

#[tokio::test(start_paused = true)]
async fn a_message_whose_tab_stays_away_fails_at_its_deadline_and_is_known_not_to_have_run() {
    let (node, pairing) = moving_tab(&Fleet::new()).await;
    let began = Instant::now();

    assert_eq!(refusal_of(node.send_message(&pairing, 30)).await, (503, "paused".into(), false));

    assert_eq!(began.elapsed().as_secs(), 31);
    node.open_tab(&pairing).await.expect_nothing_for(5).await;
}

#[tokio::test(start_paused = true)]
async fn a_held_wait_has_only_what_is_left_of_its_time() {
    let (node, pairing) = moving_tab(&Fleet::new()).await;
    let (began, wait) = (Instant::now(), node.call(&pairing, Route::Wait, json!({ "timeoutMs": 10_000 })));
    sleep(seconds(6)).await;

    let mut tab = node.open_tab(&pairing).await;
    tab.expect("watch").await;

    assert_eq!(answer_of(wait).await["status"], "timeout");
    assert_eq!(began.elapsed().as_secs(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_call_pays_once_however_often_it_asks_the_gate() {
    let mut fleet = Fleet::new();
    fleet.quota.call_rate = "1/hour".parse().ok();
    let (node, pairing) = moving_tab(&fleet).await;
    let mut tab = node.open_socket(&pairing).await.unwrap();
    let read = node.read_state(&pairing);
    sleep(seconds(5)).await;

    tab.say_hello().await;
    tab.answer("get_state", json!({ "state": 1 })).await;

    assert_eq!(answer_of(read).await, json!({ "state": 1 }));
    assert_eq!(refusal_of(node.read_state(&pairing)).await.0, 429);
}

#[tokio::test(start_paused = true)]
async fn a_revoke_ends_a_held_call() {
    let (node, pairing) = moving_tab(&Fleet::new()).await;
    let message = node.send_message(&pairing, 30);
    sleep(seconds(3)).await;

    node.revoke(&pairing).await;

    assert_eq!(refusal_of(message).await, (401, "auth-failed".into(), false));
}

#[tokio::test(start_paused = true)]
async fn a_tab_can_have_only_so_many_calls_held() {
    let (node, pairing) = moving_tab(&Fleet::new()).await;
    let held: Vec<_> = (0..128).map(|_| node.read_state(&pairing)).collect();
    settle().await;

    assert_eq!(refusal_of(node.read_state(&pairing)).await, (503, "busy".into(), false));
    assert!(held.iter().all(|read| !read.is_finished()));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_held_for_a_tab_that_the_person_closed() {
    let (_owner, other, pairing, tab) = Fleet::new().with_tab().await;
    drop(tab);
    settle().await;
    let began = Instant::now();

    let refusal = other.read_state(&pairing).await.unwrap().unwrap_err();
    assert!(matches!(refusal, Refusal::Paused(Pause::Pending(59_000..=60_000))), "{refusal:?}");
    assert!(began.elapsed().is_zero());

    sleep(seconds(61)).await;
    assert_eq!(other.read_state(&pairing).await.unwrap(), Err(Refusal::Paused(Pause::Expired)));
}

#[tokio::test(start_paused = true)]
async fn a_new_tab_that_never_says_hello_is_waited_for_only_briefly() {
    let node = Fleet::new().start("only").await;
    let pairing = node.mint().await;
    let mut tab = node.open_socket(&pairing).await.unwrap();
    let began = Instant::now();

    assert_eq!(refusal_of(node.read_state(&pairing)).await, (503, "paused".into(), false));
    assert_eq!(began.elapsed().as_secs(), 2);

    tab.expect_close(1002).await;
    assert_eq!(began.elapsed().as_secs(), 10);
}
