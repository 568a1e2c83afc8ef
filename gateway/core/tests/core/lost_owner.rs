//! A tab whose replica has died, or cannot be reached.

use lapgate_store::{Status, Store};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::fleet::*;

#[tokio::test(start_paused = true)]
async fn a_read_is_asked_again_but_a_message_that_had_left_is_in_doubt() {
    let (owner, other, pairing, mut tab) = Fleet::new().with_tab().await;
    let (read, message) = (other.read_state(&pairing), other.send_message(&pairing, 30));
    tab.expect("rpc").await;
    tab.expect("rpc").await;

    owner.kill();
    assert_eq!(refusal_of(message).await, (503, "unavailable".into(), true));

    let mut tab = other.open_tab(&pairing).await;
    tab.answer("get_state", json!({ "state": 1 })).await;
    assert_eq!(answer_of(read).await, json!({ "state": 1 }));
    tab.expect_nothing_for(60).await;
}

#[tokio::test(start_paused = true)]
async fn a_message_that_could_not_leave_orphans_the_pairing_and_runs_when_the_tab_resumes() {
    let fleet = Fleet::new();
    let (owner, other, pairing, _tab) = fleet.with_tab().await;
    owner.kill();
    let message = other.send_message(&pairing, 30);
    sleep(seconds(6)).await;

    let mut tab = other.open_tab(&pairing).await;
    tab.answer("send_message", dispatched()).await;

    assert_eq!(answer_of(message).await, dispatched());
    assert_eq!(fleet.audited("claim")[1], json!({ "transport": "ws", "repair": true }));
    tab.expect_nothing_for(60).await;
}

#[tokio::test(start_paused = true)]
async fn a_dead_owner_loses_its_pairing_only_once_its_lease_has_lapsed() {
    let (owner, other, pairing, _tab) = Fleet::new().with_tab().await;
    owner.kill();

    sleep(seconds(4)).await;
    assert_eq!(other.status_of(&pairing).await, Status::AwaitingClaude);
    sleep(seconds(2)).await;
    assert_eq!(other.status_of(&pairing).await, Status::PendingResume);
}

#[tokio::test(start_paused = true)]
async fn an_owner_that_answers_keeps_its_pairing_without_a_lease() {
    let fleet = Fleet::new();
    let (owner, other, pairing, mut tab) = fleet.with_tab().await;

    fleet.store.renew_lease(owner.id, 0).await.unwrap();

    assert_eq!(other.replica.relay.live_replicas().await.unwrap(), ["other"]);
    assert_eq!(other.status_of(&pairing).await, Status::AwaitingClaude);
    tab.expect_nothing_for(120).await;
}

#[tokio::test(start_paused = true)]
async fn an_owner_beyond_a_partition_keeps_its_pairing_and_a_message_is_known_not_to_have_run() {
    let fleet = Fleet::new();
    let (owner, other, pairing, mut tab) = fleet.with_tab().await;
    fleet.network.cut(owner.id);
    let began = Instant::now();

    assert_eq!(refusal_of(other.send_message(&pairing, 10)).await, (503, "unavailable".into(), false));
    assert_eq!(began.elapsed().as_secs(), 11);

    fleet.network.listen(owner.id, owner.replica.answerer.clone());
    let read = other.read_state(&pairing);
    tab.answer("get_state", json!({ "state": 1 })).await;
    assert_eq!(answer_of(read).await, json!({ "state": 1 }));
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_took_the_dead_owners_address_is_not_taken_for_it() {
    let fleet = Fleet::new();
    let (owner, other, pairing, _tab) = fleet.with_tab().await;
    let (address, successor) = (owner.id, fleet.start("successor").await);
    owner.kill();
    fleet.network.listen(address, successor.replica.answerer.clone());

    sleep(seconds(6)).await;
    assert_eq!(other.status_of(&pairing).await, Status::PendingResume);
}
