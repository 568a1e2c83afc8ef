//! One alternative of a type, with what it inherits filled in.

use super::report::Place;
use super::types::{Kind, Property, Tags, Type};

/// One object that a type can be.
#[derive(Clone)]
pub struct Shape {
    pub place: Place,
    pub properties: Vec<Property>,
    /// Nearest first: the object's own, then those of each alias and group around it.
    pub tags: Tags,
    /// Whether it may have properties that we cannot see.
    pub open: bool,
    /// The types of its index signatures.
    pub others: Vec<Type>,
    /// The part that is not an object type that we can read, if any.
    pub unreadable: Option<Type>,
}

impl Shape {
    pub fn empty(place: Place) -> Self {
        Self {
            place,
            properties: Vec::new(),
            tags: Vec::new(),
            open: false,
            others: Vec::new(),
            unreadable: None,
        }
    }

    /// The kind of the part that is not an object: a literal, an array and so on.
    pub fn kind(&self) -> Option<&Kind> {
        self.unreadable.as_ref().map(|it| &*it.kind)
    }

    pub fn into_type(self) -> Type {
        let Self { place, properties, tags, open, others, unreadable } = self;
        let has_properties = !properties.is_empty();
        let object = Type::new(Kind::Object { properties, open, others }, place);
        let whole = match unreadable {
            None => object,
            Some(part) if has_properties => Type::new(Kind::Intersection(vec![part, object]), place),
            Some(part) => part,
        };
        Type { tags, ..whole }
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    pub fn extended(mut self, other: &Self) -> Self {
        for added in &other.properties {
            let Some(existing) = self.properties.iter_mut().find(|it| it.name == added.name) else {
                self.properties.push(added.clone());
                continue;
            };
            // A bare `string` never narrows what is already there.
            if !matches!(*added.value.kind, Kind::Primitive(_)) {
                existing.value = added.value.clone();
            }
            existing.optional &= added.optional;
            existing.tags = [&*added.tags, &*existing.tags].concat();
        }
        self.tags = [&*other.tags, &*self.tags].concat();
        self.open |= other.open;
        self.others.extend_from_slice(&other.others);
        self.unreadable = match (self.unreadable, &other.unreadable) {
            (Some(own), Some(added)) => Some(Type::new(Kind::Opaque(vec![own, added.clone()]), self.place)),
            (own, added) => own.or_else(|| added.clone()),
        };
        self
    }
}
