//! How soon a replica with many realms learns of a change to one.

use lapgate_core::services::RealmServices;
use lapgate_proto::policy::Mode;
use serde_json::json;
use tokio::time::sleep;

use crate::fleet::*;

/// A replica with a thousand realms, the last of them, and that realm on another replica.
async fn among_many(fleet: &Fleet) -> ([Node; 2], RealmServices, RealmServices) {
    let nodes = [fleet.start("many").await, fleet.start("other").await];
    for n in 0..1000 {
        nodes[0].replica.realms.put(fleet.settings(format!("team-{n}").leak()));
    }
    let [here, there] = nodes.each_ref().map(|node| node.replica.realms.put(fleet.settings("zoo")));
    (nodes, here, there)
}

async fn set_mode(realm: &RealmServices, mode: Mode) {
    let keys = serde_json::from_value(json!({ "mode": mode })).unwrap();
    realm.quotas.write(Some(keys), String::new(), false).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_idle_realm_is_not_read_until_a_request_comes_and_then_is_kept_fresh() {
    let (_nodes, here, there) = among_many(&Fleet::new()).await;
    set_mode(&there, Mode::Closed).await;
    sleep(seconds(30)).await;
    assert_eq!(here.quotas.mode(), Mode::Open);

    here.quotas.catch_up().await;
    assert_eq!(here.quotas.mode(), Mode::Closed);
    set_mode(&there, Mode::ReadOnly).await;
    sleep(seconds(1)).await;
    assert_eq!(here.quotas.mode(), Mode::ReadOnly);

    // It has been idle again for a while.
    sleep(seconds(20)).await;
    set_mode(&there, Mode::Closed).await;
    sleep(seconds(2)).await;
    here.quotas.catch_up().await;
    assert_eq!(here.quotas.mode(), Mode::Closed);
}

#[tokio::test(start_paused = true)]
async fn every_realm_has_its_turn_and_a_held_mode_needs_none() {
    let ([_many, other], here, there) = among_many(&Fleet::new()).await;
    other.replica.held_modes.hold("zoo", Mode::ReadOnly).await.unwrap();
    sleep(seconds(1)).await;
    assert_eq!(here.quotas.mode(), Mode::ReadOnly);

    set_mode(&there, Mode::Closed).await;
    sleep(seconds(101)).await;
    assert_eq!(here.quotas.mode(), Mode::Closed);
}
