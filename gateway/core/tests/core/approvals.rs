//! A person who decides later than the assistant waited.

use lapgate_core::pairings::Issued;
use lapgate_proto::lap::Route;
use lapgate_store::{Confirm, Digest, Store};
use serde_json::{Value, json};

use crate::{fleet::*, tab::Tab};

fn pending() -> Value {
    json!({ "status": "pending-confirmation", "confirmId": "card" })
}

fn decision(outcome: &str) -> Value {
    json!({ "t": "confirm-resolved", "confirmId": "card", "outcome": outcome, "stateAfter": "paid" })
}

fn confirmed() -> Value {
    json!({ "status": "confirmed", "stateAfter": "paid" })
}

/// Sends a message that makes a card, and gives up waiting for it.
async fn propose(node: &Node, pairing: &Issued, tab: &mut Tab) {
    let message = node.send_message(pairing, 5);
    tab.answer("send_message", pending()).await;
    assert_eq!(answer_of(message).await, pending());
}

async fn poll(node: &Node, pairing: &Issued) -> Value {
    answer_of(node.call(pairing, Route::ConfirmResult, json!({ "confirmId": "card", "timeoutMs": 1000 })))
        .await
}

/// The store keeps no state, so the tab is asked for it.
async fn poll_late(node: &Node, pairing: &Issued, tab: &mut Tab) -> Value {
    tokio::join!(poll(node, pairing), tab.answer("get_state", json!({ "state": "paid" }))).0
}

#[tokio::test(start_paused = true)]
async fn an_approval_in_time_is_the_answer_to_the_message() {
    let (_owner, other, pairing, mut tab) = Fleet::new().with_tab().await;
    let message = other.send_message(&pairing, 30);
    tab.answer("send_message", pending()).await;

    tab.expect_nothing_for(29).await;
    tab.send(decision("confirmed"));

    assert_eq!(answer_of(message).await, confirmed());
}

#[tokio::test(start_paused = true)]
async fn a_late_approval_is_kept_for_five_minutes_and_audited_once() {
    let fleet = Fleet::new();
    let (_owner, other, pairing, mut tab) = fleet.with_tab().await;
    propose(&other, &pairing, &mut tab).await;
    tab.expect_nothing_for(120).await;
    assert_eq!(poll(&other, &pairing).await, json!({ "status": "still-pending" }));

    tab.send(decision("confirmed"));
    tab.send(decision("user-cancelled"));
    tab.expect_nothing_for(290).await;

    assert_eq!(poll_late(&other, &pairing, &mut tab).await, confirmed());
    assert_eq!(fleet.audited("confirm-approved"), [json!({ "variant": "pay", "confirmId": "card" })]);
    assert!(fleet.audited("confirm-rejected").is_empty());

    tab.expect_nothing_for(20).await;
    let forgotten = poll(&other, &pairing).await;
    assert!(forgotten["detail"].as_str().unwrap().starts_with("no such confirmation"), "{forgotten}");
}

#[tokio::test(start_paused = true)]
async fn an_approval_that_crosses_the_close_of_a_drain_is_found_on_the_next_replica() {
    let (owner, other, pairing, mut tab) = Fleet::new().with_tab().await;
    propose(&other, &pairing, &mut tab).await;
    let stopping = owner.shut_down();

    tab.expect_close(1012).await;
    tab.send(decision("confirmed"));
    stopping.await.unwrap();

    let mut tab = other.open_tab(&pairing).await;
    assert_eq!(poll_late(&other, &pairing, &mut tab).await, confirmed());
}

#[tokio::test(start_paused = true)]
async fn a_message_goes_on_waiting_for_its_card_through_the_death_of_the_owner() {
    let fleet = Fleet::new();
    let (owner, other, pairing, mut tab) = fleet.with_tab().await;
    let message = other.send_message(&pairing, 60);
    tab.answer("send_message", pending()).await;
    settle().await;

    owner.kill();
    let mut tab = other.open_tab(&pairing).await;
    tab.expect_nothing_for(30).await;
    tab.send(decision("confirmed"));

    assert_eq!(answer_of(message).await, confirmed());
    settle().await;
    assert_eq!(fleet.audited("confirm-approved"), [json!({ "variant": "pay", "confirmId": "card" })]);
}

#[tokio::test(start_paused = true)]
async fn a_verdict_holds_when_the_tab_cannot_add_its_state() {
    let (_owner, other, pairing, mut tab) = Fleet::new().with_tab().await;
    propose(&other, &pairing, &mut tab).await;
    tab.send(decision("confirmed"));
    settle().await;

    assert_eq!(poll(&other, &pairing).await, json!({ "status": "confirmed", "stateAfter": null }));
}

#[tokio::test(start_paused = true)]
async fn a_verdict_is_stored_short_and_the_journal_supplies_the_rest() {
    let fleet = Fleet::new();
    let (_owner, other, pairing, mut tab) = fleet.with_journal().await;
    propose(&other, &pairing, &mut tab).await;
    let (long, mut frame) = ("x".repeat(100_000), decision("confirmed"));
    frame["stateAfter"] = json!(long);
    frame["report"] = json!({ "outcome": "done", "result": long });
    tab.send(frame);
    settle().await;

    let stored = fleet.store.get_confirm(key_of(&pairing), Digest::of("card")).await.unwrap();
    assert!(matches!(stored, Some(Confirm::Decided(sealed)) if sealed.len() < 1200));
    let whole = json!({ "status": "confirmed", "outcome": "done", "result": long, "stateAfter": "now" });
    let (answer, ()) = tokio::join!(poll(&other, &pairing), tab.answer("get_action_result", whole.clone()));
    assert_eq!(answer, whole);
}

#[tokio::test(start_paused = true)]
async fn a_decision_that_nobody_proposed_is_neither_stored_nor_audited_until_a_caller_asks_for_it() {
    let fleet = Fleet::new();
    let (_owner, other, pairing, mut tab) = fleet.with_tab().await;
    tab.send(decision("confirmed"));
    for number in 0..500 {
        tab.send(json!({ "t": "confirm-resolved", "confirmId": number.to_string(), "outcome": "confirmed" }));
    }
    tab.expect_nothing_for(10).await;

    for id in ["card", "0", "499"] {
        assert_eq!(fleet.store.get_confirm(key_of(&pairing), Digest::of(id)).await, Ok(None));
    }
    assert!(fleet.audited("confirm-approved").is_empty());

    // A crash may have lost its proposal.
    assert_eq!(poll_late(&other, &pairing, &mut tab).await, confirmed());
    settle().await;
    assert_eq!(fleet.audited("confirm-approved"), [json!({ "confirmId": "card" })]);
}
