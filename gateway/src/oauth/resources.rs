//! The URLs by which OAuth names a realm's signed-in endpoints and its authorization server.

use std::sync::Arc;

use axum::http::HeaderMap;
use lapgate_core::refusal::Refusal;
use url::Url;

use super::error::OAuthError;
use crate::{
    config::{OAUTH_PATH, RealmConfig, WELL_KNOWN_PATH},
    http::Origins,
};

pub const RESOURCE_DOCUMENT: &str = "oauth-protected-resource";
pub const SERVER_DOCUMENT: &str = "oauth-authorization-server";

pub struct Resources {
    pub origins: Arc<Origins>,
    /// Those that demand sign-in. They lead to the same tabs, so a token for one is good at the other.
    pub paths: Vec<String>,
    /// The path of `publicUrl`, which a proxy takes off.
    prefix: String,
}

impl Resources {
    pub fn new(realm: &RealmConfig, origins: Arc<Origins>) -> Self {
        let mut paths = vec![realm.signed_in_path()];
        if realm.requires_sign_in() {
            paths.push(realm.mcp_path.0.clone());
        }
        let prefix = realm.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'));
        Self { origins, paths, prefix: prefix.to_owned() }
    }

    pub fn url_of(&self, path: &str, headers: &HeaderMap) -> Result<String, Refusal> {
        Ok(self.origins.base_url(headers)? + path)
    }

    pub fn issuer(&self, headers: &HeaderMap) -> Result<String, Refusal> {
        self.url_of(OAUTH_PATH, headers)
    }

    /// The path of a discovery document about `path`. It starts at the root of the host, in front of any prefix.
    pub fn document_path(&self, document: &str, path: &str) -> String {
        format!("{WELL_KNOWN_PATH}/{document}{}{path}", self.prefix)
    }

    pub fn metadata_url(&self, path: &str, headers: &HeaderMap) -> Result<String, Refusal> {
        let base = self.origins.base_url(headers)?;
        let origin = base.strip_suffix(&self.prefix).unwrap_or(&base);
        Ok(origin.to_owned() + &self.document_path(RESOURCE_DOCUMENT, path))
    }

    /// Whether `resource` names a signed-in endpoint under `base`, in whichever case its host is written.
    pub fn has(&self, base: &str, resource: &str) -> bool {
        let Ok(resource) = Url::parse(resource) else { return false };
        let path = resource.as_str().trim_end_matches('/').strip_prefix(base);
        self.paths.iter().any(|own| path == Some(own))
    }

    /// Refuses a request for a token for anything else. One that names no resource means ours.
    pub fn check<'a>(
        &self,
        mut asked: impl Iterator<Item = &'a str>,
        headers: &HeaderMap,
    ) -> Result<(), OAuthError> {
        let base = self.origins.base_url(headers)?;
        if asked.all(|resource| self.has(&base, resource)) {
            return Ok(());
        }
        Err(OAuthError::new("invalid_target", format!("resource must be {base}{}", self.paths.join(" or "))))
    }
}
