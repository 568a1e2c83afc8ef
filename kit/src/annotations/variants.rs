//! Lists the variants of the message type, and writes their entries in the annotation map.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use super::project::Project;
use super::shape::Shape;
use super::tags::Name;
use super::types::{DISCRIMINANT, Property, Tag, Tags, Type};

pub struct Variant {
    pub name: String,
    pub fields: Vec<Property>,
    /// The types of its index signatures.
    pub others: Vec<Type>,
    pub tags: Tags,
}

pub fn collect(project: &mut Project, message: &Type) -> Vec<Variant> {
    let mut variants: Vec<Variant> = Vec::new();
    let mut seen = HashMap::new();
    let mut from_packages = Vec::new();
    for shape in project.shapes(message) {
        let discriminant = shape.property(DISCRIMINANT);
        let names = match names_of(project, &shape) {
            Ok(names) => names,
            Err(cause) => {
                let warning = format!("this member is skipped, so agents cannot send it: {cause}");
                project.findings.warn(shape.place, warning);
                continue;
            }
        };
        if let Some(part) = &shape.unreadable {
            let cause = project.why_unreadable(part);
            project
                .findings
                .warn(part.place, format!("the fields and tags of this part are left out: {cause}"));
        }
        let on_discriminant = discriminant.into_iter().flat_map(|property| &property.tags);
        let tags: Tags =
            on_discriminant.chain(&shape.tags).filter(|it| !it.name.is_for_fields()).cloned().collect();
        let fields: Vec<_> = shape.properties.iter().filter(|it| it.name != DISCRIMINANT).cloned().collect();
        let is_from_package = discriminant.is_some_and(|it| project.in_package(it.value.place));
        if is_from_package {
            shape.clone().into_type().tags_within().iter().for_each(|tag| tag.settled.set(true));
        }
        for name in names {
            let variant = Variant {
                name: name.clone(),
                fields: fields.clone(),
                others: shape.others.clone(),
                tags: tags.clone(),
            };
            if is_from_package {
                from_packages.push(variant);
                continue;
            }
            match seen.get(&name) {
                Some(&(index, place)) => {
                    if place != shape.place {
                        project
                            .findings
                            .warn(shape.place, format!("variant `{name}` is declared again; the first wins"));
                    }
                    report_lost_tags(project, &variants[index], &variant);
                }
                None => {
                    seen.insert(name, (variants.len(), shape.place));
                    variants.push(variant);
                }
            }
        }
    }
    report_from_packages(project, message, &variants, &from_packages);
    variants
}

/// Only the app's author offers a message to agents, so that a package's update cannot.
fn report_from_packages(project: &mut Project, message: &Type, kept: &[Variant], skipped: &[Variant]) {
    let mut names = Vec::new();
    for variant in skipped {
        match kept.iter().find(|it| it.name == variant.name) {
            Some(own) => report_lost_tags(project, own, variant),
            None => names.push(format!("`{}`", variant.name)),
        }
    }
    if !names.is_empty() {
        let names = names.join(", ");
        let warning = format!("variants that a package declares are skipped, so agents cannot send {names}");
        project.findings.warn(message.place, warning);
    }
}

/// The values of a member's `type`, or why it cannot be a variant.
fn names_of(project: &mut Project, shape: &Shape) -> Result<Vec<String>, String> {
    let earlier = std::mem::take(&mut project.reading.operands);
    let names = shape.property(DISCRIMINANT).and_then(|property| project.strings(&property.value));
    let operands = std::mem::replace(&mut project.reading.operands, earlier);

    // `{ type: Wipe['type'] }` would be the same message as `Wipe`, but without its tags.
    let mut tags = project.files.iter().flat_map(|file| &file.module.tags);
    let lost = tags.any(|it| it.name.is_safety() && !it.name.is_for_fields() && operands.contain(it.place));
    match (names, &shape.unreadable) {
        (Some(_), _) if lost => Err(format!("its `{DISCRIMINANT}` is taken from a type with safety tags")),
        (Some(names), _) => Ok(names),
        (None, Some(part)) => Err(project.why_unreadable(part)),
        (None, None) => Err(format!("it has no `{DISCRIMINANT}` that is a string literal")),
    }
}

fn report_lost_tags(project: &mut Project, kept: &Variant, dropped: &Variant) {
    for tag in dropped.tags.iter().filter(|tag| tag.name.is_safety()) {
        tag.settled.set(true);
        if !kept.tags.iter().any(|it| it.name == tag.name && it.arguments.first() == tag.arguments.first()) {
            let message =
                format!("{} would be lost: variant `{}` is also declared without it", tag.name, kept.name);
            project.findings.error(tag.place, message);
        }
    }
}

/// The first tag of a name, which is the one that counts.
pub fn first(project: &mut Project, tags: &Tags, name: Name) -> Option<Rc<Tag>> {
    let first = tags.iter().find(|tag| tag.name == name)?;
    for tag in tags.iter().filter(|tag| tag.name == name) {
        tag.settled.set(true);
        if name.is_safety() && tag.arguments.first() != first.arguments.first() {
            let message =
                format!("{name} has no effect: only the first counts, so join the predicates with &&");
            project.findings.warn(tag.place, message);
        }
    }
    Some(first.clone())
}

impl Variant {
    pub fn has(&self, name: Name) -> bool {
        self.tags.iter().any(|tag| tag.name == name)
    }

    pub fn annotation(&self, project: &mut Project) -> Value {
        let mut tag = |name| first(project, &self.tags, name);
        let text = |tag: &Option<Rc<Tag>>, index: usize| tag.as_ref()?.arguments.get(index).cloned();
        let gate = tag(Name::RouteGated);
        let mut emits = tag(Name::Emits).map(|tag| tag.arguments.clone()).unwrap_or_default();
        let mut named = HashSet::new();
        emits.retain(|effect| named.insert(effect.clone()));
        let examples = self.tags.iter().filter(|tag| tag.name == Name::Example);
        let examples: Vec<_> =
            examples.inspect(|tag| tag.settled.set(true)).flat_map(|tag| &tag.arguments).collect();
        let (human_only, agent_only) = (tag(Name::HumanOnly), tag(Name::AgentOnly));

        let annotation = json!({
            "intent": text(&tag(Name::Intent), 0),
            "alwaysAffordable": tag(Name::AlwaysAffordable).is_some(),
            "requiresConfirm": tag(Name::RequiresConfirm).is_some(),
            "dispatchMode": match (&human_only, &agent_only) {
                (Some(_), _) => "human-only",
                (None, Some(_)) => "agent-only",
                (None, None) => "shared",
            },
            "examples": examples,
            "warning": text(&tag(Name::Warning), 0),
            "emits": emits,
            "routeGate": text(&gate, 0),
            "routeGateReason": text(&gate, 1),
        });
        if let (Some(_), Some(agent_only)) = (human_only, agent_only) {
            let message = format!("variant `{}` is both @humanOnly and @agentOnly; remove one", self.name);
            project.findings.error(agent_only.place, message);
        }
        annotation
    }
}
