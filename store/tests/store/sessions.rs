use lapgate_store::*;

use crate::rig::*;

crate::contract!(
    anonymous_sessions_evict_only_each_other,
    a_refused_admission_evicts_nothing,
    a_token_keeps_its_most_recent_sessions,
    traffic_renews_the_idle_clock_but_never_a_lifetime,
    resurrection_keeps_the_original_clock,
    a_delete_outlasts_resurrection_and_rescue,
    unbinding_restarts_the_anonymous_lifetime,
    a_dead_token_frees_its_slots,
    no_admission_goes_by_an_old_ceiling,
    an_owned_quota_refuses_other_writers,
    expired_sessions_are_reclaimed_in_slices,
);

const PLACED: Admission = Admission::Placed { evicted: 0 };
const EVICTED_ONE: Admission = Admission::Placed { evicted: 1 };

/// A ledger under fixed limits, whose sessions are named by text.
struct Desk(Rig, Limits);

impl Desk {
    fn ledger(&self) -> Ledger<'_> {
        Ledger { realm: REALM, limits: &self.1 }
    }

    async fn admit(&mut self, id: &str, token: Option<u128>) -> Admission {
        self.0.advance(1);
        self.0.store.admit_session(self.ledger(), Digest::of(id), token.map(bearer)).await.unwrap()
    }

    async fn bind(&self, id: &str, token: u128) -> Admission {
        self.0.store.bind_session(self.ledger(), Digest::of(id), &binding(token, id)).await.unwrap()
    }

    async fn resurrect(&self, id: &str) -> Admission {
        self.0.store.resurrect_session(self.ledger(), Digest::of(id)).await.unwrap()
    }

    async fn touch(&mut self, id: &str) -> &'static str {
        self.0.advance(1);
        match self.0.store.touch_session(self.ledger(), Digest::of(id)).await.unwrap() {
            Presence::Live(session) if session.identity().is_some() => "authenticated",
            Presence::Live(_) => "anonymous",
            Presence::Dormant { .. } => "dropped",
            Presence::Deleted => "deleted",
            Presence::Unknown => "unknown",
        }
    }

    async fn tend(&self) -> LedgerReport {
        self.0.store.tend_ledger(self.ledger()).await.unwrap()
    }
}

async fn anonymous_sessions_evict_only_each_other(rig: Rig) {
    let mut desk =
        Desk(rig, limits(r#"{"maxSessions":3,"maxUnauthenticatedSessions":2,"maxResurrectableSessions":1}"#));
    assert_eq!(
        [desk.admit("user", Some(1)).await, desk.admit("a", None).await, desk.admit("b", None).await],
        [PLACED; 3]
    );
    desk.touch("a").await;
    assert_eq!(desk.admit("c", None).await, EVICTED_ONE);
    assert_eq!(desk.touch("b").await, "dropped");
    assert_eq!(desk.admit("other user", Some(2)).await, EVICTED_ONE);
    assert_eq!(
        [desk.touch("user").await, desk.touch("a").await, desk.touch("b").await],
        ["authenticated", "dropped", "unknown"]
    );
}

async fn a_refused_admission_evicts_nothing(rig: Rig) {
    let mut desk = Desk(rig, limits("{}"));
    for (id, token) in [("a", Some(1)), ("b", Some(2)), ("c", Some(3)), ("anonymous", None)] {
        desk.admit(id, token).await;
    }
    desk.1 = limits(r#"{"maxSessions":2,"maxSessionsPerIdentity":1}"#);
    assert_eq!([desk.admit("d", Some(1)).await, desk.admit("e", None).await], [Admission::Full; 2]);
    assert_eq!(desk.tend().await.usage, Usage { sessions: 4, provisional: 1, resurrectable: 0, pairings: 0 });
}

async fn a_token_keeps_its_most_recent_sessions(rig: Rig) {
    let mut desk = Desk(rig, limits(r#"{"maxSessions":3,"maxSessionsPerIdentity":2}"#));
    for (id, token) in [("a", Some(1)), ("b", Some(1)), ("c", None)] {
        desk.admit(id, token).await;
    }
    desk.touch("a").await;
    assert_eq!(desk.bind("c", 1).await, EVICTED_ONE);
    assert_eq!([desk.touch("a").await, desk.touch("b").await], ["authenticated", "dropped"]);
}

async fn traffic_renews_the_idle_clock_but_never_a_lifetime(rig: Rig) {
    let mut desk = Desk(rig, limits(r#"{"idleTtlMs":1000,"unauthenticatedMaxLifetimeMs":1000}"#));
    desk.admit("user", Some(1)).await;
    desk.admit("anonymous", None).await;
    for expected in ["anonymous", "unknown"] {
        desk.0.advance(600);
        assert_eq!([desk.touch("user").await, desk.touch("anonymous").await], ["authenticated", expected]);
    }
    desk.0.advance(1000);
    assert_eq!(desk.touch("user").await, "unknown");
}

async fn resurrection_keeps_the_original_clock(rig: Rig) {
    let mut desk =
        Desk(rig, limits(r#"{"maxUnauthenticatedSessions":1,"unauthenticatedMaxLifetimeMs":1000}"#));
    desk.admit("a", None).await;
    desk.0.advance(900);
    desk.admit("b", None).await;
    assert_eq!(desk.resurrect("never issued").await, Admission::Gone);
    assert_eq!([desk.resurrect("a").await, desk.resurrect("a").await], [EVICTED_ONE, Admission::AlreadyLive]);
    desk.0.advance(100);
    assert_eq!(desk.resurrect("a").await, Admission::Gone);
    assert_eq!(desk.bind("a", 1).await, PLACED, "rescue works for a forgotten session");
}

async fn a_delete_outlasts_resurrection_and_rescue(rig: Rig) {
    let mut desk = Desk(rig, limits(r#"{"maxUnauthenticatedSessions":1}"#));
    desk.admit("dropped", None).await;
    desk.admit("live", None).await;
    let rescue_until = desk.0.now() + DAY_MS;
    let delete = async |desk: &Desk, id: &str, request: u8| {
        let deletion = Deletion { rescue_until, signed: id == "forgotten", request: ChargeId([request; 4]) };
        desk.0.store.delete_session(desk.ledger(), Digest::of(id), deletion).await.unwrap()
    };
    assert!(!delete(&desk, "made up", 1).await);
    for id in ["dropped", "live", "forgotten"] {
        assert_eq!(
            [delete(&desk, id, 1).await, delete(&desk, id, 1).await, delete(&desk, id, 2).await],
            [true, true, false]
        );
    }
    desk.0.advance(DAY_MS - 10);
    for id in ["dropped", "live", "forgotten"] {
        assert_eq!([desk.resurrect(id).await, desk.bind(id, 1).await], [Admission::Gone; 2]);
        assert_eq!(desk.touch(id).await, "deleted");
    }
}

async fn unbinding_restarts_the_anonymous_lifetime(rig: Rig) {
    let mut desk =
        Desk(rig, limits(r#"{"maxUnauthenticatedSessions":1,"unauthenticatedMaxLifetimeMs":1000}"#));
    desk.bind("a", 1).await;
    desk.0.advance(5000);
    desk.admit("b", None).await;
    let unbind =
        async |handle| desk.0.store.unbind_session(desk.ledger(), Digest::of("a"), Digest::of(handle)).await;
    assert_eq!([unbind("an older handle").await, unbind("a").await], [Ok(0), Ok(1)]);
    desk.0.advance(900);
    assert_eq!([desk.touch("a").await, desk.touch("b").await], ["anonymous", "dropped"]);
}

async fn a_dead_token_frees_its_slots(rig: Rig) {
    let mut desk = Desk(rig, limits(r#"{"maxSessions":2}"#));
    desk.admit("admitted", Some(1)).await;
    desk.bind("bound", 1).await;
    assert_eq!(desk.admit("c", Some(2)).await, Admission::Full);
    desk.0.store.demote_sessions(desk.ledger(), bearer(1)).await.unwrap();
    assert_eq!([desk.touch("admitted").await, desk.touch("bound").await], ["anonymous"; 2]);
    assert_eq!(desk.admit("c", Some(2)).await, EVICTED_ONE);
}

fn write(json: Option<&str>, owner: &str, force: bool) -> QuotaWrite {
    QuotaWrite { spec: json.map(|json| serde_json::from_str(json).unwrap()), owner: owner.into(), force }
}

async fn no_admission_goes_by_an_old_ceiling(rig: Rig) {
    let mut desk = Desk(rig, limits("{}"));
    desk.0.store.write_quota(REALM, &write(Some(r#"{"maxSessions":1}"#), "", false)).await.unwrap();
    assert_eq!(desk.admit("a", None).await, Admission::StaleLimits);
    assert_eq!(
        desk.0.store.reserve_pairing(key(1), Roster::Realm, 1, Some(&desk.1)).await,
        Ok(Reservation::StaleLimits)
    );
    let stored = desk.tend().await.quota.unwrap();
    desk.1 = Limits { quota: stored.spec.over(&Default::default()), revision: stored.revision };
    assert_eq!([desk.admit("a", Some(1)).await, desk.admit("b", Some(2)).await], [PLACED, Admission::Full]);
}

async fn an_owned_quota_refuses_other_writers(rig: Rig) {
    for (write, expected) in [
        (write(Some("{}"), "operator", false), QuotaWritten::Changed),
        (write(Some("{}"), "operator", false), QuotaWritten::Unchanged),
        (write(None, "", false), QuotaWritten::OwnedBy("operator".into())),
        (write(None, "", true), QuotaWritten::Changed),
        (write(None, "", false), QuotaWritten::Unchanged),
    ] {
        assert_eq!(rig.store.write_quota(REALM, &write).await, Ok(expected));
    }
}

async fn expired_sessions_are_reclaimed_in_slices(rig: Rig) {
    let mut desk = Desk(rig, limits(r#"{"maxSessions":400,"maxUnauthenticatedSessions":400}"#));
    for n in 0..300 {
        desk.admit(&n.to_string(), None).await;
    }
    desk.0.advance(DAY_MS);
    desk.admit("new", None).await;
    let report = desk.tend().await;
    assert_eq!((report.usage.sessions, report.more_expired), (300 - 32 - 256 + 1, true));
    assert_eq!(desk.tend().await.usage.sessions, 1);
}
