//! Makes the LAP call that a tool's arguments mean.

use lapgate_proto::{
    json::{Fields, Raw},
    lap::{Call, Invalid},
};

use crate::{
    arguments,
    errors::ToolError,
    reading::Request,
    tools::{BUDGET, FOR_VIEW, HANDLE, Tool, Work},
};

pub struct Invocation {
    pub tool: &'static Tool,
    pub action: Action,
    pub request: Request,
}

pub enum Action {
    Connect { token: String, url: Option<String>, tab: Option<String> },
    ListTabs,
    Disconnect { handle: Option<String> },
    Call { handle: Option<String>, call: Call },
}

impl Invocation {
    pub fn new(tool: &'static Tool, given: Option<Raw<'_>>) -> Result<Self, ToolError> {
        let invalid = |issues: &str| ToolError::InvalidArguments { tool: tool.name, issues: issues.into() };
        let arguments = arguments::read(tool, given).map_err(|issues| invalid(&issues))?;
        let arguments = Fields::parse(&arguments).unwrap_or_default();
        let text = |key| arguments.text(key).map(|text| text.trim().to_owned());
        let action = match tool.work {
            Work::Connect => Action::Connect {
                token: text("token").unwrap_or_default(),
                url: text("url"),
                tab: text("tab"),
            },
            Work::ListTabs => Action::ListTabs,
            Work::Disconnect => Action::Disconnect { handle: text(HANDLE.name) },
            Work::Call(route) => {
                // These are no business of the tab's, and the handle is a secret.
                let is_ours = |name: &str| [HANDLE.name, BUDGET.name, FOR_VIEW.name].contains(&name);
                let body = arguments.filtered(|name, _| !is_ours(name)).finish();
                let call = Call::parse(route, &body).map_err(|Invalid(issue)| invalid(issue))?;
                Action::Call { handle: text(HANDLE.name), call }
            }
        };
        Ok(Self { tool, action, request: Request::new(tool, &arguments) })
    }

    pub fn may_be_long(&self) -> bool {
        matches!(&self.action, Action::Call { call, .. } if call.may_be_long())
    }
}
