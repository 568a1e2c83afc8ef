//! lapgate: a gateway through which an AI assistant reads and drives a live web app.
//! `docs/architecture.md` shows how the modules fit together.

mod admin;
mod bridge;
mod call;
mod config;
mod gateway;
mod http;
mod identity;
mod keyring;
mod lap;
mod mcp;
mod pairing;
mod realm;
mod refusal;
mod relay;
mod secret;
mod serve;
mod shield;
mod tabs;
mod telemetry;

use std::process::ExitCode;

use clap::Parser;
use opentelemetry_sdk::trace::SdkTracerProvider;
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
}

fn run(command: Command) -> anyhow::Result<()> {
    let (log_format, threads) = match &command {
        Command::Serve(options) => (options.log_format, options.threads.get()),
        Command::Demo(_) => (LogFormat::Text, 1),
        Command::Bridge(_) | Command::Admin(_) => (LogFormat::Auto, 1),
    };
    // The demo says what a newcomer needs in its own words.
    let level = if matches!(command, Command::Demo(_)) { LevelFilter::WARN } else { LevelFilter::INFO };
    let runtime = match threads {
        // It runs tasks in turn, so all that are ready share one write to Redis or to a peer.
        1 => Builder::new_current_thread().enable_all().build(),
        threads => Builder::new_multi_thread().worker_threads(threads).enable_all().build(),
    }?;
    let traces = runtime.block_on(async { telemetry::start(log_format, level) })?;
    let result = runtime.block_on(async {
        match command {
            Command::Serve(options) => serve::run(*options).await,
            Command::Demo(options) => serve::demo::run(options).await,
            Command::Bridge(options) => bridge::run(options).await,
            Command::Admin(options) => admin::cli::run(options).await,
        }
    });
    // The exporter blocks its thread, while its connection needs the runtime.
    let flush =
        |traces: SdkTracerProvider| runtime.block_on(runtime.spawn_blocking(move || traces.shutdown()));
    if let Some(Ok(Err(error))) = traces.map(flush) {
        tracing::warn!(%error, "the last spans were not exported");
    }
    // A read of stdin cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    result
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
