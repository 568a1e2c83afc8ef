//! The OAuth door: what guards the signed-in endpoint, and the built-in authorization server.

mod authorize;
mod clients;
mod documents;
mod error;
mod guard;
mod issuer;
mod metadata;
mod pages;
mod params;
mod public_address;
mod redirect;
mod register;
mod resources;
mod token;

use std::{path::Path, sync::Arc};

use anyhow::{Result, ensure};
use axum::{
    Router,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};
use lapgate_core::{keyring::Keyring, limiter::Limiter, services::SignInServices};

pub use self::guard::Guard;
use self::{
    authorize::ConsentRoute, clients::Clients, error::OAuthError, issuer::Issuer, metadata::Discovery,
    resources::Resources, token::TokenRoutes,
};
use crate::{
    config::{OAUTH_PATH, Reach, RealmConfig, SignInConfig, WELL_KNOWN_PATH},
    http::{FloodLimit, Origins},
    identity::Identity,
};

/// One realm's sign-in. It can fail to load, so it is made before its realm is put in force.
pub struct SignIn {
    resources: Arc<Resources>,
    login_url: Option<String>,
    server: Server,
}

enum Server {
    BuiltIn(Arc<Clients>),
    Other(Arc<Issuer>),
}

impl SignIn {
    pub fn new(
        realm: &RealmConfig,
        config: &SignInConfig,
        origins: Arc<Origins>,
        keyring: Arc<Keyring>,
        name: &str,
        reach: &Reach,
    ) -> Result<Self> {
        ensure!(
            config.issuer.is_none() || config.audience.is_some() || origins.knows_own_name(),
            "an issuer's tokens must name this realm's URL; set the realm's publicUrl or hosts, or signIn.audience"
        );
        let server = match &config.issuer {
            Some(url) => Server::Other(Arc::new(Issuer::new(url, config, reach)?)),
            None => Server::BuiltIn(Arc::new(Clients::new(config, keyring, name, reach)?)),
        };
        let login_url = config.login_url.as_ref().map(|url| url.0.clone());
        Ok(Self { resources: Arc::new(Resources::new(realm, origins)), login_url, server })
    }

    /// One for each path that demands sign-in.
    pub fn guards(&self) -> impl Iterator<Item = Guard> {
        let issuer = match &self.server {
            Server::BuiltIn(_) => None,
            Server::Other(issuer) => Some(issuer),
        };
        self.resources.paths.iter().map(move |path| Guard {
            path: path.clone(),
            resources: self.resources.clone(),
            issuer: issuer.cloned(),
        })
    }

    pub fn routes(
        &self,
        services: &SignInServices,
        identity: &Arc<Identity>,
        flood_limit: &Arc<FloodLimit>,
    ) -> Router {
        let resources = self.resources.clone();
        let clients = match &self.server {
            Server::BuiltIn(clients) => clients.clone(),
            Server::Other(issuer) => {
                return Discovery { resources, issuer: Some(issuer.name.clone()) }.into_router();
            }
        };
        let consent = ConsentRoute {
            resources: resources.clone(),
            clients: clients.clone(),
            identity: identity.clone(),
            // A consent is two requests, and should not cost an office its mints.
            requests: Limiter::new(flood_limit.rate, 2),
            grants: services.grants.clone(),
            login_url: self.login_url.clone(),
        };
        let tokens = TokenRoutes {
            resources: resources.clone(),
            clients: clients.clone(),
            flood_limit: flood_limit.clone(),
            tokens: services.tokens.clone(),
        };
        Discovery { resources, issuer: None }
            .into_router()
            .merge(consent.into_router())
            .merge(tokens.into_router())
            .route(&format!("{OAUTH_PATH}/register"), post(register::serve).with_state(clients))
    }
}

/// The answer for a path where a client looks for sign-in, and finds none. Some hosts misread any other body.
pub fn not_found(path: &str) -> Option<Response> {
    let path = Path::new(path);
    let is_for_sign_in =
        path.starts_with(WELL_KNOWN_PATH) || path.starts_with(OAUTH_PATH) || path.ends_with("me");
    let why = "there is no sign-in at this path; see the realm's signIn";
    is_for_sign_in.then(|| OAuthError::with_status(StatusCode::NOT_FOUND, "not_found", why).into_response())
}
