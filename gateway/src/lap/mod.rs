//! The LAP door: the calls, the management routes and the WebSocket.

mod calls;
mod grants;
mod manage;
mod progress;
mod socket;
mod upgrade;
mod web_socket;
mod wire;

use std::sync::Arc;

use axum::Router;
use lapgate_core::services::RealmServices;

use self::{calls::CallRoutes, grants::PersonGrants, manage::ManagementRoutes, socket::SocketRoute};
use crate::{
    config::RealmConfig,
    http::{FloodLimit, Origins},
    identity::Identity,
};

pub fn routes(
    realm: &RealmConfig,
    services: &RealmServices,
    origins: &Arc<Origins>,
    identity: &Arc<Identity>,
    flood_limit: &Arc<FloodLimit>,
) -> Router {
    let base_path = realm.lap_base_path.as_str();
    let calls = CallRoutes {
        requires_sign_in: realm.requires_sign_in(),
        calls: services.calls.clone(),
        audit: services.audit.clone(),
    };
    let management = ManagementRoutes {
        lap_base_path: base_path.to_owned(),
        origins: origins.clone(),
        identity: identity.clone(),
        flood_limit: flood_limit.clone(),
        issuer: services.issuer.clone(),
        directory: services.directory.clone(),
        revoker: services.revoker.clone(),
        sockets: services.sockets.clone(),
        grants: PersonGrants::new(realm, services.sign_in.grants.clone()),
        audit: services.audit.clone(),
    };
    let socket = SocketRoute {
        origins: origins.clone(),
        identity: identity.clone(),
        sockets: services.sockets.clone(),
        audit: services.audit.clone(),
    };
    calls.into_router(base_path).merge(management.into_router()).merge(socket.into_router())
}
