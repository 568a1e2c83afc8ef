//! The authorization endpoint: it asks the person at the browser, and sends their answer to the client.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::get,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use lapgate_core::{
    keyring::Purpose,
    limiter::Limiter,
    sign_in::{ClientInfo, Consent, Grants, Scope},
    signed::Signer,
};
use url::{Url, form_urlencoded};

use super::{
    clients::{Client, Clients, Source},
    error::OAuthError,
    pages::{self, Question},
    params::Params,
    redirect::Redirect,
    resources::Resources,
};
use crate::{config::CONSENT_PATH, http::Head, identity::Identity, principal};

const FORM_LIFE_MS: u64 = 1_800_000;
const MAX_QUERY_BYTES: usize = 8 * 1024;
/// Marks a return from the app's login, so that a login which does not help cannot loop.
const AFTER_LOGIN: &str = "after_login";

pub struct ConsentRoute {
    pub resources: Arc<Resources>,
    pub clients: Arc<Clients>,
    pub identity: Arc<Identity>,
    pub requests: Limiter<IpAddr>,
    pub grants: Arc<Grants>,
    pub login_url: Option<String>,
}

/// A request whose client and redirect URI are good.
struct Request<'a> {
    head: &'a Head,
    query: &'a str,
    params: &'a Params,
    client: Client,
    redirect: Redirect,
}

fn forbidden(why: &'static str) -> OAuthError {
    OAuthError::with_status(StatusCode::FORBIDDEN, "access_denied", why)
}

fn see_other(location: &str) -> Response {
    let headers = [(header::LOCATION, location), (header::CACHE_CONTROL, "no-store")];
    (StatusCode::SEE_OTHER, headers).into_response()
}

impl ConsentRoute {
    pub fn into_router(self) -> Router {
        let serve =
            async |State(this): State<Arc<Self>>, method: Method, uri: Uri, head: Head, body: Body| {
                let form = if method == Method::POST { Some(body) } else { None };
                this.answer(&head, uri.query().unwrap_or_default(), form).await.unwrap_or_else(pages::error)
            };
        Router::new().route(CONSENT_PATH, get(serve).post(serve)).with_state(Arc::new(self))
    }

    /// An error is shown to the person, since it may be that no redirect can be trusted.
    async fn answer(&self, head: &Head, query: &str, form: Option<Body>) -> Result<Response, OAuthError> {
        self.requests.check(&head.address)?;
        self.check_window(head, form.is_some())?;
        if query.len() > MAX_QUERY_BYTES {
            return Err(OAuthError::invalid_request("the query may hold at most 8 KiB"));
        }
        let params = &Params::parse(query.as_bytes());
        let client_id = params.required("client_id")?;
        let user = principal::person(head, &self.identity).await?.user;
        let mut found = None;
        if let Some(client) = self.clients.find(client_id, user.as_ref().map(|user| &*user.uid)).await? {
            found = Some((Redirect::among(&client.redirect_uris, params.optional("redirect_uri")?)?, client));
        }
        let asked = self.what_is_asked(head, params);
        let (Some(user), Some((redirect, client))) = (user, found) else {
            // Anyone can register an address, so a stranger's link is not sent on to one.
            asked?;
            return self.ask_to_log_in(head, query, params, form.is_some());
        };
        let request = Request { head, query, params, client, redirect };
        let (scope, code_challenge) = match asked {
            Ok(asked) => asked,
            Err(error) => {
                return self.send_back(
                    &request,
                    &[("error", error.code), ("error_description", &error.description)],
                );
            }
        };
        let Request { client, redirect, .. } = &request;
        let client = &ClientInfo {
            id: client_id.into(),
            name: client.name.clone(),
            is_claimed: client.source == Source::Registration,
            host: if let Source::Document(host) = &client.source { host.clone() } else { redirect.host() },
        };
        let consent = Consent {
            uid: &user.uid,
            address: head.address,
            client,
            scope,
            redirect_uri: &redirect.text,
            code_challenge,
        };
        self.grants.check_may_consent(&consent).await?;
        match form {
            Some(body) => self.decide(&request, &consent, &Params::of_form(head, body).await?).await,
            None => self.ask(&request, &consent),
        }
    }

    /// Only a window of its own may show the page, and only that page may answer it. A browser says where a
    /// request comes from in headers that no script can set.
    fn check_window(&self, head: &Head, is_answer: bool) -> Result<(), OAuthError> {
        let differs = |name, wanted| head.header(name).is_some_and(|given| given != wanted);
        if differs("sec-fetch-dest", "document") {
            return Err(forbidden("this page works only in a window of its own"));
        }
        if is_answer
            && (differs("sec-fetch-site", "same-origin")
                || self.resources.origins.check_own(&head.headers).is_err())
        {
            return Err(forbidden("this answer came from another site"));
        }
        Ok(())
    }

    /// The scope, and the PKCE challenge.
    fn what_is_asked<'a>(&self, head: &Head, params: &'a Params) -> Result<(Scope, &'a str), OAuthError> {
        if params.required("response_type")? != "code" {
            return Err(OAuthError::new("unsupported_response_type", "response_type must be code"));
        }
        let challenge = params.required("code_challenge")?;
        let is_hash = BASE64_URL_SAFE_NO_PAD.decode(challenge).is_ok_and(|hash| hash.len() == 32);
        if !is_hash || params.optional("code_challenge_method")? != Some("S256") {
            return Err(OAuthError::invalid_request("code_challenge must be made by the method S256"));
        }
        params.optional("state")?;
        self.resources.check(params.all("resource"), &head.headers)?;
        Ok((params.scope()?.unwrap_or(Scope::Act), challenge))
    }

    fn ask_to_log_in(
        &self,
        head: &Head,
        query: &str,
        params: &Params,
        is_answer: bool,
    ) -> Result<Response, OAuthError> {
        let has_tried = params.all(AFTER_LOGIN).next().is_some();
        let mark = if has_tried { String::new() } else { format!("&{AFTER_LOGIN}=1") };
        let here = format!("{}?{query}{mark}", self.resources.url_of(CONSENT_PATH, &head.headers)?);
        let return_to: String = form_urlencoded::byte_serialize(here.as_bytes()).collect();
        let login = self.login_url.as_ref().map(|url| url.replace("{returnTo}", &return_to));
        // A path becomes a whole URL, and any letter one that a header can hold.
        let login = login.and_then(|login| Url::parse(&here).ok()?.join(&login).ok());
        Ok(match &login {
            Some(login) if !has_tried && !is_answer => see_other(login.as_str()),
            _ => pages::not_signed_in(login.as_ref().map(Url::as_str), &here),
        })
    }

    /// The form holds for this person and this very request, so no one can have them send another's.
    fn form_subject(&self, request: &Request<'_>, consent: &Consent<'_>) -> Vec<u8> {
        format!("{} {} {}", self.clients.realm, request.query, consent.uid).into()
    }

    fn signer<'a>(&'a self, about: &'a [u8]) -> Signer<'a> {
        Signer { keyring: &self.clients.keyring, purpose: Purpose::Consent, about }
    }

    fn ask(&self, request: &Request<'_>, consent: &Consent<'_>) -> Result<Response, OAuthError> {
        let subject = self.form_subject(request, consent);
        let base = self.resources.origins.base_url(&request.head.headers)?;
        Ok(pages::consent(&Question {
            app: base.split_once("://").map_or(&base, |(_, rest)| rest),
            uid: consent.uid,
            client: &request.client,
            redirect: &request.redirect,
            scope: consent.scope,
            ticket: &self.signer(&subject).ticket(FORM_LIFE_MS),
        }))
    }

    async fn decide(
        &self,
        request: &Request<'_>,
        consent: &Consent<'_>,
        form: &Params,
    ) -> Result<Response, OAuthError> {
        let (subject, given) =
            (self.form_subject(request, consent), form.optional("consent")?.unwrap_or_default());
        if !self.signer(&subject).is_ticket(given) {
            return Err(forbidden(
                "this form has expired, or was shown to someone else; start again in your assistant",
            ));
        }
        if form.required("decision")? != "allow" {
            self.grants.deny(consent);
            return self.send_back(request, &[("error", "access_denied")]);
        }
        let code = self.grants.allow(consent).await?;
        self.send_back(request, &[("code", &code)])
    }

    fn send_back(&self, request: &Request<'_>, answer: &[(&str, &str)]) -> Result<Response, OAuthError> {
        let issuer = self.resources.issuer(&request.head.headers)?;
        let mut parameters = answer.to_vec();
        parameters.extend(request.params.all("state").next().map(|state| ("state", state)));
        parameters.push(("iss", &issuer));
        Ok(see_other(&request.redirect.with(&parameters)))
    }
}
