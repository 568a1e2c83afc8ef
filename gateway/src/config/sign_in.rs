//! A realm's `signIn`. `docs/sign-in.md` describes each key.

use lapgate_core::realm::SignInSettings;
use serde::Deserialize;

use super::values::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct SignInConfig {
    pub login_url: Option<LoginUrl>,
    pub required: bool,
    pub allowed_clients: Vec<String>,
    pub clients: Entries<String, ClientConfig>,
    pub issuer: Option<IssuerUrl>,
    pub audience: Option<String>,
    pub uid_claim: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ClientConfig {
    pub name: Option<String>,
    pub redirect_uris: Vec<RedirectUri>,
    pub secret_env: Option<String>,
}

impl SignInConfig {
    pub fn settings(&self) -> SignInSettings {
        SignInSettings { allowed_clients: self.allowed_clients.clone(), has_issuer: self.issuer.is_some() }
    }
}

impl Consistent for SignInConfig {
    fn check(&self) -> Result<(), String> {
        if self.issuer.is_none() && (self.audience.is_some() || self.uid_claim.is_some()) {
            return Err("audience and uidClaim describe the tokens of an issuer; set issuer too".into());
        }
        if self.issuer.is_some() && !self.clients.0.is_empty() {
            return Err("with an issuer, register clients there, and not under clients".into());
        }
        match self.clients.0.iter().find(|(_, client)| client.redirect_uris.is_empty()) {
            Some((id, _)) => Err(format!("clients.{id}.redirectUris: name at least one")),
            None => Ok(()),
        }
    }
}
