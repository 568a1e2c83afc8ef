//! Asks the app who the caller is, by passing on the caller's credentials.

use std::time::Duration;

use axum::http::{HeaderName, StatusCode, header};
use lapgate_core::{principal::User, sign_in::is_oauth_secret};

use super::{
    cookies,
    credentials::{PROVIDER_DOWN, Unproven, sole_value, tier_in},
};
use crate::{
    config::{ForwardAuthConfig, Reach, values::Header},
    http::{Head, strip_bearer},
    outgoing,
};

pub struct ForwardAuth {
    client: reqwest::Client,
    url: url::Url,
    timeout: Duration,
    uid_header: HeaderName,
    tier_header: Option<Header>,
}

impl ForwardAuth {
    pub fn new(config: ForwardAuthConfig, reach: &Reach) -> anyhow::Result<Self> {
        reach.check_host(&config.url)?;
        Ok(Self {
            client: outgoing::shared_http(&config.url)?,
            timeout: Duration::from_millis(config.timeout_ms.map_or(2000, |ms| ms.get())),
            tier_header: config.tier_header,
            url: config.url.0,
            uid_header: config.uid_header.map_or(HeaderName::from_static("x-user-id"), |header| header.0),
        })
    }

    pub async fn user(&self, head: &Head) -> Result<User, Unproven> {
        let mut request = self
            .client
            .get(self.url.clone())
            .timeout(self.timeout)
            .header("x-forwarded-for", head.address.to_string());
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
            tracing::warn!(host = self.url.host_str(), error = outgoing::causes(error), "forwardAuth failed");
            PROVIDER_DOWN
        })?;
        match response.status() {
            status if status.is_success() => {
                let unnamed = || {
                    Unproven::rejected(
                        "forwardAuth's answer lacks its uidHeader, or has it twice",
                        self.uid_header.as_str(),
                    )
                };
                Ok(User {
                    uid: sole_value(response.headers(), &self.uid_header).ok_or_else(unnamed)?.to_owned(),
                    on_socket: !head.headers.contains_key(header::AUTHORIZATION),
                    tier: tier_in(response.headers(), self.tier_header.as_ref()),
                })
            }
            // A redirect is how many apps send a stranger to their login page.
            status
                if status.is_redirection()
                    || [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) =>
            {
                Err(Unproven::absent("forwardAuth does not know the caller", format!("it answered {status}")))
            }
            status => {
                tracing::warn!(host = self.url.host_str(), %status, "forwardAuth failed");
                Err(PROVIDER_DOWN.into())
            }
        }
    }
}
