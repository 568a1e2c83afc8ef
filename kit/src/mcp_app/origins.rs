//! The origins that an app's `csp` declares, and the policy that a host makes of them.

use url::Url;

use super::definition::Csp;

impl Csp {
    /// An entry ends up inside a host's policy header, where these characters would start another.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        [&self.connect_domains, &self.resource_domains, &self.frame_domains, &self.base_uri_domains]
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| {
                entry.is_empty() || entry.contains(|c: char| !c.is_ascii_graphic() || ";,'\"".contains(c))
            })
            .map(|entry| {
                format!("{entry:?} in `csp` is not an origin; write one like https://cdn.example.com")
            })
    }

    /// The specification's default policy, widened by what is declared.
    pub fn policy(&self) -> String {
        let directive = |name: &str, always: &str, declared: &Option<Vec<String>>| {
            let sources = format!("{always} {}", declared.as_deref().unwrap_or_default().join(" "));
            format!("; {name} {}", Some(sources.trim()).filter(|it| !it.is_empty()).unwrap_or("'none'"))
        };
        [
            "default-src 'none'".to_owned(),
            directive("script-src", "'self' 'unsafe-inline'", &self.resource_domains),
            directive("style-src", "'self' 'unsafe-inline'", &self.resource_domains),
            directive("img-src", "'self' data:", &self.resource_domains),
            directive("media-src", "'self' data:", &self.resource_domains),
            directive("font-src", "", &self.resource_domains),
            directive("connect-src", "", &self.connect_domains),
            directive("frame-src", "", &self.frame_domains),
            directive("base-uri", "'self'", &self.base_uri_domains),
        ]
        .concat()
    }
}

/// Whether a CSP source expression, such as `https://*.example.com:8443/assets/`, covers `url`.
pub fn covers(source: &str, url: &Url) -> bool {
    if let Some(scheme) = source.strip_suffix(':') {
        return url.scheme().eq_ignore_ascii_case(scheme);
    }
    let (scheme, rest) = source.split_once("://").unwrap_or(("https", source));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port)),
        _ => (authority, None),
    };
    let (scheme, host) = (scheme.to_ascii_lowercase(), host.to_ascii_lowercase());
    let scheme_matches = url.scheme() == scheme || (scheme == "http" && url.scheme() == "https");
    let host_matches = url.host_str().is_some_and(|actual| match host.strip_prefix('*') {
        Some(suffix) => (suffix.is_empty() || suffix.starts_with('.')) && actual.ends_with(suffix),
        None => actual == host,
    });
    let port_matches = match port {
        Some(port) => port == "*" || port.parse().ok() == url.port_or_known_default(),
        None => url.port().is_none(),
    };
    let path_matches =
        path.is_empty() || url.path() == path || (path.ends_with('/') && url.path().starts_with(path));
    scheme_matches && host_matches && port_matches && path_matches
}
