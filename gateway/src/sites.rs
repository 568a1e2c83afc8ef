//! Loads a realm's config, and puts its doors behind the layers that they share.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::{
    Router,
    extract::Request,
    http::{HeaderValue, Uri, header},
    response::Response,
};
use lapgate_core::{
    keyring::Keyring, life::Life, refusal::Refusal, refusal_log::RefusalLog, relay::Relay, replica::Replica,
    services::RealmServices,
};
use lapgate_mcp::{apps::Apps, cancel::Cancellations, reading::Budget, server::Server};
use lapgate_proto::quota::Rate;
use lapgate_store::Digest;
use tokio::net::lookup_host;

use crate::{
    config::{Config, Reach, RealmConfig},
    http::{FloodLimit, Origins, Refusals, Refused, Remembered, assets, cors},
    identity::Identity,
    lap,
    mcp::{self, Endpoint},
    oauth::{self, SignIn},
    telemetry::metrics::Metrics,
};

/// A realm's config, with what its doors need beyond core. Whatever can be wrong with a realm is found as this is made.
pub struct Loaded {
    pub config: RealmConfig,
    origins: Arc<Origins>,
    identity: Arc<Identity>,
    open_server: Arc<Server>,
    sign_in: Option<(SignIn, Arc<Server>)>,
    flood_limit: Arc<FloodLimit>,
}

pub struct Loader {
    apps: Arc<Apps>,
    keyring: Arc<Keyring>,
    flood_rate: Rate,
    is_behind_proxy: bool,
    /// Only this machine can reach the public listener.
    pub is_local: bool,
}

impl Loader {
    pub async fn new(config: &Config, apps: Apps, keyring: Arc<Keyring>, listen: &str) -> Self {
        // An address that does not resolve is reported as it is bound.
        let address = lookup_host(listen).await.ok().and_then(|mut addresses| addresses.next());
        Self {
            apps: Arc::new(apps),
            keyring,
            flood_rate: config.flood_rate,
            is_behind_proxy: config.is_behind_proxy(),
            is_local: address.is_some_and(|address| address.ip().is_loopback()),
        }
    }

    pub fn load(&self, name: &str, config: RealmConfig, reach: &Reach) -> Result<Loaded> {
        let origins = Arc::new(Origins::new(&config, self.is_behind_proxy, self.is_local));
        let identity = Identity::new(&config.identity, reach).context("identity")?;
        let profile = config.mcp_profile();
        let open_server = Server::for_endpoint(&profile, self.apps.clone()).context("views")?;
        let mut sign_in = None;
        if let Some(settings) = &config.sign_in {
            let door = SignIn::new(&config, settings, origins.clone(), self.keyring.clone(), name, reach);
            let server = Server::for_signed_in(&profile, self.apps.clone())?;
            sign_in = Some((door.context("signIn")?, Arc::new(server)));
        }
        Ok(Loaded {
            config,
            origins,
            identity: Arc::new(identity),
            open_server: Arc::new(open_server),
            sign_in,
            flood_limit: Arc::new(FloodLimit::new(self.flood_rate)?),
        })
    }
}

/// One version of a realm, as requests reach it.
pub struct Site {
    pub loaded: Arc<Loaded>,
    pub services: RealmServices,
    doors: Router,
    refusals: Refusals,
    life: Life,
}

impl Site {
    pub async fn serve(&self, mut request: Request) -> Response {
        self.services.quotas.catch_up().await;
        let remembered = Remembered::of(&mut request);
        let mut response = cors(&self.loaded.origins, request, self.doors.clone()).await;
        self.refusals.note_response(&remembered, &mut response);
        // Clients then leave by themselves, and none sends on a connection that we are closing.
        if self.life.draining.is_cancelled() {
            response.headers_mut().entry(header::CONNECTION).or_insert(HeaderValue::from_static("close"));
        }
        response
    }
}

/// What the sites of all realms are built from.
pub struct Sites {
    pub metrics: Arc<Metrics>,
    cancellations: Arc<Cancellations<Digest>>,
    relay: Arc<Relay>,
    refusal_log: Arc<RefusalLog>,
    life: Life,
    /// What is the same in every realm: the built-in files, and the answer to any other path.
    other_paths: Router,
}

impl Sites {
    pub fn new(
        config: &Config,
        replica: &Replica,
        metrics: Arc<Metrics>,
        cancellations: Arc<Cancellations<Digest>>,
    ) -> Self {
        let not_found = async |uri: Uri| oauth::not_found(uri.path()).ok_or(Refused(Refusal::NotFound));
        Self {
            metrics,
            cancellations,
            relay: replica.relay.clone(),
            refusal_log: replica.refusal_log.clone(),
            life: replica.life.clone(),
            other_paths: assets::routes(config.demo).fallback(not_found).with_state(()),
        }
    }

    pub fn build(&self, loaded: Arc<Loaded>, services: RealmServices) -> Site {
        self.metrics.declare_realm(services.name);
        let refusals =
            Refusals { realm: services.name, metrics: self.metrics.clone(), log: self.refusal_log.clone() };
        let doors = self.routes(&loaded, &services, &refusals).with_state(());
        Site { loaded, services, doors, refusals, life: self.life.clone() }
    }

    fn routes(&self, loaded: &Loaded, services: &RealmServices, refusals: &Refusals) -> Router {
        let Loaded { config: realm, origins, identity, open_server, sign_in, flood_limit } = loaded;
        let endpoint = |guard, server: &Arc<Server>, result_budget| Endpoint {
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
            relay: self.relay.clone(),
            cancellations: self.cancellations.clone(),
            refusals: refusals.clone(),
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
        routes.fallback_service(self.other_paths.clone())
    }
}
