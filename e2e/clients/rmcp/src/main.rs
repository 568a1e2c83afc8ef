//! `rmcp-client URL legacy|modern`: prints what it learnt on connecting, then makes the tool call on each line of
//! stdin and prints its result, all as JSON lines.

use anyhow::{Context, bail};
use rmcp::{
    model::ProtocolVersion,
    service::{ClientLifecycleMode, ClientServiceExt},
    transport::StreamableHttpClientTransport,
};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (url, lifecycle) = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [url, "legacy"] => (url, ClientLifecycleMode::Initialize),
        [url, "modern"] => {
            (url, ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] })
        }
        _ => bail!("usage: rmcp-client URL legacy|modern"),
    };
    let client = ().serve_with_lifecycle(StreamableHttpClientTransport::from_uri(url), lifecycle).await?;
    let server = client.peer_info().context("the server did not describe itself")?;
    println!(
        "{}",
        json!({ "protocolVersion": server.protocol_version, "tools": client.list_all_tools().await? })
    );

    let mut lines = BufReader::new(stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        println!("{}", json!(client.call_tool(serde_json::from_str(&line)?).await?));
    }
    client.cancel().await?;
    Ok(())
}
