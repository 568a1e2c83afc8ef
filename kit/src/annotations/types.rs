//! The part of TypeScript's type language that schemas are made from, free of the parser's arena.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::report::Place;
use super::tags::Name;

#[derive(Debug)]
pub struct Tag {
    pub name: Name,
    pub arguments: Vec<String>,
    pub place: Place,
    /// Set once the tag has had its effect or has been complained about. The rest are reported at the end.
    pub settled: Cell<bool>,
}

pub type Tags = Vec<Rc<Tag>>;

#[derive(Clone)]
pub struct Type {
    pub kind: Rc<Kind>,
    pub place: Place,
    pub tags: Tags,
}

pub enum Kind {
    /// `string`, `number` or `boolean`.
    Primitive(&'static str),
    Null,
    Undefined,
    Never,
    Literal(Value),
    Array {
        element: Type,
        readonly: bool,
    },
    /// `open` when it may have properties besides those listed.
    Object {
        properties: Vec<Property>,
        open: bool,
    },
    /// The parents, then the body.
    Interface(Vec<Type>),
    Intersection(Vec<Type>),
    Union(Vec<Type>),
    /// A name, dotted if qualified, to be looked up from the file of its place.
    Reference {
        name: String,
        arguments: Vec<Type>,
    },
    /// Anything else, with the types that a value of it may contain.
    Opaque(Vec<Type>),
}

#[derive(Clone)]
pub struct Property {
    pub name: String,
    pub optional: bool,
    pub value: Type,
    pub tags: Tags,
}

pub struct Declaration {
    /// Type parameters and their defaults.
    pub parameters: Vec<(String, Option<Type>)>,
    pub body: Type,
    pub extent: Range<u32>,
}

#[derive(Clone)]
pub struct Link {
    /// The module specifier, or none for a name in the same file.
    pub from: Option<String>,
    /// The name over there, or none for the whole module as a namespace.
    pub name: Option<String>,
}

#[derive(Default)]
pub struct Module {
    pub declarations: HashMap<String, Rc<Declaration>>,
    pub imports: HashMap<String, Link>,
    pub exports: HashMap<String, Link>,
    pub star_exports: Vec<String>,
    pub tags: Tags,
}

impl Type {
    pub fn new(kind: Kind, place: Place) -> Self {
        Self { kind: Rc::new(kind), place, tags: Vec::new() }
    }

    pub fn children(&self) -> Vec<&Type> {
        match &*self.kind {
            Kind::Array { element, .. } => vec![element],
            Kind::Object { properties, .. } => properties.iter().map(|property| &property.value).collect(),
            Kind::Interface(parts)
            | Kind::Intersection(parts)
            | Kind::Union(parts)
            | Kind::Opaque(parts)
            | Kind::Reference { arguments: parts, .. } => parts.iter().collect(),
            Kind::Primitive(_) | Kind::Null | Kind::Undefined | Kind::Never | Kind::Literal(_) => Vec::new(),
        }
    }

    /// A copy with each type parameter replaced by its argument.
    pub fn with(&self, bindings: &HashMap<&str, Type>) -> Self {
        let all = |types: &[Type]| types.iter().map(|each| each.with(bindings)).collect();
        let kind = match &*self.kind {
            _ if bindings.is_empty() => return self.clone(),
            Kind::Reference { name, arguments } => match bindings.get(name.as_str()) {
                Some(bound) => return Self { tags: [&*bound.tags, &*self.tags].concat(), ..bound.clone() },
                None => Kind::Reference { name: name.clone(), arguments: all(arguments) },
            },
            Kind::Array { element, readonly } => {
                Kind::Array { element: element.with(bindings), readonly: *readonly }
            }
            Kind::Object { properties, open } => {
                let bind = |each: &Property| Property { value: each.value.with(bindings), ..each.clone() };
                Kind::Object { properties: properties.iter().map(bind).collect(), open: *open }
            }
            Kind::Interface(parts) => Kind::Interface(all(parts)),
            Kind::Intersection(parts) => Kind::Intersection(all(parts)),
            Kind::Union(parts) => Kind::Union(all(parts)),
            Kind::Opaque(parts) => Kind::Opaque(all(parts)),
            Kind::Primitive(_) | Kind::Null | Kind::Undefined | Kind::Never | Kind::Literal(_) => {
                return self.clone();
            }
        };
        Self { kind: Rc::new(kind), ..self.clone() }
    }
}
