//! The tools: what a model is told of each, and the LAP route behind it.

use lapgate_proto::lap::Route;

#[derive(Clone, Copy)]
pub enum Type {
    /// A secret or an address, which only a string can be.
    String,
    /// Words, a name or an id.
    Text,
    /// Words to look for.
    Query,
    /// A JSON Pointer.
    Pointer,
    Number,
    /// A place in a list, from 0.
    Index,
    PositiveInteger,
    Boolean,
    OneOf(&'static [&'static str]),
    /// One of these kinds, or another that the app knows. Left out, it lets all through.
    Filter(&'static [&'static str]),
    /// An object with a string `type`.
    Message,
    /// What an action's own schema asks for, which is nearly always an object.
    Input,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: Type,
    pub required: bool,
    pub description: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Connect,
    Disconnect,
    ListTabs,
    Call(Route),
}

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub work: Work,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
}

const fn optional(name: &'static str, kind: Type, description: &'static str) -> Parameter {
    Parameter { name, kind, required: false, description }
}

const fn required(name: &'static str, kind: Type, description: &'static str) -> Parameter {
    Parameter { name, kind, required: true, description }
}

pub const MAX_QUERY_CHARS: usize = 500;

/// Every tool but `connect_session` takes it.
pub const HANDLE: Parameter = optional("session_handle", Type::String, "From connect_session.");

// What many tools take is described once, as each word here is in every conversation.
pub const BUDGET: Parameter = optional("budget", Type::Number, "");
const PATH: Parameter = optional("path", Type::Pointer, "");
const OFFSET: Parameter = optional("offset", Type::Index, "");
const LIMIT: Parameter = optional("limit", Type::PositiveInteger, "");

/// Every tool takes it and none lists it, since it is not for models.
pub const FOR_VIEW: Parameter = optional("forView", Type::Boolean, "");

/// `connect_session` takes it, and on the bridge needs it.
pub const URL: Parameter = optional("url", Type::String, "From the snippet.");

const MESSAGE: Parameter = required(
    "msg",
    Type::Message,
    "If the action has an inputSchema, its fields go under `input`; otherwise beside `type`.",
);

const LOG_KINDS: &[&str] =
    &["dispatched", "proposed", "confirmed", "rejected", "blocked", "read", "error", "narrate"];

pub static TOOLS: [Tool; 19] = [
    Tool {
        name: "connect_session",
        title: "Connect to the app",
        work: Work::Connect,
        description: "Connects to a web app in the user's browser. Call it when the user pastes a snippet with a \
            token. Returns what observe does, and a session_handle: always pass it to every other tool. If it \
            expires, call this again.",
        parameters: &[
            required("token", Type::String, "From the snippet: agt_..."),
            URL,
            optional(
                "budget",
                Type::Number,
                "The most characters in each result from now on, such as 10000; other tools take it for one \
                call. A __cut in a result gives the tool, path and offset that read on.",
            ),
        ],
    },
    Tool {
        name: "disconnect_session",
        title: "Disconnect from the app",
        work: Work::Disconnect,
        description: "Ends this connection and its session_handle. The token stays valid.",
        parameters: &[],
    },
    Tool {
        name: "observe",
        title: "Look at the app",
        work: Work::Call(Route::Observe),
        description: "The best way to read the app: its state, the actions that can be sent now, its description and \
            what the user is doing. Use it before acting, and after the page or the user may have changed something.",
        parameters: &[],
    },
    Tool {
        name: "describe_app",
        title: "Describe the app",
        work: Work::Call(Route::Describe),
        description: "Returns the app's schemas and its author's notes. observe includes them.",
        parameters: &[],
    },
    Tool {
        name: "get_state",
        title: "Read the state",
        work: Work::Call(Route::State),
        description: "Returns {state}: all of it, or the part at `path`. `offset` and `limit` page a list, an \
            object's keys or a string.",
        parameters: &[optional("path", Type::Pointer, "A JSON Pointer, such as /todos/0."), OFFSET, LIMIT],
    },
    Tool {
        name: "search_state",
        title: "Search the state",
        work: Work::Call(Route::State),
        description: "Finds a text in the state's values and keys, in any case. Each match has its path and its \
            nearest record. Use it in a large state.",
        parameters: &[
            required("query", Type::Query, "Plain text, not a pattern."),
            optional("path", Type::Pointer, "A JSON Pointer to search under."),
            OFFSET,
            LIMIT,
        ],
    },
    Tool {
        name: "query_state",
        title: "Look up one value",
        work: Work::Call(Route::QueryState),
        description: "Looks up one value in the state: {found: true, value} or {found: false, detail}.",
        parameters: &[required("path", Type::Pointer, "A JSON Pointer; \"\" is the root."), OFFSET],
    },
    Tool {
        name: "describe_recent_actions",
        title: "List recent actions",
        work: Work::Call(Route::RecentActions),
        description: "Lists what assistants have done in this tab, newest first. Use it to learn whether a message \
            ran, and its outcome.",
        parameters: &[
            optional("n", Type::PositiveInteger, "How many; 10 by default."),
            optional("kind", Type::Filter(LOG_KINDS), "Such as dispatched, confirmed, rejected or error."),
        ],
    },
    Tool {
        name: "would_dispatch",
        title: "Try a message",
        work: Work::Call(Route::WouldDispatch),
        description: "A dry run of send_message: the changes and effects that a message would cause, or why it would \
            be refused. Nothing is applied.",
        parameters: &[MESSAGE],
    },
    Tool {
        name: "list_actions",
        title: "List the actions",
        work: Work::Call(Route::Actions),
        description: "Lists the actions that can be sent now, with their inputs, and whether each needs approval.",
        parameters: &[],
    },
    Tool {
        name: "send_message",
        title: "Act in the app",
        work: Work::Call(Route::Message),
        description: "Sends one of the app's listed actions. `status` is dispatched, confirmed (the user approved \
            it), rejected (nothing ran) or pending-confirmation (tell the user to decide in the app's tab, and poll \
            get_confirm_result; do not send it again). Only `outcome` says whether it worked: succeeded, failed or \
            running (pass actionId to get_action_result; do not send it again). stateDiff is a JSON Patch of the \
            changes so far. With no outcome, or if the app may still be busy, observe before you say that it is \
            done.",
        parameters: &[
            MESSAGE,
            optional("reason", Type::Text, "Why, for the user. Give it if approval is needed."),
            optional(
                "waitFor",
                Type::OneOf(&["drained", "idle", "none"]),
                "Return once the app is quiet (default), after one update, or at once.",
            ),
            optional("drainQuietMs", Type::Number, "How long is quiet; 100 by default."),
            optional("timeoutMs", Type::Number, "5000 by default. Stay under 50000."),
            optional("includeState", Type::Boolean, "Also return the state."),
            optional(
                "idempotencyKey",
                Type::Text,
                "A new, unique text. A repeat with it runs nothing, and gives the first outcome.",
            ),
        ],
    },
    Tool {
        name: "get_confirm_result",
        title: "Wait for the user's decision",
        work: Work::Call(Route::ConfirmResult),
        description: "Waits for the user to decide, in the app's tab, on a message that is pending-confirmation. \
            `status` is confirmed (then read `outcome`), rejected (see `cause`; do not send it again unasked) or \
            still-pending (ask again, or remind the user).",
        parameters: &[
            required("confirmId", Type::Text, "From send_message."),
            optional("timeoutMs", Type::Number, "5000 by default. Stay under 50000."),
        ],
    },
    Tool {
        name: "get_action_result",
        title: "Wait for an action to end",
        work: Work::Call(Route::ActionResult),
        description: "Waits for an action whose outcome was running, and answers as send_message does. If it is \
            still running, ask again.",
        parameters: &[
            required("actionId", Type::Text, "From send_message."),
            optional("timeoutMs", Type::Number, "5000 by default. Stay under 50000."),
        ],
    },
    Tool {
        name: "run_query",
        title: "Ask the app",
        work: Work::Call(Route::Query),
        description: "Runs a listed action that is readOnly, such as a search. `outcome` is succeeded or failed; \
            `status` rejected means that it did not run.",
        parameters: &[
            required("name", Type::Text, "The action's variant."),
            optional("input", Type::Input, "As its inputSchema says."),
        ],
    },
    Tool {
        name: "wait_for_change",
        title: "Wait for a change",
        work: Work::Call(Route::Wait),
        description: "Waits until the state next changes. `status` is changed or timeout.",
        parameters: &[
            optional("path", Type::Pointer, "A JSON Pointer to the part to watch."),
            optional("timeoutMs", Type::Number, "10000 by default. Stay under 50000."),
        ],
    },
    Tool {
        name: "narrate",
        title: "Tell the user",
        work: Work::Call(Route::Narrate),
        description: "Shows one line in the app's activity feed, so that the user can follow longer work.",
        parameters: &[
            required("text", Type::Text, "A short sentence."),
            optional("intent", Type::Text, "A heading for the line."),
        ],
    },
    Tool {
        name: "query_dom",
        title: "Read a page element",
        work: Work::Call(Route::QueryDom),
        description: "Returns the text, value and attributes of elements that the app has named with data-agent.",
        parameters: &[
            required("name", Type::Text, "The value of data-agent."),
            optional("multiple", Type::Boolean, "All matches, not only the first."),
        ],
    },
    Tool {
        name: "describe_visible_content",
        title: "Outline the page",
        work: Work::Call(Route::DescribeVisible),
        description: "Outlines what the user sees: any dialog first, then text, tables, and controls with their \
            values and states.",
        parameters: &[],
    },
    Tool {
        name: "describe_context",
        title: "Describe the user's task",
        work: Work::Call(Route::Context),
        description: "Returns the app's own account of what the user is doing. observe includes it.",
        parameters: &[],
    },
];

/// What the signed-in endpoint has in place of, or beside, those above.
static FOR_SIGNED_IN: [Tool; 3] = [
    Tool {
        name: "list_tabs",
        title: "List the user's tabs",
        work: Work::ListTabs,
        description: "Lists the tabs that the user has let you use. With only one, the other tools just go to it.",
        parameters: &[],
    },
    Tool {
        name: "connect_session",
        title: "Connect to a tab",
        work: Work::Connect,
        description: "Chooses one of the user's tabs. Returns what observe does, and a session_handle: pass it to \
            every other tool.",
        parameters: &[
            optional("tab", Type::String, "From list_tabs, if there are several."),
            optional("budget", Type::Number, "The most characters in each result from now on."),
        ],
    },
    Tool {
        name: "disconnect_session",
        title: "Disconnect from the app",
        work: Work::Disconnect,
        description: "Ends this connection and its session_handle. You stay signed in.",
        parameters: &[],
    },
];

pub fn for_signed_in() -> impl Iterator<Item = &'static Tool> {
    FOR_SIGNED_IN.iter().chain(TOOLS.iter().filter(|tool| matches!(tool.work, Work::Call(_))))
}

pub fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Tool {
    pub fn all_parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        let shared: &[Parameter] = match self.work {
            Work::Connect => &[],
            _ if self.is_paged() => &[PATH, OFFSET, BUDGET, HANDLE],
            _ => &[BUDGET, HANDLE],
        };
        self.parameters.iter().chain(shared)
    }

    /// Whether `path` and `offset` pick a part of its result. The other reads are of the state, and their `path` too.
    pub fn is_paged(&self) -> bool {
        let reads_state =
            matches!(self.work, Work::Call(Route::Observe | Route::State | Route::QueryState | Route::Wait));
        self.is_read_only() && !reads_state
    }

    pub fn is_read_only(&self) -> bool {
        !matches!(self.work, Work::Connect | Work::Disconnect) && !self.acts()
    }

    /// Whether it needs the scope `app:act`.
    pub fn acts(&self) -> bool {
        matches!(self.work, Work::Call(Route::Message | Route::Narrate))
    }

    pub fn is_destructive(&self) -> bool {
        self.work == Work::Call(Route::Message)
    }
}
