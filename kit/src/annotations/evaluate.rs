//! Evaluates a type just far enough to see its alternatives and their properties.

use serde_json::Value;

use super::operators::{self, Evaluate};
use super::project::Project;
use super::shape::Shape;
use super::tags::Name;
use super::types::{Kind, Space, Tags, Type};

/// Only a circular type, which TypeScript refuses too, comes near this.
const MAX_ALIAS_DEPTH: usize = 100;

impl Evaluate for Project {
    fn shapes_of(&mut self, of: &Type) -> Vec<Shape> {
        self.shapes(of)
    }
}

impl Project {
    /// The type that a name or an operator stands for, its arguments filled in and its tags kept.
    pub fn expand(&mut self, of: &Type) -> Option<Type> {
        let mut target = match &*of.kind {
            Kind::Reference { name, arguments } => match self.lookup(of.place, Space::Type, name) {
                Some(declaration) => self.instantiate(&declaration, arguments),
                None if self.origin(of.place, name).is_some() => return None,
                None if name == "Readonly" => arguments.first()?.clone(),
                None => self.operate(of, |it| operators::utility(it, name, arguments, of.place))?,
            },
            Kind::TypeOf(name) => match self.lookup(of.place, Space::Value, name) {
                Some(declaration) => self.instantiate(&declaration, &[]),
                None => {
                    let (owner, key) = name.rsplit_once('.')?;
                    let object = Type::new(Kind::TypeOf(owner.to_owned()), of.place);
                    let index = Type::new(Kind::Literal(key.into()), of.place);
                    self.operate(of, |it| operators::indexed(it, &object, &index, of.place))?
                }
            },
            Kind::KeyOf(object) => self.operate(of, |it| operators::key_of(it, object, of.place))?,
            Kind::Indexed { object, index } => {
                self.operate(of, |it| operators::indexed(it, object, index, of.place))?
            }
            _ => return None,
        };
        target.tags.extend_from_slice(&of.tags);
        Some(target)
    }

    /// An operator leaves out parts of its operands, so only the tags in its result count as read.
    fn operate(&mut self, of: &Type, apply: impl FnOnce(&mut Self) -> Option<Type>) -> Option<Type> {
        if !self.may_descend(of, self.operator_depth) {
            return None;
        }
        self.operator_depth += 1;
        let result = apply(self);
        self.operator_depth -= 1;
        let result = result?;
        if self.operator_depth == 0 {
            self.reading.kept_tags.extend(result.tags_within().iter().map(|tag| tag.place));
        }
        Some(result)
    }

    /// The tags of the property that `of` names, if it is a type such as `Task['title']`.
    pub fn tags_of_indexed_property(&mut self, of: &Type) -> Tags {
        let mut next = of.clone();
        for _ in 0..MAX_ALIAS_DEPTH {
            if let Kind::Indexed { object, index } = &*next.kind {
                self.operator_depth += 1;
                let tags = operators::indexed_tags(self, object, index);
                self.operator_depth -= 1;
                return tags.unwrap_or_default();
            }
            let Some(target) = self.expand(&next) else { break };
            next = target;
        }
        Vec::new()
    }

    /// Why `part` could not be expanded or described, for a warning.
    pub fn why_unreadable(&mut self, part: &Type) -> String {
        let Kind::Reference { name, .. } = &*part.kind else {
            return "lapgate-kit cannot describe this kind of type".to_owned();
        };
        match self.origin(part.place, name) {
            Some(origin) => format!("`{name}` was not found in \"{origin}\""),
            None => format!("lapgate-kit cannot describe `{name}`"),
        }
    }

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
        let empty = Shape::empty(of.place);
        let mut shapes = match &*of.kind {
            Kind::Never => Vec::new(),
            Kind::Object { properties, open, others } => {
                vec![Shape { properties: properties.clone(), open: *open, others: others.clone(), ..empty }]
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
