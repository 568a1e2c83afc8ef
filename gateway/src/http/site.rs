//! Finds a request's realm by its Host, and does what every route of a realm has in common.

use std::{collections::HashMap, net::IpAddr};

use axum::{
    Router,
    body::Body,
    http::{HeaderValue, Method, Request, header},
    response::{IntoResponse, Response},
};
use tower::ServiceExt;

use super::{assets, header_text, origin, visit::client_address};
use crate::{
    config::DEFAULT_REALM,
    gateway::{Gateway, Scope},
    lap, mcp,
    refusal::{Refusal, Refused},
};

#[derive(Clone)]
struct Site {
    scope: Scope,
    router: Router,
}

pub struct Sites {
    by_host: HashMap<&'static str, Site>,
    default: Option<Site>,
}

impl Site {
    fn new(scope: Scope) -> Self {
        let router = lap::routes(scope)
            .merge(mcp::endpoint::routes(scope))
            .merge(assets::routes(scope.gateway.config.demo));
        Self { scope, router: router.fallback(async || Refusal::NotFound).with_state(scope) }
    }
}

impl Sites {
    pub fn new(gateway: &'static Gateway) -> Self {
        let mut by_host = HashMap::new();
        for site in gateway.scopes().map(Site::new) {
            by_host.extend(site.scope.realm.config.hosts.iter().map(|host| (host.as_str(), site.clone())));
        }
        Self { by_host, default: gateway.scope(DEFAULT_REALM).map(Site::new) }
    }

    fn site_for(&self, request: &Request<Body>) -> Option<&Site> {
        let named = || {
            let host = header_text(request.headers(), header::HOST).filter(|_| !self.by_host.is_empty())?;
            let name =
                host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(host, |(name, _)| name);
            self.by_host.get(name.trim_end_matches('.').to_ascii_lowercase().as_str())
        };
        named().or(self.default.as_ref())
    }

    pub async fn handle(&self, mut request: Request<Body>, peer: IpAddr) -> Response {
        let Some(Site { scope, router }) = self.site_for(&request) else {
            return Refusal::NotFound.into_response();
        };
        let (gateway, headers) = (scope.gateway, request.headers());
        let allowed_origin =
            headers.get(header::ORIGIN).filter(|given| origin::is_allowed(*scope, headers, given)).cloned();

        let mut response = if request.method() == Method::OPTIONS
            && headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD)
        {
            allowed_origin
                .as_ref()
                .map(|_| origin::preflight(headers))
                .ok_or(Refusal::ForeignOrigin)
                .into_response()
        } else {
            let address = client_address(&gateway.config, headers, peer);
            request.extensions_mut().insert(address);
            router.clone().oneshot(request).await.into_response()
        };

        if let Some(Refused(reason)) = response.extensions().get() {
            gateway.metrics.note_refusal(scope.realm.name, reason);
        }
        let headers = response.headers_mut();
        if let Some(allowed) =
            allowed_origin.filter(|_| !headers.contains_key(header::ACCESS_CONTROL_ALLOW_ORIGIN))
        {
            origin::allow(headers, allowed);
        }
        // Clients then leave by themselves, and none sends on a connection that we are closing.
        if gateway.life.draining.is_cancelled() {
            headers.entry(header::CONNECTION).or_insert(HeaderValue::from_static("close"));
        }
        response
    }
}
