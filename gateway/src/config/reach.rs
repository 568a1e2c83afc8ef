//! What a realm's settings may reach around the gateway: secrets, and the hosts that it asks about identities.

use std::{collections::BTreeMap, env};

use anyhow::{Context, Result, bail, ensure};
use lapgate_proto::pattern;
use url::Url;

use super::{SignedCookieConfig, environment};

/// Stands in for a secret that is not looked at. It is long enough for any.
const PLACEHOLDER: &str = "a placeholder, for a check that skips secrets";

#[derive(Clone)]
pub enum Reach {
    /// The config file is the operator's own.
    Everything,
    /// `lapgate check --skip-secrets`, where the gateway's variables are not at hand.
    AllButSecrets,
    /// An applied realm is a team's, and has only what came with it.
    Given { secrets: BTreeMap<String, String>, identity_hosts: Vec<String> },
}

impl Reach {
    pub fn cookie_key(&self, cookie: &SignedCookieConfig) -> Result<String> {
        let name = cookie.key_env.as_deref().unwrap_or_default();
        match (self, &cookie.key_file) {
            (Self::Given { .. }, Some(_)) => bail!("keyFile is for the config file alone"),
            (Self::Everything, Some(path)) => environment::read_secret_file(path),
            // The app signs with the variable as it is, so it is not trimmed.
            (Self::Everything, None) => env::var(name)
                .ok()
                .with_context(|| format!("the variable {name}, named by keyEnv, is not set")),
            _ => self.secret(name, "keyEnv"),
        }
    }

    /// `key` is the one that gives its name.
    pub fn secret(&self, name: &str, key: &str) -> Result<String> {
        match self {
            Self::Everything => environment::secret(name)?
                .with_context(|| format!("the variable {name}, named by {key}, is not set")),
            Self::AllButSecrets => Ok(PLACEHOLDER.into()),
            Self::Given { secrets, .. } => {
                let secret = secrets.get(name).filter(|secret| !secret.is_empty()).cloned();
                secret.with_context(|| format!("the secret {name}, named by {key}, is missing or empty"))
            }
        }
    }

    pub fn check_host(&self, url: &Url) -> Result<()> {
        let Self::Given { identity_hosts, .. } = self else { return Ok(()) };
        let host = url.host_str().unwrap_or_default();
        ensure!(
            identity_hosts.iter().any(|granted| pattern::matches(granted, host)),
            "the host {host} is not granted to this realm"
        );
        Ok(())
    }
}
