//! Reads a tool's arguments as models and hosts spell them, wherever the meaning is plain.
//!
//! Only a parameter's type decides how it is read. What is the app's own, a message or an input, is never changed.

use std::borrow::Cow;

use lapgate_proto::json::{Fields, Object, Raw};
use serde_json::json;

use crate::tools::{FOR_VIEW, MAX_QUERY_CHARS, Parameter, Tool, Type};

/// How a host that passes every value as text spells a missing one.
const NOTHING: [&str; 4] = ["", "null", "none", "undefined"];

/// The arguments as the tool's schema spells them, in a JSON object, or what is wrong with them.
pub fn read(tool: &Tool, given: Option<Raw<'_>>) -> Result<String, String> {
    let given = given.map(unquoted).unwrap_or_default();
    let given = match Fields::parse(&given) {
        Some(fields) => fields,
        // PHP and Lua write an empty object as an empty list.
        None if is_among(&given, &NOTHING) || given == "[]" => Fields::default(),
        None => return Err("they must be an object".into()),
    };
    let (mut arguments, mut issues) = (Object::new(), Vec::new());
    for parameter in tool.all_parameters().chain([&FOR_VIEW]) {
        let value =
            given.get(parameter.name).or_else(|| given.find(|name| is_same_name(name, parameter.name)));
        match value.filter(|value| !parameter.is_left_out(*value)).map(|value| parameter.kind.read(value)) {
            Some(Some(json)) => arguments = arguments.raw(parameter.name, &json),
            Some(None) => issues.push(format!("{} must be {}", parameter.name, parameter.kind.expected())),
            None if parameter.required => issues.push(format!("{} is required", parameter.name)),
            None => {}
        }
    }
    if issues.is_empty() { Ok(arguments.finish()) } else { Err(issues.join("; ")) }
}

impl Parameter {
    /// Some hosts and models fill in every optional argument.
    fn is_left_out(&self, value: Raw<'_>) -> bool {
        if self.required || !value.is_string() {
            return value.is_null();
        }
        let text = unquoted(value);
        match self.kind {
            Type::String | Type::Text | Type::Query | Type::Pointer => text.trim().is_empty(),
            Type::Number | Type::Index | Type::PositiveInteger | Type::Boolean => is_among(&text, &NOTHING),
            Type::OneOf(choices) => is_among(&text, &NOTHING) && !is_among(&text, choices),
            Type::Filter(_) => is_among(&text, &NOTHING) || is_among(&text, &["all", "any", "*"]),
            Type::Message | Type::Input => false,
        }
    }
}

impl Type {
    /// The JSON that `value` stands for, if it can be of this type.
    fn read(self, value: Raw<'_>) -> Option<Cow<'_, str>> {
        let as_given = Cow::Borrowed(value.json());
        let quoted = |text: &str| Cow::Owned(json!(text).to_string());
        let text = unquoted(value);
        let number = || Raw::parse(&text)?.number();
        match self {
            Self::Query if text.is_empty() || text.chars().nth(MAX_QUERY_CHARS).is_some() => None,
            Self::Text | Self::Query if value.number().is_some() => Some(quoted(&text)),
            Self::Pointer if value.is_string() && lacks_first_slash(&text) => {
                Some(quoted(&format!("/{text}")))
            }
            Self::String | Self::Text | Self::Query | Self::Pointer => value.is_string().then_some(as_given),
            Self::Number => number().and(Some(text)),
            Self::Index => number().filter(|n| *n >= 0.0 && n.fract() == 0.0).and(Some(text)),
            Self::PositiveInteger => number().filter(|n| *n >= 1.0 && n.fract() == 0.0).and(Some(text)),
            Self::Boolean if is_among(&text, &["true", "1"]) => Some("true".into()),
            Self::Boolean => is_among(&text, &["false", "0"]).then_some("false".into()),
            Self::OneOf(choices) => choice(&text, choices).map(quoted),
            Self::Filter(kinds) => choice(&text, kinds).map(quoted).or(value.is_string().then_some(as_given)),
            Self::Message => Fields::parse(&text)?.string("type").is_some().then_some(text),
            // Whether it fits is for the action's own schema to say.
            Self::Input => Some(if Fields::parse(&text).is_some() { text } else { as_given }),
        }
    }

    fn expected(self) -> Cow<'static, str> {
        match self {
            Self::String | Self::Text | Self::Pointer | Self::Filter(_) => "a string".into(),
            Self::Query => format!("a text of 1 to {MAX_QUERY_CHARS} characters").into(),
            Self::Number => "a number".into(),
            Self::Index => "a whole number, 0 or more".into(),
            Self::PositiveInteger => "a whole number above 0".into(),
            Self::Boolean => "true or false".into(),
            Self::OneOf(choices) => format!("one of {}", choices.join(", ")).into(),
            Self::Message => "an object with a string `type`".into(),
            Self::Input => "an object".into(),
        }
    }
}

/// A string's content, or any other value's JSON, so that `"5"` and `5` read alike.
fn unquoted(value: Raw<'_>) -> Cow<'_, str> {
    value.text().unwrap_or(value.json().into())
}

fn choice(text: &str, choices: &[&'static str]) -> Option<&'static str> {
    choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(text.trim()))
}

fn is_among(text: &str, choices: &[&'static str]) -> bool {
    choice(text, choices).is_some()
}

/// The tools mix `session_handle` with `timeoutMs`, and models even them out.
fn is_same_name(given: &str, name: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| !matches!(letter, '_' | '-')).map(|letter| letter.to_ascii_lowercase())
    }
    letters(given).eq(letters(name))
}

/// True of `todos/0`. Another notation, such as `$.todos[0]`, is left for the tab to refuse.
fn lacks_first_slash(path: &str) -> bool {
    path.starts_with(char::is_alphanumeric) && !path.contains(['.', '['])
}
