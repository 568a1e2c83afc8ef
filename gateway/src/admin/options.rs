//! The flags and subcommands of `lapgate admin`.

use clap::{ArgMatches, Args, Subcommand, builder::NonEmptyStringValueParser, parser::ValueSource};
use lapgate_proto::policy::Mode;

use super::client::Address;

#[derive(Args)]
#[command(
    after_help = "The token comes from LAPGATE_ADMIN_TOKEN, or the file that LAPGATE_ADMIN_TOKEN_FILE names."
)]
pub struct Options {
    #[command(flatten)]
    pub(super) address: Address,
    /// The realm to act on [default: `default`, and every realm for block, unblock, and revoke or pairings with --uid]
    #[arg(long, global = true, env = "LAPGATE_REALM")]
    pub(super) realm: Option<String>,
    #[arg(skip)]
    pub(super) is_realm_a_flag: bool,
    /// Print JSON instead of a table
    #[arg(long, global = true, env = "LAPGATE_JSON")]
    pub(super) json: bool,
    #[command(subcommand)]
    pub(super) command: Command,
}

impl Options {
    /// Only the flag narrows a block: a variable that was left set must not keep a user in the other realms.
    pub fn note_sources(&mut self, matches: &ArgMatches) {
        self.is_realm_a_flag = matches.value_source("realm") == Some(ValueSource::CommandLine);
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show or override a realm's quota
    Quota {
        #[command(subcommand)]
        command: Option<QuotaCommand>,
    },
    /// In an incident, hold a realm at a mode whatever its quota says; or list what is held
    Mode {
        /// readOnly or closed; open lifts the hold
        mode: Option<Mode>,
        /// Hold every realm, also those added later. It is a hold of its own
        #[arg(long, requires = "mode")]
        all_realms: bool,
    },
    /// List the realms, or delete one that was applied
    Realms {
        /// The realm to delete
        #[arg(long, value_name = "NAME")]
        delete: Option<String>,
        /// Whoever owns it, and free its name at once. An AgentRealm that still exists will apply it again
        #[arg(long, requires = "delete")]
        force: bool,
    },
    /// Show how much of its quota a realm uses
    Usage,
    /// List pairings, with the reason for each tab that is not connected
    Pairings {
        /// Only this user's
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        uid: Option<String>,
    },
    /// List MCP sessions, or evict one
    Sessions {
        /// Free this session's slot; its client may connect again
        #[arg(long, value_name = "REF")]
        evict: Option<String>,
    },
    /// End a pairing, or all of a user's pairings and grants
    #[group(required = true, multiple = false)]
    Revoke {
        /// The pairing
        #[arg(long)]
        tid: Option<String>,
        /// The user
        #[arg(long)]
        uid: Option<String>,
    },
    /// List the grants of signed-in assistants, or revoke one
    Grants {
        /// Only this user's
        #[arg(long)]
        uid: Option<String>,
        /// End this grant of that user
        #[arg(long, value_name = "ID", requires = "uid", value_parser = NonEmptyStringValueParser::new())]
        revoke: Option<String>,
    },
    /// End a user's pairings and grants, and refuse them new ones
    Block {
        /// The user
        #[arg(long)]
        uid: String,
    },
    /// Lift a block
    Unblock {
        /// The user
        #[arg(long)]
        uid: String,
    },
    /// List the users who are blocked
    Blocked,
}

#[derive(Subcommand)]
pub(super) enum QuotaCommand {
    /// Show the realm's quota (the default)
    Get,
    /// Show every realm's
    List,
    /// Override keys, such as maxSessions=200 or 'actions={refund: {deny: true}}', and keep the other overrides
    Set {
        /// Keys as `lapgate admin quota` shows them
        #[arg(required = true, value_name = "KEY=VALUE")]
        settings: Vec<String>,
        /// Even if an AgentQuota owns it, which will then set it back
        #[arg(long)]
        force: bool,
    },
    /// Return to the configured quota
    Clear {
        /// Even if an AgentQuota owns it, which will then set it back
        #[arg(long)]
        force: bool,
    },
}
