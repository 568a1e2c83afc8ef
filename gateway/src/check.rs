//! `lapgate check`: loads a config as `lapgate serve` would, and starts nothing.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use lapgate_core::keyring::Keyring;
use lapgate_mcp::apps::Apps;

use crate::{
    config::{Config, Reach},
    realms::load_all,
    sites::Loader,
};

#[derive(clap::Args)]
pub struct Options {
    /// The config file
    file: PathBuf,
    /// The folder of MCP Apps that its `views` name
    #[arg(long, env = "LAPGATE_APPS", value_name = "DIR")]
    apps: Option<PathBuf>,
    /// Do not read the secrets that it names, on a machine that lacks them
    #[arg(long)]
    skip_secrets: bool,
    /// Where the gateway will listen. On loopback, an issuer needs no publicUrl
    #[arg(long, env = "LAPGATE_LISTEN", value_name = "ADDR", default_value = "0.0.0.0:8787")]
    listen: String,
}

pub async fn run(Options { file, apps, skip_secrets, listen }: Options) -> Result<()> {
    let mut config = Config::load(&file)?;
    let apps = Apps::load(apps.as_deref())?;
    let loader = Loader::new(&config, apps, Arc::new(Keyring::ephemeral()), &listen).await;
    let reach = if skip_secrets { Reach::AllButSecrets } else { Reach::Everything };
    let realms = load_all(config.take_realms(false), &reach, &loader, &Default::default())
        .with_context(|| format!("bad config in {}", file.display()))?;
    let count = if realms.len() == 1 { "1 realm".into() } else { format!("{} realms", realms.len()) };
    println!("{} is valid, with {count}.", file.display());
    Ok(())
}
