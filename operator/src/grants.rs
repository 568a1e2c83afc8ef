//! Which namespaces the operator serves, and which hosts their realms may use. No I/O.

use std::{collections::BTreeMap, str::FromStr};

use anyhow::{Context, anyhow, ensure};
use lapgate_proto::pattern;
use url::{Host, Url};

use crate::{
    resource::AgentRealmSpec,
    verdict::{Reason, Verdict},
};

/// One `--grant NAMESPACE=HOST,HOST`.
#[derive(Debug, Clone)]
pub struct GrantFlag {
    namespace: String,
    hosts: Vec<String>,
}

impl FromStr for GrantFlag {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (namespace, hosts) =
            text.split_once('=').context("write NAMESPACE=HOST,HOST, or NAMESPACE= for no host")?;
        ensure!(
            is_label(namespace),
            "{namespace:?} is not a namespace: up to 63 lower-case letters, digits and hyphens"
        );
        let hosts = hosts.split(',').map(str::trim).filter(|host| !host.is_empty()).map(|host| {
            normalise(host).ok_or_else(|| {
                anyhow!(
                    "{host:?} is not a host such as app.example.com or *.example.com, with no scheme or port"
                )
            })
        });
        Ok(Self { namespace: namespace.into(), hosts: hosts.collect::<anyhow::Result<_>>()? })
    }
}

pub fn parse_cluster_domain(text: &str) -> anyhow::Result<String> {
    let domain = text.trim_matches('.').to_ascii_lowercase();
    ensure!(domain.split('.').all(is_label), "write a domain such as cluster.local");
    Ok(domain)
}

fn is_label(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    is_plain && (1..=63).contains(&text.len()) && !text.starts_with('-') && !text.ends_with('-')
}

/// As the gateway does: in lower case, and in Punycode.
fn normalise(host: &str) -> Option<String> {
    Host::parse(host).ok().map(|host| host.to_string())
}

/// What the realms of one namespace may use, as patterns.
#[derive(Debug)]
pub struct Grant {
    hosts: Vec<String>,
    pub identity_hosts: Vec<String>,
}

impl Grant {
    pub fn allows_host(&self, host: &str) -> bool {
        self.hosts.iter().any(|granted| pattern::matches(granted, host))
    }

    /// `host` may itself be a pattern, which is allowed only if all that it matches is.
    pub fn allows_identity_host(&self, host: &str) -> bool {
        self.identity_hosts.iter().any(|granted| pattern::matches(granted, host))
    }

    pub fn check(&self, namespace: &str, spec: &AgentRealmSpec) -> Result<(), Verdict> {
        let claim = |key: &str, host: &str| {
            if self.allows_host(host) {
                return Ok(());
            }
            let message =
                format!("{key}: {host} is not granted to namespace {namespace} in operator.grants.");
            Err(Verdict::new(Reason::NotGranted, message))
        };
        for host in &spec.hosts {
            let invalid = || Verdict::new(Reason::Invalid, format!("hosts: {host:?} is not a host name."));
            claim("hosts", &normalise(host).ok_or_else(invalid)?)?;
        }
        if let Some(url) = &spec.public_url {
            claim("publicUrl", &host_of("publicUrl", url)?)?;
        }
        for (key, url) in identity_urls(spec) {
            let host = host_of(key, url)?;
            if !self.allows_identity_host(&host) {
                let message = format!(
                    "{key}: {host} is neither granted to namespace {namespace} in operator.grants, nor a Service \
                     written as NAME.{namespace}.svc."
                );
                return Err(Verdict::new(Reason::NotGranted, message));
            }
        }
        Ok(())
    }
}

/// The URLs that the gateway itself calls.
fn identity_urls(spec: &AgentRealmSpec) -> impl Iterator<Item = (&'static str, &String)> {
    let identity = spec.identity.as_ref();
    let urls = [
        ("identity.jwt.jwksUrl", identity.and_then(|identity| Some(&identity.jwt.as_ref()?.jwks_url))),
        (
            "identity.forwardAuth.url",
            identity.and_then(|identity| Some(&identity.forward_auth.as_ref()?.url)),
        ),
        ("signIn.issuer", spec.sign_in.as_ref().and_then(|sign_in| sign_in.issuer.as_ref())),
    ];
    urls.into_iter().filter_map(|(key, url)| Some((key, url?)))
}

// The message leaves the URL out, as it may hold a password.
fn host_of(key: &str, url: &str) -> Result<String, Verdict> {
    let host = Url::parse(url).ok().and_then(|url| url.host_str().map(String::from));
    host.ok_or_else(|| Verdict::new(Reason::Invalid, format!("{key} is not a URL with a host.")))
}

/// By namespace. The operator's own is always there.
pub type Grants = BTreeMap<String, Grant>;

pub fn collect(own_namespace: &str, flags: Vec<GrantFlag>, cluster_domain: &str) -> Grants {
    let mut grants = Grants::new();
    for GrantFlag { namespace, hosts } in flags {
        let services = vec![format!("*.{namespace}.svc"), format!("*.{namespace}.svc.{cluster_domain}")];
        let grant = grants.entry(namespace).or_insert(Grant { hosts: Vec::new(), identity_hosts: services });
        grant.hosts.extend(hosts.clone());
        grant.identity_hosts.extend(hosts);
    }
    let any = Grant { hosts: vec!["*".into()], identity_hosts: vec!["*".into()] };
    grants.entry(own_namespace.into()).or_insert(any);
    grants
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn grants(flags: &[&str]) -> Grants {
        collect("prod", flags.iter().map(|flag| flag.parse().unwrap()).collect(), "cluster.local")
    }

    fn check(namespace: &str, spec: Value) -> Option<Reason> {
        let grants = grants(&["shop=Shop.test,*.shop.test", "shop=bücher.test", "idle="]);
        let refusal = grants[namespace].check(namespace, &serde_json::from_value(spec).unwrap()).err();
        refusal.map(|verdict| verdict.reason)
    }

    #[test]
    fn a_bad_flag_says_what_is_wrong() {
        for (flag, problem) in [
            ("shop", "NAMESPACE=HOST"),
            ("=a.test", "not a namespace"),
            ("*=a.test", "not a namespace"),
            ("shop=https://a.test", "no scheme"),
            ("shop=a.test:443", "no scheme or port"),
            ("shop=a.test b.test", "not a host"),
        ] {
            assert!(flag.parse::<GrantFlag>().unwrap_err().to_string().contains(problem), "{flag}");
        }
        assert!(parse_cluster_domain("*").is_err() && parse_cluster_domain("").is_err());
    }

    #[test]
    fn a_realm_claims_only_granted_hosts_however_they_are_spelt() {
        assert_eq!(
            check("shop", json!({ "hosts": ["SHOP.test", "eu.shop.test", "xn--bcher-kva.test"] })),
            None
        );
        for host in ["evilshop.test", "shop.test.evil.test", "api.shop.svc"] {
            assert_eq!(check("shop", json!({ "hosts": ["shop.test", host] })), Some(Reason::NotGranted));
        }
        let elsewhere = json!({ "hosts": ["shop.test"], "publicUrl": "https://blog.test/shop.test" });
        assert_eq!(check("shop", elsewhere), Some(Reason::NotGranted));
        assert_eq!(check("shop", json!({ "hosts": ["a<b.shop.test"] })), Some(Reason::Invalid));
        assert_eq!(check("idle", json!({ "hosts": ["shop.test"] })), Some(Reason::NotGranted));
    }

    #[test]
    fn identity_urls_lead_only_to_granted_hosts_and_the_namespaces_services() {
        for (url, expected) in [
            ("https://ID.shop.test:8443/keys", None),
            ("http://auth.shop.svc/me", None),
            ("http://auth.shop.svc.cluster.local/me", None),
            ("http://auth/me", Some(Reason::NotGranted)),
            ("http://auth.blog.svc/me", Some(Reason::NotGranted)),
            ("http://auth.shop.svc.other.test/", Some(Reason::NotGranted)),
            ("http://shop.test@other.test/", Some(Reason::NotGranted)),
            ("http://other.test\\.shop.test/", Some(Reason::NotGranted)),
            ("http://192.0.2.1/", Some(Reason::NotGranted)),
            ("http://[/", Some(Reason::Invalid)),
        ] {
            for (key, value) in [
                ("identity", json!({ "jwt": { "jwksUrl": url, "issuer": ["i"], "audience": "a" } })),
                ("identity", json!({ "forwardAuth": { "url": url } })),
                ("signIn", json!({ "issuer": url })),
            ] {
                assert_eq!(check("shop", json!({ "hosts": ["shop.test"], key: value })), expected, "{url}");
            }
        }
    }

    #[test]
    fn the_operators_namespace_may_use_any_host_unless_a_grant_names_it() {
        assert_eq!(
            check("prod", json!({ "hosts": ["a.test"], "signIn": { "issuer": "http://b.test" } })),
            None
        );
        assert!(!grants(&["prod=b.test"])["prod"].allows_host("a.test"));
    }
}
