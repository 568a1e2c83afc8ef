//! A tab that keeps a journal: its messages are sent again, its next page is waited for, and its outcomes are told.

use lapgate_proto::lap::Route;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::fleet::*;

#[tokio::test(start_paused = true)]
async fn a_message_whose_owner_died_is_sent_again_under_its_id_until_it_is_answered() {
    let fleet = Fleet::new();
    let (owner, other, pairing, mut tab) = fleet.with_journal().await;
    let message =
        other.call(&pairing, Route::Message, json!({ "msg": { "type": "pay" }, "messageId": "forged" }));
    let first = tab.expect("rpc").await["args"].clone();
    assert!(first["messageId"] != "forged" && first["resent"] == false, "{first}");

    owner.kill();
    // Longer than the message's own deadline.
    sleep(seconds(8)).await;
    let mut tab = other.open_tab_with_journal(&pairing).await;
    tab.expect("rpc").await;
    drop(tab);
    sleep(seconds(1)).await;
    let mut tab = other.open_tab_with_journal(&pairing).await;
    let again = tab.expect("rpc").await;
    assert_eq!((&again["args"]["messageId"], &again["args"]["resent"]), (&first["messageId"], &json!(true)));

    let answer = json!({ "status": "dispatched", "outcome": "failed", "repeated": true });
    tab.reply(&again, answer.clone());
    assert_eq!(answer_of(message).await, answer);
    let audited = json!({ "variant": "pay", "status": "dispatched", "outcome": "failed", "repeated": true });
    assert_eq!(fleet.audited("msg-dispatched"), [audited]);
}

#[tokio::test(start_paused = true)]
async fn a_message_stays_in_doubt_if_no_journal_can_speak_for_it() {
    let (owner, other, pairing, mut tab) = Fleet::new().with_journal().await;
    let message = other.send_message(&pairing, 5);
    tab.expect("rpc").await;
    drop(tab);
    settle().await;
    let mut plain = owner.open_tab(&pairing).await;
    assert_eq!(refusal_of(message).await, (503, "paused".into(), true));
    plain.expect_nothing_for(30).await;

    let mut tab = owner.open_tab_with_journal(&pairing).await;
    let message = other.send_message(&pairing, 5);
    tab.expect("rpc").await;
    let mut forgetful = owner.open_tab_with_journal(&pairing).await;
    let again = forgetful.expect("rpc").await;
    forgetful.send(json!({ "t": "rpc-error", "id": again["id"], "code": "forgotten" }));
    assert_eq!(refusal_of(message).await, (503, "paused".into(), true));

    let message = other.send_message(&pairing, 5);
    forgetful.expect("rpc").await;
    forgetful.close(1000);
    assert_eq!(refusal_of(message).await, (503, "paused".into(), true));
}

#[tokio::test(start_paused = true)]
async fn calls_and_waits_are_held_for_the_next_page_but_not_for_long() {
    let (owner, other, pairing, mut tab) = Fleet::new().with_journal().await;
    let wait = other.call(&pairing, Route::Wait, json!({ "timeoutMs": 20_000 }));
    tab.expect("watch").await;
    tab.close(1001);
    sleep(seconds(3)).await;

    let mut tab = owner.open_tab_with_journal(&pairing).await;
    let watch = tab.expect("watch").await;
    tab.send(json!({ "t": "state-update", "id": watch["id"], "path": "", "stateAfter": 1 }));
    assert_eq!(answer_of(wait).await, json!({ "status": "changed", "stateAfter": 1 }));

    tab.close(1001);
    settle().await;
    let began = Instant::now();
    assert_eq!(refusal_of(other.read_state(&pairing)).await, (503, "paused".into(), false));
    assert_eq!(began.elapsed().as_secs(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_tab_that_says_it_is_gone_is_not_waited_for() {
    let (_owner, other, pairing, tab) = Fleet::new().with_journal().await;
    tab.close(1000);
    settle().await;
    let began = Instant::now();
    assert_eq!(refusal_of(other.read_state(&pairing)).await, (503, "paused".into(), false));
    assert_eq!(began.elapsed().as_secs(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_approved_action_that_goes_on_is_followed_to_its_end() {
    let fleet = Fleet::new();
    let (_owner, other, pairing, mut tab) = fleet.with_journal().await;
    let message = other.send_message(&pairing, 30);
    tab.answer("send_message", json!({ "status": "pending-confirmation", "confirmId": "c" })).await;
    let report = json!({ "outcome": "running", "actionId": "a", "status": "forged" });
    tab.send(json!({ "t": "confirm-resolved", "confirmId": "c", "outcome": "confirmed", "report": report }));

    let ending = json!({ "status": "confirmed", "outcome": "failed", "error": { "message": "no funds" } });
    tab.answer("get_action_result", ending.clone()).await;
    let entry = json!({ "kind": "confirmed", "variant": "pay", "outcome": "failed", "actionId": "a" });
    tab.send(json!({ "t": "log-append", "entry": entry }));
    assert_eq!(answer_of(message).await, ending);

    let later = other.call(&pairing, Route::ConfirmResult, json!({ "confirmId": "c" }));
    tab.answer("get_action_result", ending.clone()).await;
    assert_eq!(answer_of(later).await, ending);
    let approved = json!({ "variant": "pay", "confirmId": "c", "outcome": "running", "actionId": "a" });
    assert_eq!(fleet.audited("confirm-approved"), [approved]);
    assert_eq!(
        fleet.audited("msg-finished"),
        [json!({ "variant": "pay", "outcome": "failed", "actionId": "a" })]
    );
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_gives_up_cancels_its_action_and_one_that_is_answered_does_not() {
    let (_owner, other, pairing, mut tab) = Fleet::new().with_journal().await;
    let message = other.send_message(&pairing, 30);
    let id = tab.expect("rpc").await["args"]["messageId"].clone();
    message.abort();
    let cancel = tab.expect("rpc").await;
    assert_eq!((&cancel["tool"], &cancel["args"]["actionId"]), (&json!("cancel_action"), &id));
    tab.reply(&cancel, json!({}));

    let message = other.send_message(&pairing, 30);
    tab.answer("send_message", json!({ "status": "dispatched", "outcome": "running", "actionId": "a" }))
        .await;
    assert_eq!(answer_of(message).await["outcome"], "running");
    tab.expect_nothing_for(30).await;
}

#[tokio::test(start_paused = true)]
async fn a_key_is_refused_for_a_tab_that_would_ignore_it() {
    let (_owner, other, pairing, mut tab) = Fleet::new().with_tab().await;
    let message =
        other.call(&pairing, Route::Message, json!({ "msg": { "type": "pay" }, "idempotencyKey": "k" }));
    assert_eq!(refusal_of(message).await, (400, "invalid".into(), false));
    tab.expect_nothing_for(30).await;
}

#[tokio::test(start_paused = true)]
async fn a_tabs_error_leaves_a_message_in_doubt_unless_it_says_that_nothing_was_taken_up() {
    let (_owner, other, pairing, mut tab) = Fleet::new().with_tab().await;
    for (code, is_in_doubt) in
        [("internal", true), ("too-large", true), ("invalid", false), ("schema-error", false)]
    {
        let message = other.send_message(&pairing, 5);
        let rpc = tab.expect("rpc").await;
        tab.send(json!({ "t": "rpc-error", "id": rpc["id"], "code": code }));
        assert_eq!(refusal_of(message).await.2, is_in_doubt, "{code}");
    }
}
