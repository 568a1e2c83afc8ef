//! Evaluates a type just far enough to see its alternatives and their properties.

use serde_json::Value;

use super::project::Project;
use super::report::Place;
use super::tags::Name;
use super::types::{Kind, Property, Tags, Type};

/// Only a circular type, which TypeScript refuses too, comes near this.
const MAX_ALIAS_DEPTH: usize = 100;

/// One object that a type can be.
#[derive(Clone)]
pub struct Shape {
    pub place: Place,
    pub properties: Vec<Property>,
    /// Nearest first: the object's own, then those of each alias and group around it.
    pub tags: Tags,
    /// Whether it may have properties that we cannot see.
    pub open: bool,
    /// The part that is not an object type that we can read, if any.
    pub unreadable: Option<Type>,
}

impl Shape {
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    fn extended(mut self, other: &Self) -> Self {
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
        self.unreadable = self.unreadable.or_else(|| other.unreadable.clone());
        self
    }
}

impl Project {
    /// The members of a union, through aliases and nested unions, each with how many aliases led to it.
    pub fn alternatives(&mut self, of: &Type) -> Vec<(Type, usize)> {
        let mut found = Vec::new();
        let mut pending = vec![(of.clone(), 0)];
        while let Some((next, hops)) = pending.pop() {
            if !self.may_descend(&next, hops) {
                break;
            }
            match &*next.kind {
                Kind::Never => {}
                Kind::Union(members) => pending.extend(members.iter().rev().map(|it| (it.clone(), hops))),
                _ => match self.expand(&next) {
                    Some(target) => pending.push((target, hops + 1)),
                    None => found.push((next, hops)),
                },
            }
        }
        found
    }

    /// The strings that a type can be, if it can be nothing else.
    pub fn strings(&mut self, of: &Type) -> Option<Vec<String>> {
        let text = |(it, _): (Type, _)| match &*it.kind {
            Kind::Literal(Value::String(text)) => Some(text.clone()),
            _ => None,
        };
        self.alternatives(of).into_iter().map(text).collect()
    }

    pub fn shapes(&mut self, of: &Type) -> Vec<Shape> {
        self.shapes_within(of, 0)
    }

    fn shapes_within(&mut self, of: &Type, hops: usize) -> Vec<Shape> {
        if !self.may_descend(of, hops) {
            return Vec::new();
        }
        let empty = Shape {
            place: of.place,
            properties: Vec::new(),
            tags: Vec::new(),
            open: false,
            unreadable: None,
        };
        let mut shapes = match &*of.kind {
            Kind::Never => Vec::new(),
            Kind::Object { properties, open } => {
                vec![Shape { properties: properties.clone(), open: *open, ..empty }]
            }
            Kind::Union(members) => members.iter().flat_map(|it| self.shapes_within(it, hops)).collect(),
            Kind::Interface(parts) | Kind::Intersection(parts) => {
                parts.iter().fold(vec![empty], |so_far, part| self.combine(&so_far, part, hops))
            }
            _ => match self.expand(of) {
                Some(target) => return self.shapes_within(&target, hops + 1),
                None => vec![Shape { open: true, unreadable: Some(of.clone()), ..empty }],
            },
        };
        // What restricts a group restricts each member, but one intent or example cannot describe them all.
        let is_group = shapes.len() > 1;
        let shared =
            of.tags.iter().filter(|tag| !(is_group && matches!(tag.name, Name::Intent | Name::Example)));
        for shape in &mut shapes {
            shape.tags.extend(shared.clone().cloned());
        }
        shapes
    }

    fn combine(&mut self, so_far: &[Shape], part: &Type, hops: usize) -> Vec<Shape> {
        let additions = self.shapes_within(part, hops);
        so_far
            .iter()
            .flat_map(|shape| additions.iter().map(move |added| (shape, added)))
            .take_while(|_| self.step(part.place))
            .map(|(shape, added)| shape.clone().extended(added))
            .collect()
    }

    fn may_descend(&mut self, into: &Type, hops: usize) -> bool {
        if hops > MAX_ALIAS_DEPTH {
            self.findings.error(into.place, "this type is defined in terms of itself");
            return false;
        }
        self.step(into.place)
    }
}
