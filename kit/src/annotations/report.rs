//! Errors and warnings, each with its place in a source file.

use std::fmt;

const RULE: &str = "agent-annotation-syntax";
/// How much of a long line is shown on either side of the fault.
const CONTEXT_CHARS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: usize,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    /// In UTF-16 code units from 1, as editors count.
    pub column: usize,
    pub message: String,
    excerpt: String,
}

impl Diagnostic {
    pub(super) fn new(severity: Severity, file: &str, source: &str, offset: u32, message: String) -> Self {
        let (before, after) = source.split_at(source.floor_char_boundary(offset as usize));
        let head = before.rsplit('\n').next().unwrap_or_default();
        let tail = after.lines().next().unwrap_or_default();
        let shown_head = &head[head.floor_char_boundary(head.len().saturating_sub(CONTEXT_CHARS))..];
        let shown_tail = &tail[..tail.floor_char_boundary(CONTEXT_CHARS)];
        let indent: String = shown_head.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        Self {
            severity,
            file: file.to_owned(),
            line: before.matches('\n').count() + 1,
            column: head.encode_utf16().count() + 1,
            message,
            excerpt: format!("    {shown_head}{shown_tail}\n    {indent}^"),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, message, excerpt, .. } = self;
        match self.severity {
            Severity::Error => write!(f, "{file}:{line}:{column}  [{RULE}] {message}\n{excerpt}"),
            Severity::Warning => write!(f, "{file}:{line}:{column}  warning: {message}\n{excerpt}"),
        }
    }
}

#[derive(Default)]
pub struct Findings {
    /// Sorted, and free of repeats: one type may be reached along many paths.
    pub all: std::collections::BTreeSet<(Place, Severity, String)>,
}

impl Findings {
    pub fn error(&mut self, place: Place, message: impl Into<String>) {
        self.all.insert((place, Severity::Error, message.into()));
    }

    pub fn warn(&mut self, place: Place, message: impl Into<String>) {
        self.all.insert((place, Severity::Warning, message.into()));
    }
}
