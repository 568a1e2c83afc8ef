//! Asks the app who the caller is, by passing on the caller's credentials.

use std::time::Duration;

use axum::http::{HeaderName, StatusCode, header};
use lapgate_core::{principal::User, refusal::Refusal, sign_in::is_oauth_secret};

use super::{
    cookies,
    credentials::{PROVIDER_DOWN, sole_value},
};
use crate::{
    config::ForwardAuthConfig,
    http::{Head, strip_bearer},
    outgoing,
};

pub struct ForwardAuth {
    client: reqwest::Client,
    url: url::Url,
    uid_header: HeaderName,
}

impl ForwardAuth {
    pub fn new(config: ForwardAuthConfig) -> reqwest::Result<Self> {
        let timeout = Duration::from_millis(config.timeout_ms.map_or(2000, |ms| ms.get()));
        Ok(Self {
            client: outgoing::http(&config.url).timeout(timeout).build()?,
            url: config.url.0,
            uid_header: config.uid_header.map_or(HeaderName::from_static("x-user-id"), |header| header.0),
        })
    }

    pub async fn user(&self, head: &Head) -> Result<Option<User>, Refusal> {
        let mut request =
            self.client.get(self.url.clone()).header("x-forwarded-for", head.address.to_string());
        if let Some(cookies) = cookies::joined(&head.headers) {
            request = request.header(header::COOKIE, cookies);
        }
        for value in head.headers.get_all(header::AUTHORIZATION) {
            // An assistant's token is no one's identity, and is not for the app to see.
            if !value.to_str().ok().and_then(strip_bearer).is_some_and(is_oauth_secret) {
                request = request.header(header::AUTHORIZATION, value);
            }
        }
        let response = request.send().await.map_err(|error| {
            tracing::warn!(error = outgoing::causes(error), "forwardAuth failed");
            PROVIDER_DOWN
        })?;
        match response.status() {
            status if status.is_success() => {
                Ok(sole_value(response.headers(), &self.uid_header).map(|uid| User {
                    uid: uid.to_owned(),
                    on_socket: !head.headers.contains_key(header::AUTHORIZATION),
                }))
            }
            // A redirect is how many apps send a stranger to their login page.
            status
                if status.is_redirection()
                    || [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) =>
            {
                Ok(None)
            }
            status => {
                tracing::warn!(%status, "forwardAuth failed");
                Err(PROVIDER_DOWN)
            }
        }
    }
}
