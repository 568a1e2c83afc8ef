//! The token and revocation endpoints. A hosted assistant calls them for all its users from a few addresses, so
//! only revocation is limited by address: like a page's, it shares a slow connection to Redis.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use lapgate_core::sign_in::{Redemption, TokenError, Tokens};
use lapgate_proto::json::Object;
use percent_encoding::percent_decode_str;

use super::{clients::Clients, error::OAuthError, params::Params, resources::Resources};
use crate::{
    config::OAUTH_PATH,
    http::{FloodLimit, Head, bodies::json_response, to_the_end},
};

const VERIFIER_LENGTHS: std::ops::RangeInclusive<usize> = 43..=128;

pub struct TokenRoutes {
    pub resources: Arc<Resources>,
    pub clients: Arc<Clients>,
    pub flood_limit: Arc<FloodLimit>,
    pub tokens: Arc<Tokens>,
}

fn invalid_client(why: &'static str) -> OAuthError {
    OAuthError::with_status(StatusCode::UNAUTHORIZED, "invalid_client", why)
}

impl From<TokenError> for OAuthError {
    fn from(error: TokenError) -> Self {
        match error {
            TokenError::InvalidGrant(why) => Self::new("invalid_grant", why),
            TokenError::WiderScope => Self::new("invalid_scope", "the person did not allow this scope"),
            TokenError::Refused(refusal) => refusal.into(),
        }
    }
}

/// The id and secret in an `Authorization: Basic` header.
fn basic_login(head: &Head) -> Option<(String, String)> {
    let (scheme, encoded) = head.header(header::AUTHORIZATION)?.split_once(' ')?;
    let login =
        BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let (id, secret) = str::from_utf8(&login).ok()?.split_once(':')?;
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(id), decoded(secret)))
}

fn respond(answer: Result<Response, OAuthError>) -> Response {
    let mut response = answer.into_response();
    if response.status() == StatusCode::UNAUTHORIZED {
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static(r#"Basic realm="lapgate""#));
    }
    response
}

impl TokenRoutes {
    pub fn into_router(self) -> Router {
        let token = async |State(this): State<Arc<Self>>, head: Head, body: Body| {
            respond(this.token(&head, body).await)
        };
        let revoke = async |State(this): State<Arc<Self>>, head: Head, body: Body| {
            respond(to_the_end(async move { this.revoke(&head, body).await }).await)
        };
        Router::new()
            .route(&format!("{OAUTH_PATH}/token"), post(token))
            .route(&format!("{OAUTH_PATH}/revoke"), post(revoke))
            .with_state(Arc::new(self))
    }

    /// The id of the client that calls, once its secret has been checked if it has one.
    fn client_id(&self, head: &Head, params: &Params) -> Result<String, OAuthError> {
        let (id, secret) = match basic_login(head) {
            Some((id, secret)) => (id, Some(secret)),
            None => {
                (params.required("client_id")?.into(), params.optional("client_secret")?.map(String::from))
            }
        };
        if self.clients.has_secret(&id, secret.as_deref()) {
            Ok(id)
        } else {
            Err(invalid_client("the secret is wrong"))
        }
    }

    async fn token(&self, head: &Head, body: Body) -> Result<Response, OAuthError> {
        let params = Params::of_form(head, body).await?;
        let (secret, how) = match params.required("grant_type")? {
            "authorization_code" => {
                let (code, verifier) = (params.required("code")?, params.required("code_verifier")?);
                if !VERIFIER_LENGTHS.contains(&verifier.len()) {
                    return Err(OAuthError::new(
                        "invalid_grant",
                        "code_verifier must have 43 to 128 characters",
                    ));
                }
                (code, Redemption::Code { verifier, redirect_uri: params.optional("redirect_uri")? })
            }
            "refresh_token" => {
                (params.required("refresh_token")?, Redemption::Refresh { scope: params.scope()? })
            }
            _ => {
                return Err(OAuthError::new(
                    "unsupported_grant_type",
                    "use authorization_code or refresh_token",
                ));
            }
        };
        let client_id = self.client_id(head, &params)?;
        self.resources.check(params.all("resource"), &head.headers)?;
        let pair = match self.tokens.redeem(secret, how, &client_id, head.address).await {
            // A grant outlives the cluster secret that signed its client's id. Once it has ended, this makes the
            // client register again, where it would otherwise send its person to an error page.
            Err(TokenError::InvalidGrant(_)) if !self.clients.is_known(&client_id) => {
                return Err(invalid_client("this client is not registered here"));
            }
            redeemed => redeemed?,
        };
        let answer = Object::new()
            .value("access_token", pair.access)
            .value("token_type", "Bearer")
            .value("expires_in", pair.access_life_ms / 1000)
            .value("refresh_token", pair.refresh)
            .value("scope", pair.scope.as_str());
        Ok(json_response(StatusCode::OK, answer.finish()))
    }

    async fn revoke(&self, head: &Head, body: Body) -> Result<Response, OAuthError> {
        let params = Params::of_form(head, body).await?;
        let token = params.required("token")?;
        self.flood_limit.check(head.address)?;
        // Whoever has a token may give it up, so a client need not say who it is.
        let is_named = basic_login(head).is_some() || params.optional("client_id")?.is_some();
        let client_id = if is_named { Some(self.client_id(head, &params)?) } else { None };
        self.tokens.revoke(token, client_id.as_deref(), head.address).await?;
        Ok(json_response(StatusCode::OK, "{}".into()))
    }
}
