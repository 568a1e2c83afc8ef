//! What a peer of a later release may put on the relay.

use futures_util::{StreamExt, stream};
use lapgate_core::keyring::Purpose;
use lapgate_proto::relay::{self, Failure, Request, Response, failure, request, response};

use crate::fleet::*;

#[tokio::test(start_paused = true)]
async fn an_answer_of_an_unknown_kind_leaves_a_message_in_doubt_and_it_is_not_sent_again() {
    let unknown_answer = |response: &mut Response| response.kind = None;
    let unknown_failure = |response: &mut Response| {
        response.kind = Some(response::Kind::Failure(Failure { kind: 999, ..Failure::default() }));
    };
    for rewrite in [unknown_answer, unknown_failure] {
        let fleet = Fleet::new();
        *fleet.network.rewrite.lock() = Some(rewrite);
        let (_owner, other, pairing, mut tab) = fleet.with_tab().await;

        let message = other.send_message(&pairing, 5);
        tab.answer("send_message", dispatched()).await;

        assert_eq!(refusal_of(message).await, (503, "unavailable".into(), true));
        tab.expect_nothing_for(10).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_of_an_unknown_kind_is_passed_over_and_an_unknown_route_fails_alone() {
    let fleet = Fleet::new();
    let node = fleet.start("only").await;
    let call = |route: &str| {
        Some(request::Kind::Call(relay::Call {
            socket: vec![7; 16],
            route: route.into(),
            ..Default::default()
        }))
    };
    let requests = [
        Request { id: 1, kind: None },
        Request { id: 2, kind: call("/unheard-of") },
        Request { id: 3, kind: call("/state") },
    ];

    let proof = fleet.keyring.sign(Purpose::Relay, node.id.as_bytes());
    let answers =
        node.replica.answerer.accept(&[proof], stream::iter(requests).chain(stream::pending()).boxed());

    let failure_of = |response: Response| match response.kind {
        Some(response::Kind::Failure(failure)) => (response.id, failure.kind()),
        other => panic!("{other:?}"),
    };
    let failures: Vec<_> = answers.unwrap().take(2).map(failure_of).collect().await;
    assert_eq!(failures, [(2, failure::Kind::Garbled), (3, failure::Kind::NotHere)]);
}
