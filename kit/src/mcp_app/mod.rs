//! Packs MCP Apps: each a single, data-free HTML document with a `ui://` address.

mod address;
mod containment;
mod css;
mod definition;
mod document;
mod load;
mod loader;
mod origins;
pub mod output;
pub mod preview;
mod problem;
mod scripts;
mod sources;

use std::collections::HashMap;
use std::path::Path;

use address::Package;
pub use definition::Definition;
pub use document::Document;
use problem::Notes;
pub use problem::Report;
use sources::Source;

pub struct App {
    /// The path below the output folder, without an extension.
    pub name: String,
    pub document: Document,
    sample: Option<definition::Sample>,
}

/// Packs every app in `folder`, in memory. The apps are of use only if the report has no errors.
pub fn pack(folder: &Path) -> anyhow::Result<(Vec<App>, Report)> {
    let mut report = Report::default();
    let sources = sources::discover(folder, &mut report)?;
    let package = Package::around(folder)?;
    let loaded = loader::load_all(&sources, &package.root)?;

    let mut apps = Vec::new();
    let mut addresses = HashMap::new();
    for (source, definition) in sources.iter().zip(loaded) {
        let mut notes = Notes::default();
        match definition {
            Ok(definition) => apps.push(pack_one(source, definition, &package, &mut addresses, &mut notes)),
            Err(fault) => notes.errors.push(fault),
        }
        report.add(&source.shown, notes);
    }
    Ok((apps, report))
}

fn pack_one<'s>(
    source: &'s Source,
    definition: Definition,
    package: &Package,
    addresses: &mut HashMap<String, &'s str>,
    notes: &mut Notes,
) -> App {
    let uri = match &definition.uri {
        Some(uri) => Ok(uri.clone()),
        None => package.address_of(&source.name),
    };
    match uri.as_deref().map_err(String::clone).and_then(address::canonical) {
        Ok(canonical) => {
            if let Some(other) = addresses.insert(canonical.clone(), &source.shown) {
                notes
                    .errors
                    .push(format!("its address {canonical} is also that of {other}; give one another `uri`"));
            }
        }
        Err(fault) => notes.errors.push(fault),
    }
    let document = document::assemble(&definition, &uri.unwrap_or_default(), notes);
    App { name: source.name.clone(), document, sample: definition.sample }
}

/// Packs one app that has no file, and so must have a `uri`.
pub fn pack_definition(definition: &Definition) -> (Document, Notes) {
    let mut notes = Notes::default();
    let uri = definition.uri.as_deref();
    let missing =
        || "the app has no address; set `uri` in its definition, or pass { uri } as an option".to_owned();
    notes.errors.extend(uri.ok_or_else(missing).and_then(address::canonical).err());
    (document::assemble(definition, uri.unwrap_or_default(), &mut notes), notes)
}
