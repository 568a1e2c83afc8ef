//! What is wrong with the apps, gathered so that it can be told all at once.

use std::fmt;

use serde::Serialize;

/// About one app. Each says what is wrong and what to do.
#[derive(Default, Serialize)]
pub struct Notes {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Report {
    files: Vec<(String, Notes)>,
}

impl Report {
    pub fn add(&mut self, file: &str, notes: Notes) {
        self.files.push((file.to_owned(), notes));
    }

    pub fn error(&mut self, file: &str, message: String) {
        self.add(file, Notes { errors: vec![message], warnings: Vec::new() });
    }

    pub fn error_count(&self) -> usize {
        self.files.iter().map(|(_, notes)| notes.errors.len()).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (file, notes) in &self.files {
            for (severity, messages) in [("warning", &notes.warnings), ("error", &notes.errors)] {
                for message in messages {
                    let lines: Vec<_> = message.lines().map(printable).collect();
                    writeln!(f, "{}: {severity}: {}", printable(file), lines.join("\n    "))?;
                }
            }
        }
        Ok(())
    }
}

pub fn is_line_break_or_c0(c: char) -> bool {
    matches!(c, '\0'..='\u{1f}' | '\u{2028}' | '\u{2029}')
}

/// One line that cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let escaped = |c: char| match c.is_control() || is_line_break_or_c0(c) {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
