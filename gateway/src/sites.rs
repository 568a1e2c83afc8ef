//! Puts each realm's doors behind the layers that they share, and finds a request's realm by its `Host`.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use anyhow::{Context, Result};
use axum::{
    Router,
    extract::Request,
    http::{HeaderValue, header},
    middleware::from_fn_with_state,
    response::{IntoResponse, Response},
};
use lapgate_core::{
    refusal::Refusal,
    replica::{RealmServices, Replica},
};
use lapgate_mcp::{apps::Apps, cancel::Cancellations, reading::Budget, server::Server};
use lapgate_store::Digest;
use tower::{ServiceBuilder, ServiceExt, service_fn, util::BoxCloneSyncService};

use crate::{
    config::{Config, DEFAULT_REALM, RealmConfig},
    http::{
        AddressSource, FloodLimit, Origins, RefusalReason, Refused, assets, cors, header_text,
        listener::HttpService,
    },
    identity::Identity,
    lap,
    mcp::{self, Endpoint},
    telemetry::metrics::Metrics,
};

/// What a realm's doors need beyond core. It can fail to load, so it is made before anything listens.
pub struct Prepared {
    identity: Arc<Identity>,
    server: Server,
    flood_limit: Arc<FloodLimit>,
}

impl Prepared {
    /// One for each realm, in the config's order.
    pub fn all(config: &Config, apps: &Arc<Apps>) -> Result<Vec<Self>> {
        let prepare = |(name, realm): (&str, &RealmConfig)| {
            let identity =
                Identity::new(&realm.identity).with_context(|| format!("realms.{name}.identity"))?;
            let server = Server::for_endpoint(&realm.mcp_profile(), apps.clone());
            Ok(Self {
                identity: Arc::new(identity),
                server: server.with_context(|| format!("realms.{name}.views"))?,
                flood_limit: Arc::new(FloodLimit::new(config.flood_rate)?),
            })
        };
        config.each_realm().map(prepare).collect()
    }
}

/// What the sites of all realms are built from.
pub struct Sites<'a> {
    pub config: &'a Config,
    pub replica: &'a Replica,
    pub metrics: &'a Arc<Metrics>,
    pub cancellations: &'a Arc<Cancellations<Digest>>,
    /// Only this machine can reach the public listener.
    pub is_local: bool,
}

impl Sites<'_> {
    pub fn into_service(self, prepared: Vec<Prepared>) -> HttpService {
        let mut by_host = ByHost::default();
        for (((name, realm), services), prepared) in
            self.config.each_realm().zip(&self.replica.realms).zip(prepared)
        {
            let origins = Arc::new(Origins::new(self.config, realm, self.is_local));
            let site =
                self.with_layers(self.routes(realm, services, &origins, prepared), services.name, origins);
            for host in &realm.hosts {
                by_host.named.insert(host.0.clone(), site.clone());
            }
            if name == DEFAULT_REALM {
                by_host.default = Some(site);
            }
        }
        let by_host = Arc::new(by_host);
        BoxCloneSyncService::new(service_fn(move |request| by_host.clone().handle(request)))
    }

    fn routes(
        &self,
        realm: &RealmConfig,
        services: &RealmServices,
        origins: &Arc<Origins>,
        prepared: Prepared,
    ) -> Router {
        let Prepared { identity, server, flood_limit } = prepared;
        let lap = lap::routes(&realm.lap_base_path, services, origins, &identity, &flood_limit);
        let endpoint = Endpoint {
            realm: services.name,
            server,
            result_budget: realm.result_budget.map(Budget::of),
            origins: origins.clone(),
            flood_limit,
            sessions: services.sessions.clone(),
            bindings: services.bindings.clone(),
            tool_calls: services.tool_calls.clone(),
            calls: services.calls.clone(),
            audit: services.audit.clone(),
            relay: self.replica.relay.clone(),
            cancellations: self.cancellations.clone(),
            metrics: self.metrics.clone(),
        };
        lap.merge(mcp::routes(&realm.mcp_path, endpoint))
            .merge(assets::routes(self.config.demo))
            .fallback(async || Refused(Refusal::NotFound))
    }

    /// A request passes the layers from the top down, and its response from the bottom up.
    fn with_layers(&self, routes: Router, realm: &'static str, origins: Arc<Origins>) -> HttpService {
        let life = Arc::new(self.replica.life.clone());
        let close_while_draining = move |mut response: Response| {
            // Clients then leave by themselves, and none sends on a connection that we are closing.
            if life.draining.is_cancelled() {
                response.headers_mut().entry(header::CONNECTION).or_insert(HeaderValue::from_static("close"));
            }
            response
        };
        let metrics = self.metrics.clone();
        let count_refusals = move |response: Response| {
            if let Some(RefusalReason(reason)) = response.extensions().get() {
                metrics.note_refusal(realm, reason);
            }
            response
        };
        let addresses = Arc::new(AddressSource::new(self.config));
        let site = ServiceBuilder::new()
            .map_response(close_while_draining)
            .map_response(count_refusals)
            .map_request(move |request| addresses.resolve(request))
            .layer(from_fn_with_state(origins, cors))
            .service(routes.with_state(()));
        BoxCloneSyncService::new(site)
    }
}

#[derive(Default)]
struct ByHost {
    named: HashMap<String, HttpService>,
    default: Option<HttpService>,
}

impl ByHost {
    async fn handle(self: Arc<Self>, request: Request) -> Result<Response, Infallible> {
        match self.named_by(&request).or(self.default.as_ref()) {
            Some(site) => site.clone().oneshot(request).await,
            None => Ok(Refused(Refusal::NotFound).into_response()),
        }
    }

    fn named_by(&self, request: &Request) -> Option<&HttpService> {
        if self.named.is_empty() {
            return None;
        }
        let host = header_text(request.headers(), header::HOST)?;
        let name = match host.rsplit_once(':') {
            // In `[::1]` the last colon starts no port.
            Some((name, port)) if !port.contains(']') => name,
            _ => host,
        };
        self.named.get(&name.trim_end_matches('.').to_ascii_lowercase())
    }
}
