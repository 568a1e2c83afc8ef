//! Puts each realm's doors behind the layers that they share, and finds a request's realm by its `Host`.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use anyhow::{Context, Result};
use axum::{
    Router,
    extract::Request,
    http::{HeaderValue, Uri, header},
    middleware::from_fn_with_state,
    response::{IntoResponse, Response},
};
use lapgate_core::{
    keyring::Keyring,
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
    oauth::{self, SignIn},
    telemetry::metrics::Metrics,
};

/// What a realm's doors need beyond core. It can fail to load, so it is made before anything listens.
pub struct Prepared {
    origins: Arc<Origins>,
    identity: Arc<Identity>,
    open_server: Arc<Server>,
    sign_in: Option<(SignIn, Arc<Server>)>,
    flood_limit: Arc<FloodLimit>,
}

impl Prepared {
    /// One for each realm, in the config's order. `is_local` if only this machine can reach the public listener.
    pub fn all(
        config: &Config,
        apps: &Arc<Apps>,
        keyring: &Arc<Keyring>,
        is_local: bool,
    ) -> Result<Vec<Self>> {
        let prepare = |(name, realm): (&str, &RealmConfig)| {
            let at = |key: &str| format!("realms.{name}.{key}");
            let (origins, profile) = (Arc::new(Origins::new(config, realm, is_local)), realm.mcp_profile());
            let identity = Identity::new(&realm.identity).with_context(|| at("identity"))?;
            let open_server = Server::for_endpoint(&profile, apps.clone()).with_context(|| at("views"))?;
            let mut sign_in = None;
            if let Some(settings) = &realm.sign_in {
                let door = SignIn::new(realm, settings, origins.clone(), keyring.clone(), name);
                let server = Server::for_signed_in(&profile, apps.clone())?;
                sign_in = Some((door.with_context(|| at("signIn"))?, Arc::new(server)));
            }
            Ok(Self {
                origins,
                identity: Arc::new(identity),
                open_server: Arc::new(open_server),
                sign_in,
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
}

impl Sites<'_> {
    pub fn into_service(self, prepared: Vec<Prepared>) -> HttpService {
        let mut by_host = ByHost::default();
        for (((name, realm), services), prepared) in
            self.config.each_realm().zip(&self.replica.realms).zip(prepared)
        {
            let site =
                self.with_layers(self.routes(realm, services, &prepared), services.name, prepared.origins);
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

    fn routes(&self, realm: &RealmConfig, services: &RealmServices, prepared: &Prepared) -> Router {
        let Prepared { origins, identity, open_server, sign_in, flood_limit } = prepared;
        let endpoint = |guard, server: &Arc<Server>, result_budget| Endpoint {
            realm: services.name,
            guard,
            server: server.clone(),
            result_budget,
            origins: origins.clone(),
            flood_limit: flood_limit.clone(),
            sessions: services.sessions.clone(),
            bindings: services.bindings.clone(),
            tool_calls: services.tool_calls.clone(),
            sign_in: services.sign_in.clone(),
            calls: services.calls.clone(),
            audit: services.audit.clone(),
            relay: self.replica.relay.clone(),
            cancellations: self.cancellations.clone(),
            metrics: self.metrics.clone(),
        };
        let budget = realm.result_budget.map(Budget::of);
        let mut routes = lap::routes(realm, services, origins, identity, flood_limit);
        if !realm.requires_sign_in() {
            routes = routes.merge(mcp::routes(&realm.mcp_path, endpoint(None, open_server, budget)));
        }
        if let Some((sign_in, server)) = sign_in {
            routes = routes.merge(sign_in.routes(&services.sign_in, identity, flood_limit));
            for guard in sign_in.guards() {
                let path = guard.path.clone();
                routes = routes
                    .merge(mcp::routes(&path, endpoint(Some(guard), server, budget.or(Some(Budget::USUAL)))));
            }
        }
        let not_found = async |uri: Uri| oauth::not_found(uri.path()).ok_or(Refused(Refusal::NotFound));
        routes.merge(assets::routes(self.config.demo)).fallback(not_found)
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
