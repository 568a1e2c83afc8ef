//! The part of TypeScript's type language that schemas are made from, free of the parser's arena.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::report::Place;
use super::tags::Name;

pub const DISCRIMINANT: &str = "type";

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
    /// Written as `unknown` or `any`.
    Any,
    Literal(Value),
    Array {
        element: Type,
        readonly: bool,
    },
    /// `fixed` when each element is at its own index: none is optional or spread.
    Tuple {
        elements: Vec<Type>,
        fixed: bool,
    },
    /// `open` when it may have properties besides those listed. `others` are the types of its index signatures.
    Object {
        properties: Vec<Property>,
        open: bool,
        others: Vec<Type>,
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
    /// `typeof name`.
    TypeOf(String),
    KeyOf(Type),
    /// `object[index]`.
    Indexed {
        object: Type,
        index: Type,
    },
    /// The types of its parameters and its result.
    Function(Vec<Type>),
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
    pub file: usize,
    /// Its text with the comments above it. An interface may be declared in several places.
    pub extents: Vec<Range<u32>>,
}

/// A type and a value may have the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Type,
    Value,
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
    /// A name in a namespace is dotted, here and in `imports`.
    pub declarations: HashMap<(Space, String), Rc<Declaration>>,
    pub imports: HashMap<String, Link>,
    pub exports: HashMap<String, Link>,
    pub star_exports: Vec<String>,
    /// The name in `export = name`.
    pub assigned_export: Option<String>,
    /// The extent of each namespace and the prefix of the names in it, inner ones first.
    pub namespaces: Vec<(Range<u32>, String)>,
    pub tags: Tags,
}

impl Kind {
    /// The primitive that this is, or is a literal of.
    pub fn primitive(&self) -> Option<&'static str> {
        match self {
            Self::Primitive(name) => Some(name),
            Self::Literal(Value::String(_)) => Some("string"),
            Self::Literal(Value::Number(_)) => Some("number"),
            Self::Literal(Value::Bool(_)) => Some("boolean"),
            _ => None,
        }
    }
}

impl Property {
    pub fn required(name: String, value: Type) -> Self {
        Self { name, optional: false, value, tags: Vec::new() }
    }
}

impl Module {
    /// The full names that `name` may mean at `offset`, nearest first.
    pub fn qualify(&self, offset: u32, name: &str) -> Vec<String> {
        let around = self.namespaces.iter().filter(|(extent, _)| extent.contains(&offset));
        around.map(|(_, prefix)| format!("{prefix}{name}")).chain([name.to_owned()]).collect()
    }

    /// The import that a dotted name starts with, and the rest of the name from its dot.
    pub fn import_of<'a>(&self, name: &'a str) -> Option<(&Link, &'a str)> {
        let mut ends = name.match_indices('.').map(|(index, _)| index).chain([name.len()]);
        ends.find_map(|end| Some((self.imports.get(&name[..end])?, &name[end..])))
    }
}

impl Type {
    pub fn new(kind: Kind, place: Place) -> Self {
        Self { kind: Rc::new(kind), place, tags: Vec::new() }
    }

    /// The types that a value of this one may be made from.
    pub fn children(&self) -> Vec<&Type> {
        match &*self.kind {
            Kind::Array { element, .. } => vec![element],
            Kind::Object { properties, others, .. } => {
                properties.iter().map(|property| &property.value).chain(others).collect()
            }
            Kind::Indexed { object, .. } => vec![object],
            Kind::Interface(parts)
            | Kind::Intersection(parts)
            | Kind::Union(parts)
            | Kind::Opaque(parts)
            | Kind::Function(parts)
            | Kind::Tuple { elements: parts, .. }
            | Kind::Reference { arguments: parts, .. } => parts.iter().collect(),
            Kind::Primitive(_)
            | Kind::Null
            | Kind::Undefined
            | Kind::Never
            | Kind::Any
            | Kind::Literal(_)
            | Kind::TypeOf(_)
            | Kind::KeyOf(_) => Vec::new(),
        }
    }

    /// Every tag that is written inside this type, without following names.
    pub fn tags_within(&self) -> Tags {
        let mut tags = self.tags.clone();
        if let Kind::Object { properties, .. } = &*self.kind {
            tags.extend(properties.iter().flat_map(|property| property.tags.clone()));
        }
        tags.extend(self.children().into_iter().flat_map(Self::tags_within));
        tags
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
            Kind::Object { properties, open, others } => {
                let bind = |each: &Property| Property { value: each.value.with(bindings), ..each.clone() };
                Kind::Object {
                    properties: properties.iter().map(bind).collect(),
                    open: *open,
                    others: all(others),
                }
            }
            Kind::Interface(parts) => Kind::Interface(all(parts)),
            Kind::Intersection(parts) => Kind::Intersection(all(parts)),
            Kind::Union(parts) => Kind::Union(all(parts)),
            Kind::Opaque(parts) => Kind::Opaque(all(parts)),
            Kind::Function(parts) => Kind::Function(all(parts)),
            Kind::Tuple { elements, fixed } => Kind::Tuple { elements: all(elements), fixed: *fixed },
            Kind::KeyOf(object) => Kind::KeyOf(object.with(bindings)),
            Kind::Indexed { object, index } => {
                Kind::Indexed { object: object.with(bindings), index: index.with(bindings) }
            }
            Kind::Primitive(_)
            | Kind::Null
            | Kind::Undefined
            | Kind::Never
            | Kind::Any
            | Kind::Literal(_)
            | Kind::TypeOf(_) => {
                return self.clone();
            }
        };
        Self { kind: Rc::new(kind), ..self.clone() }
    }
}
