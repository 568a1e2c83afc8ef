//! The admin API's answers as tables.

use std::io::{self, Write};

use jiff::Timestamp;
use lapgate_proto::admin::*;
use serde::Serialize;
use serde_json::Value;
use tabwriter::TabWriter;

pub trait Table {
    /// The first row holds the headings.
    fn rows(&self) -> Vec<Vec<String>>;

    fn print(&self, out: impl Write) -> io::Result<()> {
        // A uid is anyone's text, and must not steer a terminal.
        let printable = |cell: &String| match cell.as_str() {
            "" => "-".to_owned(),
            text if text.contains(char::is_control) => text.escape_debug().to_string(),
            text => text.to_owned(),
        };
        let mut table = TabWriter::new(out);
        for row in self.rows() {
            writeln!(table, "{}", row.iter().map(printable).collect::<Vec<_>>().join("\t"))?;
        }
        table.flush()
    }
}

macro_rules! row {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}

fn time(ms: u64) -> String {
    Timestamp::from_second((ms / 1000) as i64).map(|time| time.to_string()).unwrap_or_default()
}

fn with_headings(headings: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    std::iter::once(headings.split(' ').map(String::from).collect()).chain(rows).collect()
}

/// Each key with its value, and each entry of `actions` and `tiers` as a key of its own.
fn keys_of(quota: &Option<Quota>) -> Vec<(String, String)> {
    let mut keys = Vec::new();
    for (key, value) in serde_json::json!(quota).as_object().into_iter().flatten() {
        match value {
            Value::Null => {}
            Value::Object(entries) => {
                keys.extend(entries.iter().map(|(name, entry)| (format!("{key}.{name}"), entry.to_string())));
            }
            _ => keys.push((key.clone(), value.as_str().map_or(value.to_string(), String::from))),
        }
    }
    keys
}

fn quota_rows(quota: &RealmQuota) -> Vec<Vec<String>> {
    let overrides = keys_of(&quota.overrides);
    let row = |(key, value): (String, String)| {
        let source = match quota.owner.as_str() {
            _ if key == "mode" && value == quota.held_mode => "held",
            _ if !overrides.iter().any(|(overridden, _)| *overridden == key) => "config",
            "" => "override",
            owner => owner,
        };
        row![quota.realm, key, value, source]
    };
    keys_of(&quota.effective).into_iter().map(row).collect()
}

const QUOTA_HEADINGS: &str = "REALM KEY VALUE SOURCE";

impl Table for RealmQuota {
    fn rows(&self) -> Vec<Vec<String>> {
        with_headings(QUOTA_HEADINGS, quota_rows(self))
    }
}

impl Table for ListQuotasResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        with_headings(QUOTA_HEADINGS, self.quotas.iter().flat_map(quota_rows))
    }
}

impl Table for Usage {
    fn rows(&self) -> Vec<Vec<String>> {
        let quota = self.effective.clone().unwrap_or_default();
        let rows = [
            row![self.realm, "sessions", self.sessions, quota.max_sessions()],
            row![
                self.realm,
                "unauthenticatedSessions",
                self.unauthenticated_sessions,
                quota.max_unauthenticated_sessions()
            ],
            row![
                self.realm,
                "resurrectableSessions",
                self.resurrectable_sessions,
                quota.max_resurrectable_sessions()
            ],
            row![self.realm, "pairings", self.pairings, quota.max_pairings()],
            row![self.realm, "replicas", self.replicas, ""],
        ];
        with_headings("REALM RESOURCE USED LIMIT", rows)
    }
}

impl Table for ListPairingsResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |it: &Pairing| {
            let (created, last_seen) = (time(it.created_at), time(it.last_seen_at));
            row![it.tid, it.uid, it.status, created, last_seen, it.replica, it.realm, it.tier, it.absence]
        };
        with_headings(
            "TID UID STATUS CREATED LAST-SEEN REPLICA REALM TIER WHY-NOT-CONNECTED",
            self.pairings.iter().map(row),
        )
    }
}

impl Table for ListRealmsResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |it: &RealmInfo| {
            let source = if it.from_config_file { "config" } else { "applied" };
            row![it.name, it.hosts.join(","), source, it.owner, it.problem]
        };
        with_headings("REALM HOSTS SOURCE OWNER PROBLEM", self.realms.iter().map(row))
    }
}

impl Table for HeldModes {
    fn rows(&self) -> Vec<Vec<String>> {
        with_headings("REALM HELD-AT", self.modes.iter().map(|(realm, mode)| row![realm, mode]))
    }
}

impl Table for ListSessionsResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |it: &Session| {
            row![it.r#ref, it.authenticated, it.connected, it.tid, time(it.created_at), time(it.last_seen_at)]
        };
        with_headings("REF AUTHENTICATED CONNECTED TID CREATED LAST-SEEN", self.sessions.iter().map(row))
    }
}

#[derive(Serialize)]
pub struct Revoked {
    pub revoked: u32,
    /// Those that ended with a user's pairings, if any did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grants: Option<u32>,
}

impl Table for Revoked {
    fn rows(&self) -> Vec<Vec<String>> {
        match self.grants {
            Some(grants) => with_headings("REVOKED GRANTS", [row![self.revoked, grants]]),
            None => with_headings("REVOKED", [row![self.revoked]]),
        }
    }
}

impl Table for ListGrantsResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |it: &Grant| {
            row![it.id, it.uid, it.client_name, it.scope, time(it.created_at), time(it.renewed_at)]
        };
        with_headings("ID UID CLIENT SCOPE CREATED RENEWED", self.grants.iter().map(row))
    }
}

impl Table for BlockResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        with_headings(
            "BLOCKED-IN PAIRINGS-ENDED GRANTS-ENDED",
            [row![self.realms.join(","), self.pairings, self.grants]],
        )
    }
}

impl Table for UnblockResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        with_headings("UNBLOCKED-IN", [row![self.realms.join(",")]])
    }
}

impl Table for ListBlockedResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        with_headings("UID", self.uids.iter().map(|uid| row![uid]))
    }
}

impl Table for EvictSessionResponse {
    fn rows(&self) -> Vec<Vec<String>> {
        vec![row!["Evicted."]]
    }
}
