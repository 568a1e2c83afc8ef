//! Feeds both back ends the same seeded operations and compares every answer.

use std::collections::BTreeSet;

use lapgate_proto::{
    policy::{Mode, Policy},
    quota::{QuotaSpec, Rate},
};
use lapgate_store::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::rig::*;

const SEEDS: u64 = 6;
const STEPS: u64 = 2500;

/// Few names and short clocks, so that operations keep meeting each other and every boundary.
struct Dice(StdRng);

impl Dice {
    fn below(&mut self, n: u64) -> u64 {
        self.0.random_range(0..n)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn coin(&mut self) -> bool {
        self.0.random()
    }

    fn digest(&mut self, kind: &str, among: u64) -> Digest {
        Digest::of(format!("{kind} {}", self.below(among)))
    }

    fn spec(&mut self) -> QuotaSpec {
        serde_json::from_value(serde_json::json!({
            "maxSessions": 2 + self.below(6),
            "maxUnauthenticatedSessions": 1 + self.below(4),
            "maxSessionsPerIdentity": 1 + self.below(3),
            "maxResurrectableSessions": self.below(6),
            "unauthenticatedMaxLifetimeMs": self.pick(&[300, 5000]),
            "idleTtlMs": self.pick(&[200, 4000]),
            "maxPairings": 1 + self.below(3),
            "maxPairingsPerUser": 1 + self.below(2),
        }))
        .unwrap()
    }
}

/// The operation's name and its answer.
macro_rules! ask_of {
    ($target:ident.$operation:ident($($argument:expr),*)) => {
        (stringify!($operation), format!("{:?}", $target.$operation($($argument),*).await.unwrap()))
    };
}

/// As [`step`], for the operations on accounts.
async fn account_step(rig: &mut Rig, seed: u64) -> (&'static str, String) {
    let dice = &mut Dice(StdRng::seed_from_u64(seed));
    let account = AccountKey { realm: REALM, user: dice.digest("user", 2) };
    let list = dice.pick(&[List::Grants, List::Tabs, List::Handles, List::Sessions]);
    let index = dice.pick(&[UserIndex::WithGrants, UserIndex::Blocked]);
    let (name, text) = (dice.pick(&["a", "b", "c"]), dice.pick(&["x", "1 é\n%s"]));
    let (if_text, ttl_ms) = (dice.pick(&[None, None, Some("x"), Some("y")]), dice.pick(&[100, 1000, DAY_MS]));
    let accounts = &*rig.store;
    match dice.below(16) {
        0..=4 => {
            let write = EntryWrite { list, name, text, ttl_ms, cap: 2, replacing: if_text };
            ask_of!(accounts.write_entry(account, write))
        }
        5 | 6 => {
            let wanted =
                Wanted { grant: name, handle: dice.pick(&["", "a"]), session: "b", tabs: dice.coin() };
            ask_of!(accounts.read_account(account, wanted))
        }
        7 => ask_of!(accounts.list_entries(account, list)),
        8 => ask_of!(accounts.drop_entry(account, list, name, if_text)),
        9 => ask_of!(accounts.write_block(account, Some("ann").filter(|_| dice.below(4) == 0))),
        10 => ask_of!(accounts.read_block(account)),
        11 => ask_of!(accounts.index_user(account, index, ttl_ms)),
        12 => ask_of!(accounts.unindex_user(account, index)),
        13 => {
            let first = accounts.list_users(REALM, index, None, 1).await.unwrap().pop();
            ask_of!(accounts.list_users(REALM, index, first.filter(|_| dice.coin()), 2))
        }
        _ => {
            rig.advance(dice.pick(&[1, 100, 1000]));
            ("advance", String::new())
        }
    }
}

/// Runs the operation that `seed` stands for. Returns its name and its answer.
async fn step(rig: &mut Rig, limits: &mut Limits, seed: u64) -> (&'static str, String) {
    let dice = &mut Dice(StdRng::seed_from_u64(seed));
    let realm = if dice.below(20) == 0 { "other" } else { REALM };
    let key = PairingKey { realm, ..key(dice.below(3).into()) };
    let bearer = Bearer { tid: key.tid, token: Digest::of(format!("token {}", dice.below(5) / 4)) };
    let (id, handle, owner) =
        (dice.digest("session", 9), dice.digest("handle", 3), owner((dice.below(5) / 4).into()));
    let schema = dice.pick(&["", "a b", "é\n%s"]);
    let binding = Binding { bearer, handle, schema: schema.into() };
    let roster = dice.pick(&[Roster::Realm, Roster::User(Digest::of("ann"))]);
    let rate = dice.pick(&[Rate::per_second(3), Rate::per_minute(2), "7/hour".parse().unwrap()]);
    let charge = ChargeId([dice.below(40) as u8; 4]);
    let (short_ms, long_ms) = (dice.pick(&[0, 100, 2000]), dice.pick(&[1000, 20_000, DAY_MS]));
    let sliding_ms = dice.pick(&[0, 0, 500]);
    let (store, ledger, now) = (&*rig.store, Ledger { realm, limits }, rig.now());

    macro_rules! ask {
        ($operation:ident($($argument:expr),*)) => { ask_of!(store.$operation($($argument),*)) };
    }
    match dice.below(76) {
        0..=5 => {
            let ms = if dice.below(40) == 0 { 310_000 } else { dice.pick(&[1, 1, 50, 100, 100, 1000]) };
            rig.advance(ms);
            ("advance", String::new())
        }
        6 => ask!(index_secret(key, bearer.token, long_ms)),
        7 => ask!(locate_secret(realm, bearer.token)),
        8 => ask!(forget_secret(realm, bearer.token)),
        9 | 10 => ask!(spend_allocation(realm, Digest::of("caller"), rate, charge)),
        11 | 12 => {
            ask!(reserve_pairing(key, roster, long_ms, Some(ledger.limits).filter(|_| dice.below(4) > 0)))
        }
        13 => ask!(release_pairing(key, roster)),
        14 => {
            let first = store.list_roster(realm, roster, None, 1).await.unwrap().pop();
            ask!(list_roster(realm, roster, first.filter(|_| dice.coin()), 2))
        }
        15 | 16 => {
            let uid = dice.pick(&[None, Some("ann {x}")]);
            ask!(create_pairing(
                key,
                &NewPairing {
                    token: bearer.token,
                    token_ttl_ms: long_ms,
                    origin: "o",
                    uid,
                    owner_only: dice.coin()
                }
            ))
        }
        17 | 18 => ask!(read_pairing(key)),
        19..=24 => {
            let secret = dice.pick(&[Secret::Token(bearer.token), Secret::Handle(handle)]);
            let rules = CallRules { rate, sliding_ms, handle_idle_ms: 1 + short_ms };
            let charge = Some(charge).filter(|_| dice.below(5) > 0);
            if dice.coin() {
                ask!(gate_call(key, secret, rules, charge))
            } else {
                ask!(gate_reader(key, secret, Some(handle), rules, charge))
            }
        }
        69..=71 => ask!(note_reader(key, handle, schema, 2)),
        72 | 73 => ask!(write_remark(key, dice.pick(&[Remark::Tier, Remark::Absence]), schema)),
        74 | 75 => ask!(read_remarks(key)),
        25 | 26 => ask!(attach_tab(key, bearer.token, sliding_ms, &owner)),
        27 => {
            ask!(detach_tab_holding_calls(key, owner.socket, Grace { ms: long_ms, moving: false }, short_ms))
        }
        28 => ask!(detach_tab(
            key,
            owner.socket,
            Grace { ms: dice.pick(&[short_ms, long_ms]), moving: dice.coin() }
        )),
        29 => ask!(activate(key, owner.socket)),
        30 | 31 => {
            let new = dice.digest("token", 2);
            ask!(rotate_token(
                key,
                Rotation { old: bearer.token, new, token_ttl_ms: long_ms, socket_due_ms: short_ms }
            ))
        }
        32 if dice.below(6) == 0 => ask!(revoke_pairing(key)),
        32..=34 => ask!(add_handle(realm, &binding, 2)),
        35 if dice.coin() => ask!(drop_handle(key, handle)),
        35 => ask!(note_handle_schema(key, handle, schema)),
        36 | 37 => {
            let batch = LogBatch { entries: dice.pick(&[1, 50, 100]), sealed: charge.0.into() };
            ask!(append_and_weigh_log(key, &batch))
        }
        38 => ask!(read_log(key)),
        39 | 40 => {
            let confirm = if dice.coin() { Confirm::Proposed } else { Confirm::Decided };
            ask!(put_confirm(key, handle, &confirm(vec![dice.below(3) as u8])))
        }
        41 => ask!(get_confirm(key, handle)),
        42..=46 => ask!(admit_session(ledger, id, Some(bearer).filter(|_| dice.coin()))),
        47 | 48 => ask!(resurrect_session(ledger, id)),
        49 | 50 => ask!(bind_session(ledger, id, &binding)),
        51 | 52 => ask!(unbind_session(ledger, id, handle)),
        53 if dice.coin() => ask!(demote_sessions(ledger, bearer)),
        53 => ask!(note_session_schema(realm, id, handle, schema)),
        54..=57 => ask!(touch_session(ledger, id)),
        58 if dice.below(4) == 0 => {
            ask!(delete_session(
                ledger,
                id,
                Deletion { rescue_until: now + short_ms, signed: dice.coin(), request: charge }
            ))
        }
        58 => ask!(evict_session(ledger, id)),
        59 => ask!(list_sessions(realm, dice.pick(&["", ":8", "0"]), 5)),
        60 if dice.below(3) == 0 => {
            let write = QuotaWrite {
                spec: Some(dice.spec()).filter(|_| dice.below(5) > 0),
                owner: dice.pick(&["", "x"]).into(),
                force: dice.coin(),
            };
            let policy = Policy { mode: dice.pick(&[None, Some(Mode::ReadOnly)]), ..Policy::default() };
            ask!(write_with_policy(realm, &write, &policy))
        }
        60 if dice.coin() => ask!(renew_lease(&owner.replica, short_ms)),
        60 => ask!(list_replicas()),
        61 if dice.below(3) == 0 => ask!(drop_log(key)),
        61 => ask!(weigh_log(key)),
        62 => ask!(note_logs(key.realm, &[(key.tid, short_ms)])),
        63 => ask!(note_logs(realm, &[(key.tid, long_ms), (Tid::from_u128(1), short_ms)])),
        64 => ask!(survey_logs(realm, dice.pick(&[0, 1000, 5000]))),
        65 => {
            let listed = store.survey_logs(realm, 0).await.unwrap().surplus;
            let noted_at = listed.first().map_or(0, |log| log.noted_at);
            ask!(correct_log(realm, ListedLog { tid: key.tid, noted_at }, short_ms))
        }
        _ => {
            let (report, policy) = store.tend_with_policy(ledger).await.unwrap();
            if realm == REALM {
                *limits = report.quota.clone().map_or_else(Limits::default, |stored| Limits {
                    quota: stored.spec.over(&QuotaSpec::default()),
                    revision: stored.revision,
                });
            }
            ("tend_ledger", format!("{report:?} {policy:?}"))
        }
    }
}

#[tokio::test]
async fn both_stores_give_the_same_answers_and_redis_ends_empty() {
    let (mut memory, mut redis) = (Rig::memory(), Rig::redis());
    let mut seen = BTreeSet::new();
    for seed in 0..SEEDS {
        let (mut memory_limits, mut redis_limits) = (Limits::default(), Limits::default());
        for n in 0..STEPS {
            let expected = step(&mut memory, &mut memory_limits, seed * STEPS + n).await;
            assert_eq!(
                step(&mut redis, &mut redis_limits, seed * STEPS + n).await,
                expected,
                "seed {seed}, step {n}"
            );
            seen.insert(format!("{} {}", expected.0, expected.1.split([' ', '(']).next().unwrap()));
        }
    }
    for outcome in [
        "gate_call Open",
        "gate_call Limited",
        "gate_call Moving",
        "gate_call Away",
        "rotate_token Some",
        "admit_session Full",
        "admit_session StaleLimits",
        "resurrect_session Placed",
        "bind_session Gone",
        "touch_session Dormant",
        "unbind_session 1",
        "reserve_pairing Full",
        "put_confirm Some",
    ] {
        assert!(seen.contains(outcome), "the operations never reached `{outcome}`");
    }

    redis.advance(2 * DAY_MS);
    for realm in [REALM, "other"] {
        redis
            .store
            .write_quota(realm, &QuotaWrite { spec: None, owner: String::new(), force: true })
            .await
            .unwrap();
        redis.store.tend_ledger(Ledger { realm, limits: &Limits::default() }).await.unwrap();
        for log in redis.store.survey_logs(realm, 0).await.unwrap().unweighed {
            redis.store.correct_log(realm, log, 0).await.unwrap();
        }
    }
    assert_eq!(redis.redis_keys(), [""; 0]);
}

#[tokio::test]
async fn both_stores_keep_the_same_accounts_and_only_blocks_last() {
    let (mut memory, mut redis) = (Rig::memory(), Rig::redis());
    let mut seen = String::new();
    for seed in 0..STEPS {
        let expected = account_step(&mut memory, seed).await;
        assert_eq!(account_step(&mut redis, seed).await, expected, "step {seed}");
        seen += &expected.1;
    }
    for outcome in ["Changed", "Blocked", "Done([Entry", "handle: Some"] {
        assert!(seen.contains(outcome), "the operations never reached `{outcome}`");
    }
    redis.advance(2 * DAY_MS);
    assert!(redis.redis_keys().iter().all(|key| key.ends_with(":blocked")));
}
