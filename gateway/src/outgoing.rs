//! The one source of clients for requests that leave lapgate, so that all have the same name and go by the same
//! proxies. Only the fleet's own connections, to Redis and to peers, are made elsewhere.

use std::{sync::OnceLock, time::Duration};

use anyhow::{Result, ensure};
use axum::http::{HeaderMap, HeaderValue, header};
use hyper_util::client::{
    legacy::connect::{HttpConnector, proxy::Tunnel},
    proxy::matcher::Matcher,
};
use reqwest::{Client, ClientBuilder, dns::Resolve, redirect::Policy};
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use url::Url;

use crate::urls::is_on_loopback;

/// Many firewalls refuse a request that has none.
pub const USER_AGENT: &str = concat!("lapgate/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A proxy cannot reach this machine's own servers. For any other, `HTTPS_PROXY` and its kin decide.
fn may_use_proxy(url: &Url) -> bool {
    !is_on_loopback(url)
}

fn any_http() -> ClientBuilder {
    // A redirect would carry credentials to an address that nobody gave.
    ClientBuilder::new().user_agent(USER_AGENT).redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT)
}

/// A client for the server at `url`.
pub fn http(url: &Url) -> ClientBuilder {
    if may_use_proxy(url) { any_http() } else { any_http().no_proxy() }
}

/// The client that `slot` holds, built at its first use. Each reads the system's roots, which is too much for every
/// realm to do.
pub fn once(slot: &'static OnceLock<Client>, builder: impl FnOnce() -> ClientBuilder) -> Result<Client> {
    match slot.get() {
        Some(client) => Ok(client.clone()),
        None => Ok(builder().build().map(|built| slot.get_or_init(|| built).clone())?),
    }
}

/// As [`http`], but one that all realms share. Each request sets its own timeout.
pub fn shared_http(url: &Url) -> Result<Client> {
    static BY_PROXY: OnceLock<Client> = OnceLock::new();
    static DIRECT: OnceLock<Client> = OnceLock::new();
    once(if may_use_proxy(url) { &BY_PROXY } else { &DIRECT }, || http(url))
}

/// A client for URLs that strangers choose, which dials only what `resolver` gives. A proxy would dial unchecked.
pub fn http_by(resolver: impl Resolve + 'static) -> ClientBuilder {
    any_http().no_proxy().dns_resolver(resolver)
}

/// A channel that connects at its first call. `tls` is for an `https` URL.
pub fn grpc(url: &Url, tls: ClientTlsConfig, timeout: Duration) -> Result<Channel> {
    let endpoint = Endpoint::from_shared(url.to_string())?.user_agent(USER_AGENT)?;
    let endpoint = endpoint.connect_timeout(CONNECT_TIMEOUT).timeout(timeout);
    // An HTTP proxy cannot forward plain gRPC, which belongs on a private network anyway.
    if url.scheme() != "https" {
        return Ok(endpoint.connect_lazy());
    }
    let endpoint = endpoint.tls_config(tls)?;
    // reqwest reads the variables with the same matcher.
    let Some(proxy) = Matcher::from_env().intercept(endpoint.uri()).filter(|_| may_use_proxy(url)) else {
        return Ok(endpoint.connect_lazy());
    };
    ensure!(
        proxy.uri().scheme_str() == Some("http"),
        "gRPC needs an http:// proxy; change HTTPS_PROXY, or name the server in NO_PROXY"
    );
    let mut headers = HeaderMap::from_iter([(header::USER_AGENT, HeaderValue::from_static(USER_AGENT))]);
    headers.extend(proxy.basic_auth().map(|login| (header::PROXY_AUTHORIZATION, login.clone())));
    let tunnel = Tunnel::new(proxy.uri().clone(), HttpConnector::new()).with_headers(headers);
    Ok(endpoint.connect_with_connector_lazy(tunnel))
}

/// Why a request failed, without its URL, which may hold a secret.
pub fn causes(error: reqwest::Error) -> String {
    format!("{:#}", anyhow::Error::from(error.without_url()))
}
