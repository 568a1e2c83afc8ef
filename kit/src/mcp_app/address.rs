//! `ui://` addresses: deriving one from a file's name, and telling when two are the same.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Deserialize;
use url::Url;

const OR_SET_URI: &str = "or set `uri` in the app";

/// The npm package that the apps are in.
pub struct Package {
    pub root: PathBuf,
    name: Option<String>,
}

impl Package {
    pub fn around(folder: &Path) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Manifest {
            name: Option<String>,
        }
        let folder = dunce::canonicalize(folder)?;
        let Some(root) = folder.ancestors().find(|it| it.join("package.json").is_file()) else {
            return Ok(Self { root: folder, name: None });
        };
        let path = root.join("package.json");
        let manifest: Manifest =
            crate::files::read_json(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { root: root.to_owned(), name: manifest.name })
    }

    pub fn address_of(&self, name: &str) -> Result<String, String> {
        let package = self.name.as_deref().ok_or(format!(
            "there is no package name to make an address from; add \"name\" to package.json, {OR_SET_URI}"
        ))?;
        let authority =
            package.strip_prefix('@').and_then(|it| it.split_once('/')).map_or(package, |(_, it)| it);
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        if !authority.starts_with(is_plain) || !authority.chars().all(|c| is_plain(c) || "._-".contains(c)) {
            return Err(format!(
                "the package name \"{package}\" cannot start an address, as it does not match \
                 [a-z0-9][a-z0-9._-]*; rename the package, {OR_SET_URI}"
            ));
        }
        match name.chars().find(|&c| c != '/' && !is_unreserved(c)) {
            Some('[' | ']') => Err(format!("an address has no [parameters]; rename the file, {OR_SET_URI}")),
            Some(c) => Err(format!(
                "{c:?} cannot stand in an address; use only ASCII letters, digits and ._~- in the name, {OR_SET_URI}"
            )),
            None => Ok(format!("ui://{authority}/{name}")),
        }
    }
}

fn is_unreserved(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._~-".contains(c)
}

/// The spelling that all RFC 3986-equivalent addresses share.
pub fn canonical(uri: &str) -> Result<String, String> {
    let malformed = || format!("`uri` is {uri:?}; it must look like ui://package/name, with no spaces");
    let has_body = uri.strip_prefix("ui://").is_some_and(|rest| !rest.is_empty());
    if !has_body || uri.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(malformed());
    }
    let mut url = Url::parse(&normalize_escapes(uri)).map_err(|_| malformed())?;
    if let Some(host) = url.host_str().map(str::to_ascii_lowercase) {
        url.set_host(Some(&host)).map_err(|_| malformed())?;
    }
    Ok(url.into())
}

fn normalize_escapes(uri: &str) -> String {
    let mut pieces = uri.split('%');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |so_far, piece| {
        let escape = piece
            .split_at_checked(2)
            .and_then(|(digits, rest)| Some((*hex::decode(digits).ok()?.first()?, rest)));
        match escape {
            Some((byte, rest)) if is_unreserved(byte.into()) => format!("{so_far}{}{rest}", char::from(byte)),
            Some((byte, rest)) => format!("{so_far}%{byte:02X}{rest}"),
            None => format!("{so_far}%{piece}"),
        }
    })
}
