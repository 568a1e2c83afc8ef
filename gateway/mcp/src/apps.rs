//! MCP Apps: packed `ui://` views, read whole at start-up, so that no request ever names a file.

use std::{
    fs,
    path::{Component, Path},
};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

pub const MIME_TYPE: &str = "text/html;profile=mcp-app";
/// The views that tools have unless a realm says otherwise.
pub const DEFAULT_VIEWS: [(&str, &str); 2] =
    [("observe", "ui://lapgate/observe"), ("send_message", "ui://lapgate/send-message")];

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../assets/views");
const MANIFEST: &str = "manifest.json";
const MAX_FILE_BYTES: u64 = 8 * 1024 * 1024;

#[derive(Deserialize)]
struct Entry {
    name: String,
    uri: String,
    html: String,
    descriptor: String,
}

pub struct App {
    name: String,
    pub uri: String,
    /// Its entry in `resources/list`.
    pub listing: Value,
    /// The result of `resources/read`.
    pub contents: String,
}

/// The user's own come first, so they win a name or an address that a built-in view has too.
pub struct Apps(Vec<App>);

fn parse<T: DeserializeOwned>(name: &str, read: &impl Fn(&str) -> Result<String>) -> Result<T> {
    serde_json::from_str(read(name)?.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{name} is not as lapgate-kit writes it"))
}

fn read_all(read: impl Fn(&str) -> Result<String>) -> Result<Vec<App>> {
    let mut apps = Vec::<App>::new();
    for Entry { name, uri, html, descriptor } in parse::<Vec<Entry>>(MANIFEST, &read)? {
        ensure!(uri.starts_with("ui://"), "{MANIFEST}: the address {uri:?} does not start with ui://");
        ensure!(
            apps.iter().all(|app| app.uri != uri && app.name != name),
            "{MANIFEST}: {name:?} ({uri}) is listed twice"
        );
        let mut listing: Map<String, Value> = parse(&descriptor, &read)?;
        ensure!(
            listing.get("uri") == Some(&json!(uri)),
            "{descriptor} and {MANIFEST} give different addresses"
        );
        listing.entry("name").or_insert(json!(name));
        listing.insert("mimeType".into(), json!(MIME_TYPE));
        let meta = listing.get("_meta").cloned().unwrap_or(json!({}));
        let text = read(&html)?;
        let content = json!({ "uri": uri, "mimeType": MIME_TYPE, "text": text.trim_start_matches('\u{feff}'), "_meta": meta });
        apps.push(App {
            name,
            uri,
            listing: listing.into(),
            contents: json!({ "contents": [content] }).to_string(),
        });
    }
    Ok(apps)
}

fn read_within(folder: &Path, name: &str) -> Result<String> {
    let is_inside =
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    ensure!(is_inside, "{MANIFEST} names {name:?}, which is outside the folder");
    let (path, unreadable) = (folder.join(name), || format!("cannot read {name}"));
    ensure!(
        fs::metadata(&path).with_context(unreadable)?.len() <= MAX_FILE_BYTES,
        "{name} is larger than 8 MiB"
    );
    fs::read_to_string(path).with_context(unreadable)
}

impl Apps {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut apps = Vec::new();
        if let Some(folder) = folder {
            ensure!(folder.is_dir(), "--apps {}: there is no such folder", folder.display());
            if folder.join(MANIFEST).exists() {
                apps = read_all(|name| read_within(folder, name))
                    .with_context(|| format!("--apps {}", folder.display()))?;
            } else {
                tracing::warn!(folder = %folder.display(), "--apps has no {MANIFEST}; run `lapgate-kit mcp-app build`");
            }
        }
        let embedded = |name: &str| {
            Ok(BUILT_IN
                .get_file(name)
                .and_then(|file| file.contents_utf8())
                .context("a built-in view is missing")?
                .into())
        };
        let mut built_in = read_all(embedded)?;
        built_in.retain(|view| apps.iter().all(|app| app.uri != view.uri));
        apps.append(&mut built_in);
        Ok(Self(apps))
    }

    pub fn iter(&self) -> impl Iterator<Item = &App> {
        self.0.iter()
    }

    /// The address of the view with this address or manifest name.
    pub fn resolve(&self, view: &str) -> Result<&str> {
        let found = self.iter().find(|app| app.uri == view || app.name == view).map(|app| app.uri.as_str());
        found.with_context(|| {
            let known: Vec<_> = self.iter().map(|app| format!("{} ({})", app.name, app.uri)).collect();
            format!(
                "there is no view {view:?}; pass its folder as --apps, or choose from: {}",
                known.join(", ")
            )
        })
    }
}
