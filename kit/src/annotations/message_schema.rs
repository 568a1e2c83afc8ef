//! Describes the fields of a variant in the form that the browser validates against.

use std::collections::HashSet;
use std::mem::discriminant;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::project::Project;
use super::report::Place;
use super::shape::Shape;
use super::tags::Name;
use super::types::{Kind, Property, Tag, Type};
use super::variants::{Variant, first};

const MAX_REFERENCES: usize = 5;
/// For each variant. A package's types can be vast, and the assistant has to read the schema.
const MAX_PACKAGE_FIELDS: usize = 500;
const UNKNOWN: &str = "unknown";
const NULLABLE: &str = "nullable";

/// A type's description, or why it has none.
type Described = Result<Value, String>;

/// Where in a message the writer is.
#[derive(Clone)]
struct Position {
    /// The nearest field that the app's author wrote, and the path from its name down to here.
    place: Place,
    path: String,
    /// How many names were followed to get here.
    depth: usize,
    /// Whether a value here is taken care of, by a `@validates` or by `@humanOnly`.
    is_guarded: bool,
}

pub struct MessageSchema<'a> {
    project: &'a mut Project,
    /// Each `@validates` that was written out, with the type of its field.
    pub validators: Vec<(Rc<Tag>, Type)>,
    unchecked: Vec<Type>,
    package_fields: usize,
    warned: HashSet<Place>,
}

impl<'a> MessageSchema<'a> {
    pub fn new(project: &'a mut Project) -> Self {
        Self {
            project,
            validators: Vec::new(),
            unchecked: Vec::new(),
            package_fields: 0,
            warned: HashSet::new(),
        }
    }

    /// The variant's fields, and the types among them that the browser will not hold a value to.
    pub fn variant(&mut self, variant: &Variant) -> (Value, Vec<Type>) {
        let is_guarded = variant.has(Name::HumanOnly);
        self.project.reads_packages = !is_guarded;
        self.package_fields = 0;
        let describe = |field: &Property| {
            let top = Position { place: field.value.place, path: String::new(), depth: 0, is_guarded };
            (field.name.clone(), self.field(field, &top))
        };
        let fields = variant.fields.iter().map(describe).collect();
        (fields, std::mem::take(&mut self.unchecked))
    }

    fn field(&mut self, property: &Property, owner: &Position) -> Value {
        let tags = [property.tags.clone(), self.project.tags_of_indexed_property(&property.value)].concat();
        let validates = first(self.project, &tags, Name::Validates);
        let mut at = Position { is_guarded: owner.is_guarded || validates.is_some(), ..owner.clone() };
        if self.project.in_package(property.value.place) && !owner.path.is_empty() {
            self.package_fields += 1;
            at.path = format!("{}.{}", owner.path, property.name);
        } else {
            (at.place, at.path) = (property.value.place, property.name.clone());
        }

        let mut alternatives = self.project.alternatives(&property.value);
        let before = alternatives.len();
        alternatives.retain(|(it, _)| !matches!(*it.kind, Kind::Undefined));
        let described = self.describe(&property.value, &alternatives, at);

        let mut extras = Map::new();
        if property.optional || alternatives.len() < before {
            extras.insert("optional".into(), true.into());
        }
        if let Some(should) = first(self.project, &tags, Name::Should) {
            extras.insert("priority".into(), "should".into());
            extras.insert("hint".into(), json!(should.arguments.first()));
        }
        if let Some(validates) = validates {
            extras.insert("validates".into(), json!(validates.arguments.first()));
            self.validators.push((validates, property.value.clone()));
        }
        if extras.is_empty() {
            return described;
        }
        std::iter::once(("type".to_owned(), described)).chain(extras).collect()
    }

    fn describe(&mut self, written: &Type, alternatives: &[(Type, usize)], mut at: Position) -> Value {
        at.depth += alternatives.iter().map(|(_, hops)| *hops).max().unwrap_or(0);
        let (nulls, types): (Vec<_>, Vec<_>) =
            alternatives.iter().map(|(it, _)| it).partition(|it| matches!(*it.kind, Kind::Null));
        let described = match (literals(&types), types.as_slice()) {
            _ if at.depth > MAX_REFERENCES => {
                Err(format!("it is more than {MAX_REFERENCES} named types deep"))
            }
            (Some(literals), _) => Ok(literals),
            (None, [only]) => self.single(only, &at),
            (None, _) => self.combined(&types, &at),
        };
        match described {
            Ok(of) if !nulls.is_empty() => json!({ "kind": NULLABLE, "of": of }),
            Ok(described) => described,
            Err(cause) => {
                self.unchecked.push(written.clone());
                if !types.is_empty() && !types.iter().any(|it| matches!(*it.kind, Kind::Any)) {
                    self.warn(&at, "accepts any value", &cause);
                }
                UNKNOWN.into()
            }
        }
    }

    /// Warns once for each field that the author wrote.
    fn warn(&mut self, at: &Position, fault: &str, cause: &str) {
        if !at.is_guarded && self.warned.insert(at.place) {
            let message = format!("field `{}` {fault}, as {cause}; add @validates to check it", at.path);
            self.project.findings.warn(at.place, message);
        }
    }

    fn single(&mut self, only: &Type, at: &Position) -> Described {
        match &*only.kind {
            Kind::Primitive(name) => Ok((*name).into()),
            Kind::Array { element, .. } => {
                let elements = self.project.alternatives(element);
                let inside = Position { path: format!("{}[]", at.path), ..at.clone() };
                Ok(json!({ "kind": "array", "element": self.describe(element, &elements, inside) }))
            }
            Kind::Object { .. } | Kind::Interface(_) => match self.project.shapes(only).pop() {
                Some(shape) => self.object(&shape, at),
                None => Err(self.project.why_unreadable(only)),
            },
            Kind::Intersection(_) => self.combined(&[only], at),
            _ => Err(self.project.why_unreadable(only)),
        }
    }

    /// A union, or an intersection.
    fn combined(&mut self, members: &[&Type], at: &Position) -> Described {
        let shapes: Vec<_> = members.iter().flat_map(|it| self.project.shapes(it)).collect();
        if let Some(primitive) = common_primitive(&shapes) {
            return Ok(primitive.into());
        }
        if let [shape] = shapes.as_slice() {
            return match &shape.unreadable {
                Some(part) => Err(self.project.why_unreadable(part)),
                None => self.object(shape, at),
            };
        }
        if let Some(described) = self.tagged_union(&shapes, at) {
            return described;
        }
        Err(match shapes.iter().find(|it| matches!(it.kind(), Some(Kind::Reference { .. }))) {
            Some(Shape { unreadable: Some(part), .. }) => self.project.why_unreadable(part),
            _ => "a union must be of one kind of literal, or of objects that a string tells apart".to_owned(),
        })
    }

    fn object(&mut self, shape: &Shape, at: &Position) -> Described {
        if self.project.in_package(shape.place) {
            // An instance, such as a date, travels in a codec's form and not as its properties.
            let has_methods = (shape.open && shape.others.is_empty())
                || shape.properties.iter().any(|it| matches!(*it.value.kind, Kind::Function(_)));
            if has_methods {
                return Err("its type, from a package, is not plain data".to_owned());
            }
        }
        self.check_size(std::slice::from_ref(shape))?;
        Ok(json!({ "kind": "object", "shape": self.fields(shape, None, at) }))
    }

    fn check_size(&self, shapes: &[Shape]) -> Result<(), String> {
        let properties = shapes.iter().flat_map(|shape| &shape.properties);
        let added = properties.filter(|it| self.project.in_package(it.value.place)).count();
        if added > 0 && self.package_fields + added > MAX_PACKAGE_FIELDS {
            return Err(format!(
                "the variant would have more than {MAX_PACKAGE_FIELDS} fields from packages"
            ));
        }
        Ok(())
    }

    fn fields(&mut self, shape: &Shape, discriminant: Option<&str>, at: &Position) -> Value {
        if let Some(part) = &shape.unreadable {
            let cause = self.project.why_unreadable(part);
            self.warn(at, "is only partly checked", &cause);
        }
        if shape.others.iter().any(|it| !matches!(*it.kind, Kind::Any)) {
            self.warn(at, "is only partly checked", "the schema has no form for an index signature");
        }
        self.unchecked.extend(shape.unreadable.iter().chain(&shape.others).cloned());
        let properties = shape.properties.iter().filter(|it| Some(it.name.as_str()) != discriminant);
        properties.map(|property| (property.name.clone(), self.field(property, at))).collect()
    }

    /// None if no property tells the branches apart.
    fn tagged_union(&mut self, branches: &[Shape], at: &Position) -> Option<Described> {
        let (key, values) = branches.first()?.properties.iter().find_map(|candidate| {
            Some((&candidate.name, self.distinct_strings(branches, &candidate.name)?))
        })?;
        Some(self.check_size(branches).map(|()| {
            let variants: Value = std::iter::zip(values, branches)
                .map(|(value, branch)| (value, self.fields(branch, Some(key), at)))
                .collect();
            json!({ "kind": "discriminated-union", "discriminant": key, "variants": variants })
        }))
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

/// The primitive that every shape is, be it a literal or branded as in `string & { __brand: 'id' }`.
fn common_primitive(shapes: &[Shape]) -> Option<&'static str> {
    let primitive = |shape: &Shape| {
        let is_brand = shape.properties.iter().all(|it| it.name.starts_with("__"));
        if is_brand { shape.kind()?.primitive() } else { None }
    };
    let first = primitive(shapes.first()?)?;
    if shapes.iter().all(|shape| primitive(shape) == Some(first)) { Some(first) } else { None }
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
