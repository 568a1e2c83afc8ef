//! What the doors know of a request before they read its body.

use std::net::IpAddr;

use axum::{
    extract::{FromRequestParts, Request},
    http::{
        HeaderMap, HeaderName, StatusCode,
        header::{AsHeaderName, CONTENT_TYPE},
        request::Parts,
    },
};
use lapgate_core::traces::{self, Carrier};
use lapgate_proto::{
    forwarded::{caller_of, nth_from_right},
    json::Fields,
};

use super::{headers::header_text, refusals::CredentialNote, room::Room};
use crate::config::Config;

pub struct Head {
    pub headers: HeaderMap,
    /// One value for all the addresses of one caller.
    pub address: IpAddr,
    pub room: Room,
    pub credential_note: CredentialNote,
}

/// Takes the headers, so it must be the last extractor that needs them.
impl<S: Sync> FromRequestParts<S> for Head {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, StatusCode> {
        let address = parts.extensions.get().copied().unwrap_or(IpAddr::from([0; 4]));
        let room = parts.extensions.remove().ok_or(StatusCode::INTERNAL_SERVER_ERROR)?;
        let credential_note = parts.extensions.remove().unwrap_or_default();
        Ok(Self { headers: std::mem::take(&mut parts.headers), address, room, credential_note })
    }
}

impl Head {
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        header_text(&self.headers, name)
    }

    pub fn has_media_type(&self, wanted: &str) -> bool {
        let media_type = self.header(CONTENT_TYPE).and_then(|value| value.split(';').next());
        media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case(wanted))
    }

    /// From the `_meta` of an MCP message's `params`, failing that from the headers.
    pub fn trace_context(&self, params: Option<&Fields<'_>>) -> Carrier {
        if !traces::is_on() {
            return Carrier::default();
        }
        let meta = params.and_then(|params| params.object("_meta")).unwrap_or_default();
        Carrier::read(|name| meta.text(name).map(String::from))
            .or_else(|| Carrier::read(|name| self.header(name).map(String::from)))
            .unwrap_or_default()
    }
}

/// Where the proxies in front of the gateway put the caller's address.
pub struct AddressSource {
    header: HeaderName,
    /// Its place in that header's list, from the right. With 0, no proxy is trusted.
    place: usize,
}

impl AddressSource {
    pub fn new(config: &Config) -> Self {
        match &config.client_address_header {
            Some(header) => Self { header: header.0.clone(), place: 1 },
            None => Self { header: HeaderName::from_static("x-forwarded-for"), place: config.trust_proxy },
        }
    }

    /// Replaces the peer's address, which the listener put among the extensions, with the caller's.
    pub fn resolve(&self, mut request: Request) -> Request {
        let lines = request.headers().get_all(&self.header).iter().map(|line| line.as_bytes());
        let forwarded = nth_from_right(lines, self.place);
        if let Some(address) = request.extensions_mut().get_mut::<IpAddr>() {
            *address = caller_of(forwarded.unwrap_or(*address));
        }
        request
    }
}
