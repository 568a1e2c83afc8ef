//! Makes sure that no safety tag is written and then has no effect.

use super::project::{Extents, Project, Reading};
use super::report::Place;
use super::tags::Name;

/// The source that the message type is made from.
pub struct Scope<'a> {
    pub name: &'a str,
    /// The file that declares it.
    pub file: usize,
    pub message_parts: Reading,
    /// The declarations that payloads name, whether or not the schema describes them.
    pub payload_parts: Extents,
}

impl Scope<'_> {
    fn is_written_out(&self, place: Place) -> bool {
        self.message_parts.whole.contain(place) || self.message_parts.kept_tags.contains(&place)
    }

    /// Whether a tag here was probably meant for the message type. Other files have unions of their own.
    fn is_near(&self, place: Place) -> bool {
        let in_own_file = place.file == 0 || place.file == self.file;
        self.payload_parts.contain(place) || (in_own_file && !self.message_parts.operands.contain(place))
    }
}

/// Reports the tags that nothing used.
pub fn unused_tags(project: &mut Project, scope: &Scope) {
    let unused = project.files.iter().flat_map(|file| &file.module.tags).filter(|tag| !tag.settled.get());
    for tag in unused {
        let (name, place) = (tag.name, tag.place);
        let remedy = match name {
            Name::Intent | Name::Example => "it belongs above one variant",
            _ if name.is_for_fields() => "it belongs above a field that the schema describes",
            _ => "it belongs above a variant",
        };
        let misplaced = format!("{name} has no effect here; {remedy}");
        match (scope.is_written_out(place), name.is_safety()) {
            (true, true) => project.findings.error(place, misplaced),
            (true, false) if !project.in_package(place) => project.findings.warn(place, misplaced),
            (false, true) if scope.is_near(place) => {
                let message =
                    format!("{name} has no effect: this type is not read as part of `{}`", scope.name);
                project.findings.warn(place, message);
            }
            _ => {}
        }
    }
}

/// Reports a package's faulty safety tags, in the types that the message uses.
pub fn package_tags(project: &mut Project, scope: &Scope) {
    let Reading { whole, operands, .. } = &scope.message_parts;
    let is_used = |place| [whole, operands, &scope.payload_parts].iter().any(|parts| parts.contain(place));
    let findings = std::mem::take(&mut project.package_findings.all);
    project.findings.all.extend(findings.into_iter().filter(|(place, ..)| is_used(*place)));
}
