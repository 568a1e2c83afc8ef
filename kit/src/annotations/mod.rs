//! Reads an app's message and state types, and the tags in their comments, into what the browser client needs.

mod arguments;
mod audit;
mod builtins;
mod carried;
mod comments;
mod evaluate;
mod hash;
mod lower;
mod message_schema;
mod operators;
pub mod output;
mod predicate;
mod predicate_reads;
mod project;
mod report;
mod shape;
mod state_schema;
mod tags;
mod types;
mod variants;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use message_schema::{MessageSchema, wire_form};
use project::{Extents, Project};
use report::Place;
pub use report::{Diagnostic, Severity};
use tags::Name;
use types::{DISCRIMINANT, Type};

const DEFAULT_STATE: &str = "State";

/// The names of the types to describe.
#[derive(Clone, Copy)]
pub struct Roots<'a> {
    pub message: &'a str,
    /// When none is named, `State` is described if there is one.
    pub state: Option<&'a str>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Schema {
    pub msg_schema: Value,
    pub state_schema: Value,
    pub annotations: Value,
    pub schema_hash: String,
    /// The variants with a nullable field, which the browser validates more exactly than `msg_schema` can say.
    #[serde(skip)]
    exact_variants: Value,
    #[serde(skip)]
    route_gates: BTreeSet<String>,
    #[serde(skip)]
    validators: BTreeSet<String>,
}

#[derive(Debug)]
pub struct Extraction {
    /// Absent exactly when one of the diagnostics is an error.
    pub schema: Option<Schema>,
    pub diagnostics: Vec<Diagnostic>,
    /// Every file that the result depends on.
    pub files: Vec<PathBuf>,
}

pub fn extract_file(path: &Path, roots: Roots) -> anyhow::Result<Extraction> {
    Ok(extract(path, &project::read_source(path)?, roots))
}

/// Takes `source` as the text of `path`, and reads from disk only what it imports.
pub fn extract(path: &Path, source: &str, roots: Roots) -> Extraction {
    let mut project = Project::new();
    let real_path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    project.add(real_path, path.display().to_string(), source);
    let schema = describe(&mut project, roots);
    let diagnostics = project.diagnostics();
    let only_warnings = diagnostics.iter().all(|it| it.severity == Severity::Warning);
    Extraction {
        schema: if only_warnings { schema } else { None },
        diagnostics,
        files: project.files.into_iter().map(|file| file.path).collect(),
    }
}

fn describe(project: &mut Project, roots: Roots) -> Option<Schema> {
    let message = required_root(project, roots.message, "--type")?;
    let variants = variants::collect(project, &message);
    if variants.is_empty() {
        let name = roots.message;
        project.findings.error(message.place, format!("`{name}` has no variant such as {{ type: 'save' }}"));
    }
    let annotations: Value = variants.iter().map(|it| (it.name.clone(), it.annotation(project))).collect();
    let mut writer = MessageSchema::new(project);
    let (exact, unchecked): (Vec<_>, Vec<_>) = variants.iter().map(|it| writer.variant(it)).unzip();
    let exact: Vec<_> = variants.iter().map(|it| it.name.clone()).zip(exact).collect();
    let wire: Value = exact.iter().map(|(name, fields)| (name.clone(), wire_form(fields))).collect();
    let exact_variants = exact.into_iter().filter(|(name, fields)| wire[name] != *fields).collect();
    let msg_schema = json!({ "discriminant": DISCRIMINANT, "variants": wire });
    let validated_fields = writer.validators;
    let message_parts = std::mem::take(&mut project.reading);

    let mut payload_parts = Extents::default();
    for (variant, unchecked) in variants.iter().zip(&unchecked) {
        carried::check(project, variant, unchecked, &mut payload_parts);
    }
    let (mut route_gates, mut validators) = (BTreeSet::new(), BTreeSet::new());
    project.reads_packages = true;
    for (tag, field) in &validated_fields {
        predicate_reads::check_against(project, tag, field);
        validators.extend(tag.arguments.first().cloned());
    }

    // Nothing is validated against the state's schema, and a package's types can be vast.
    project.reads_packages = false;
    let state = match roots.state {
        Some(name) => Some(required_root(project, name, "--state")?),
        None => root(project, DEFAULT_STATE),
    };
    let state_schema = state.as_ref().map_or(Value::Null, |state| state_schema::describe(project, state));
    for variant in &variants {
        let Some(gate) = variants::first(project, &variant.tags, Name::RouteGated) else { continue };
        if let Some(state) = &state {
            predicate_reads::check_against(project, &gate, state);
        }
        route_gates.extend(gate.arguments.first().cloned());
    }
    let scope = audit::Scope { name: roots.message, file: message.place.file, message_parts, payload_parts };
    audit::unused_tags(project, &scope);
    audit::package_tags(project, &scope);

    let schema_hash = hash::schema_hash(&msg_schema, &state_schema, &annotations);
    Some(Schema {
        msg_schema,
        state_schema,
        annotations,
        schema_hash,
        exact_variants,
        route_gates,
        validators,
    })
}

fn root(project: &mut Project, name: &str) -> Option<Type> {
    let declaration = project.root(name)?;
    Some(project.instantiate(&declaration, &[]))
}

fn required_root(project: &mut Project, name: &str, flag: &str) -> Option<Type> {
    let found = root(project, name);
    // A file that does not parse declares nothing, and that has been said.
    if found.is_none() && project.findings.all.iter().all(|(_, severity, _)| *severity == Severity::Warning) {
        let message =
            format!("no type `{name}` is declared in or imported into this file; name yours with {flag}");
        project.findings.error(Place { file: 0, offset: 0 }, message);
    }
    found
}
