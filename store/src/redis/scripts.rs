//! The Lua scripts, with their `--#include` lines expanded.

use std::sync::LazyLock;

macro_rules! sources {
    ($folder:literal: $($name:ident),*) => {
        [$((stringify!($name), include_str!(concat!("../../", $folder, stringify!($name), ".lua")))),*]
    };
}

const LIBRARIES: [(&str, &str); 7] =
    sources!("lua/lib/": clock, bucket, pairing, ledger, leases, logs, entries);

pub struct Script {
    pub source: String,
    pub sha1: String,
}

impl Script {
    fn new(file: &str) -> Self {
        let mut source = file.to_owned();
        for (name, library) in LIBRARIES {
            source = source.replace(&format!("--#include {name}"), library);
        }
        Self { sha1: redis::Script::new(&source).get_hash().to_owned(), source }
    }

    /// The same call with the script's text, which also loads it on whichever node has the keys.
    pub fn with_source(&self, by_hash: &redis::Cmd) -> redis::Cmd {
        let mut command = redis::cmd("EVAL");
        command.arg(&self.source);
        for argument in by_hash.args_iter().skip(2) {
            if let redis::Arg::Simple(bytes) = argument {
                command.arg(bytes);
            }
        }
        command
    }
}

macro_rules! scripts {
    ($($name:ident),* $(,)?) => {
        pub struct Scripts {
            $(pub $name: Script,)*
        }

        pub static LUA: LazyLock<Scripts> = LazyLock::new(|| Scripts {
            $($name: Script::new(include_str!(concat!("../../lua/", stringify!($name), ".lua"))),)*
        });
    };
}

scripts! {
    index_secret, locate_secret, forget_secret, spend_allocation, reserve_pairing, release_pairing, list_roster,
    create_pairing, read_pairing, gate_call, attach_tab, detach_tab, activate, rotate_token, revoke_pairing,
    add_handle, drop_handle, note_handle_schema, append_log, read_log, put_confirm, get_confirm,
    admit_session, resurrect_session, bind_session, unbind_session, demote_sessions, touch_session,
    note_session_schema, delete_session, evict_session, list_sessions, tend_ledger, write_quota,
    renew_lease, list_replicas, weigh_log, drop_log, note_logs, correct_log, survey_logs, note_reader,
    list_entries, write_entry, drop_entry, write_block, read_block, read_catalog, write_catalog, write_remark,
    read_remarks, write_mark, read_marks, end_marks, note_last_calls, list_endings,
}
