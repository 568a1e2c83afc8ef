//! `lapgate doctor`: does what a page and an assistant would, step by step, and names the first step that fails.

mod assistant;
mod fleet;
mod page;
mod site;
mod tab;

use anyhow::{Context, Result, anyhow};
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};

use self::{page::Pairing, site::Site};
use crate::{admin, urls};

#[derive(clap::Args)]
#[group(id = "doctor")]
#[command(after_help = "\
With --endpoint and LAPGATE_ADMIN_TOKEN it also checks the store and the relay between replicas. If it is then given no \
header but Host, it gets its pairing from the admin API, and needs no identity.")]
pub struct Options {
    /// The app's URL, under which /agent leads to the gateway
    url: String,
    /// What a signed-in person's browser would send, such as "Cookie: uid=..." or "Origin: https://app.example.com"
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// The realm's mcpPath
    #[arg(long, value_name = "PATH", default_value = "/agent/mcp")]
    mcp_path: String,
    #[command(flatten)]
    admin: admin::Address,
}

fn parse_headers(lines: &[String]) -> Result<HeaderMap> {
    let parse = |line: &String| {
        let (name, value) = line.split_once(':')?;
        Some((
            name.trim().parse::<HeaderName>().ok()?,
            HeaderValue::from_bytes(value.trim().as_bytes()).ok()?,
        ))
    };
    // The line may hold a credential, so it is not repeated.
    lines.iter().map(parse).collect::<Option<_>>().context("write each --header as \"Name: value\"")
}

/// Prints how a step went, and passes on what it gives to the next.
fn report_with<T>(step: &str, outcome: Result<(T, String)>) -> Result<T> {
    let (mark, words) = match &outcome {
        Ok((_, found)) => ("ok  ", found.clone()),
        Err(cause) => ("FAIL", format!("{cause:#}")),
    };
    // A server's words must not steer the terminal.
    println!("{mark}  {step}: {}", words.replace(char::is_control, " "));
    outcome.map(|(given, _)| given).map_err(|_| anyhow!("the step `{step}` failed"))
}

fn report(step: &str, outcome: Result<String>) -> Result<()> {
    report_with(step, outcome.map(|found| ((), found)))
}

pub async fn run(options: Options) -> Result<()> {
    let (url, headers) = (urls::base(&options.url).context("bad URL")?, parse_headers(&options.headers)?);
    let acts_as_page = headers.keys().any(|name| name != header::HOST);
    let mut site = Site::new(url, headers)?;
    let explain = |error| options.admin.explain(error);

    let mut admin = options.admin.endpoint.as_ref().map(|_| options.admin.connect()).transpose()?;
    if let Some(client) = &mut admin {
        report("fleet", fleet::check(client).await.map_err(explain))?;
    }
    let mut admin = admin.filter(|_| !acts_as_page);
    if let Some(client) = &mut admin {
        site.become_probe(&fleet::host_to_try(client, &site.host()).await.map_err(explain)?)?;
    }
    report("reach", page::reach(&site).await)?;
    let minted = match &mut admin {
        Some(client) => fleet::mint(client, &site.host()).await.map_err(explain),
        None => page::mint(&site, &options.mcp_path).await,
    };
    let pairing = report_with("mint", minted)?;

    let driven = drive(&site, &pairing).await;
    let revoked = match &mut admin {
        Some(client) => fleet::revoke(client, &pairing).await.map_err(explain),
        None => page::revoke(&site, &pairing).await,
    };
    driven?;
    report("revoke", revoked)
}

async fn drive(site: &Site, pairing: &Pairing) -> Result<()> {
    let _tab = report_with("socket", tab::open(site, pairing).await)?;
    report("call", assistant::call(site, pairing).await)?;
    report("mcp", assistant::connect(site, pairing).await)?;
    report("sign-in", assistant::discover(site, pairing).await)
}
