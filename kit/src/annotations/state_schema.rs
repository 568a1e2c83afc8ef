//! Describes the app's state for the agent to read. Nothing is validated against it.

use serde_json::{Value, json};

use super::project::Project;
use super::types::{Kind, Type};

const MAX_REFERENCES: usize = 6;

/// Null unless the state is one object type.
pub fn describe(project: &mut Project, state: &Type) -> Value {
    fields(project, state, 0).map_or(Value::Null, |fields| json!({ "fields": fields }))
}

fn fields(project: &mut Project, object: &Type, depth: usize) -> Option<Value> {
    let [shape] = project.shapes(object).try_into().ok()?;
    if shape.unreadable.is_some() && shape.properties.is_empty() {
        return None;
    }
    let entries = shape.properties.iter().map(|property| {
        let described = value(project, &property.value, depth);
        (property.name.clone(), if property.optional { optional(described) } else { described })
    });
    Some(entries.collect())
}

fn value(project: &mut Project, of: &Type, depth: usize) -> Value {
    let described = match &*of.kind {
        _ if !project.step(of.place) => None,
        Kind::Primitive(name) => Some((*name).into()),
        Kind::Null => Some("null".into()),
        Kind::Literal(text @ Value::String(_)) => Some(json!({ "kind": "enum", "values": [text] })),
        Kind::Array { element, readonly: false } => {
            Some(json!({ "kind": "array", "of": value(project, element, depth) }))
        }
        Kind::Object { .. } | Kind::Interface(_) => {
            fields(project, of, depth).map(|fields| json!({ "kind": "object", "fields": fields }))
        }
        Kind::Union(members) => Some(union(project, members.iter().collect(), depth)),
        Kind::Reference { .. } | Kind::TypeOf(_) | Kind::KeyOf(_) | Kind::Indexed { .. }
            if depth < MAX_REFERENCES =>
        {
            project.expand(of).map(|target| value(project, &target, depth + 1))
        }
        _ => None,
    };
    described.unwrap_or_else(|| "unknown".into())
}

fn union(project: &mut Project, members: Vec<&Type>, depth: usize) -> Value {
    let without = |unwanted: fn(&Kind) -> bool| {
        let rest: Vec<_> = members.iter().copied().filter(|it| !unwanted(&it.kind)).collect();
        if rest.is_empty() || rest.len() == members.len() { None } else { Some(rest) }
    };
    if let [only] = members.as_slice() {
        return value(project, only, depth);
    }
    if let Some(defined) = without(|kind| matches!(kind, Kind::Undefined)) {
        return optional(union(project, defined, depth));
    }
    if let Some(present) = without(|kind| matches!(kind, Kind::Null)) {
        return nullable(union(project, present, depth));
    }
    let strings: Option<Vec<_>> = members
        .iter()
        .map(|it| match &*it.kind {
            Kind::Literal(Value::String(text)) => Some(text),
            _ => None,
        })
        .collect();
    match strings {
        Some(strings) => json!({ "kind": "enum", "values": strings }),
        None => {
            json!({ "kind": "union", "of": Value::from_iter(members.iter().map(|it| value(project, it, depth))) })
        }
    }
}

fn optional(described: Value) -> Value {
    if described["kind"] == "optional" { described } else { json!({ "kind": "optional", "of": described }) }
}

fn nullable(mut described: Value) -> Value {
    if described["kind"] == "optional" {
        return optional(nullable(described["of"].take()));
    }
    let mut members = match described["of"].as_array() {
        Some(members) => members.iter().filter(|it| *it != "null").cloned().collect(),
        None => vec![described],
    };
    members.push("null".into());
    json!({ "kind": "union", "of": members })
}
