//! Who a `client_id` is: one from the config, one that registered itself, or a metadata document's URL.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use lapgate_core::{
    caller::plain_name,
    keyring::{Keyring, Purpose},
    realm::SignInSettings,
    signed::Signer,
};
use lapgate_store::Digest;

use super::{
    documents::{self, Documents},
    error::OAuthError,
};
use crate::config::{Reach, SignInConfig};

/// Then, signed, the name and each redirect URI on a line of its own. So nothing is stored.
const REGISTERED_PREFIX: &str = "lgc_";
const NO_NAME: &str = "An unnamed assistant";

#[derive(Clone)]
pub struct Client {
    pub name: String,
    pub redirect_uris: Vec<String>,
    pub source: Source,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    Config,
    /// From this host.
    Document(String),
    Registration,
}

pub struct Clients {
    pub keyring: Arc<Keyring>,
    pub realm: String,
    settings: SignInSettings,
    /// With the hash of its secret, if it has one.
    configured: HashMap<String, (Client, Option<Digest>)>,
    documents: Documents,
}

fn name_or_none(name: &str) -> String {
    plain_name(name).unwrap_or_else(|| NO_NAME.into())
}

impl Clients {
    pub fn new(config: &SignInConfig, keyring: Arc<Keyring>, realm: &str, reach: &Reach) -> Result<Self> {
        let mut configured = HashMap::new();
        for (id, client) in &config.clients.0 {
            let read_secret = |name: &String| reach.secret(name, &format!("clients.{id}.secretEnv"));
            let secret = client.secret_env.as_ref().map(read_secret).transpose()?;
            let name = name_or_none(client.name.as_ref().unwrap_or(id));
            let redirect_uris = client.redirect_uris.iter().map(|uri| uri.0.clone()).collect();
            configured.insert(
                id.clone(),
                (Client { name, redirect_uris, source: Source::Config }, secret.map(Digest::of)),
            );
        }
        let documents = Documents::new(&config.allowed_clients, reach)?;
        Ok(Self { keyring, realm: realm.into(), settings: config.settings(), configured, documents })
    }

    /// The same metadata gives the same id.
    pub fn register(&self, name: &str, redirect_uris: &[String]) -> (String, Client) {
        let client = Client {
            name: name_or_none(name),
            redirect_uris: redirect_uris.into(),
            source: Source::Registration,
        };
        let lines = format!("{}\n{}", client.name, redirect_uris.join("\n"));
        (REGISTERED_PREFIX.to_owned() + &self.signer().sign(lines.as_bytes()), client)
    }

    fn signer(&self) -> Signer<'_> {
        Signer { keyring: &self.keyring, purpose: Purpose::ClientId, about: self.realm.as_bytes() }
    }

    fn registered(&self, id: &str) -> Option<Client> {
        let content = self.signer().content_of(id.strip_prefix(REGISTERED_PREFIX)?)?;
        let mut lines = str::from_utf8(&content).ok()?.lines().map(String::from);
        Some(Client { name: lines.next()?, redirect_uris: lines.collect(), source: Source::Registration })
    }

    /// A document is fetched only for a user, so that strangers cannot take up all the fetches.
    pub async fn find(&self, id: &str, uid: Option<&str>) -> Result<Option<Client>, OAuthError> {
        if !self.settings.allows_client(id) {
            return Err(OAuthError::new("unauthorized_client", "this app does not allow this client"));
        }
        if let Some(client) =
            self.configured.get(id).map(|(client, _)| client.clone()).or_else(|| self.registered(id))
        {
            return Ok(Some(client));
        }
        let unknown =
            "this client is not registered here; remove the connector from the assistant, and add it again";
        let url = documents::url_of(id).ok_or_else(|| OAuthError::new("invalid_client", unknown))?;
        let Some(uid) = uid else { return Ok(None) };
        let document = self.documents.get(&url, uid).await?;
        Ok(Some(Client {
            name: name_or_none(&document.client_name),
            redirect_uris: document.redirect_uris.clone(),
            source: Source::Document(url.host_str().unwrap_or_default().into()),
        }))
    }

    /// Whether a consent could be asked for under this id, as far as that is known without a fetch.
    pub fn is_known(&self, id: &str) -> bool {
        self.configured.contains_key(id) || self.registered(id).is_some() || documents::url_of(id).is_some()
    }

    /// True of any secret, or none, for a client that has none.
    pub fn has_secret(&self, id: &str, given: Option<&str>) -> bool {
        let Some((_, Some(secret))) = self.configured.get(id) else { return true };
        verify_slices_are_equal(&Digest::of(given.unwrap_or_default()).0, &secret.0).is_ok()
    }
}
