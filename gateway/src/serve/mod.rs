//! `lapgate serve`: builds a replica, runs it until a signal, and drains it.

pub mod demo;
mod grpc;
mod ops;
mod options;
mod redis_fit;
mod running;
mod signals;
mod start;

use anyhow::Result;

pub use self::options::Options;

pub async fn run(options: Options) -> Result<()> {
    let running = start::start(&options, options.load_config()?).await?;
    for (realm, loaded) in running.in_force.of_file() {
        let config = &loaded.config;
        if config.allow_anonymous || config.identity.provider_count() > 0 {
            tracing::info!(
                realm,
                "next: import /agent/client.js in your page, and give your MCP client the mcp URL"
            );
        } else {
            tracing::warn!(
                realm,
                "next: no page can pair yet; set an `identity` in --config, pass --allow-anonymous, or try `lapgate demo`"
            );
        }
    }
    running.until_stopped().await;
    Ok(())
}
