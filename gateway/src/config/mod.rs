//! The config file. `docs/configuration.md` describes each key.

pub mod environment;
mod identity;
mod reach;
mod sign_in;
pub mod values;

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::Path,
};

use anyhow::Context;
use lapgate_core::realm::Settings;
use lapgate_mcp::server::Profile;
use lapgate_proto::{
    quota::{Bounded, Millis, Rate, Size},
    quota_keys::QuotaKeys,
};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};

use self::values::*;
pub use self::{
    identity::{ForwardAuthConfig, IdentityConfig, JwtConfig, SignedCookieConfig, TrustedHeaderConfig},
    reach::Reach,
    sign_in::SignInConfig,
};

pub const DEFAULT_REALM: &str = "default";

/// The built-in authorization server's routes lie under this, which also ends its name as an issuer.
pub const OAUTH_PATH: &str = "/agent/oauth";
pub const CONSENT_PATH: &str = "/agent/oauth/authorize";
pub const WELL_KNOWN_PATH: &str = "/.well-known";

/// Paths that `lapBasePath` and `mcpPath` must leave alone.
const FIXED_PATHS: [&str; 7] = [
    "/agent/mint",
    "/agent/revoke",
    "/agent/sessions",
    "/agent/resume",
    "/agent/ws",
    "/agent/client",
    "/agent/client.js",
];

const MIB: u64 = 1024 * 1024;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Config {
    #[serde(deserialize_with = "hops")]
    pub trust_proxy: usize,
    pub client_address_header: Option<Header>,
    pub audit: bool,
    pub demo: bool,
    pub flood_rate: Rate,
    pub max_connections: Bounded<1, 10_000_000>,
    pub max_buffered_bytes: Size<{ 16 * MIB }>,
    pub drain_ms: Millis<0>,
    pub shutdown_timeout_ms: Millis<1>,
    pub ping_interval_ms: Millis<10>,
    pub idle_timeout_ms: Millis<100>,
    pub health_path: Option<HealthPath>,
    pub realms: RealmConfigs,
}

pub type RealmConfigs = Entries<RealmName, Checked<RealmConfig>>;

impl Default for Config {
    fn default() -> Self {
        Self {
            trust_proxy: 0,
            client_address_header: None,
            audit: true,
            demo: false,
            flood_rate: Rate::per_second(500),
            max_connections: Bounded::of::<50_000>(),
            max_buffered_bytes: Bounded::of::<{ 256 * MIB }>(),
            drain_ms: Bounded::of::<5000>(),
            // Four fifths of it see out the longest message.
            shutdown_timeout_ms: Bounded::of::<160_000>(),
            ping_interval_ms: Bounded::of::<20_000>(),
            // Above the 60 s after which many balancers drop their idle connections.
            idle_timeout_ms: Bounded::of::<75_000>(),
            health_path: None,
            realms: Entries::default(),
        }
    }
}

impl Consistent for Config {
    fn check(&self) -> Result<(), String> {
        if self.trust_proxy > 0 && self.client_address_header.is_some() {
            return Err("set either trustProxy or clientAddressHeader, not both".into());
        }
        if self.drain_ms.get() >= self.shutdown_timeout_ms.get() {
            return Err(format!(
                "drainMs must be less than shutdownTimeoutMs ({})",
                self.shutdown_timeout_ms.get()
            ));
        }
        let mut seen = HashSet::new();
        for (name, realm) in &self.realms.0 {
            if realm.hosts.is_empty() && **name != DEFAULT_REALM {
                return Err(format!(
                    "realms.{}.hosts: name at least one host; only `default` takes the rest",
                    **name
                ));
            }
            if let Some(host) = realm.hosts.iter().find(|host| !seen.insert(*host)) {
                return Err(format!(
                    "realms.{}.hosts: {} is listed twice; a host has one realm",
                    **name, **host
                ));
            }
        }
        Ok(())
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct RealmConfig {
    pub hosts: Vec<HostName>,
    pub public_url: Option<PublicUrl>,
    #[serde(alias = "corsOrigins")]
    pub allowed_origins: Vec<Origin>,
    pub allow_anonymous: bool,
    pub identity: Checked<IdentityConfig>,
    pub deny_message_types: Vec<String>,
    pub views: Entries<ToolName, Option<String>>,
    pub quota: Checked<QuotaKeys>,
    pub lap_base_path: RoutePath,
    pub mcp_path: RoutePath,
    pub sliding_ttl_ms: Millis<0>,
    pub pairing_grace_ms: Millis<0>,
    pub token_ttl_ms: Millis<1>,
    pub server_name: String,
    pub server_version: String,
    pub connect_description: Option<String>,
    pub result_budget: Option<usize>,
    #[serde(deserialize_with = "present")]
    pub sign_in: Option<Checked<SignInConfig>>,
    pub mcp_origins: Vec<Origin>,
    pub recheck_identity_ms: Millis<0>,
    pub audit_payloads: bool,
}

impl Default for RealmConfig {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            public_url: None,
            allowed_origins: Vec::new(),
            allow_anonymous: false,
            identity: Checked::default(),
            deny_message_types: vec!["agent".into()],
            views: Entries::default(),
            quota: Checked::default(),
            lap_base_path: RoutePath("/agent/lap/v1".into()),
            mcp_path: RoutePath("/agent/mcp".into()),
            sliding_ttl_ms: Bounded::of::<0>(),
            pairing_grace_ms: Bounded::of::<60_000>(),
            token_ttl_ms: Bounded::of::<86_400_000>(),
            server_name: "agent".into(),
            server_version: "1".into(),
            connect_description: None,
            result_budget: None,
            sign_in: None,
            mcp_origins: Vec::new(),
            recheck_identity_ms: Bounded::of::<0>(),
            audit_payloads: false,
        }
    }
}

/// A metric's label lives as long as the process. Each name is kept once, however often its realm changes.
fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    let lasting = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(lasting);
    lasting
}

impl RealmConfig {
    /// One realm's keys by themselves.
    pub fn parse(text: &str) -> Result<Self, serde_norway::Error> {
        parse_checked(text)
    }

    /// Those that no other realm may have: its `hosts`, and that of its `publicUrl`.
    pub fn claimed_hosts(&self) -> Vec<String> {
        let public = self.public_url.as_ref().and_then(|url| url.host_str());
        let hosts: BTreeSet<_> = self.hosts.iter().map(|host| host.as_str()).chain(public).collect();
        hosts.into_iter().map(String::from).collect()
    }

    /// The part that core goes by.
    pub fn settings(&self, name: &str) -> Settings {
        Settings {
            name: lasting(name),
            allow_anonymous: self.allow_anonymous,
            deny_message_types: self.deny_message_types.clone(),
            quota: self.quota.0.clone(),
            sliding_ttl_ms: self.sliding_ttl_ms.get(),
            pairing_grace_ms: self.pairing_grace_ms.get(),
            token_ttl_ms: self.token_ttl_ms.get(),
            mcp_path: self.mcp_path.0.clone(),
            audit_payloads: self.audit_payloads,
            recheck_identity_ms: self.recheck_identity_ms.get(),
            sign_in: self.sign_in.as_ref().map(|sign_in| sign_in.settings()),
        }
    }

    pub fn signed_in_path(&self) -> String {
        format!("{}/me", *self.mcp_path)
    }

    pub fn requires_sign_in(&self) -> bool {
        self.sign_in.as_ref().is_some_and(|sign_in| sign_in.required)
    }

    pub fn mcp_profile(&self) -> Profile {
        Profile {
            name: self.server_name.clone(),
            version: self.server_version.clone(),
            connect_description: self.connect_description.clone(),
            views: self.views.0.iter().map(|(tool, view)| (tool.0, view.clone())).collect(),
        }
    }
}

impl Consistent for RealmConfig {
    fn check(&self) -> Result<(), String> {
        let is_within = |path: &str, base: &str| Path::new(path).starts_with(base);
        for (key, path) in [("lapBasePath", &self.lap_base_path), ("mcpPath", &self.mcp_path)] {
            if let Some(taken) = FIXED_PATHS.into_iter().find(|fixed| is_within(path, fixed)) {
                return Err(format!("{key} may not be, or lie under, {taken}"));
            }
            let is_taken = is_within(path, OAUTH_PATH) || is_within(path, WELL_KNOWN_PATH);
            if self.sign_in.is_some() && is_taken {
                return Err(format!(
                    "with signIn, {key} may not lie under {OAUTH_PATH} or {WELL_KNOWN_PATH}"
                ));
            }
        }
        // The path becomes part of a route, and the router would panic at these.
        let prefix = self.public_url.as_ref().map_or("", |url| url.path());
        if self.sign_in.is_some() && (prefix.contains("/:") || prefix.contains("/*")) {
            return Err("with signIn, no part of publicUrl's path may start with `:` or `*`".into());
        }
        if self.identity.provider_count() == 0 && self.sign_in.is_some() {
            return Err("signIn needs an identity, which says whose each tab is".into());
        }
        if self.identity.provider_count() == 0 && self.recheck_identity_ms.get() > 0 {
            return Err("recheckIdentityMs needs an identity".into());
        }
        if is_within(&self.mcp_path, &self.lap_base_path) {
            return Err("mcpPath may not be, or lie under, lapBasePath".into());
        }
        Ok(())
    }
}

impl Consistent for QuotaKeys {
    fn check(&self) -> Result<(), String> {
        self.budgets.check().map_err(|error| error.to_string())
    }
}

fn parse_checked<T: DeserializeOwned + Consistent + Default>(text: &str) -> Result<T, serde_norway::Error> {
    serde_norway::from_str::<Checked<T>>(text.trim_start_matches('\u{feff}')).map(|checked| checked.0)
}

impl Config {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let text = fs::read_to_string(path)
            .with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
        Self::parse(&text).with_context(|| format!("bad config in {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self, serde_norway::Error> {
        parse_checked(text)
    }

    /// In the file's order. One that names none has the default realm, and `allow_anonymous` opens that to anyone.
    pub fn take_realms(&mut self, allow_anonymous: bool) -> RealmConfigs {
        if allow_anonymous || self.realms.0.is_empty() {
            self.default_realm().allow_anonymous |= allow_anonymous;
        }
        std::mem::take(&mut self.realms)
    }

    pub fn is_behind_proxy(&self) -> bool {
        self.trust_proxy > 0 || self.client_address_header.is_some()
    }

    /// The realm that takes every other host, made if the file has none.
    pub fn default_realm(&mut self) -> &mut RealmConfig {
        let realms = &mut self.realms.0;
        let index = realms.iter().position(|(name, _)| **name == DEFAULT_REALM).unwrap_or_else(|| {
            realms.push((RealmName(DEFAULT_REALM.into()), Checked::default()));
            realms.len() - 1
        });
        &mut realms[index].1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_as_people_save_them_mean_the_same() {
        for text in
            ["", "# nothing yet\n", "---\n", "\u{feff}realms:\r\n  default: # ours\r\n    quota:\r\n", "{}"]
        {
            assert_eq!(
                Config::parse(text).unwrap().default_realm().deny_message_types,
                ["agent"],
                "{text:?}"
            );
        }
    }

    #[test]
    fn sign_in_with_its_lines_commented_out_is_on() {
        let text =
            "realms:\n default:\n  identity: {trustedHeader: {name: u}}\n  signIn:\n   # required: true\n";
        assert!(Config::parse(text).unwrap().default_realm().sign_in.is_some());
    }

    #[test]
    fn an_error_names_the_key_the_line_and_what_is_allowed() {
        for (line, parts) in [
            ("quota: {maxSession: 1}", ["realms.default.quota: unknown field `maxSession`", "`maxSessions`"]),
            ("quota: {maxSessions: 0}", ["realms.default.quota.maxSessions", "from 1 to"]),
            ("quota: {callRate: 5/day}", ["quota.callRate", "N/minute"]),
            ("quota: {maxUnauthenticatedSessions: 65}", ["realms.default.quota", "at most maxSessions (64)"]),
            ("publicUrl: app.example.com", ["publicUrl", "https://app.example.com"]),
            ("allowedOrigins: ['*']", ["allowedOrigins[0]", "wildcard"]),
            ("hosts: ['a.example:80']", ["hosts[0]", "no scheme, port"]),
            ("views: {observ: x}", ["views", "one of the 19 tools"]),
            ("identity: {signedCookie: {name: a}}", ["identity", "keyEnv and keyFile"]),
            ("signIn: {loginUrl: login}", ["signIn.loginUrl", "{returnTo}"]),
            ("signIn: {audience: a}", ["realms.default.signIn", "set issuer too"]),
            (
                "signIn: {clients: {a: {redirectUris: ['http://a.example']}}}",
                ["redirectUris[0]", "must use https"],
            ),
        ] {
            let text = format!("realms:\n  default:\n    allowAnonymous: true\n    {line}\n");
            let message = Config::parse(&text).unwrap_err().to_string();
            assert!(parts.iter().chain(&["line 4"]).all(|part| message.contains(part)), "{line}: {message}");
        }
    }

    #[test]
    fn realms_may_not_overlap() {
        for (text, problem) in [
            ("realms: {a: {hosts: [x]}, b: {hosts: [X]}}", "listed twice"),
            ("realms: {a: {hosts: [x]}, a: {hosts: [y]}}", "given twice"),
            ("realms: {a: {}}", "at least one host"),
            ("realms: {'a{b}': {hosts: [x]}}", "a realm name"),
        ] {
            assert!(Config::parse(text).unwrap_err().to_string().contains(problem), "{text}");
        }
    }
}
