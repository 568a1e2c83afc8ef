//! Decides what each comment is attached to, and checks the tags of those that document types.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use oxc_ast::ast::{
    Comment, Declaration, ExportDeclaration, ExportDefaultDeclaration, ExportDefaultDeclarationKind, Program,
    TSInterfaceDeclaration, TSTypeAliasDeclaration, TSTypeLiteral,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::Span;

use super::predicate;
use super::report::{Findings, Place};
use super::tags::{self, Found};
use super::types::{Tag, Tags};

/// The tags of a file, by the offset of the token that they stand before.
/// A package may use a word such as `@example` in its own way, so there only safety tags are complained about.
pub fn read(program: &Program, file: usize, in_package: bool, findings: &mut Findings) -> HashMap<u32, Tags> {
    let mut types = TypeSpans::default();
    types.visit_program(program);
    let code = without_comments(program);
    let mut anchored: HashMap<u32, Tags> = HashMap::new();

    for comment in &program.comments {
        let content = comment.content_span();
        let text = content.source_text(program.source_text);
        let found = tags::scan(text);
        if found.is_empty() {
            continue;
        }
        let position = Position::of(comment, &code);
        let concerns_a_type =
            types.contain(position.anchor) || position.trails.is_some_and(|end| types.contain(end - 1));
        let is_doc = comment.is_block() && text.starts_with('*');

        for (offset, found) in found {
            let place = Place { file, offset: content.start + offset as u32 };
            let (Found::Tag(name, _) | Found::Malformed(name, _) | Found::NearMiss { meant: name, .. }) =
                found;
            let is_sound = matches!(found, Found::Tag(..)) && position.trails.is_none();
            if in_package && !name.is_safety() && !is_sound {
                continue;
            }
            match found {
                Found::Tag(name, _) | Found::Malformed(name, _) if !(is_doc && concerns_a_type) => {
                    if name.is_safety() && concerns_a_type {
                        findings.warn(place, format!("{name} has no effect: only /** */ comments are read"));
                    } else if name.is_safety() && is_doc {
                        findings.warn(place, format!("{name} has no effect: it is not on a type"));
                    }
                }
                Found::NearMiss { written, meant } => {
                    if is_doc && concerns_a_type {
                        findings.warn(place, format!("@{written} is not a tag; did you mean {meant}?"));
                    }
                }
                Found::Malformed(name, fault) => findings.error(place, format!("{name}: {fault}")),
                Found::Tag(name, _) if position.trails.is_some() => findings.error(
                    place,
                    format!(
                        "{name} could belong to what precedes it or to what follows; \
                         put its comment on a line of its own, above what it describes"
                    ),
                ),
                Found::Tag(name, arguments) => {
                    if let (Some(parameter), Some(text)) = (name.parameter(), arguments.first())
                        && let Err(fault) = predicate::analyze(parameter, text)
                    {
                        findings.error(place, format!("{name}: {fault}"));
                        continue;
                    }
                    let tag = Tag { name, arguments, place, settled: Cell::new(false) };
                    anchored.entry(position.anchor).or_default().push(Rc::new(tag));
                }
            }
        }
    }
    anchored
}

/// The source with comments blanked, offsets and line breaks kept.
fn without_comments(program: &Program) -> Vec<u8> {
    let mut code = program.source_text.as_bytes().to_vec();
    for comment in &program.comments {
        let bytes = &mut code[comment.span.start as usize..comment.span.end as usize];
        bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    code
}

struct Position {
    /// Where the next token starts, not counting `|` and `&`.
    anchor: u32,
    /// Where the code ends that the comment seems to be an afterthought to.
    trails: Option<u32>,
}

impl Position {
    fn of(comment: &Comment, code: &[u8]) -> Self {
        let (before, after) = (&code[..comment.span.start as usize], &code[comment.span.end as usize..]);
        let skipped =
            after.iter().take_while(|b| b.is_ascii_whitespace() || matches!(b, b'|' | b'&')).count();
        let line_start = before.iter().rposition(|&b| b == b'\n').map_or(0, |newline| newline + 1);
        let head = before[line_start..].trim_ascii_end();
        let ends_line = after[..skipped].contains(&b'\n') || skipped == after.len();
        let ambiguous = match head.trim_ascii_start() {
            [] | [b'|'] | [.., b'=' | b'(' | b'{' | b'<' | b':'] => false,
            [.., b'|' | b'&' | b';' | b','] => ends_line,
            _ => true,
        };
        Self {
            anchor: comment.span.end + skipped as u32,
            trails: if ambiguous { Some((line_start + head.len()) as u32) } else { None },
        }
    }
}

/// The outermost types of a file, in source order.
#[derive(Default)]
struct TypeSpans(Vec<Span>);

impl TypeSpans {
    fn contain(&self, offset: u32) -> bool {
        self.0.get(self.0.partition_point(|span| span.end <= offset)).is_some_and(|span| span.start <= offset)
    }
}

impl<'a> Visit<'a> for TypeSpans {
    fn visit_export_declaration(&mut self, it: &ExportDeclaration<'a>) {
        match it.declaration {
            Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => {
                self.0.push(it.span);
            }
            _ => walk::walk_export_declaration(self, it),
        }
    }

    fn visit_export_default_declaration(&mut self, it: &ExportDefaultDeclaration<'a>) {
        match it.declaration {
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => self.0.push(it.span),
            _ => walk::walk_export_default_declaration(self, it),
        }
    }

    fn visit_ts_type_alias_declaration(&mut self, it: &TSTypeAliasDeclaration<'a>) {
        self.0.push(it.span);
    }

    fn visit_ts_interface_declaration(&mut self, it: &TSInterfaceDeclaration<'a>) {
        self.0.push(it.span);
    }

    fn visit_ts_type_literal(&mut self, it: &TSTypeLiteral<'a>) {
        self.0.push(it.span);
    }
}
