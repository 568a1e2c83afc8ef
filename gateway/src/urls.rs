//! Reads the URLs that an operator or a client gives. An error names the part that is wrong, and never repeats the URL,
//! which may hold a password.

use anyhow::{Result, bail, ensure};
use url::{Host, ParseError, Url};

const NO_SCHEME: &str = "it must start with http:// or https://";
/// A browser would run or show what these hold, or send a code over the network in clear.
const UNSAFE_SCHEMES: [&str; 11] = [
    "javascript",
    "vbscript",
    "data",
    "blob",
    "file",
    "filesystem",
    "about",
    "view-source",
    "ftp",
    "ws",
    "wss",
];

pub fn is_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref() == "localhost" || name.as_ref().ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

pub fn is_on_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| is_loopback(&host))
}

pub fn http(text: &str) -> Result<Url> {
    with_scheme(text, &["http", "https"])
}

/// `HOST:PORT` will do, and then `is_secure` chooses the scheme.
pub fn grpc(text: &str, is_secure: bool) -> Result<Url> {
    let scheme = match (text.contains("://"), is_secure) {
        (true, _) => "",
        (false, true) => "https://",
        (false, false) => "http://",
    };
    // The last two have no TLS.
    with_scheme(&[scheme, text].concat(), &["http", "https", "grpc", "unix"])
}

/// One to which paths are added.
pub fn base(text: &str) -> Result<Url> {
    let url = http(text)?;
    ensure!(url.username().is_empty() && url.password().is_none(), "it may have no user or password");
    ensure!(url.query().is_none(), "it may have no query");
    ensure!(url.fragment().is_none(), "it may have no fragment");
    Ok(url)
}

/// Where an OAuth client takes its codes. A desktop app may have a scheme of its own.
pub fn redirect(text: &str) -> Result<Url> {
    ensure!(text.bytes().all(|byte| byte.is_ascii_graphic()), "it may have only visible ASCII characters");
    let Ok(url) = Url::parse(text) else { bail!("it must be a whole URL") };
    ensure!(!UNSAFE_SCHEMES.contains(&url.scheme()), "its scheme is not allowed");
    ensure!(url.scheme() != "http" || is_on_loopback(&url), "it must use https, unless it is on loopback");
    ensure!(url.username().is_empty() && url.password().is_none(), "it may have no user or password");
    ensure!(url.fragment().is_none(), "it may have no fragment");
    Ok(url)
}

/// As a browser writes it in `Origin`.
pub fn origin(text: &str) -> Result<String> {
    ensure!(!text.contains('*'), "it may have no wildcard");
    // An extension or a desktop app has a scheme of its own.
    if let Some((scheme, host)) = text.split_once("://")
        && !scheme.trim().to_ascii_lowercase().starts_with("http")
    {
        ensure!(!host.contains('/'), "it may have no path");
        return Ok(text.to_owned());
    }
    let url = base(text)?;
    ensure!(url.path() == "/", "it may have no path");
    Ok(url.origin().ascii_serialization())
}

fn with_scheme(text: &str, schemes: &[&str]) -> Result<Url> {
    match Url::parse(text) {
        Ok(url) if schemes.contains(&url.scheme()) => Ok(url),
        Ok(_) | Err(ParseError::RelativeUrlWithoutBase) => bail!(NO_SCHEME),
        Err(ParseError::InvalidPort) if has_cut_password(text) => {
            bail!("a `/`, `?` or `#` in its password must be percent-encoded")
        }
        Err(ParseError::InvalidPort) if text.matches(':').count() > 2 && !text.contains(['[', '@']) => {
            bail!("its host has a colon, and an IPv6 address goes in brackets")
        }
        Err(ParseError::InvalidPort) => bail!("its port must be a number up to 65535"),
        Err(ParseError::EmptyHost) => bail!("it has no host"),
        Err(error) => bail!("its host is not valid ({error})"),
    }
}

/// The parser ends the host at such a character, and so takes the password's start for a port.
fn has_cut_password(text: &str) -> bool {
    let login = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    login.is_some_and(|(login, _)| login.contains(['/', '?', '#']))
}
