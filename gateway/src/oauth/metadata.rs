//! The discovery documents (RFC 9728 and RFC 8414). None is at the root of the well-known paths: that may be the
//! app's own, and would make clients of the open endpoint think that they must sign in.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
    routing::get,
};
use lapgate_core::sign_in::Scope;
use serde_json::{Value, json};

use super::{
    error::OAuthError,
    resources::{RESOURCE_DOCUMENT, Resources, SERVER_DOCUMENT},
};
use crate::{config::OAUTH_PATH, http::bodies::json_response};

pub struct Discovery {
    pub resources: Arc<Resources>,
    /// `None` for the built-in server.
    pub issuer: Option<String>,
}

fn scopes() -> Vec<&'static str> {
    Scope::Act.as_str().split(' ').collect()
}

fn document(json: Value) -> Result<Response, OAuthError> {
    Ok(json_response(StatusCode::OK, json.to_string()))
}

impl Discovery {
    pub fn into_router(self) -> Router {
        let mut router = Router::new();
        for path in self.resources.paths.clone() {
            let route = self.resources.document_path(RESOURCE_DOCUMENT, &path);
            let serve = async move |State(this): State<Arc<Self>>, headers: HeaderMap| {
                this.of_resource(&path, &headers)
            };
            router = router.route(&route, get(serve));
        }
        if self.issuer.is_none() {
            let serve = async |State(this): State<Arc<Self>>, headers: HeaderMap| this.of_server(&headers);
            router = router.route(&self.resources.document_path(SERVER_DOCUMENT, OAUTH_PATH), get(serve));
        }
        router.with_state(Arc::new(self))
    }

    fn of_resource(&self, path: &str, headers: &HeaderMap) -> Result<Response, OAuthError> {
        let own_issuer = self.resources.issuer(headers)?;
        document(json!({
            "resource": self.resources.url_of(path, headers)?,
            "authorization_servers": [self.issuer.as_ref().unwrap_or(&own_issuer)],
            "scopes_supported": scopes(),
            "bearer_methods_supported": ["header"],
        }))
    }

    fn of_server(&self, headers: &HeaderMap) -> Result<Response, OAuthError> {
        let issuer = self.resources.issuer(headers)?;
        let auth_methods = ["none", "client_secret_basic", "client_secret_post"];
        document(json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "registration_endpoint": format!("{issuer}/register"),
            "revocation_endpoint": format!("{issuer}/revoke"),
            "scopes_supported": scopes(),
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": auth_methods,
            "revocation_endpoint_auth_methods_supported": auth_methods,
            "authorization_response_iss_parameter_supported": true,
            "client_id_metadata_document_supported": true,
        }))
    }
}
