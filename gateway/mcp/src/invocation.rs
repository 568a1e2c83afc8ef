//! Checks a tool's arguments, and makes the LAP call that they mean.

use std::borrow::Cow;

use lapgate_proto::{
    json::{Fields, Object, Raw},
    lap::{Call, Invalid},
};

use crate::{
    errors::ToolError,
    tools::{HANDLE, Tool, Type, Work},
};

pub struct Invocation {
    pub tool: &'static Tool,
    pub action: Action,
}

pub enum Action {
    Connect { token: String, url: Option<String> },
    Disconnect { handle: Option<String> },
    Call { handle: Option<String>, call: Call },
}

impl Type {
    /// The JSON to pass on, or what was expected instead.
    fn accept(self, value: Raw<'_>) -> Result<Cow<'_, str>, Cow<'static, str>> {
        let (fits, expected) = match self {
            Self::String => (value.is_string(), "a string".into()),
            Self::Number => (value.number().is_some(), "a number".into()),
            Self::PositiveInteger => (
                value.number().is_some_and(|n| n >= 1.0 && n.fract() == 0.0),
                "a whole number above 0".into(),
            ),
            Self::Boolean => (value.is_boolean(), "true or false".into()),
            Self::OneOf(choices) => (
                value.text().is_some_and(|text| choices.contains(&&*text)),
                format!("one of {}", choices.join(", ")).into(),
            ),
            Self::Input => {
                // As for a message. Whether it fits is for the action's own schema to say.
                let object = value.text().filter(|text| Fields::parse(text).is_some());
                return Ok(object.unwrap_or(value.json().into()));
            }
            Self::Message => {
                // Some hosts hand over a nested object as JSON text.
                let json = value.text().unwrap_or(value.json().into());
                let is_message = Fields::parse(&json).is_some_and(|message| message.string("type").is_some());
                return if is_message { Ok(json) } else { Err("an object with a string `type`".into()) };
            }
        };
        if fits { Ok(value.json().into()) } else { Err(expected) }
    }
}

impl Invocation {
    pub fn new(tool: &'static Tool, arguments: Option<Raw<'_>>) -> Result<Self, ToolError> {
        let invalid = |issues: &str| ToolError::InvalidArguments { tool: tool.name, issues: issues.into() };
        let arguments = match arguments {
            Some(given) if !given.is_null() => {
                given.fields().ok_or_else(|| invalid("they must be an object"))?
            }
            _ => Fields::default(),
        };
        let (mut body, mut issues) = (Object::new(), Vec::new());
        for parameter in tool.all_parameters() {
            // Some hosts fill every optional argument with null.
            let Some(value) = arguments.get(parameter.name).filter(|value| !value.is_null()) else {
                if parameter.required {
                    issues.push(format!("{} is required", parameter.name));
                }
                continue;
            };
            match parameter.kind.accept(value) {
                // The handle is a secret, and no business of the tab's.
                Ok(_) if parameter.name == HANDLE.name => {}
                Ok(json) => body = body.raw(parameter.name, &json),
                Err(expected) => issues.push(format!("{} must be {expected}", parameter.name)),
            }
        }
        if !issues.is_empty() {
            return Err(invalid(&issues.join("; ")));
        }
        let text =
            |key| arguments.text(key).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let action = match tool.work {
            Work::Connect => Action::Connect { token: text("token").unwrap_or_default(), url: text("url") },
            Work::Disconnect => Action::Disconnect { handle: text(HANDLE.name) },
            Work::Call(route) => {
                let call = Call::parse(route, &body.finish()).map_err(|Invalid(issue)| invalid(issue))?;
                Action::Call { handle: text(HANDLE.name), call }
            }
        };
        Ok(Self { tool, action })
    }

    pub fn may_be_long(&self) -> bool {
        matches!(&self.action, Action::Call { call, .. } if call.may_be_long())
    }
}
