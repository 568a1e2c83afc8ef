//! Writes packed apps to a folder, and clears away what the previous build put there.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

use super::App;
use crate::files;

const MANIFEST: &str = "manifest.json";

#[derive(Deserialize, Serialize)]
struct Entry {
    name: String,
    uri: String,
    html: String,
    descriptor: String,
}

pub fn write(apps: &[App], out: &Path) -> anyhow::Result<()> {
    let mut contents = BTreeMap::new();
    let mut manifest = Vec::new();
    for App { name, document, .. } in apps {
        let (html, descriptor) = (format!("{name}.html"), format!("{name}.json"));
        contents.insert(html.clone(), document.html.clone());
        contents.insert(descriptor.clone(), files::json_text(&document.descriptor)?);
        manifest.push(Entry { name: name.clone(), uri: document.descriptor.uri.clone(), html, descriptor });
    }
    let previous = previous_files(out)?;
    for path in contents.keys().map(|name| out.join(name)) {
        if let Some(file) = path.ancestors().skip(1).find(|it| it.is_file()) {
            bail!("{} is in the way; remove it", file.display());
        }
        ensure!(!path.is_dir(), "{} is in the way; remove it", path.display());
    }

    // The manifest goes last, so that a reader never finds it naming a file that is not there.
    let manifest = (MANIFEST.to_owned(), files::json_text(&manifest)?);
    let in_order: Vec<_> = contents.iter().chain([(&manifest.0, &manifest.1)]).collect();
    replace(out, &in_order).with_context(|| format!("cannot write to {}", out.display()))?;

    for stale in previous.iter().filter(|name| !contents.contains_key(*name)).map(Path::new) {
        // Failure means that it is gone already, or that the folder still holds something.
        let _ = std::fs::remove_file(out.join(stale));
        for folder in stale.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()) {
            let _ = std::fs::remove_dir(out.join(folder));
        }
    }
    Ok(())
}

/// Writes everything aside first, so that a full disk leaves the previous build whole.
fn replace(out: &Path, contents: &[(&String, &String)]) -> std::io::Result<()> {
    std::fs::create_dir_all(out)?;
    let staging = tempfile::tempdir_in(out)?;
    for (name, text) in contents {
        files::write(&staging.path().join(name), text)?;
    }
    for (name, _) in contents {
        let target = out.join(name);
        std::fs::create_dir_all(target.parent().unwrap_or(out))?;
        std::fs::rename(staging.path().join(name), target)?;
    }
    Ok(())
}

fn previous_files(out: &Path) -> anyhow::Result<Vec<String>> {
    let path = out.join(MANIFEST);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let entries: Vec<Entry> = files::read_json(&path).with_context(|| {
        format!("{} is not a manifest of MCP Apps; remove it or choose another --out", path.display())
    })?;
    let is_inside = |name: &String| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
    Ok(entries.into_iter().flat_map(|entry| [entry.html, entry.descriptor]).filter(is_inside).collect())
}
