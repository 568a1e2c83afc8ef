//! The grammar of what stands between a tag's parentheses.

use serde::de::IgnoredAny;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArgumentError {
    #[error("an argument is not a string; write it in double quotes")]
    NotAString,
    #[error("unclosed string; end it with {0}")]
    UnclosedString(char),
    #[error("`,` or `)` expected after an argument; write a quote inside a string as \\\"")]
    SeparatorExpected,
    #[error("unclosed call; end it with `)`")]
    UnclosedCall,
    #[error("unbalanced brackets in the JSON")]
    Unbalanced,
    #[error("invalid JSON: {0}")]
    InvalidJson(String),
    #[error("only @example takes bare JSON; write the argument in double quotes")]
    JsonNotAllowed,
}

const BLANKS: [char; 2] = [' ', '\t'];

/// What follows the `(` of a call that opens on this line.
pub fn opening(text: &str) -> Option<&str> {
    text.trim_start_matches(BLANKS).strip_prefix('(')
}

/// Reads from just after `(`. Returns the arguments and what follows the `)`.
pub fn parse(text: &str, json_allowed: bool) -> Result<(Vec<String>, &str), ArgumentError> {
    let mut cursor = Cursor { rest: text };
    let mut arguments = Vec::new();
    loop {
        arguments.push(match cursor.next_token()? {
            ')' => return Ok((arguments, cursor.rest)),
            '"' => cursor.string('"')?,
            '“' => cursor.string('”')?,
            opener @ ('{' | '[') if json_allowed => cursor.json(opener)?,
            '{' | '[' => return Err(ArgumentError::JsonNotAllowed),
            _ => return Err(ArgumentError::NotAString),
        });
        match cursor.next_token()? {
            ')' => return Ok((arguments, cursor.rest)),
            ',' => {}
            _ => return Err(ArgumentError::SeparatorExpected),
        }
    }
}

struct Cursor<'a> {
    rest: &'a str,
}

impl Cursor<'_> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next()?;
        self.rest = chars.as_str();
        if next == '\n' {
            let line = self.rest.trim_start_matches(BLANKS);
            self.rest = line.strip_prefix('*').unwrap_or(line).trim_start_matches(BLANKS);
        }
        Some(next)
    }

    fn next_token(&mut self) -> Result<char, ArgumentError> {
        std::iter::from_fn(|| self.next()).find(|c| !c.is_whitespace()).ok_or(ArgumentError::UnclosedCall)
    }

    fn string(&mut self, closer: char) -> Result<String, ArgumentError> {
        let mut value = String::new();
        loop {
            match self.next().ok_or(ArgumentError::UnclosedString(closer))? {
                '\\' if self.rest.starts_with(['"', '“', '”', '\\']) => value.extend(self.next()),
                c if c == closer => return Ok(value),
                c => push_unwrapped(&mut value, c),
            }
        }
    }

    fn json(&mut self, opener: char) -> Result<String, ArgumentError> {
        let mut text = String::from(opener);
        let mut open = vec![opener];
        let mut in_string = false;
        while !open.is_empty() {
            let c = self.next().ok_or(ArgumentError::Unbalanced)?;
            push_unwrapped(&mut text, c);
            match c {
                '"' => in_string = !in_string,
                '\\' if in_string => text.extend(self.next()),
                _ if in_string => {}
                '{' | '[' => open.push(c),
                '}' | ']' if !matches!((open.pop(), c), (Some('{'), '}') | (Some('['), ']')) => {
                    return Err(ArgumentError::Unbalanced);
                }
                _ => {}
            }
        }
        match serde_json::from_str::<IgnoredAny>(&text) {
            Ok(_) => Ok(text),
            Err(error) => Err(ArgumentError::InvalidJson(error.to_string())),
        }
    }
}

/// A line break and the blanks before it become one space.
fn push_unwrapped(text: &mut String, c: char) {
    if c == '\n' {
        text.truncate(text.trim_end_matches(BLANKS).len());
        text.push(' ');
    } else {
        text.push(c);
    }
}
