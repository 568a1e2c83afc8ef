//! Makes sure that no safety tag is written and then has no effect.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::project::Project;
use super::report::Place;
use super::tags::Name;
use super::types::{Declaration, Kind, Tag, Tags};
use super::variants::{DISCRIMINANT, Variant};

/// The browser checks only a message's own `type`. A variant that carries other messages, such as a batch,
/// would let an agent send the restricted ones among them.
pub fn carried_messages(project: &mut Project, variant: &Variant) {
    let mut pending: Vec<_> = variant.fields.iter().map(|field| field.value.clone()).collect();
    let mut visited = HashSet::new();
    let mut carried = Tags::new();
    while let Some(next) = pending.pop() {
        carried.extend_from_slice(&next.tags);
        if !visited.insert(Rc::as_ptr(&next.kind)) {
            continue;
        }
        pending.extend(next.children().into_iter().cloned());
        match &*next.kind {
            Kind::Object { properties, .. } => {
                let discriminants = properties.iter().filter(|it| it.name == DISCRIMINANT);
                carried.extend(discriminants.flat_map(|it| it.tags.clone()));
            }
            Kind::Reference { name, .. } => {
                pending.extend(project.lookup(next.place.file, name).map(|it| it.body.clone()));
            }
            _ => {}
        }
    }
    for tag in carried.iter().filter(|tag| !tag.name.is_for_fields()) {
        tag.settled.set(true);
        let repeated = |own: &Rc<Tag>| own.name == tag.name && own.arguments.first() == tag.arguments.first();
        if tag.name.is_safety() && !variant.has(Name::HumanOnly) && !variant.tags.iter().any(repeated) {
            let (tag_name, outer) = (tag.name, &variant.name);
            let message = format!(
                "{tag_name} is not enforced inside the payload of variant `{outer}`; \
                 give `{outer}` the same tag, or keep this type out of its payload"
            );
            project.findings.error(tag.place, message);
        }
    }
}

/// Reports the tags that nothing used. `message_parts` are the declarations that make up the message type.
pub fn unused_tags(project: &mut Project, message: &str, message_parts: &HashMap<Place, Rc<Declaration>>) {
    let unused = project.files.iter().flat_map(|file| &file.module.tags).filter(|tag| !tag.settled.get());
    for tag in unused {
        let (name, place) = (tag.name, tag.place);
        let in_message = message_parts
            .iter()
            .any(|(at, part)| at.file == place.file && part.extent.contains(&place.offset));
        let remedy = match name {
            Name::Intent | Name::Example => "it belongs above one variant",
            _ if name.is_for_fields() => "it belongs above a field that the schema describes",
            _ => "it belongs above a variant",
        };
        let misplaced = format!("{name} has no effect here; {remedy}");
        match (in_message, name.is_safety()) {
            (true, true) => project.findings.error(place, misplaced),
            (true, false) => project.findings.warn(place, misplaced),
            (false, true) => {
                project.findings.warn(
                    place,
                    format!("{name} has no effect: this type is not read as part of `{message}`"),
                );
            }
            (false, false) => {}
        }
    }
}
