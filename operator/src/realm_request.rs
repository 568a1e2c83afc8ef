//! Turns an AgentRealm into the gateway's ApplyRealm request. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use kube::ResourceExt;
use lapgate_proto::{admin::ApplyRealmRequest, quota_keys::QuotaKeys};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    grants::Grant,
    resource::{AgentRealm, AgentRealmSpec, SecretRef},
};

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct SecretValue {
    pub text: String,
    /// Changes with the value, and tells nothing about it.
    pub version: String,
}

pub type SecretValues = BTreeMap<SecretRef, SecretValue>;

pub fn secret_refs(spec: &AgentRealmSpec) -> BTreeSet<&SecretRef> {
    let cookie = spec.identity.as_ref().and_then(|identity| identity.signed_cookie.as_ref());
    let clients = spec.sign_in.iter().flat_map(|sign_in| sign_in.clients.values());
    let client_secrets = clients.filter_map(|client| client.secret_ref.as_ref());
    client_secrets.chain(cookie.map(|cookie| &cookie.key_secret_ref)).collect()
}

/// `quota` takes the place of the resource's own.
pub fn build(
    resource: &AgentRealm,
    owner: String,
    quota: &QuotaKeys,
    secrets: &SecretValues,
    grant: &Grant,
) -> ApplyRealmRequest {
    let config = config(&resource.spec, quota).to_string();
    let mut digest = Sha256::new_with_prefix(&config);
    for secret in secrets.values() {
        digest.update(format!("\n{}", secret.version));
    }
    let digest = hex::encode(&digest.finalize()[..12]);
    ApplyRealmRequest {
        name: resource.name_any(),
        config,
        secrets: secrets.iter().map(|(source, secret)| (variable(source), secret.text.clone())).collect(),
        owner,
        revision: format!("{digest} {}", grant.identity_hosts.join(" ")),
        identity_hosts: grant.identity_hosts.clone(),
    }
}

/// What a realm was granted when it was applied. The revision holds the patterns themselves, where a hash would not
/// tell a grant that has narrowed from one that has grown.
pub fn identity_hosts_in(revision: &str) -> impl Iterator<Item = &str> {
    revision.split(' ').skip(1)
}

/// The gateway's complaints quote this name.
fn variable(source: &SecretRef) -> String {
    format!("{}/{}", source.name, source.key)
}

fn config(spec: &AgentRealmSpec, quota: &QuotaKeys) -> Value {
    let mut config = json!(spec);
    config["quota"] = json!(quota);
    if let Some(cookie) = spec.identity.as_ref().and_then(|identity| identity.signed_cookie.as_ref()) {
        config["identity"]["signedCookie"] =
            json!({ "name": cookie.name, "keyEnv": variable(&cookie.key_secret_ref) });
    }
    for (id, client) in spec.sign_in.iter().flat_map(|sign_in| &sign_in.clients) {
        let entry = &mut config["signIn"]["clients"][id];
        entry["secretRef"] = Value::Null;
        entry["secretEnv"] = json!(client.secret_ref.as_ref().map(variable));
    }
    drop_nulls(&mut config);
    // The one null that means something. A resource cannot hold it, as kubectl takes null for a deletion.
    for (tool, _) in spec.views.iter().filter(|(_, view)| view.is_empty()) {
        config["views"][tool] = Value::Null;
    }
    config
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grants;

    fn request(spec: Value, secret: &str, version: &str, grant: &str) -> ApplyRealmRequest {
        let resource = AgentRealm::new("shop", serde_json::from_value(spec).unwrap());
        let value = SecretValue { text: secret.into(), version: version.into() };
        let secrets = secret_refs(&resource.spec).into_iter().map(|source| (source.clone(), value.clone()));
        let grants = grants::collect("prod", vec![grant.parse().unwrap()], "cluster.local");
        build(&resource, String::new(), &QuotaKeys::default(), &secrets.collect(), &grants["shop"])
    }

    fn with_cookie(host: &str) -> Value {
        let cookie = json!({ "name": "sid", "keySecretRef": { "name": "keys", "key": "cookie" } });
        json!({ "hosts": [host], "identity": { "signedCookie": cookie }, "signIn": {} })
    }

    #[test]
    fn the_config_names_its_secrets_and_has_no_null_but_a_view_that_is_off() {
        let mut spec = with_cookie("shop.test");
        spec["views"] = json!({ "observe": "", "get_state": "cart" });
        spec["signIn"]["clients"] = json!({
            "chat": { "redirectUris": ["https://chat.test"], "secretRef": { "name": "keys", "key": "chat" } },
            "public": { "redirectUris": ["https://cli.test"] },
        });
        let request = request(spec, "hunter2", "1", "shop=shop.test");
        let expected = json!({
            "hosts": ["shop.test"],
            "identity": { "signedCookie": { "name": "sid", "keyEnv": "keys/cookie" } },
            "signIn": { "clients": {
                "chat": { "redirectUris": ["https://chat.test"], "secretEnv": "keys/chat" },
                "public": { "redirectUris": ["https://cli.test"] },
            } },
            "quota": {},
            "views": { "observe": null, "get_state": "cart" },
        });
        assert_eq!(serde_json::from_str::<Value>(&request.config).unwrap(), expected);
        assert_eq!(request.secrets.keys().collect::<Vec<_>>(), ["keys/chat", "keys/cookie"]);
        assert_eq!(request.identity_hosts, ["*.shop.svc", "*.shop.svc.cluster.local", "shop.test"]);
        assert!(identity_hosts_in(&request.revision).eq(&request.identity_hosts));
    }

    #[test]
    fn an_empty_sign_in_stays_in_the_config() {
        assert!(request(with_cookie("a.test"), "s", "1", "shop=").config.contains(r#""signIn":{}"#));
    }

    #[test]
    fn the_revision_follows_the_config_the_grant_and_a_secrets_version_but_not_its_value() {
        let revision =
            |host, secret, version, grant| request(with_cookie(host), secret, version, grant).revision;
        let first = revision("a.test", "s", "1", "shop=*.test");
        assert_eq!(revision("a.test", "other", "1", "shop=*.test"), first);
        assert_ne!(revision("b.test", "s", "1", "shop=*.test"), first);
        assert_ne!(revision("a.test", "s", "2", "shop=*.test"), first);
        assert_ne!(revision("a.test", "s", "1", "shop=a.test"), first);
    }
}
