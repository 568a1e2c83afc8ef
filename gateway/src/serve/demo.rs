//! `lapgate demo`: the gateway with a sample app, for a first look.

use anyhow::{Context, Result, ensure};

use super::options::DEFAULT_LISTEN;

#[derive(clap::Args)]
pub struct Options {
    /// A loopback address, as anyone who reaches the demo may pair
    #[arg(long, env = "LAPGATE_LISTEN", value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    listen: String,
}

pub async fn run(Options { listen }: Options) -> Result<()> {
    let addresses = tokio::net::lookup_host(&listen)
        .await
        .with_context(|| format!("--listen {listen:?} is not HOST:PORT"));
    ensure!(
        addresses?.all(|address| address.ip().is_loopback()),
        "the demo lets anyone pair, so it listens on loopback only; for {listen}, use `lapgate serve`"
    );
    let options = super::Options { allow_anonymous: true, ..super::Options::listening_on(listen) };
    let mut config = options.load_config()?;
    (config.demo, config.audit) = (true, false);
    let running = super::start(&options, config).await?;
    let url = format!("http://{}", running.address);
    println!(
        "\nThe demo is running. Stop it with Ctrl-C.\n\n  \
         1. Add lapgate to your MCP client. For Claude Code:\n\n       \
         claude mcp add --transport http lapgate {url}/agent/mcp\n\n  \
         2. Open {url}/ and press \"Connect an assistant\".\n  \
         3. Paste the snippet into your assistant, and ask it to plan a launch party.\n"
    );
    running.until_stopped().await;
    Ok(())
}
