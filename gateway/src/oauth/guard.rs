//! What stands in front of a signed-in endpoint: it reads the access token, and tells a client how to get one.

use std::sync::Arc;

use axum::{
    http::{HeaderValue, header},
    response::{IntoResponse, Response},
};
use lapgate_core::{
    refusal::Refusal,
    sign_in::{Credential, OAuthSecret, Scope},
};

use super::{error::OAuthError, issuer::Issuer, resources::Resources};
use crate::{
    http::{Head, Refused},
    principal,
};

pub struct Guard {
    pub path: String,
    pub(super) resources: Arc<Resources>,
    pub(super) issuer: Option<Arc<Issuer>>,
}

impl Guard {
    pub async fn credential(&self, head: &Head) -> Result<Credential, Refusal> {
        let token = principal::bearer(head).ok_or(Refusal::AuthRequired)?;
        match &self.issuer {
            Some(issuer) => issuer.verify(token, &self.resources, head).await.map(Credential::Vouched),
            None => OAuthSecret::parse(token).map(Credential::Own).ok_or(Refusal::AuthFailed),
        }
    }

    /// The response to a refusal. One that signing in would mend has the challenge that starts it.
    pub fn respond(&self, refusal: Refusal, head: &Head) -> Response {
        let (error, why) = match refusal {
            Refusal::AuthRequired => ("", "sign in, and send the access token in the Authorization header"),
            Refusal::AuthFailed => {
                (r#"error="invalid_token", "#, "the access token is unknown, expired or revoked")
            }
            Refusal::InsufficientScope => {
                (r#"error="insufficient_scope", "#, "reading needs the scope app:read, and acting app:act")
            }
            Refusal::Blocked | Refusal::ClientNotAllowed => return OAuthError::from(refusal).into_response(),
            _ => return Refused(refusal).into_response(),
        };
        let metadata = match self.resources.metadata_url(&self.path, &head.headers) {
            Ok(url) => url,
            Err(refusal) => return Refused(refusal).into_response(),
        };
        let mut refused = OAuthError::from(refusal);
        refused.description = why.into();
        let mut response = refused.into_response();
        // A host may have a quote in it.
        let metadata = metadata.replace('"', "%22");
        let challenge =
            format!(r#"Bearer {error}resource_metadata="{metadata}", scope="{}""#, Scope::Act.as_str());
        response
            .headers_mut()
            .extend(HeaderValue::try_from(challenge).map(|value| (header::WWW_AUTHENTICATE, value)));
        response
    }
}
