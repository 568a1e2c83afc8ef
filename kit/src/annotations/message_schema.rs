//! Describes the fields of a variant in the form that the browser validates against.

use std::collections::HashSet;
use std::mem::discriminant;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::project::Project;
use super::shapes::Shape;
use super::tags::Name;
use super::types::{Kind, Property, Tag, Type};
use super::variants::first;

const MAX_REFERENCES: usize = 5;
const UNKNOWN: &str = "unknown";
const NULLABLE: &str = "nullable";

pub struct MessageSchema<'a> {
    project: &'a mut Project,
    /// Each `@validates` that was written out, with the type of its field.
    pub validators: Vec<(Rc<Tag>, Type)>,
}

impl<'a> MessageSchema<'a> {
    pub fn new(project: &'a mut Project) -> Self {
        Self { project, validators: Vec::new() }
    }

    pub fn variant(&mut self, fields: &[Property]) -> Value {
        self.fields(fields.iter(), 0)
    }

    fn fields<'p>(&mut self, properties: impl Iterator<Item = &'p Property>, depth: usize) -> Value {
        properties.map(|property| (property.name.clone(), self.field(property, depth))).collect()
    }

    fn field(&mut self, property: &Property, depth: usize) -> Value {
        let mut alternatives = self.project.alternatives(&property.value);
        let before = alternatives.len();
        alternatives.retain(|(it, _)| !matches!(*it.kind, Kind::Undefined));
        let described = self.describe(&alternatives, depth);

        let mut extras = Map::new();
        if property.optional || alternatives.len() < before {
            extras.insert("optional".into(), true.into());
        }
        if let Some(should) = first(self.project, &property.tags, Name::Should) {
            extras.insert("priority".into(), "should".into());
            extras.insert("hint".into(), json!(should.arguments.first()));
        }
        match first(self.project, &property.tags, Name::Validates) {
            Some(validates) => {
                extras.insert("validates".into(), json!(validates.arguments.first()));
                self.validators.push((validates, property.value.clone()));
            }
            None if described == UNKNOWN => self.report_unchecked(property, &alternatives),
            None => {}
        }
        if extras.is_empty() {
            return described;
        }
        std::iter::once(("type".to_owned(), described)).chain(extras).collect()
    }

    /// Warns where the author would expect the field to be validated.
    fn report_unchecked(&mut self, property: &Property, alternatives: &[(Type, usize)]) {
        let cause = alternatives.iter().find_map(|(it, _)| {
            let Kind::Reference { name, .. } = &*it.kind else { return None };
            let origin = self.project.origin(it.place.file, name).filter(|it| it.starts_with('.'))?;
            Some(format!("no alias or interface `{name}` was found in \"{origin}\""))
        });
        if let Some(cause) = cause {
            let message = format!("field `{}` accepts any value, as {cause}; add @validates", property.name);
            self.project.findings.warn(property.value.place, message);
        }
    }

    fn describe(&mut self, alternatives: &[(Type, usize)], depth: usize) -> Value {
        let depth = depth + alternatives.iter().map(|(_, hops)| *hops).max().unwrap_or(0);
        let (nulls, types): (Vec<_>, Vec<_>) =
            alternatives.iter().map(|(it, _)| it).partition(|it| matches!(*it.kind, Kind::Null));
        let described = match types.as_slice() {
            _ if depth > MAX_REFERENCES => None,
            [only] => literals(&types).or_else(|| self.single(only, depth)),
            _ => literals(&types).or_else(|| self.tagged_union(&types, depth)),
        };
        match described {
            Some(of) if !nulls.is_empty() => json!({ "kind": NULLABLE, "of": of }),
            described => described.unwrap_or_else(|| UNKNOWN.into()),
        }
    }

    fn single(&mut self, only: &Type, depth: usize) -> Option<Value> {
        match &*only.kind {
            Kind::Primitive(name) => Some((*name).into()),
            Kind::Array { element, .. } => {
                let elements = self.project.alternatives(element);
                Some(json!({ "kind": "array", "element": self.describe(&elements, depth) }))
            }
            Kind::Object { .. } | Kind::Interface(_) => {
                let shape = self.project.shapes(only).pop()?;
                Some(json!({ "kind": "object", "shape": self.fields(shape.properties.iter(), depth) }))
            }
            Kind::Intersection(parts) => self.branded_primitive(parts),
            _ => None,
        }
    }

    fn branded_primitive(&mut self, parts: &[Type]) -> Option<Value> {
        let mut primitive = None;
        for shape in parts.iter().flat_map(|part| self.project.shapes(part)) {
            match shape.unreadable.as_ref().map(|it| &*it.kind) {
                Some(Kind::Primitive(name)) if primitive.is_none() => primitive = Some(*name),
                None if shape.properties.iter().all(|it| it.name.starts_with("__")) => {}
                _ => return None,
            }
        }
        primitive.map(Value::from)
    }

    fn tagged_union(&mut self, members: &[&Type], depth: usize) -> Option<Value> {
        let branches: Vec<_> = members.iter().flat_map(|it| self.project.shapes(it)).collect();
        let (key, values) = branches.first()?.properties.iter().find_map(|candidate| {
            Some((&candidate.name, self.distinct_strings(&branches, &candidate.name)?))
        })?;
        let variants: Value = std::iter::zip(values, &branches)
            .map(|(value, branch)| {
                (value, self.fields(branch.properties.iter().filter(|it| it.name != *key), depth))
            })
            .collect();
        Some(json!({ "kind": "discriminated-union", "discriminant": key, "variants": variants }))
    }

    /// The value of `key` in each branch, if each has one string of its own there.
    fn distinct_strings(&mut self, branches: &[Shape], key: &str) -> Option<Vec<String>> {
        let mut seen = HashSet::new();
        branches
            .iter()
            .map(|branch| {
                let [value] = self.project.strings(&branch.property(key)?.value)?.try_into().ok()?;
                let is_new = seen.insert(value.clone());
                if is_new { Some(value) } else { None }
            })
            .collect()
    }
}

/// LAP's schema has no way to say `T | null`, so what the assistant is sent has `"unknown"` there.
pub fn wire_form(exact: &Value) -> Value {
    match exact {
        Value::Object(_) if exact["kind"] == NULLABLE => UNKNOWN.into(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), wire_form(value))).collect()
        }
        _ => exact.clone(),
    }
}

fn literals(types: &[&Type]) -> Option<Value> {
    let mut values: Vec<&Value> = Vec::new();
    let mut seen = HashSet::new();
    for each in types {
        let Kind::Literal(value) = &*each.kind else { return None };
        if seen.insert(value) {
            values.push(value);
        }
    }
    let kind = discriminant(*values.first()?);
    let is_one_kind = values.iter().all(|value| discriminant(*value) == kind);
    if is_one_kind { Some(json!({ "enum": values })) } else { None }
}
