//! Finds the app files, and refuses the names that no address could make safe.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use walkdir::{DirEntry, WalkDir};

use super::problem::{Report, is_line_break_or_c0};

const EXTENSIONS: [&str; 3] = [".ts", ".tsx", ".mts"];

pub struct Source {
    pub path: PathBuf,
    pub shown: String,
    /// The path below the folder, with `/` and without the extension.
    pub name: String,
}

/// The sound sources, in an order that does not depend on the file system.
pub fn discover(folder: &Path, report: &mut Report) -> anyhow::Result<Vec<Source>> {
    ensure!(
        folder.is_dir(),
        "there is no folder {}; name the one with your apps with --dir",
        folder.display()
    );
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let parts = entry.path().strip_prefix(folder)?.iter().map(|part| part.to_string_lossy());
                files.push((parts.collect::<Vec<_>>().join("/"), entry.into_path()));
            }
            Ok(_) => {}
            Err(error) if error.path().is_some_and(is_litter) => {}
            Err(error) => return Err(error).context("cannot list the apps"),
        }
    }
    files.sort();

    let mut sources = Vec::new();
    let mut owners = HashMap::new();
    for (relative, path) in files {
        let Some(name) = app_name(&relative) else { continue };
        let shown = path.display().to_string();
        let fault = match owners.insert(name.to_owned(), shown.clone()) {
            Some(other) => Some(format!("{other} is written to {name}.html too")),
            None if path.to_str().is_none() => Some("the name is not valid Unicode".to_owned()),
            None => name_fault(name).map(str::to_owned),
        };
        match fault {
            Some(fault) => report.error(&shown, format!("{fault}; rename the file")),
            None => sources.push(Source { path: std::path::absolute(path)?, shown, name: name.to_owned() }),
        }
    }
    ensure!(!owners.is_empty(), "no app (.ts, .tsx or .mts) was found in {}", folder.display());
    Ok(sources)
}

fn is_wanted(entry: &DirEntry) -> bool {
    entry.file_name() != "node_modules" && !is_litter(entry.path())
}

/// What Emacs and macOS leave beside a file, under its name.
fn is_litter(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| [b".#", b"._"].iter().any(|it| name.as_encoded_bytes().starts_with(*it)))
}

fn app_name(relative: &str) -> Option<&str> {
    let name = EXTENSIONS.iter().find_map(|extension| relative.strip_suffix(extension))?;
    let file = relative.rsplit('/').next()?;
    let skipped = file.starts_with('-')
        || [".d.ts", ".d.mts"].iter().any(|suffix| file.ends_with(suffix))
        || [".test.", ".spec."].iter().any(|infix| file.contains(infix));
    if skipped { None } else { Some(name) }
}

fn name_fault(name: &str) -> Option<&'static str> {
    let mut folders = name.split('/').rev().skip(1);
    Some(if name.contains(['#', '?']) {
        "`#` and `?` would end the path wherever it is used as a URL"
    } else if name.contains(is_line_break_or_c0) {
        "the name holds a control character or a line break"
    } else if name.contains('\\') {
        "a backslash separates folders on Windows"
    } else if name.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
        "without its extension the name is empty, `.` or `..`"
    } else if name.eq_ignore_ascii_case("manifest") {
        "its descriptor would overwrite manifest.json"
    } else if folders.any(|folder| folder.ends_with(".html") || folder.ends_with(".json")) {
        "its folder is named like an output file"
    } else {
        return None;
    })
}
