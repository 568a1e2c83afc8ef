//! lapgate: a gateway through which an AI assistant reads and drives a live web app.
//! This crate has the doors, and wires them to `lapgate-core`. `docs/architecture.md` shows how.

mod admin;
mod bridge;
mod check;
mod config;
mod doctor;
mod hosts;
mod http;
mod identity;
mod lap;
mod mcp;
mod oauth;
mod outgoing;
mod principal;
mod realms;
mod relay;
mod serve;
mod sites;
mod telemetry;
mod urls;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use telemetry::LogFormat;
use tokio::runtime::Builder;
use tracing::level_filters::LevelFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A gateway through which an AI assistant reads and drives a live web app
#[derive(Parser)]
#[command(name = "lapgate", version, after_help = "New here? Run `lapgate demo`.")]
enum Command {
    /// Run a gateway replica
    Serve(Box<serve::Options>),
    /// Run the gateway with a sample app, on this machine only
    Demo(serve::demo::Options),
    /// Speak MCP over stdio, to any LAP server
    Bridge(bridge::Options),
    /// Inspect and change a running gateway
    Admin(admin::cli::Options),
    /// Say whether a config file is valid
    Check(check::Options),
    /// Pair a tab and drive it, and name the first step that fails
    Doctor(doctor::Options),
}

fn run(command: Command) -> anyhow::Result<()> {
    let (log_format, threads) = match &command {
        Command::Serve(options) => (options.log_format, options.threads.get()),
        Command::Demo(_) => (LogFormat::Text, 1),
        Command::Bridge(_) | Command::Admin(_) | Command::Check(_) | Command::Doctor(_) => {
            (LogFormat::Auto, 1)
        }
    };
    // The demo says what a newcomer needs in its own words.
    let level = if matches!(command, Command::Demo(_)) { LevelFilter::WARN } else { LevelFilter::INFO };
    let runtime = match threads {
        // It runs tasks in turn, so all that are ready share one write to Redis or to a peer.
        1 => Builder::new_current_thread().enable_all().build(),
        threads => Builder::new_multi_thread().worker_threads(threads).enable_all().build(),
    }?;
    // The others make no spans, and the `OTEL_*` variables that they inherit are meant for another program.
    let is_traced = matches!(command, Command::Serve(_) | Command::Demo(_));
    let traces = {
        let _in_runtime = runtime.enter();
        telemetry::start(log_format, level, is_traced)?
    };
    let result = runtime.block_on(async {
        match command {
            Command::Serve(options) => serve::run(*options).await,
            Command::Demo(options) => serve::demo::run(options).await,
            Command::Bridge(options) => bridge::run(options).await,
            Command::Admin(options) => admin::cli::run(options).await,
            Command::Check(options) => check::run(options).await,
            Command::Doctor(options) => doctor::run(options).await,
        }
    });
    if let Some(traces) = traces {
        // The exporter blocks its thread, while its connection needs the runtime.
        let flush = runtime.spawn_blocking(move || traces.shutdown());
        if let Ok(Err(error)) = runtime.block_on(flush) {
            tracing::warn!(%error, "the last spans were not exported");
        }
    }
    // A read of stdin cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    result
}

/// Exits with a message if the command line is wrong.
fn parse_command() -> Command {
    let matches = Command::command().get_matches();
    let mut command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match (&mut command, matches.subcommand()) {
        (Command::Serve(options), Some((_, matches))) => options.note_sources(matches),
        (Command::Admin(options), Some((_, matches))) => options.note_sources(matches),
        _ => {}
    }
    command
}

fn main() -> ExitCode {
    match run(parse_command()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
