//! What the front doors know of a request before they read its body.

use std::{convert::Infallible, net::IpAddr};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
};
use lapgate_proto::forwarded::{caller_of, nth_from_right};

use super::{header_text, origin, strip_bearer};
use crate::{config::Config, gateway::Scope, identity::User, refusal::Refusal};

pub struct Visit {
    pub scope: Scope,
    pub headers: HeaderMap,
    /// One value for all the addresses of one caller.
    pub address: IpAddr,
}

pub fn client_address(config: &Config, headers: &HeaderMap, peer: IpAddr) -> IpAddr {
    let from =
        |name: &str, hops| nth_from_right(headers.get_all(name).iter().map(|value| value.as_bytes()), hops);
    let forwarded = match &config.client_address_header {
        Some(name) => from(name.as_str(), 1),
        None => from("x-forwarded-for", config.trust_proxy),
    };
    caller_of(forwarded.unwrap_or(peer))
}

/// Takes the headers, so it must be the last extractor that needs them.
impl FromRequestParts<Scope> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, scope: &Scope) -> Result<Self, Infallible> {
        let address = parts.extensions.get().copied().unwrap_or(IpAddr::from([0; 4]));
        Ok(Self { scope: *scope, headers: std::mem::take(&mut parts.headers), address })
    }
}

impl Visit {
    pub fn header(&self, name: &'static str) -> Option<&str> {
        header_text(&self.headers, name)
    }

    pub fn bearer(&self) -> Option<&str> {
        strip_bearer(header_text(&self.headers, header::AUTHORIZATION)?)
    }

    pub fn check_origin(&self) -> Result<(), Refusal> {
        match self.headers.get(header::ORIGIN) {
            Some(given) if !given.is_empty() && !origin::is_allowed(self.scope, &self.headers, given) => {
                Err(Refusal::ForeignOrigin)
            }
            _ => Ok(()),
        }
    }

    /// What minted URLs start with.
    pub fn base_url(&self) -> Result<String, Refusal> {
        match &self.scope.realm.config.public_url {
            Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
            None => origin::of_request(&self.headers, self.scope.gateway.config.is_behind_proxy())
                .map(|origin| origin.ascii_serialization())
                .ok_or(Refusal::Invalid("the Host header is missing or malformed")),
        }
    }

    pub async fn user(&self) -> Result<Option<User>, Refusal> {
        self.scope.realm.identity.resolve(self).await
    }
}
