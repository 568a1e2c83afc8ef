//! Parsing JavaScript with oxc, down to one fault that a person can act on.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Program, Statement};
use oxc_diagnostics::Diagnostics;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{Scoping, SemanticBuilder};
use oxc_span::SourceType;

/// The parser recurses, and has no limit of its own.
const MAX_NESTING: usize = 500;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub offset: u32,
    message: String,
}

/// Parses as an engine would before running, early errors and regular expressions included.
pub fn parse<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    language: SourceType,
) -> Result<(&'a Program<'a>, Scoping), Fault> {
    check_nesting(source)?;
    let options = ParseOptions { parse_regular_expression: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, source, language).with_options(options).parse();
    first_fault(&parsed.diagnostics)?;
    let program = allocator.alloc(parsed.program);
    let analyzed = SemanticBuilder::new().with_check_syntax_error(true).build(program);
    first_fault(&analyzed.diagnostics)?;
    Ok((program, analyzed.semantic.into_scoping()))
}

pub fn first_fault(diagnostics: &Diagnostics) -> Result<(), Fault> {
    let Some(error) = diagnostics.errors().next() else { return Ok(()) };
    let offset = error.labels.iter().next().map_or(0, |label| label.offset());
    Err(Fault { offset, message: error.message.to_string() })
}

pub fn check_nesting(source: &str) -> Result<(), Fault> {
    let mut depth = 0_usize;
    for (offset, byte) in source.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            return Err(Fault { offset: offset as u32, message });
        }
    }
    Ok(())
}

pub fn sole_expression<'a>(program: &'a Program<'a>) -> Option<&'a Expression<'a>> {
    match program.body.as_slice() {
        [Statement::ExpressionStatement(statement)] => Some(&statement.expression),
        _ => None,
    }
}
