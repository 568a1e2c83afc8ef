//! A realm's `identity`.

use std::path::PathBuf;

use lapgate_proto::quota::Count;
use serde::Deserialize;

use super::values::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct IdentityConfig {
    pub signed_cookie: Option<SignedCookieConfig>,
    pub jwt: Option<JwtConfig>,
    pub forward_auth: Option<ForwardAuthConfig>,
    pub trusted_header: Option<TrustedHeaderConfig>,
    #[serde(skip)]
    pub is_demo: bool,
}

impl IdentityConfig {
    pub fn provider_count(&self) -> usize {
        let given = [
            self.signed_cookie.is_some(),
            self.jwt.is_some(),
            self.forward_auth.is_some(),
            self.trusted_header.is_some(),
        ];
        given.into_iter().filter(|given| *given).count()
    }
}

impl Consistent for IdentityConfig {
    fn check(&self) -> Result<(), String> {
        if self.provider_count() > 1 {
            return Err("give only one of signedCookie, jwt, forwardAuth and trustedHeader".into());
        }
        if self
            .signed_cookie
            .as_ref()
            .is_some_and(|cookie| cookie.key_env.is_some() == cookie.key_file.is_some())
        {
            return Err("signedCookie takes exactly one of keyEnv and keyFile".into());
        }
        Ok(())
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SignedCookieConfig {
    pub name: String,
    pub key_env: Option<String>,
    pub key_file: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct JwtConfig {
    pub jwks_url: HttpUrl,
    #[serde(deserialize_with = "one_or_more")]
    pub issuer: Vec<String>,
    pub audience: String,
    pub audience_claim: Option<String>,
    pub cookie: Option<String>,
    pub header: Option<Header>,
    pub uid_claim: Option<String>,
    pub tier_claim: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ForwardAuthConfig {
    pub url: HttpUrl,
    pub timeout_ms: Option<Count<1>>,
    pub uid_header: Option<Header>,
    pub tier_header: Option<Header>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TrustedHeaderConfig {
    pub name: Header,
    pub tier_header: Option<Header>,
}
