//! The parameters of an OAuth request, from a query or a form.

use axum::body::Body;
use lapgate_core::{buffers::Holder, refusal::Refusal, sign_in::Scope};
use url::form_urlencoded;

use super::error::OAuthError;
use crate::http::{Head, bodies::read_body};

const MAX_BYTES: usize = 16 * 1024;
/// Many clients ask every server for these. They give nothing here.
const IGNORED_SCOPES: [&str; 4] = ["offline_access", "openid", "profile", "email"];

pub struct Params(Vec<(String, String)>);

/// The body of a request to the authorization server, which is never long.
pub async fn short_body(head: &Head, body: Body) -> Result<Vec<u8>, Refusal> {
    let body = read_body(body, &head.room, Holder::Address(head.address)).await?;
    if body.len() > MAX_BYTES { Err(Refusal::BodyTooLarge) } else { Ok(body) }
}

impl Params {
    /// A parameter with no value counts as left out.
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().filter(|(_, value)| !value.is_empty()).collect())
    }

    pub async fn of_form(head: &Head, body: Body) -> Result<Self, OAuthError> {
        let body = short_body(head, body).await?;
        if !head.has_media_type("application/x-www-form-urlencoded") {
            return Err(OAuthError::invalid_request("send application/x-www-form-urlencoded"));
        }
        Ok(Self::parse(&body))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn optional(&self, name: &'static str) -> Result<Option<&str>, OAuthError> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(OAuthError::invalid_request(format!("{name} is given twice"))),
        }
    }

    pub fn required(&self, name: &'static str) -> Result<&str, OAuthError> {
        self.optional(name)?.ok_or_else(|| OAuthError::invalid_request(format!("{name} is required")))
    }

    /// The widest that is asked for.
    pub fn scope(&self) -> Result<Option<Scope>, OAuthError> {
        let words = self.optional("scope")?.unwrap_or_default().split_whitespace();
        let scopes: Option<Vec<_>> =
            words.filter(|word| !IGNORED_SCOPES.contains(word)).map(Scope::of_word).collect();
        let scopes =
            scopes.ok_or_else(|| OAuthError::new("invalid_scope", "the scopes are app:read and app:act"))?;
        Ok(scopes.into_iter().max())
    }
}
