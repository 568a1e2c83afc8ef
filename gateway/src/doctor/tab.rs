//! The doctor's own tab: a socket, and an app with one action that does nothing.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use axum::http::{Method, StatusCode, header};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::{SinkExt, StreamExt};
use lapgate_proto::frames::LAP_VERSION;
use reqwest::Upgraded;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_util::task::AbortOnDropHandle;
use tungstenite::{Message, protocol::Role};

use super::{
    page::Pairing,
    site::{Answer, Site, send},
};
use crate::{http::header_text, principal::SOCKET_PROTOCOL};

pub const APP_NAME: &str = "lapgate doctor";
const HELLO_PATIENCE: Duration = Duration::from_secs(10);

type Socket = WebSocketStream<Upgraded>;

/// The tab answers for as long as the handle is kept.
pub async fn open(site: &Site, pairing: &Pairing) -> Result<(AbortOnDropHandle<()>, String)> {
    let public_url = pairing.public_url.as_deref().unwrap_or(site.base());
    ensure!(
        site.url.scheme() != "https" || public_url.starts_with("https"),
        "pages are sent to {public_url}, and a browser opens no such socket from https; set publicUrl or trustProxy"
    );
    let mut socket = upgrade(site, &pairing.token).await?;
    let greeted =
        timeout(HELLO_PATIENCE, say_hello(&mut socket)).await.context("no answer in time").flatten();
    greeted.context("the socket opened, but no frame came back through it")?;

    let mut found = "the tab is connected".to_owned();
    if public_url != site.base() {
        found += &format!("; pages and assistants are sent to {public_url}, which was not tried");
    }
    Ok((AbortOnDropHandle::new(tokio::spawn(answer_calls(socket))), found))
}

async fn upgrade(site: &Site, token: &str) -> Result<Socket> {
    let request = site
        .by_page(Method::GET, "/agent/ws")
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket")
        .header(header::SEC_WEBSOCKET_VERSION, "13")
        .header(header::SEC_WEBSOCKET_KEY, BASE64_STANDARD.encode(rand::random::<[u8; 16]>()))
        .header(header::SEC_WEBSOCKET_PROTOCOL, format!("{SOCKET_PROTOCOL}, token.{token}"));
    let response = send(request).await?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(why_refused(&Answer::read(response).await?));
    }
    ensure!(
        header_text(response.headers(), header::SEC_WEBSOCKET_PROTOCOL) == Some(SOCKET_PROTOCOL),
        "a proxy stripped Sec-WebSocket-Protocol from the answer, and a browser would close the socket"
    );
    Ok(WebSocketStream::from_raw_socket(response.upgrade().await?, Role::Client, None).await)
}

/// The gateway's refusals of a socket have no body.
fn why_refused(answer: &Answer) -> anyhow::Error {
    match (answer.status, answer.identity_cause()) {
        (_, Some(cause)) => anyhow!("the socket's identity was rejected: {cause}"),
        (StatusCode::BAD_REQUEST, _) => anyhow!(
            "the request arrived as no WebSocket; have the proxy pass on the Upgrade and Connection headers, over HTTP/1.1"
        ),
        (StatusCode::UNAUTHORIZED, _) => anyhow!(
            "the new token was not known: a proxy strips Sec-WebSocket-Protocol, or the replicas do not share one Redis"
        ),
        (status, _) => anyhow!(
            "the Upgrade was answered with {status}; if the gateway's log has no cause, a proxy did that"
        ),
    }
}

async fn say_hello(socket: &mut Socket) -> Result<()> {
    let hello = json!({
        "t": "hello", "appName": APP_NAME, "appVersion": "1", "schemaHash": "1", "lapVersion": LAP_VERSION,
    });
    socket.send(Message::text(hello.to_string())).await?;
    ensure!(socket.next().await.context("it was closed")??.is_text(), "it was closed");
    Ok(())
}

async fn answer_calls(mut socket: Socket) {
    while let Some(Ok(message)) = socket.next().await {
        let frame: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
        let result = match frame["tool"].as_str() {
            Some("send_message") => json!({ "status": "dispatched" }),
            Some(_) => json!({ "state": { "app": APP_NAME }, "actions": [] }),
            None => continue,
        };
        let reply = json!({ "t": "rpc-reply", "id": frame["id"], "result": result });
        // The call that waits for it fails, and says so.
        let _ = socket.send(Message::text(reply.to_string())).await;
    }
}
