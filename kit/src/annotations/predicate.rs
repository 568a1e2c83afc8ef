//! Checks the JavaScript of `@validates` and `@routeGated` without running it.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Expression, MemberExpression, SimpleAssignmentTarget};
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::Scoping;
use oxc_span::{GetSpan, SourceType};

use super::builtins;
use crate::script;

/// The text as it is emitted.
pub fn function(parameter: &str, text: &str) -> String {
    format!("({parameter}) => ({text})")
}

/// Returns each chain of properties that the predicate reads from its parameter, or what is wrong with it.
pub fn analyze(parameter: &str, text: &str) -> Result<Vec<Vec<String>>, String> {
    let source = function(parameter, text);
    let allocator = Allocator::default();
    let (program, scoping) = script::parse(&allocator, &source, SourceType::mjs())
        .map_err(|fault| format!("the predicate does not parse: {fault}"))?;

    // `a) || (b` parses too, but then our parentheses are no pair.
    let body = match script::sole_expression(program) {
        Some(Expression::ArrowFunctionExpression(arrow)) => arrow.get_expression(),
        _ => None,
    };
    let body = body
        .filter(|it| {
            matches!(it, Expression::ParenthesizedExpression(_)) && it.span().end as usize == source.len()
        })
        .ok_or("the predicate does not parse as one expression")?;
    if body.without_parentheses().is_function() {
        return Err(format!(
            "the predicate is a function, which is always true; write only a test of `{parameter}`"
        ));
    }

    let mut reader = Reader { parameter, scoping: &scoping, paths: Vec::new(), fault: None };
    reader.visit_expression(body);
    match reader.fault {
        Some(fault) => Err(fault),
        None => Ok(reader.paths),
    }
}

struct Reader<'s> {
    parameter: &'s str,
    scoping: &'s Scoping,
    paths: Vec<Vec<String>>,
    fault: Option<String>,
}

impl Reader<'_> {
    fn path(&self, expression: &Expression) -> Option<Vec<String>> {
        match expression.without_parentheses() {
            Expression::Identifier(name) => {
                let symbol = self.scoping.get_reference(name.reference_id()).symbol_id()?;
                // Ours is declared just after the opening parenthesis; an inner function may reuse the name.
                (self.scoping.symbol_span(symbol).start == 1).then(Vec::new)
            }
            other => self.member_path(other.as_member_expression()?),
        }
    }

    fn member_path(&self, member: &MemberExpression) -> Option<Vec<String>> {
        let MemberExpression::StaticMemberExpression(member) = member else { return None };
        let mut path = self.path(&member.object)?;
        path.push(member.property.name.to_string());
        Some(path)
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_identifier_reference(&mut self, it: &ast::IdentifierReference<'a>) {
        if !self.scoping.has_binding(it.reference_id()) && !builtins::lists(builtins::GLOBALS, &it.name) {
            let (name, parameter) = (it.name, self.parameter);
            self.fault =
                Some(format!("`{name}` is not defined; a predicate sees `{parameter}` and standard globals"));
        }
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        match self.member_path(it) {
            Some(path) => self.paths.push(path),
            None => walk::walk_member_expression(self, it),
        }
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        let changes_parameter = match it.as_member_expression() {
            Some(member) => self.path(member.object()).is_some(),
            None => it.get_identifier_name() == Some(self.parameter),
        };
        if changes_parameter {
            self.fault = Some(format!("the predicate assigns to `{}`; compare with ===", self.parameter));
        }
        walk::walk_simple_assignment_target(self, it);
    }
}
