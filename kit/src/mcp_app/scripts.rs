//! Checks an app's `runtime` and `apply` without running them, and makes them safe to inline.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Argument, Expression, SimpleAssignmentTarget};
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::Scoping;
use oxc_span::SourceType;

use super::problem::Notes;
use crate::script;

const APPLY_GLOBAL: &str = "litroMcpApply";

pub fn runtime(source: &str, notes: &mut Notes) -> String {
    let inlined = inline(source);
    let allocator = Allocator::default();
    match parse(&allocator, source, &inlined) {
        Ok((program, scoping)) => {
            let declared = scoping.get_root_binding(APPLY_GLOBAL.into()).is_some_and(|symbol| {
                let flags = scoping.symbol_flags(symbol);
                flags.is_function() || flags.is_function_scoped_declaration()
            });
            let mut finder = AssignmentFinder { scoping: &scoping, found: declared };
            finder.visit_program(program);
            if finder.found {
                notes.warnings.push(format!(
                    "\"runtime\" assigns {APPLY_GLOBAL}, which replaces the default fill step and its deny list; \
                     if that is meant, move the function to \"apply\""
                ));
            }
        }
        Err(reason) => notes.errors.push(invalid("runtime", &reason)),
    }
    inlined
}

pub fn apply(source: &str, notes: &mut Notes) -> String {
    let wrapped = format!("({}\n)", source.trim_end().trim_end_matches(';'));
    let inlined = inline(&wrapped);
    let allocator = Allocator::default();
    let fault =
        match parse(&allocator, &wrapped, &inlined).map(|(program, _)| script::sole_expression(program)) {
            Ok(Some(Expression::ParenthesizedExpression(_))) => None,
            Ok(_) => Some("it must be one expression, such as (el, data) => { … }".to_owned()),
            Err(reason) => Some(reason),
        };
    notes.errors.extend(fault.map(|reason| invalid("apply", &reason)));
    format!("window.{APPLY_GLOBAL} = {inlined}")
}

fn invalid(field: &str, reason: &str) -> String {
    format!("defineMcpApp: \"{field}\" is not valid JavaScript — {reason}")
}

fn parse<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    inlined: &'a str,
) -> Result<(&'a ast::Program<'a>, Scoping), String> {
    let parsed = script::parse(allocator, source, SourceType::script()).map_err(|fault| {
        let before = &source[..source.floor_char_boundary(fault.offset as usize)];
        format!("{fault} (its line {})", before.matches('\n').count() + 1)
    })?;
    if inlined != source && script::parse(allocator, inlined, SourceType::script()).is_err() {
        return Err("`<!--` cannot stand outside a string in an inline script; remove it".to_owned());
    }
    Ok(parsed)
}

/// Hides what would end or derail a `<script>`. These escapes keep their meaning in strings, templates and
/// regular expressions alike, and `\u0073` does in names too.
pub fn inline(source: &str) -> String {
    let source = source.replace("<!--", "<!-\\x2D");
    let escaped = escape_tag(&source, "<", "script", |letter| format!("\\u{letter:04x}"));
    escape_tag(&escaped, "</", "script", |letter| format!("\\u{letter:04x}"))
}

/// Rewrites the first letter of `name`, in either case, wherever it follows `opener`.
pub fn escape_tag(source: &str, opener: &str, name: &str, escape: impl Fn(u8) -> String) -> String {
    let mut pieces = source.split(opener);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |so_far, piece| match piece.get(..name.len()) {
        Some(word) if word.eq_ignore_ascii_case(name) => {
            so_far + opener + &escape(word.as_bytes()[0]) + &piece[1..]
        }
        _ => so_far + opener + piece,
    })
}

struct AssignmentFinder<'s> {
    scoping: &'s Scoping,
    found: bool,
}

impl AssignmentFinder<'_> {
    fn note_identifier(&mut self, name: &ast::IdentifierReference) {
        self.found |= name.name == APPLY_GLOBAL && !self.scoping.has_binding(name.reference_id());
    }
}

impl<'a> Visit<'a> for AssignmentFinder<'_> {
    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(name) = it {
            self.note_identifier(name);
        }
        // On any object, since any may be an alias of the window.
        self.found |=
            it.as_member_expression().and_then(|it| it.static_property_name()) == Some(APPLY_GLOBAL);
        walk::walk_simple_assignment_target(self, it);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        it: &ast::AssignmentTargetPropertyIdentifier<'a>,
    ) {
        self.note_identifier(&it.binding);
        walk::walk_assignment_target_property_identifier(self, it);
    }

    fn visit_call_expression(&mut self, it: &ast::CallExpression<'a>) {
        let calls = |object, method| it.callee.is_specific_member_access(object, method);
        if calls("Object", "assign") || calls("Object", "defineProperties") {
            self.found |= it.arguments.iter().skip(1).any(has_apply_key);
        }
        if calls("Object", "defineProperty") || calls("Reflect", "defineProperty") || calls("Reflect", "set")
        {
            self.found |= matches!(it.arguments.get(1), Some(Argument::StringLiteral(key)) if key.value == APPLY_GLOBAL);
        }
        walk::walk_call_expression(self, it);
    }
}

fn has_apply_key(argument: &Argument) -> bool {
    let Argument::ObjectExpression(object) = argument else { return false };
    object
        .properties
        .iter()
        .filter_map(|it| it.as_property())
        .any(|it| it.key.is_specific_static_name(APPLY_GLOBAL))
}
