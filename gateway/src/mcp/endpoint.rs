//! What one MCP endpoint of a realm is made of.

use std::sync::Arc;

use lapgate_core::{
    audit::Audit,
    calls::Calls,
    relay::Relay,
    services::SignInServices,
    sessions::{Bindings, Sessions, ToolCalls},
};
use lapgate_mcp::{cancel::Cancellations, reading::Budget, server::Server};
use lapgate_store::Digest;

use crate::{
    http::{FloodLimit, Origins, Refusals},
    oauth::Guard,
};

pub struct Endpoint {
    /// `None` for the open endpoint.
    pub guard: Option<Guard>,
    pub server: Arc<Server>,
    pub result_budget: Option<Budget>,
    pub origins: Arc<Origins>,
    pub flood_limit: Arc<FloodLimit>,
    pub sessions: Arc<Sessions>,
    pub bindings: Arc<Bindings>,
    pub tool_calls: Arc<ToolCalls>,
    pub sign_in: SignInServices,
    pub calls: Arc<Calls>,
    pub audit: Arc<Audit>,
    /// Carries a cancellation to the other replicas.
    pub relay: Arc<Relay>,
    pub cancellations: Arc<Cancellations<Digest>>,
    pub refusals: Refusals,
}
