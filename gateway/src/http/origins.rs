//! A realm's own origin, and which pages may call it.

use std::path::Path;

use axum::http::{HeaderMap, HeaderValue, header};
use lapgate_core::refusal::Refusal;
use url::{Origin, Url};

use super::headers::header_text;
use crate::{
    config::{CONSENT_PATH, OAUTH_PATH, RealmConfig, WELL_KNOWN_PATH},
    urls::is_loopback,
};

const MAX_HOST_BYTES: usize = 261;

pub struct Origins {
    /// Empty means only the realm's own.
    allowed: Vec<String>,
    /// These may call only what an assistant does.
    for_mcp: Vec<String>,
    mcp_paths: [String; 2],
    hosts: Vec<String>,
    public_url: Option<Url>,
    is_behind_proxy: bool,
    /// Only this machine can reach the public listener.
    is_local: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PageAccess {
    None,
    WithoutCookies,
    WithCookies,
}

fn check_origin(headers: &HeaderMap, is_allowed: impl Fn(&HeaderValue) -> bool) -> Result<(), Refusal> {
    match headers.get(header::ORIGIN) {
        Some(origin) if !origin.is_empty() && !is_allowed(origin) => Err(Refusal::ForeignOrigin),
        _ => Ok(()),
    }
}

impl Origins {
    pub fn new(realm: &RealmConfig, is_behind_proxy: bool, is_local: bool) -> Self {
        Self {
            allowed: realm.allowed_origins.iter().map(|origin| origin.0.clone()).collect(),
            for_mcp: realm.mcp_origins.iter().map(|origin| origin.0.clone()).collect(),
            mcp_paths: [realm.mcp_path.0.clone(), realm.signed_in_path()],
            hosts: realm.hosts.iter().map(|host| host.0.clone()).collect(),
            public_url: realm.public_url.as_ref().map(|url| url.0.clone()),
            is_behind_proxy,
            is_local,
        }
    }

    /// What minted URLs start with.
    pub fn base_url(&self, headers: &HeaderMap) -> Result<String, Refusal> {
        if let Some(url) = &self.public_url {
            return Ok(url.as_str().trim_end_matches('/').to_owned());
        }
        let origin = if self.is_behind_proxy { forwarded_origin(headers) } else { direct_origin(headers) };
        Ok(origin.ok_or(Refusal::Invalid("the Host header is missing or malformed"))?.ascii_serialization())
    }

    /// Refuses a request from a page that is not allowed. One with no `Origin` is from no page.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        check_origin(headers, |origin| self.allows(origin, headers))
    }

    /// As [`Self::check`], for the routes of assistants.
    pub fn check_assistant(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        check_origin(headers, |origin| self.allows(origin, headers) || self.is_for_mcp(origin))
    }

    /// Refuses a request from any page but the realm's own, even an allowed one.
    pub fn check_own(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        check_origin(headers, |origin| self.is_own(origin, headers))
    }

    fn is_for_mcp(&self, origin: &HeaderValue) -> bool {
        self.for_mcp.iter().any(|allowed| origin == allowed)
    }

    /// What a page of this origin may do at this path.
    pub(super) fn access(&self, origin: &HeaderValue, path: &str, headers: &HeaderMap) -> PageAccess {
        let is_for_assistants = || {
            self.mcp_paths.iter().any(|mcp| mcp == path.trim_end_matches('/'))
                || Path::new(path).starts_with(OAUTH_PATH)
                || Path::new(path).starts_with(WELL_KNOWN_PATH)
        };
        match path {
            CONSENT_PATH => PageAccess::None,
            _ if self.allows(origin, headers) => PageAccess::WithCookies,
            _ if self.is_for_mcp(origin) && is_for_assistants() => PageAccess::WithoutCookies,
            _ => PageAccess::None,
        }
    }

    /// Whether there is any URL that it [vouches for](Self::vouches_for).
    pub fn knows_own_name(&self) -> bool {
        self.public_url.is_some() || !self.hosts.is_empty() || self.is_local
    }

    /// Whether [`Self::base_url`] is the realm's by its config, and not just by the word of a request.
    pub fn vouches_for(&self, base_url: &str) -> bool {
        let host = || Url::parse(base_url).ok()?.host().map(|host| host.to_owned());
        self.public_url.is_some()
            || host().is_some_and(|host| {
                self.hosts.contains(&host.to_string()) || self.is_local && is_loopback(&host)
            })
    }

    fn allows(&self, origin: &HeaderValue, headers: &HeaderMap) -> bool {
        if !self.allowed.is_empty() {
            return self.allowed.iter().any(|allowed| origin == allowed);
        }
        self.is_own(origin, headers)
    }

    fn is_own(&self, origin: &HeaderValue, headers: &HeaderMap) -> bool {
        if self.public_url.as_ref().is_some_and(|url| *origin == url.origin().ascii_serialization()) {
            return true;
        }
        // A page on another origin cannot set forwarded headers without a preflight, which has none.
        let Some(own) = forwarded_origin(headers) else { return false };
        *origin == own.ascii_serialization() && self.is_believable(&own, headers)
    }

    /// DNS rebinding gives a hostile page the gateway's address under its own name. On a developer's
    /// machine, therefore, an unknown name is not taken as the gateway's own.
    fn is_believable(&self, own: &Origin, headers: &HeaderMap) -> bool {
        let Origin::Tuple(_, host, _) = own else { return true };
        if !self.is_local
            || self.is_behind_proxy
            || is_loopback(host)
            || self.hosts.contains(&host.to_string())
        {
            return true;
        }
        // A proxy on this machine, such as a tunnel's, passes the public name on.
        headers.contains_key("x-forwarded-host")
            && matches!(direct_origin(headers), Some(Origin::Tuple(_, host, _)) if is_loopback(&host))
    }
}

/// The origin that the request was sent to, by its `Host` alone.
fn direct_origin(headers: &HeaderMap) -> Option<Origin> {
    origin_of("http", header_text(headers, header::HOST)?)
}

/// The origin that the request was sent to, as the first proxy saw it.
fn forwarded_origin(headers: &HeaderMap) -> Option<Origin> {
    let first = |name| header_text(headers, name)?.split(',').next().map(str::trim);
    let scheme = if matches!(first("x-forwarded-proto"), Some("https" | "wss")) { "https" } else { "http" };
    origin_of(scheme, first("x-forwarded-host").or(header_text(headers, header::HOST))?)
}

fn origin_of(scheme: &str, host: &str) -> Option<Origin> {
    if host.len() > MAX_HOST_BYTES {
        return None;
    }
    Some(Url::parse(&format!("{scheme}://{host}")).ok()?.origin())
}
