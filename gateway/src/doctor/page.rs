//! The steps that a page takes over HTTP.

use anyhow::{Context, Result, bail, ensure};
use axum::http::{Method, header};
use serde::Deserialize;
use serde_json::json;

use super::site::{Site, ask, post};
use crate::http::header_text;

pub struct Pairing {
    /// Empty unless the admin API has named it.
    pub realm: String,
    pub tid: String,
    pub token: String,
    pub lap_base_path: String,
    pub mcp_path: String,
    /// What the gateway tells pages that its own URL is, if a mint has said so.
    pub public_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Minted {
    tid: String,
    token: String,
    ws_url: String,
    lap_url: String,
}

pub async fn reach(site: &Site) -> Result<String> {
    let answer = ask(site.by_page(Method::GET, "/agent/client.js")).await?;
    if answer.code() == "not-found" {
        bail!(
            "no realm has the host {}; add it to a realm's hosts, or have the proxy pass Host on",
            site.host()
        );
    }
    let is_script =
        header_text(&answer.headers, header::CONTENT_TYPE).is_some_and(|it| it.contains("javascript"));
    if !answer.status.is_success() || !is_script {
        return Err(answer.unexpected().context("/agent/client.js"));
    }
    Ok("the gateway serves its browser client".into())
}

pub async fn mint(site: &Site, mcp_path: &str) -> Result<(Pairing, String)> {
    let answer = post(site.by_page(Method::POST, "/agent/mint"), json!({})).await?;
    match answer.code() {
        "forbidden-origin" => bail!(
            "the origin {} is not allowed; add it to the realm's allowedOrigins or, if it is the app's own, set publicUrl",
            site.origin()
        ),
        "auth-required" => bail!(
            "the realm needs an identity, and found none: {}. --header gives a signed-in person's cookie or token",
            answer.identity_cause().unwrap_or("the gateway does not say why")
        ),
        _ => {}
    }
    let Minted { tid, token, ws_url, lap_url } =
        serde_json::from_value(answer.into_json()?).ok().context("the answer is no pairing")?;
    let public_url = ws_url.trim_end_matches("/agent/ws").replacen("ws", "http", 1);
    let lap_base_path = lap_url.trim_start_matches(&public_url).to_owned();
    let found = format!("a page of {} gets a pairing", site.origin());
    let (realm, mcp_path) = (String::new(), mcp_path.to_owned());
    Ok((Pairing { realm, tid, token, lap_base_path, mcp_path, public_url: Some(public_url) }, found))
}

pub async fn revoke(site: &Site, pairing: &Pairing) -> Result<String> {
    let answer = post(site.by_page(Method::POST, "/agent/revoke"), json!({ "tid": pairing.tid })).await?;
    ensure!(answer.into_json()?["status"] == "revoked", "the answer is not that the pairing has ended");
    Ok("the pairing has ended".into())
}
