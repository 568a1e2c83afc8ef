//! Key names. Each starts with the stored format's version; braces mark what picks the Cluster slot.

use crate::{AccountKey, Digest, List, PairingKey, Roster, UserIndex};

const FORMAT: &str = "lg1";

// The parts of a realm's ledger, which `lua/lib/ledger.lua` describes. Their stored names never change.
pub const SESSIONS: &str = "sessions";
pub const AUTHENTICATED: &str = "authenticated";
pub const ANONYMOUS: &str = "provisional";
const ANONYMOUS_CREATED: &str = "born";
pub const MEMBERS: &str = "members";
pub const DROPPED: &str = "tombs";
pub const DROPPED_CREATED: &str = "tombBorn";
pub const QUOTA: &str = "quota";
pub const ENDINGS: &str = "endings";

pub fn leases() -> String {
    format!("{FORMAT}:leases")
}

pub fn catalog() -> String {
    format!("{FORMAT}:catalog")
}

pub fn secret(realm: &str, secret: Digest) -> String {
    format!("{FORMAT}:{realm}:secret:{secret}")
}

pub fn bucket(realm: &str, caller: Digest) -> String {
    format!("{FORMAT}:{realm}:bucket:{caller}")
}

pub fn roster(realm: &str, roster: Roster) -> String {
    match roster {
        Roster::Realm => in_ledger(realm, "pairings"),
        Roster::User(user) => format!("{FORMAT}:{realm}:user:{user}"),
    }
}

pub fn pairing(key: PairingKey<'_>) -> String {
    format!("{FORMAT}:{}:{{{}}}", key.realm, key.tid)
}

pub fn log(key: PairingKey<'_>) -> String {
    pairing(key) + ":log"
}

pub fn confirms(key: PairingKey<'_>) -> String {
    pairing(key) + ":confirms"
}

pub fn confirm_expiries(key: PairingKey<'_>) -> String {
    pairing(key) + ":confirmExpiries"
}

pub fn whole_pairing(key: PairingKey<'_>) -> [String; 4] {
    [pairing(key), log(key), confirms(key), confirm_expiries(key)]
}

fn in_account(account: AccountKey<'_>, name: &str) -> String {
    format!("{FORMAT}:{}:{{{}}}:{name}", account.realm, account.user)
}

pub fn list(account: AccountKey<'_>, list: List) -> String {
    let name = match list {
        List::Grants => "grants",
        List::Tabs => "tabs",
        List::Handles => "handles",
        List::Sessions => "sessions",
        List::Askers => "askers",
    };
    in_account(account, name)
}

pub fn block(account: AccountKey<'_>) -> String {
    in_account(account, "blocked")
}

pub fn user_index(realm: &str, index: UserIndex) -> String {
    match index {
        UserIndex::WithGrants => format!("{FORMAT}:{realm}:usersWithGrants"),
        UserIndex::Blocked => format!("{FORMAT}:{realm}:blockedUsers"),
    }
}

pub fn in_ledger(realm: &str, name: &str) -> String {
    [FORMAT, ":{", realm, "}:", name].concat()
}

/// The keys that `lua/lib/logs.lua` expects.
pub fn log_index(realm: &str) -> [String; 3] {
    ["logSizes", "logsNoted", "logsWeighed"].map(|name| in_ledger(realm, name))
}

pub fn deleted(realm: &str, id: Digest) -> String {
    format!("{FORMAT}:{{{realm}}}:deleted:{id}")
}

/// The keys that `lua/lib/ledger.lua` expects, then `extra`.
pub fn ledger(realm: &str, extra: Option<String>) -> Vec<String> {
    [SESSIONS, AUTHENTICATED, ANONYMOUS, ANONYMOUS_CREATED, MEMBERS, DROPPED, DROPPED_CREATED, QUOTA, ENDINGS]
        .into_iter()
        .map(|name| in_ledger(realm, name))
        .chain(extra)
        .collect()
}
