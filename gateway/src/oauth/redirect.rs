//! Where a client takes its codes.

use url::Url;

use super::error::OAuthError;
use crate::urls::{self, is_on_loopback};

const MAX_URIS: usize = 16;

/// Checks the `redirect_uris` that a client gives for itself.
pub fn check_all(uris: &[String]) -> Result<(), String> {
    if !(1..=MAX_URIS).contains(&uris.len()) {
        return Err(format!("redirect_uris must hold 1 to {MAX_URIS} URLs"));
    }
    match uris.iter().find_map(|uri| urls::redirect(uri).err()) {
        Some(fault) => Err(format!("a redirect URI is not allowed: {fault}")),
        None => Ok(()),
    }
}

/// A program on the person's machine listens on whichever port is free.
fn without_loopback_port(uri: &str) -> Option<(&str, &str)> {
    let rest =
        uri.strip_prefix("http://").filter(|_| Url::parse(uri).is_ok_and(|url| is_on_loopback(&url)))?;
    // From the text, since a parsed URL has its path tidied.
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    Some((with_port.map_or(authority, |(host, _)| host), path))
}

fn is_same(registered: &str, asked: &str) -> bool {
    registered == asked
        || without_loopback_port(asked).is_some_and(|asked| without_loopback_port(registered) == Some(asked))
}

/// One that its client has registered.
pub struct Redirect {
    /// As the request wrote it.
    pub text: String,
    url: Url,
}

impl Redirect {
    /// A client with only one need not name it.
    pub fn among(registered: &[String], asked: Option<&str>) -> Result<Self, OAuthError> {
        let text = match (asked, registered) {
            (Some(asked), _) if registered.iter().any(|uri| is_same(uri, asked)) => Some(asked),
            (None, [only]) => Some(only.as_str()),
            _ => None,
        };
        let redirect =
            text.and_then(|text| Some(Self { text: text.into(), url: urls::redirect(text).ok()? }));
        redirect.ok_or_else(|| {
            OAuthError::invalid_request("redirect_uri is not one that this client has registered")
        })
    }

    /// Whether it leads to a program on the person's own machine, which any program there could pose as.
    pub fn is_local(&self) -> bool {
        self.url.scheme() != "https" || is_on_loopback(&self.url)
    }

    /// For a scheme of an app's own, the scheme is what decides where it leads.
    pub fn host(&self) -> String {
        match self.url.scheme() {
            "http" | "https" => self.url.host_str().unwrap_or_default().into(),
            scheme => format!("{scheme}:"),
        }
    }

    pub fn with(&self, parameters: &[(&str, &str)]) -> String {
        let mut url = self.url.clone();
        url.query_pairs_mut().extend_pairs(parameters);
        url.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_port_of_a_loopback_uri_may_differ() {
        for (registered, asked, expected) in [
            ("http://127.0.0.1/cb", "http://127.0.0.1:4000/cb", true),
            ("http://[::1]:1/cb", "http://[::1]:2/cb", true),
            ("http://localhost:3/cb", "http://localhost/cb", true),
            ("http://localhost/cb", "http://127.0.0.1/cb", false),
            ("http://127.0.0.1/cb", "http://127.0.0.1:4000/cb/../x", false),
            ("http://127.0.0.1/cb", "http://127.0.0.1:4000/cb?x", false),
            ("http://127.0.0.1/cb", "http://127.0.0.1:4000@a.example/cb", false),
            ("https://a.example/cb", "https://a.example:444/cb", false),
            ("https://a.example/cb", "https://A.example/cb", false),
        ] {
            assert_eq!(Redirect::among(&[registered.into()], Some(asked)).is_ok(), expected, "{asked}");
        }
    }
}
