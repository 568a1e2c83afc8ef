//! Finds the tags in one comment. It is read once, left to right, so a tag's string hides no other tag.

use std::fmt;
use std::ops::RangeInclusive;

use super::arguments;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Intent,
    Warning,
    Example,
    Emits,
    RouteGated,
    RequiresConfirm,
    AlwaysAffordable,
    HumanOnly,
    AgentOnly,
    Should,
    Validates,
}

impl Name {
    const ALL: [Self; 11] = [
        Self::Intent,
        Self::Warning,
        Self::Example,
        Self::Emits,
        Self::RouteGated,
        Self::RequiresConfirm,
        Self::AlwaysAffordable,
        Self::HumanOnly,
        Self::AgentOnly,
        Self::Should,
        Self::Validates,
    ];

    fn spelling(self) -> &'static str {
        match self {
            Self::Intent => "intent",
            Self::Warning => "warning",
            Self::Example => "example",
            Self::Emits => "emits",
            Self::RouteGated => "routeGated",
            Self::RequiresConfirm => "requiresConfirm",
            Self::AlwaysAffordable => "alwaysAffordable",
            Self::HumanOnly => "humanOnly",
            Self::AgentOnly => "agentOnly",
            Self::Should => "should",
            Self::Validates => "validates",
        }
    }

    fn arity(self) -> (RangeInclusive<usize>, &'static str) {
        match self {
            Self::Intent | Self::Warning | Self::Example | Self::Should | Self::Validates => {
                (1..=1, "1 argument")
            }
            Self::Emits => (1..=usize::MAX, "1 or more arguments"),
            Self::RouteGated => (1..=2, "1 or 2 arguments"),
            Self::RequiresConfirm | Self::AlwaysAffordable | Self::HumanOnly | Self::AgentOnly => {
                (0..=0, "no arguments")
            }
        }
    }

    /// Whether losing the tag would let an agent do what the author meant to prevent.
    pub fn is_safety(self) -> bool {
        matches!(self, Self::HumanOnly | Self::RequiresConfirm | Self::RouteGated | Self::Validates)
    }

    pub fn is_for_fields(self) -> bool {
        matches!(self, Self::Should | Self::Validates)
    }

    /// The name by which the tag's first argument, a predicate, refers to its subject.
    pub fn parameter(self) -> Option<&'static str> {
        match self {
            Self::RouteGated => Some("state"),
            Self::Validates => Some("v"),
            _ => None,
        }
    }

    fn resembling(word: &str) -> Option<Self> {
        let word = word.to_ascii_lowercase();
        Self::ALL.into_iter().find(|name| {
            let spelling = name.spelling().to_ascii_lowercase();
            let slips = if spelling.len() > 7 { 2 } else { 1 };
            name.stem().is_some_and(|stem| word.contains(stem))
                || word.len() <= spelling.len() + slips && strsim::osa_distance(&word, &spelling) <= slips
        })
    }

    /// What a safety tag written from memory, such as `@needsConfirmation`, still has in it.
    fn stem(self) -> Option<&'static str> {
        match self {
            Self::HumanOnly => Some("human"),
            Self::RequiresConfirm => Some("confirm"),
            Self::RouteGated => Some("gated"),
            Self::Validates => Some("validat"),
            _ => None,
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.spelling())
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Found {
    Tag(Name, Vec<String>),
    Malformed(Name, String),
    NearMiss { written: String, meant: Name },
}

/// Each finding in `comment` (its text between the delimiters), with the offset of its `@`.
pub fn scan(comment: &str) -> Vec<(usize, Found)> {
    let mut findings = Vec::new();
    let mut rest = comment;
    while let Some((before, after)) = rest.split_once('@') {
        let offset = comment.len() - after.len() - 1;
        rest = after;
        // An e-mail address, or a tag quoted as code.
        if before.ends_with(|c: char| c.is_alphanumeric() || c == '`') {
            continue;
        }
        let word = leading(after, |c| c.is_alphanumeric() || c == '_');
        rest = &after[word.len()..];
        let found = match Name::ALL.into_iter().find(|name| name.spelling() == word) {
            Some(name) => known(name, &mut rest),
            None => unknown(after, &mut rest),
        };
        findings.extend(found.map(|found| (offset, found)));
    }
    findings
}

/// Whether any text has a safety tag in it, in a comment or not.
pub fn mentions_safety(text: &str) -> bool {
    Name::ALL.into_iter().any(|name| name.is_safety() && text.contains(&name.to_string()))
}

fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    text.split(|c| !belongs(c)).next().unwrap_or_default()
}

fn known(name: Name, rest: &mut &str) -> Option<Found> {
    let (counts, expected) = name.arity();
    let Some(call) = arguments::opening(rest) else {
        return if counts.contains(&0) {
            Some(Found::Tag(name, Vec::new()))
        } else if name.is_safety() {
            let remedy = format!("its predicate must follow on the same line, as in {name}(\"…\")");
            Some(Found::Malformed(name, remedy))
        } else {
            None
        };
    };
    Some(match arguments::parse(call, name == Name::Example) {
        Ok((arguments, after)) => {
            *rest = after;
            if counts.contains(&arguments.len()) {
                Found::Tag(name, arguments)
            } else {
                Found::Malformed(name, format!("takes {expected}, not {}", arguments.len()))
            }
        }
        Err(_) if counts.contains(&0) => {
            Found::Malformed(name, format!("takes {expected}; move the remark to a line of its own"))
        }
        Err(error) => {
            // The rest of the line may be the inside of a broken string.
            *rest = rest.split_once('\n').map_or("", |(_, next)| next);
            Found::Malformed(name, error.to_string())
        }
    })
}

fn unknown(after_at: &str, rest: &mut &str) -> Option<Found> {
    if let Some(Ok((_, after))) = arguments::opening(rest).map(|call| arguments::parse(call, false)) {
        *rest = after;
    }
    let written = leading(after_at, |c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    Name::resembling(written).map(|meant| Found::NearMiss { written: written.to_owned(), meant })
}
