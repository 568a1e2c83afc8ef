//! Asks the app who the caller is, by passing on the caller's credentials.

use std::time::Duration;

use axum::http::{HeaderName, StatusCode, header};

use super::{PROVIDER_DOWN, User, provider_client, sole_value};
use crate::{config::ForwardAuthConfig, http::Visit, refusal::Refusal};

pub struct ForwardAuth {
    client: reqwest::Client,
    url: url::Url,
    uid_header: HeaderName,
}

impl ForwardAuth {
    pub fn new(config: ForwardAuthConfig) -> reqwest::Result<Self> {
        Ok(Self {
            client: provider_client(Duration::from_millis(config.timeout_ms.map_or(2000, |ms| ms.get())))?,
            url: config.url.0,
            uid_header: config.uid_header.map_or(HeaderName::from_static("x-user-id"), |header| header.0),
        })
    }

    pub async fn user(&self, visit: &Visit) -> Result<Option<User>, Refusal> {
        let mut request =
            self.client.get(self.url.clone()).header("x-forwarded-for", visit.address.to_string());
        for name in [header::COOKIE, header::AUTHORIZATION] {
            request = visit
                .headers
                .get_all(&name)
                .iter()
                .fold(request, |request, value| request.header(&name, value));
        }
        let response = request.send().await.map_err(|error| {
            tracing::warn!(
                error = format!("{:#}", anyhow::Error::from(error.without_url())),
                "forwardAuth failed"
            );
            PROVIDER_DOWN
        })?;
        match response.status() {
            status if status.is_success() => {
                Ok(sole_value(response.headers(), &self.uid_header).map(|uid| User {
                    uid: uid.to_owned(),
                    on_socket: !visit.headers.contains_key(header::AUTHORIZATION),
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
