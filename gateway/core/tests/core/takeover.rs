//! A second socket with the same token.

use lapgate_core::refusal::Refusal;
use lapgate_store::Status;
use serde_json::json;
use tokio::time::Instant;

use crate::fleet::*;

#[tokio::test(start_paused = true)]
async fn the_newest_socket_wins_and_the_late_close_of_the_older_changes_nothing() {
    let fleet = Fleet::new();
    let (owner, other, pairing, mut older) = fleet.with_tab().await;

    let mut newer = other.open_tab(&pairing).await;
    older.expect_close(4001).await;
    drop(older);
    settle().await;

    let read = owner.read_state(&pairing);
    newer.answer("get_state", json!({ "state": "newer" })).await;
    assert_eq!(answer_of(read).await, json!({ "state": "newer" }));
    assert_eq!(fleet.audited("claim")[1], json!({ "transport": "ws", "repair": false, "takeover": true }));
}

#[tokio::test(start_paused = true)]
async fn a_read_under_way_is_asked_again_but_a_message_is_not() {
    let (owner, other, pairing, mut older) = Fleet::new().with_tab().await;
    let (read, message) = (owner.read_state(&pairing), owner.send_message(&pairing, 30));
    older.expect("rpc").await;
    older.expect("rpc").await;

    let mut newer = other.open_tab(&pairing).await;
    newer.answer("get_state", json!({ "state": 1 })).await;

    assert_eq!(answer_of(read).await, json!({ "state": 1 }));
    assert_eq!(refusal_of(message).await, (503, "paused".into(), true));
    newer.expect_nothing_for(60).await;
}

#[tokio::test(start_paused = true)]
async fn an_owner_that_missed_the_notice_finds_out_at_its_third_ping_and_leaves_the_newer_socket_alone() {
    let fleet = Fleet::new();
    let (owner, other, pairing, mut older) = fleet.with_tab().await;
    let began = Instant::now();
    fleet.network.cut(owner.id);

    let mut newer = other.open_tab(&pairing).await;
    tokio::join!(older.expect_close(1012), newer.expect_nothing_for(59));

    assert_eq!(began.elapsed().as_secs(), 60);
    assert_eq!(other.status_of(&pairing).await, Status::AwaitingClaude);
}

#[tokio::test(start_paused = true)]
async fn two_tabs_cannot_take_a_pairing_from_each_other_for_ever() {
    let (owner, _other, pairing, tab) = Fleet::new().with_tab().await;
    let mut tabs = vec![tab];
    for _ in 0..12 {
        tabs.push(owner.open_tab(&pairing).await);
    }

    assert!(matches!(owner.open_socket(&pairing).await, Err(Refusal::RateLimited { .. })));
}
