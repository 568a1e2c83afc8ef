//! Checks what a predicate reads against the type of its subject.

use super::builtins;
use super::predicate::analyze;
use super::project::Project;
use super::types::{Kind, Tag, Type};

/// Reports properties that the predicate reads and that `subject` does not have.
pub fn check_against(project: &mut Project, tag: &Tag, subject: &Type) {
    let (Some(parameter), Some(text)) = (tag.name.parameter(), tag.arguments.first()) else { return };
    for path in analyze(parameter, text).unwrap_or_default() {
        let mut candidates = vec![subject.clone()];
        let mut owner = parameter.to_owned();
        for key in path {
            match members(project, &candidates, &key) {
                Some(next) if next.is_empty() => {
                    project
                        .findings
                        .error(tag.place, format!("{}: `{owner}` has no property `{key}`", tag.name));
                    break;
                }
                Some(next) => candidates = next,
                None => break,
            }
            owner = format!("{owner}.{key}");
        }
    }
}

/// The types of `key` on any of `owners`; none if that cannot be told.
fn members(project: &mut Project, owners: &[Type], key: &str) -> Option<Vec<Type>> {
    let mut found = Vec::new();
    for shape in owners.iter().flat_map(|owner| project.shapes(owner)) {
        if let Some(property) = shape.property(key) {
            found.push(property.value.clone());
            continue;
        }
        let prototype = match shape.kind() {
            None if shape.open => return None,
            None | Some(Kind::Null | Kind::Undefined) => "",
            Some(Kind::Primitive("string") | Kind::Literal(serde_json::Value::String(_))) => builtins::STRING,
            Some(Kind::Primitive(_) | Kind::Literal(_)) => builtins::NUMBER,
            Some(Kind::Array { .. }) => builtins::ARRAY,
            Some(_) => return None,
        };
        if builtins::lists(prototype, key) || builtins::lists(builtins::OBJECT, key) {
            return None;
        }
    }
    Some(found)
}
