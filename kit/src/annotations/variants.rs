//! Lists the variants of the message type, and writes their entries in the annotation map.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use super::project::Project;
use super::shapes::Shape;
use super::tags::Name;
use super::types::{Kind, Property, Tag, Tags, Type};

pub const DISCRIMINANT: &str = "type";

pub struct Variant {
    pub name: String,
    pub fields: Vec<Property>,
    pub tags: Tags,
}

pub fn collect(project: &mut Project, message: &Type) -> Vec<Variant> {
    let mut variants: Vec<Variant> = Vec::new();
    let mut seen = HashMap::new();
    for shape in project.shapes(message) {
        let discriminant = shape.property(DISCRIMINANT);
        let Some(names) = discriminant.and_then(|property| project.strings(&property.value)) else {
            report_skipped(project, &shape);
            continue;
        };
        if let Some(part) = &shape.unreadable {
            let cause = why_unreadable(project, part);
            project
                .findings
                .warn(part.place, format!("the fields and tags of this part are left out: {cause}"));
        }
        let on_discriminant = discriminant.into_iter().flat_map(|property| &property.tags);
        let tags: Tags =
            on_discriminant.chain(&shape.tags).filter(|it| !it.name.is_for_fields()).cloned().collect();
        let fields: Vec<_> = shape.properties.iter().filter(|it| it.name != DISCRIMINANT).cloned().collect();
        for name in names {
            let variant = Variant { name: name.clone(), fields: fields.clone(), tags: tags.clone() };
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
    variants
}

fn report_skipped(project: &mut Project, shape: &Shape) {
    let cause = match &shape.unreadable {
        Some(part) => why_unreadable(project, part),
        None => format!("it has no `{DISCRIMINANT}` that is a string literal"),
    };
    project.findings.warn(shape.place, format!("this member is skipped, so agents cannot send it: {cause}"));
}

fn why_unreadable(project: &Project, part: &Type) -> String {
    let Kind::Reference { name, .. } = &*part.kind else {
        return "it is not an object type with its properties written out".to_owned();
    };
    match project.origin(part.place.file, name) {
        Some(origin) => format!("`{name}` was not found in \"{origin}\" (node_modules is not read)"),
        None => format!("`{name}` is not an alias or interface of this project"),
    }
}

fn report_lost_tags(project: &mut Project, kept: &Variant, dropped: &Variant) {
    for tag in dropped.tags.iter().filter(|tag| tag.name.is_safety()) {
        tag.settled.set(true);
        if !kept.tags.iter().any(|it| it.name == tag.name && it.arguments.first() == tag.arguments.first()) {
            let message =
                format!("{} would be lost: variant `{}` is declared earlier without it", tag.name, kept.name);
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
