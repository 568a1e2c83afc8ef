//! The LAP routes, and the typed call that a route and a body make.

use std::{borrow::Cow, time::Duration};

use crate::{
    json::{self, Fields, Object, Raw},
    text::clip,
};

pub const MAX_BODY_BYTES: usize = 1024 * 1024;
/// A description and a state, each a whole frame, with room to spare.
pub const MAX_ANSWER_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a tab has to answer a read.
pub const READ_DEADLINE: Duration = Duration::from_secs(15);
/// What a tab gets, beyond `timeoutMs`, to answer a message.
const MESSAGE_MARGIN: Duration = Duration::from_secs(1);

pub const WAIT_TIMED_OUT: &str = r#"{"status":"timeout","stateAfter":null}"#;
pub const CANCELLED: &str = r#"{"status":"rejected","reason":"user-cancelled"}"#;
pub const STILL_PENDING: &str = r#"{"status":"still-pending"}"#;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Describe,
    Observe,
    State,
    QueryState,
    Actions,
    QueryDom,
    DescribeVisible,
    Context,
    WouldDispatch,
    Message,
    ConfirmResult,
    Wait,
    Narrate,
    RecentActions,
    Query,
    ActionResult,
    CancelAction,
    Leave,
}

impl Route {
    pub const ALL: [Self; 18] = {
        use Route::*;
        [
            State,
            Observe,
            Message,
            Describe,
            QueryState,
            Actions,
            QueryDom,
            DescribeVisible,
            Context,
            WouldDispatch,
            ConfirmResult,
            Wait,
            Narrate,
            RecentActions,
            Query,
            ActionResult,
            CancelAction,
            Leave,
        ]
    };

    pub fn path(self) -> &'static str {
        match self {
            Self::Describe => "/describe",
            Self::Observe => "/observe",
            Self::State => "/state",
            Self::QueryState => "/query-state",
            Self::Actions => "/actions",
            Self::QueryDom => "/query-dom",
            Self::DescribeVisible => "/describe-visible",
            Self::Context => "/context",
            Self::WouldDispatch => "/would-dispatch",
            Self::Message => "/message",
            Self::ConfirmResult => "/confirm-result",
            Self::Wait => "/wait",
            Self::Narrate => "/narrate",
            Self::RecentActions => "/recent-actions",
            Self::Query => "/query",
            Self::ActionResult => "/action-result",
            Self::CancelAction => "/cancel-action",
            Self::Leave => "/leave",
        }
    }

    pub fn from_path(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|route| route.path() == path)
    }
}

/// What is wrong with a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Invalid(pub &'static str);

/// `args`, `id`, `path`, `text` and `intent` are JSON text, as the caller wrote it.
#[derive(Debug, Clone, PartialEq)]
pub enum Call {
    Describe,
    Observe,
    /// One RPC whose result is the answer. `variant` names the message being tried, or the query.
    Read {
        route: Route,
        tool: &'static str,
        args: String,
        variant: Option<String>,
    },
    Message {
        args: String,
        variant: String,
        timeout: Duration,
    },
    ConfirmResult {
        id: String,
        timeout: Duration,
    },
    Wait {
        path: Option<String>,
        timeout: Duration,
    },
    Narrate {
        text: String,
        intent: Option<String>,
    },
    RecentActions {
        count: usize,
        kind: Option<String>,
    },
}

fn owned(value: Raw<'_>) -> String {
    value.json().to_owned()
}

fn timeout_of(body: &Fields<'_>, default_ms: f64) -> Duration {
    let ms = body.get("timeoutMs").and_then(Raw::number).unwrap_or(default_ms);
    Duration::from_millis(ms as u64).min(MAX_TIMEOUT)
}

fn variant_of(body: &Fields<'_>) -> Result<String, Invalid> {
    let variant = body.object("msg").and_then(|msg| msg.text("type"));
    variant.map(Cow::into_owned).ok_or(Invalid("msg must be an object with a string type"))
}

impl Call {
    /// A body that is not a JSON object counts as none.
    pub fn parse(route: Route, body: &str) -> Result<Self, Invalid> {
        let fields = Fields::parse(body).unwrap_or_default();
        if json::is_too_deep(body) {
            return Err(Invalid("the body nests deeper than 128 levels"));
        }
        let string = |key, problem| fields.string(key).ok_or(Invalid(problem));
        let action_id = || string("actionId", "actionId must be a string");
        let read = |tool, args: Object| Self::Read { route, tool, args: args.finish(), variant: None };
        let args = Object::new();
        // With `within`, lapgate's client sends only a part of a state.
        let narrowed = |mut args: Object| {
            if fields.get("within").is_some() {
                for key in ["within", "offset", "limit", "query"] {
                    args = args.optional(key, fields.get(key));
                }
            }
            args
        };
        Ok(match route {
            Route::Describe => Self::Describe,
            Route::Observe if fields.get("within").is_some() => read("observe", narrowed(args)),
            Route::Observe => Self::Observe,
            Route::State => {
                let path = fields.get("path").map(|_| string("path", "path must be a string")).transpose()?;
                read("get_state", narrowed(args.optional("path", path)))
            }
            Route::QueryState => read(
                "query_state",
                narrowed(args.raw("path", string("path", "path must be a string")?.json())),
            ),
            Route::Actions => read("list_actions", args),
            Route::QueryDom => {
                let multiple = fields.get("multiple").is_some_and(Raw::is_truthy);
                read(
                    "query_dom",
                    args.raw("name", string("name", "name must be a string")?.json())
                        .value("multiple", multiple),
                )
            }
            Route::DescribeVisible => read("describe_visible_content", args),
            Route::Context => read("describe_context", args),
            Route::WouldDispatch => {
                let (variant, args) =
                    (Some(variant_of(&fields)?), args.optional("msg", fields.get("msg")).finish());
                Self::Read { route, tool: "would_dispatch", args, variant }
            }
            Route::Message => {
                // The tab must cap its own wait at the same clamped time that we give it.
                let timeout = timeout_of(&fields, 5000.0);
                let mut args = fields.filtered(|key, _| key != "timeoutMs");
                if fields.get("timeoutMs").is_some() {
                    args = args.value("timeoutMs", timeout.as_millis());
                }
                Self::Message { args: args.finish(), variant: variant_of(&fields)?, timeout }
            }
            Route::ConfirmResult => Self::ConfirmResult {
                id: owned(string("confirmId", "confirmId must be a string")?),
                timeout: timeout_of(&fields, 5000.0),
            },
            Route::Wait => {
                Self::Wait { path: fields.string("path").map(owned), timeout: timeout_of(&fields, 10_000.0) }
            }
            Route::Narrate => Self::Narrate {
                text: fields
                    .string("text")
                    .filter(|text| text.is_truthy())
                    .map(owned)
                    .ok_or(Invalid("text required"))?,
                intent: fields.string("intent").map(owned),
            },
            Route::RecentActions => Self::RecentActions {
                count: fields
                    .get("n")
                    .and_then(Raw::number)
                    .filter(|n| *n > 0.0)
                    .map_or(10, |n| n.clamp(1.0, 100.0) as usize),
                kind: fields.text("kind").map(Cow::into_owned),
            },
            Route::Query => {
                let name = string("name", "name must be a string")?;
                let args = args.raw("name", name.json()).optional("input", fields.get("input")).finish();
                Self::Read { route, tool: "run_query", args, variant: name.text().map(Cow::into_owned) }
            }
            Route::ActionResult => Self::action_result(action_id()?.json(), timeout_of(&fields, 5000.0)),
            Route::CancelAction => Self::cancel_action(action_id()?.json()),
            Route::Leave => Self::leave(),
        })
    }

    /// Waits for a running action to end.
    pub fn action_result(id_json: &str, timeout: Duration) -> Self {
        let args = Object::new().raw("actionId", id_json).value("timeoutMs", timeout.as_millis()).finish();
        Self::Read { route: Route::ActionResult, tool: "get_action_result", args, variant: None }
    }

    /// Asks a running action to stop.
    pub fn cancel_action(id_json: &str) -> Self {
        let args = Object::new().raw("actionId", id_json).finish();
        Self::Read { route: Route::CancelAction, tool: "cancel_action", args, variant: None }
    }

    /// Tells the tab that its assistant has disconnected. It is a notice, and no RPC.
    pub fn leave() -> Self {
        Self::Read { route: Route::Leave, tool: "leave", args: "{}".into(), variant: None }
    }

    pub fn route(&self) -> Route {
        match self {
            Self::Describe => Route::Describe,
            Self::Observe => Route::Observe,
            Self::Read { route, .. } => *route,
            Self::Message { .. } => Route::Message,
            Self::ConfirmResult { .. } => Route::ConfirmResult,
            Self::Wait { .. } => Route::Wait,
            Self::Narrate { .. } => Route::Narrate,
            Self::RecentActions { .. } => Route::RecentActions,
        }
    }

    /// A body that parses to this call again.
    pub fn body(&self) -> String {
        let object = Object::new();
        match self {
            Self::Read { args, .. } | Self::Message { args, .. } => return args.clone(),
            Self::Describe | Self::Observe => object,
            Self::ConfirmResult { id, timeout } => {
                object.raw("confirmId", id).value("timeoutMs", timeout.as_millis())
            }
            Self::Wait { path, timeout } => {
                object.raw_if_some("path", path.as_deref()).value("timeoutMs", timeout.as_millis())
            }
            Self::Narrate { text, intent } => {
                object.raw("text", text).raw_if_some("intent", intent.as_deref())
            }
            Self::RecentActions { count, kind } => {
                object.value("n", count).value_if_some("kind", kind.as_ref())
            }
        }
        .finish()
    }

    /// The type of the message that it sends or tries.
    pub fn variant(&self) -> Option<&str> {
        match self {
            Self::Read { variant, .. } => variant.as_deref(),
            Self::Message { variant, .. } => Some(variant),
            _ => None,
        }
    }

    /// How long the tab has to answer.
    pub fn deadline(&self) -> Duration {
        match self {
            Self::Message { timeout, .. } => *timeout + MESSAGE_MARGIN,
            Self::ConfirmResult { timeout, .. } | Self::Wait { timeout, .. } => *timeout,
            Self::Read { route: Route::ActionResult, args, .. } => {
                timeout_of(&Fields::parse(args).unwrap_or_default(), 0.0) + MESSAGE_MARGIN
            }
            _ => READ_DEADLINE,
        }
    }

    /// What a wait answers when nothing happened; `None` for calls that are not waits.
    pub fn quiet_answer(&self) -> Option<&'static str> {
        match self {
            Self::Wait { .. } => Some(WAIT_TIMED_OUT),
            Self::ConfirmResult { .. } => Some(STILL_PENDING),
            _ => None,
        }
    }

    /// The person would notice if it ran twice.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Message { .. } | Self::Narrate { .. })
    }

    /// The caller chose how long it may take.
    pub fn may_be_long(&self) -> bool {
        matches!(self.route(), Route::Message | Route::ConfirmResult | Route::Wait | Route::ActionResult)
    }
}

/// The app's schema hash, from the answer of `/observe`.
pub fn schema_hash(observed: &str) -> String {
    let description = Fields::parse(observed).and_then(|seen| seen.object("description")).unwrap_or_default();
    clip(&description.text("schemaHash").unwrap_or_default()).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_call_survives_the_relay() {
        let body = r#"{"path":"/\ud83d","name":"n","multiple":1,"msg":{"type":"t"},"confirmId":"c","actionId":"a","input":[1],"text":"x","intent":"i","n":3.7,"kind":"k","timeoutMs":7}"#;
        for route in Route::ALL {
            for body in [body, &body.replace(r#""n":"#, r#""within":9,"offset":1,"query":"q","n":"#)] {
                let call = Call::parse(route, body).unwrap();
                assert_eq!(
                    Call::parse(Route::from_path(call.route().path()).unwrap(), &call.body()),
                    Ok(call)
                );
            }
        }
    }

    #[test]
    fn the_tab_is_told_the_clamped_timeout() {
        for (given, ms) in
            [("1e12", 120_000), ("-5", 0), ("null", 5000), ("\"soon\"", 5000), ("1e999", 120_000)]
        {
            let call =
                Call::parse(Route::Message, &format!(r#"{{"timeoutMs":{given},"msg":{{"type":"a"}}}}"#))
                    .unwrap();
            assert_eq!(call.body(), format!(r#"{{"msg":{{"type":"a"}},"timeoutMs":{ms}}}"#));
        }
    }
}
