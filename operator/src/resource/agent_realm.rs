//! The AgentRealm resource. Its spec has the keys of a realm in the gateway's config file, with secrets by reference.

use std::collections::BTreeMap;

use kube::CustomResource;
use lapgate_proto::quota::{MAX_COUNT, MAX_MS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{quota::Quota, status::Status};

const HOST: &str = r"^([^\s*/:@?#]+|\[[0-9a-fA-F:.]+\])$";
const URL: &str = r"^https?://\S+$";
const PATH: &str = "^(/[A-Za-z0-9._~-]+)+/?$";
const HEADER: &str = "^[A-Za-z0-9!#$%&'*+.^_`|~-]+$";
const SECRET_NAME: &str = r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$";
const SECRET_KEY: &str = "^[A-Za-z0-9._-]+$";

/// One app's settings. A field that is left out has the gateway's default.
#[derive(CustomResource, JsonSchema, Debug, Clone, Serialize, Deserialize)]
#[kube(
    group = "lapgate.dev",
    version = "v1alpha1",
    kind = "AgentRealm",
    plural = "agentrealms",
    shortname = "ar",
    namespaced,
    status = "Status",
    doc = "Adds a realm, named as this resource is, to the lapgate whose operator watches this namespace.",
    validation = Rule::new("size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')")
        .message("the name is the realm's: up to 63 lower-case letters, digits and hyphens"),
    validation = Rule::new("self.metadata.name != 'default'")
        .message("the realm named default belongs to the gateway's configuration; choose another name"),
    printcolumn(name = "Host", type_ = "string", json_path = ".spec.hosts[0]"),
    printcolumn(
        name = "Ready",
        type_ = "string",
        json_path = ".status.conditions[?(@.type=='Ready')].status"
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        json_path = ".status.conditions[?(@.type=='Ready')].reason"
    ),
    printcolumn(name = "Sessions", type_ = "integer", json_path = ".status.usage.sessions"),
    printcolumn(name = "Max", type_ = "integer", json_path = ".status.usage.maxSessions"),
    printcolumn(name = "Pairings", type_ = "integer", json_path = ".status.usage.pairings"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "!has(self.signIn) || has(self.identity)",
        "message": "signIn needs an identity, which says whose each tab is",
    },
    {
        "rule": "!has(self.recheckIdentityMs) || self.recheckIdentityMs == 0 || has(self.identity)",
        "message": "recheckIdentityMs needs an identity",
    },
]))]
pub struct AgentRealmSpec {
    /// The host names that this realm answers for, with no scheme, port or wildcard. Each must be granted to this namespace in the chart's operator.grants.
    #[schemars(length(min = 1, max = 64), inner(length(max = 253), pattern(HOST)))]
    #[schemars(extend("x-kubernetes-list-type" = "set"))]
    pub hosts: Vec<String>,
    /// What minted URLs start with. Its host must be granted. The default is the request's origin.
    #[schemars(length(max = 2048), pattern(URL))]
    pub public_url: Option<String>,
    /// The origins of other pages that may call, such as https://app.example.com.
    #[schemars(length(max = 64), inner(length(max = 512)))]
    pub allowed_origins: Option<Vec<String>>,
    /// The origins of pages that may call only what an assistant does, such as a chat that runs in a browser.
    #[schemars(length(max = 64), inner(length(max = 512)))]
    pub mcp_origins: Option<Vec<String>>,
    /// Lets a caller with no identity mint a token. The default is false.
    pub allow_anonymous: Option<bool>,
    pub identity: Option<Identity>,
    pub sign_in: Option<SignIn>,
    /// How often a user's tab must prove its identity again, in milliseconds. The default is 0, for never.
    #[schemars(range(min = 0, max = MAX_MS))]
    pub recheck_identity_ms: Option<u64>,
    /// Puts the inputs, results and errors of actions in the audit log. The default is false.
    pub audit_payloads: Option<bool>,
    pub quota: Option<Quota>,
    /// Message types and actions that never reach a tab. A list replaces the default, which is [agent].
    #[schemars(length(max = 256), inner(length(max = 256)))]
    pub deny_message_types: Option<Vec<String>>,
    /// A token's life from its mint or claim, in milliseconds. The default is 24 hours.
    #[schemars(range(min = 1, max = MAX_MS))]
    pub token_ttl_ms: Option<u64>,
    /// A token also ends after this long with no call and no new socket, in milliseconds. The default is 0, for never.
    #[schemars(range(min = 0, max = MAX_MS))]
    pub sliding_ttl_ms: Option<u64>,
    /// How long a tab that left may return with the same token, in milliseconds. The default is 1 minute.
    #[schemars(range(min = 0, max = MAX_MS))]
    pub pairing_grace_ms: Option<u64>,
    /// Where the LAP routes are. The default is /agent/lap/v1.
    #[schemars(length(max = 256), pattern(PATH))]
    pub lap_base_path: Option<String>,
    /// Where the MCP endpoint is. The default is /agent/mcp.
    #[schemars(length(max = 256), pattern(PATH))]
    pub mcp_path: Option<String>,
    /// The name that MCP clients are told. The default is agent.
    #[schemars(length(max = 256))]
    pub server_name: Option<String>,
    /// The version that MCP clients are told. The default is "1".
    #[schemars(length(max = 256))]
    pub server_version: Option<String>,
    /// Takes the place of the built-in description of connect_session.
    #[schemars(length(max = 8192))]
    pub connect_description: Option<String>,
    /// The budget of a tool's result, where neither the call nor its connect_session gave one.
    #[schemars(range(min = 0, max = MAX_COUNT))]
    pub result_budget: Option<u32>,
    /// The MCP App of each tool, by the tool's name. An empty string turns one off.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32, "additionalProperties" = { "type": "string", "maxLength": 512 }))]
    pub views: BTreeMap<String, String>,
}

/// How to tell who is at the browser.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "[has(self.signedCookie), has(self.jwt), has(self.forwardAuth), has(self.trustedHeader)].exists_one(given, given)",
    "message": "give only one of signedCookie, jwt, forwardAuth and trustedHeader, or leave identity out",
}]))]
pub struct Identity {
    pub signed_cookie: Option<SignedCookie>,
    pub jwt: Option<Jwt>,
    pub forward_auth: Option<ForwardAuth>,
    pub trusted_header: Option<TrustedHeader>,
}

/// A cookie that the app signs with a shared key.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignedCookie {
    /// The cookie's name.
    #[schemars(length(min = 1, max = 256))]
    pub name: String,
    /// The signing key, in a Secret of this namespace.
    pub key_secret_ref: SecretRef,
}

/// A JWT that the browser or a proxy sends.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Jwt {
    /// Where the signing keys are: at a granted host, or at a Service of this namespace, as NAME.NAMESPACE.svc.
    #[schemars(length(max = 2048), pattern(URL))]
    pub jwks_url: String,
    /// The issuers that a token may name.
    #[schemars(length(min = 1, max = 16), inner(length(max = 2048)))]
    pub issuer: Vec<String>,
    /// The audience that a token must name.
    #[schemars(length(max = 2048))]
    pub audience: String,
    /// The claim that holds the audience. The default is aud.
    #[schemars(length(max = 256))]
    pub audience_claim: Option<String>,
    /// The cookie that holds the token.
    #[schemars(length(max = 256))]
    pub cookie: Option<String>,
    /// The header that holds the token.
    #[schemars(length(max = 256), pattern(HEADER))]
    pub header: Option<String>,
    /// The claim that names the user. The default is sub.
    #[schemars(length(max = 256))]
    pub uid_claim: Option<String>,
    /// The claim that names the user's tier.
    #[schemars(length(max = 256))]
    pub tier_claim: Option<String>,
}

/// An endpoint of the app that says whose a request is.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForwardAuth {
    /// At a granted host, or at a Service of this namespace, as NAME.NAMESPACE.svc.
    #[schemars(length(max = 2048), pattern(URL))]
    pub url: String,
    /// How long to wait for its answer, in milliseconds.
    #[schemars(range(min = 1, max = MAX_COUNT))]
    pub timeout_ms: Option<u32>,
    /// The header of its answer that names the user.
    #[schemars(length(max = 256), pattern(HEADER))]
    pub uid_header: Option<String>,
    /// The header of its answer that names the user's tier.
    #[schemars(length(max = 256), pattern(HEADER))]
    pub tier_header: Option<String>,
}

/// A header that a proxy in front sets, and never lets a caller set.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustedHeader {
    /// The header that names the user.
    #[schemars(length(max = 256), pattern(HEADER))]
    pub name: String,
    /// The header that names the user's tier.
    #[schemars(length(max = 256), pattern(HEADER))]
    pub tier_header: Option<String>,
}

/// Lets assistants sign in. An empty object turns it on.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.issuer) || !(has(self.audience) || has(self.uidClaim))",
        "message": "audience and uidClaim describe the tokens of an issuer; set issuer too",
    },
    {
        "rule": "!has(self.issuer) || !has(self.clients) || size(self.clients) == 0",
        "message": "with an issuer, register clients there, and not under clients",
    },
]))]
pub struct SignIn {
    /// Where a user who is not signed in is sent: a URL, or a path such as /login?next={returnTo}.
    #[schemars(length(max = 2048))]
    pub login_url: Option<String>,
    /// Admits only assistants that have signed in. The default is false.
    pub required: Option<bool>,
    /// The only clients that may sign in. The default is any.
    #[schemars(length(max = 64), inner(length(max = 2048)))]
    pub allowed_clients: Option<Vec<String>>,
    /// Clients that are registered beforehand, by id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32))]
    pub clients: BTreeMap<String, Client>,
    /// An authorization server to use in place of the built-in one: at a granted host, or at a Service of this namespace.
    #[schemars(length(max = 2048), pattern(URL))]
    pub issuer: Option<String>,
    /// The audience that the issuer's tokens must name.
    #[schemars(length(max = 2048))]
    pub audience: Option<String>,
    /// The claim of the issuer's tokens that names the user. The default is sub.
    #[schemars(length(max = 256))]
    pub uid_claim: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Client {
    /// What the consent page calls it.
    #[schemars(length(max = 256))]
    pub name: Option<String>,
    /// Where it takes its codes.
    #[schemars(length(min = 1, max = 16), inner(length(max = 2048)))]
    pub redirect_uris: Vec<String>,
    /// Its client secret, in a Secret of this namespace.
    pub secret_ref: Option<SecretRef>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SecretRef {
    /// The Secret's name.
    #[schemars(length(max = 253), pattern(SECRET_NAME))]
    pub name: String,
    /// The key in its data.
    #[schemars(length(max = 253), pattern(SECRET_KEY))]
    pub key: String,
}
