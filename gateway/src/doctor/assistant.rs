//! The steps that an assistant takes.

use anyhow::{Context, Result, bail, ensure};
use axum::http::{Method, StatusCode, header};
use futures_util::future::try_join_all;
use lapgate_core::calls::OWNER_LOST;
use lapgate_mcp::revision::LAST_WITH_BATCHES;
use lapgate_proto::lap::Route;
use serde_json::{Value, json};
use url::Url;

use super::{
    page::Pairing,
    site::{Answer, Site, ask, post},
    tab::APP_NAME,
};
use crate::{
    config::{OAUTH_PATH, WELL_KNOWN_PATH},
    http::header_text,
    principal::SESSION_HEADER,
};

/// Enough that some are very likely to land on a replica that must relay them.
const READS: usize = 16;
const NEEDS_SIGN_IN: &str = "not tried, since the realm takes only assistants that sign in";

pub async fn call(site: &Site, pairing: &Pairing) -> Result<String> {
    let call = |route: Route, body| {
        let path = [&pairing.lap_base_path, route.path()].concat();
        post(site.by_assistant(Method::POST, &path).bearer_auth(&pairing.token), body)
    };
    let message = call(Route::Message, json!({ "msg": { "type": "doctor" } })).await?;
    if message.code() == "sign-in-required" {
        return Ok(NEEDS_SIGN_IN.into());
    }
    let message = answered(message)?;
    let reads = try_join_all((0..READS).map(|_| call(Route::State, json!({})))).await?;
    // A low callRate is no fault.
    let reads: Vec<_> = reads.into_iter().filter(|read| read.code() != "rate-limited").collect();
    let count = reads.len();
    for read in reads {
        ensure!(
            answered(read)?["state"]["app"] == APP_NAME,
            "a read gave something else than the tab's state"
        );
    }
    Ok(match message["detail"].as_str() {
        Some(why) => format!("the tab answered {count} reads, and a message was rejected: {why}"),
        None => format!("the tab answered a message and {count} reads"),
    })
}

fn answered(answer: Answer) -> Result<Value> {
    if answer.json["error"]["detail"] == OWNER_LOST.cause() {
        bail!(
            "a replica cannot relay to the one that holds the tab; check --grpc-advertise, the network between \
             them, and that they have the same cluster secret"
        );
    }
    ensure!(
        answer.code() != "auth-failed",
        "the token was not known: a proxy strips Authorization, or the replicas do not share one Redis"
    );
    answer.into_json()
}

async fn rpc(site: &Site, path: &str, session: Option<&str>, method: &str, params: Value) -> Result<Answer> {
    let mut request = site.by_assistant(Method::POST, path).header(header::ACCEPT, "application/json");
    if let Some(session) = session {
        request = request.header(SESSION_HEADER, session);
    }
    post(request, json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await
}

async fn initialize(site: &Site, path: &str) -> Result<Answer> {
    let client = json!({ "name": APP_NAME, "version": env!("CARGO_PKG_VERSION") });
    let params = json!({ "protocolVersion": LAST_WITH_BATCHES, "capabilities": {}, "clientInfo": client });
    rpc(site, path, None, "initialize", params).await
}

pub async fn connect(site: &Site, Pairing { mcp_path, token, .. }: &Pairing) -> Result<String> {
    let opened = initialize(site, mcp_path).await?;
    if metadata_url(&opened).is_some() {
        return Ok(NEEDS_SIGN_IN.into());
    }
    ensure!(
        opened.code() != "not-found",
        "the realm has nothing at {mcp_path}; give its mcpPath as --mcp-path"
    );
    let session = header_text(&opened.headers, SESSION_HEADER).map(String::from);
    opened.into_json()?;
    let session =
        session.context("the answer to initialize has no Mcp-Session-Id; a proxy may have stripped it")?;

    let params = json!({ "name": "connect_session", "arguments": { "token": token } });
    let connected = rpc(site, mcp_path, Some(&session), "tools/call", params).await;
    ask(site.by_assistant(Method::DELETE, mcp_path).header(SESSION_HEADER, session)).await?;
    let result = &connected?.into_json()?["result"];
    let text = result["content"][0]["text"].as_str().unwrap_or("the answer is no tool's result");
    if text.contains("code=rate-limited") {
        return Ok(format!("a session opens at {mcp_path}, but callRate left no call to connect it with"));
    }
    ensure!(result["structuredContent"]["status"] == "connected", "{text}");
    Ok(format!("a session at {mcp_path} connects to the tab"))
}

/// From the challenge by which an endpoint asks for sign-in.
fn metadata_url(answer: &Answer) -> Option<Url> {
    let (_, rest) =
        header_text(&answer.headers, header::WWW_AUTHENTICATE)?.split_once("resource_metadata=\"")?;
    rest.split('"').next()?.parse().ok()
}

/// Follows a client as far as it gets without a person.
pub async fn discover(site: &Site, pairing: &Pairing) -> Result<String> {
    let challenge = initialize(site, &format!("{}/me", pairing.mcp_path)).await?;
    if challenge.status == StatusCode::NOT_FOUND {
        return Ok("the realm has no signIn".into());
    }
    let url = metadata_url(&challenge).ok_or_else(|| challenge.unexpected())?;
    let resource = document(site, url.path(), "authorization_servers").await?;
    let server: Url =
        resource[0].as_str().unwrap_or_default().parse().context("the metadata names no server")?;
    if !server.path().ends_with(OAUTH_PATH) {
        return Ok(format!("clients are sent to the issuer {server}, which was not tried"));
    }
    document(
        site,
        &format!("{WELL_KNOWN_PATH}/oauth-authorization-server{}", server.path()),
        "token_endpoint",
    )
    .await?;
    Ok("clients can find where to sign in".into())
}

/// One member of the document at a well-known path.
async fn document(site: &Site, path: &str, member: &str) -> Result<Value> {
    let mut answer = ask(site.get_from_root(path)).await?;
    let found = answer.json.get_mut(member).map(Value::take);
    found.with_context(|| {
        format!("{path} does not lead to the gateway ({}); have the proxy route it there", answer.status)
    })
}
