//! `lapgate demo`: the gateway with a sample app, for a first look.

use anyhow::{Context, Result, ensure};

use super::{
    options::{self, DEFAULT_LISTEN},
    start::start,
};
use crate::config::values::Checked;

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
    let mut options = options::Options::listening_on(listen);
    options.allow_anonymous = true;
    let mut config = options.load_config()?;
    (config.demo, config.audit) = (true, false);
    let realm = config.default_realm();
    realm.identity.0.is_demo = true;
    realm.sign_in = Some(Checked::default());
    let running = start(&options, config).await?;
    let url = format!("http://{}", running.address);
    println!(
        "\nThe demo is running. Stop it with Ctrl-C.\n\n  \
         1. Add lapgate to your MCP client. For Claude Code:\n\n       \
         claude mcp add --transport http lapgate {url}/agent/mcp/me\n\n  \
         2. Sign in from the client (in Claude Code, with /mcp), and press \"Allow\".\n  \
         3. Open {url}/ and press \"Let my assistant use this tab\".\n  \
         4. Ask your assistant to plan a launch party.\n\n\
         For a client that cannot sign in, add {url}/agent/mcp\n\
         and paste the snippet from \"Connect an assistant\" into the chat.\n"
    );
    running.until_stopped().await;
    Ok(())
}
