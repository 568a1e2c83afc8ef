use lapgate_proto::quota::Rate;
use lapgate_store::*;

use crate::rig::*;

crate::contract!(
    notes_outlive_a_handle_and_end_with_the_token,
    the_reader_that_called_longest_ago_is_forgotten
);

async fn pair(rig: &Rig) {
    mint(rig).await;
    rig.store.attach_tab(key(1), bearer(1).token, 0, &owner(1)).await.unwrap();
}

async fn note(rig: &mut Rig, reader: &str) {
    rig.advance(1);
    rig.store.note_reader(key(1), Digest::of(reader), &format!("of {reader}\n"), 2).await.unwrap();
}

async fn notes(rig: &mut Rig, token: Digest, reader: &str) -> String {
    rig.advance(1);
    let rules = CallRules { rate: Rate::per_second(100), sliding_ms: 0, handle_idle_ms: 1 };
    let reader = Some(Digest::of(reader));
    rig.store.gate_reader(key(1), Secret::Token(token), reader, rules, None).await.unwrap().1
}

async fn notes_outlive_a_handle_and_end_with_the_token(mut rig: Rig) {
    let (token, new) = (bearer(1).token, Digest::of("new"));
    pair(&rig).await;
    rig.store.add_handle(REALM, &binding(1, "a"), 1).await.unwrap();
    note(&mut rig, "a").await;
    rig.store.add_handle(REALM, &binding(1, "b"), 1).await.unwrap();
    assert_eq!(notes(&mut rig, token, "a").await, "of a\n");
    assert_eq!(notes(&mut rig, new, "a").await, "");

    rig.store.detach_tab(key(1), owner(1).socket, Grace { ms: 1000, moving: true }).await.unwrap();
    assert_eq!(notes(&mut rig, token, "a").await, "of a\n");

    let rotation = Rotation { old: token, new, token_ttl_ms: DAY_MS, socket_due_ms: 1000 };
    rig.store.rotate_token(key(1), rotation).await.unwrap().unwrap();
    rig.store.attach_tab(key(1), new, 0, &owner(2)).await.unwrap().unwrap();
    assert_eq!(notes(&mut rig, new, "a").await, "");
}

async fn the_reader_that_called_longest_ago_is_forgotten(mut rig: Rig) {
    let token = bearer(1).token;
    pair(&rig).await;
    note(&mut rig, "a").await;
    note(&mut rig, "b").await;
    notes(&mut rig, token, "a").await;
    note(&mut rig, "c").await;
    for (reader, kept) in [("a", "of a\n"), ("b", ""), ("c", "of c\n")] {
        assert_eq!(notes(&mut rig, token, reader).await, kept);
    }
}
