//! The browser checks only a message's own `type`. A variant that carries other messages, such as a batch,
//! would let an agent send the restricted ones among them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::project::{Extents, Project};
use super::report::Place;
use super::tags::Name;
use super::types::{DISCRIMINANT, Declaration, Kind, Space, Tag, Tags, Type};
use super::variants::Variant;

/// `unchecked` are the parts of the payload that the browser lets any value into.
/// The declarations that the payload names are added to `named`.
pub fn check(project: &mut Project, variant: &Variant, unchecked: &[Type], named: &mut Extents) {
    project.reads_packages = !variant.has(Name::HumanOnly);
    let fields = variant.fields.iter().map(|field| field.value.clone()).collect();
    let mut carried = Walk::new(project, named, true).tags_in(fields);
    carried.extend(Walk::new(project, named, false).tags_in([unchecked, &variant.others].concat()));

    for tag in carried.iter().filter(|tag| !tag.name.is_for_fields()) {
        tag.settled.set(true);
        let repeated = |own: &Rc<Tag>| own.name == tag.name && own.arguments.first() == tag.arguments.first();
        if tag.name.is_safety() && !variant.has(Name::HumanOnly) && !variant.tags.iter().any(repeated) {
            let (tag_name, outer) = (tag.name, &variant.name);
            let message = format!(
                "{tag_name} is not enforced inside the payload of variant `{outer}`; give `{outer}` the same \
                 tag, or keep this type out of its payload, as with Exclude<…, {{ type: '…' }}>"
            );
            project.findings.error(tag.place, message);
        }
    }
}

/// A search for the tags of all that some types may hold. Where it cannot tell, it assumes that they do.
struct Walk<'a> {
    project: &'a mut Project,
    named: &'a mut Extents,
    /// Whether the browser holds values to these types. If not, what `Exclude` leaves out still gets in.
    is_checked: bool,
    /// Each operator is evaluated once, as a recursive generic type would make new ones without end.
    evaluated: HashSet<Place>,
}

impl<'a> Walk<'a> {
    fn new(project: &'a mut Project, named: &'a mut Extents, is_checked: bool) -> Self {
        Self { project, named, is_checked, evaluated: HashSet::new() }
    }

    fn tags_in(mut self, types: Vec<Type>) -> Tags {
        // The flag says whether an operator that we cannot evaluate is applied to the type.
        let mut pending: Vec<_> = types.into_iter().map(|it| (it, false)).collect();
        // It keeps each type alive, so that no other takes its address.
        let mut visited = HashMap::new();
        let mut tags = Tags::new();
        while let Some((next, is_operand)) = pending.pop() {
            tags.extend_from_slice(&next.tags);
            if visited.insert((Rc::as_ptr(&next.kind), is_operand), next.kind.clone()).is_some() {
                continue;
            }
            if let Kind::Object { properties, .. } = &*next.kind {
                let discriminants = properties.iter().filter(|it| it.name == DISCRIMINANT);
                tags.extend(discriminants.flat_map(|it| it.tags.clone()));
            }
            let (parts, are_operands) = self.parts(&next, is_operand);
            pending.extend(parts.into_iter().map(|it| (it, is_operand || are_operands)));
        }
        tags
    }

    /// The types to search next, and whether `of` does to them what we cannot evaluate.
    fn parts(&mut self, of: &Type, is_operand: bool) -> (Vec<Type>, bool) {
        let children = || of.children().into_iter().cloned();
        match &*of.kind {
            // No agent can send a function, but `Parameters` and its like take types out of one.
            Kind::Function(_) if !is_operand => (Vec::new(), false),
            Kind::Reference { name, arguments } => {
                if let Some(declaration) = self.declaration(of.place, Space::Type, name) {
                    let defaults =
                        declaration.parameters.iter().skip(arguments.len()).filter_map(|(_, it)| it.clone());
                    let parts = children().chain(defaults).chain([declaration.body.clone()]).collect();
                    // The body is not filled in, so it may do anything to the arguments.
                    return (parts, !arguments.is_empty() && !self.is_checked);
                }
                let narrows = name == "Exclude" || name == "Extract";
                match if narrows && !self.is_checked { None } else { self.evaluate(of) } {
                    Some(result) => (vec![result], false),
                    None => (children().collect(), name != "Record" && !narrows),
                }
            }
            Kind::Indexed { .. } => match self.evaluate(of) {
                Some(result) => (vec![result], false),
                None => (children().collect(), true),
            },
            Kind::TypeOf(name) => {
                if let Some(result) = self.evaluate(of) {
                    return (vec![result], false);
                }
                let owners = name.rmatch_indices('.').map(|(end, _)| &name[..end]);
                let mut names = std::iter::once(name.as_str()).chain(owners);
                let nearest = names.find_map(|it| self.declaration(of.place, Space::Value, it));
                (Vec::from_iter(nearest.map(|it| it.body.clone())), false)
            }
            _ => (children().collect(), false),
        }
    }

    fn declaration(&mut self, place: Place, space: Space, name: &str) -> Option<Rc<Declaration>> {
        let declaration = self.project.lookup(place, space, name)?;
        self.named.add(&declaration);
        Some(declaration)
    }

    fn evaluate(&mut self, of: &Type) -> Option<Type> {
        // A package's helper types are many, and nothing is held to them here.
        let is_worth_it = self.is_checked || !self.project.in_package(of.place);
        if is_worth_it && self.evaluated.insert(of.place) { self.project.expand(of) } else { None }
    }
}
