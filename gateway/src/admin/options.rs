//! The flags and subcommands of `lapgate admin`.

use std::path::PathBuf;

use clap::{ArgMatches, Args, Subcommand, builder::NonEmptyStringValueParser, parser::ValueSource};

#[derive(Args)]
#[command(
    after_help = "The token comes from LAPGATE_ADMIN_TOKEN, or the file that LAPGATE_ADMIN_TOKEN_FILE names."
)]
pub struct Options {
    /// Any replica's gRPC listener, which it logs at start
    #[arg(
        long,
        global = true,
        env = "LAPGATE_ENDPOINT",
        value_name = "URL",
        default_value = "http://127.0.0.1:8788"
    )]
    pub(super) endpoint: String,
    /// The realm to act on [default: `default`, and for block and unblock every realm]
    #[arg(long, global = true, env = "LAPGATE_REALM")]
    pub(super) realm: Option<String>,
    #[arg(skip)]
    pub(super) is_realm_a_flag: bool,
    /// Print JSON instead of a table
    #[arg(long, global = true, env = "LAPGATE_JSON")]
    pub(super) json: bool,
    /// Trust this CA (PEM) for an https endpoint, instead of the system's
    #[arg(long, global = true, env = "LAPGATE_TLS_CA", value_name = "FILE")]
    pub(super) tls_ca: Option<PathBuf>,
    /// The name on the gateway's certificate, if it is not the endpoint's host
    #[arg(long, global = true, env = "LAPGATE_TLS_NAME", value_name = "NAME")]
    pub(super) tls_name: Option<String>,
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
    /// Show how much of its quota a realm uses
    Usage,
    /// List pairings
    Pairings,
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
    /// Override keys, such as maxSessions=200 callRate=20/second, and keep the other overrides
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
