//! The 16 tools: what a model is told of each, and the LAP route behind it.

use lapgate_proto::lap::Route;

#[derive(Clone, Copy)]
pub enum Type {
    String,
    Number,
    PositiveInteger,
    Boolean,
    OneOf(&'static [&'static str]),
    /// An object with a string `type`.
    Message,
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

/// Every tool but `connect_session` takes it.
pub const HANDLE: Parameter = optional(
    "session_handle",
    Type::String,
    "The session_handle that connect_session returned. Always pass it once you have one: it names the tab.",
);

/// `connect_session` takes it, and on the bridge needs it.
pub const URL: Parameter = optional("url", Type::String, "The url from the user's snippet.");

const MESSAGE: Parameter = required(
    "msg",
    Type::Message,
    "The message: `type` is an action's variant, and the other keys are its payload, as the app's schema gives them.",
);

pub static TOOLS: [Tool; 16] = [
    Tool {
        name: "connect_session",
        title: "Connect to the app",
        work: Work::Connect,
        description: "Connects to a web app that is open in the user's browser. Call it once, when the user pastes a \
            snippet with a token (agt_...). Returns the app's state, actions, description and context, so no observe \
            is needed next, and a session_handle to pass to every other tool. The handle ends after a time unused \
            (30 minutes by default); then call this again with the same token.",
        parameters: &[
            required("token", Type::String, "The token from the user's snippet, starting agt_."),
            URL,
        ],
    },
    Tool {
        name: "disconnect_session",
        title: "Disconnect from the app",
        work: Work::Disconnect,
        description: "Ends this connection and its session_handle. The token stays valid, so connect_session can \
            start another.",
        parameters: &[],
    },
    Tool {
        name: "observe",
        title: "Look at the app",
        work: Work::Call(Route::Observe),
        description: "The best way to read the app. Returns its whole state, the actions that can be sent now, its \
            description (schemas and the author's notes) and what the user is doing. Use it before deciding what to \
            send, and whenever the user may have changed something.",
        parameters: &[],
    },
    Tool {
        name: "describe_app",
        title: "Describe the app",
        work: Work::Call(Route::Describe),
        description: "Returns the app's name, version, message and state schemas, and the author's notes. observe \
            includes all of this.",
        parameters: &[],
    },
    Tool {
        name: "get_state",
        title: "Read the state",
        work: Work::Call(Route::State),
        description: "Returns the app's state as {state}, or only the part at `path`. A path that leads nowhere \
            gives {}.",
        parameters: &[optional(
            "path",
            Type::String,
            "A JSON Pointer, such as /todos/0. Leave it out for everything.",
        )],
    },
    Tool {
        name: "query_state",
        title: "Look up one value",
        work: Work::Call(Route::QueryState),
        description: "Looks up one value in the state, and returns {found: true, value} or {found: false, detail}. \
            The cheapest way to check a fact.",
        parameters: &[required(
            "path",
            Type::String,
            "A JSON Pointer, such as /todos/0/text. \"\" is the root; in a key, write ~1 for / and ~0 for ~.",
        )],
    },
    Tool {
        name: "describe_recent_actions",
        title: "List recent actions",
        work: Work::Call(Route::RecentActions),
        description: "Returns what assistants have lately done in this tab, newest first, with the changes to the \
            state. Use it to learn whether a message ran.",
        parameters: &[
            optional(
                "n",
                Type::PositiveInteger,
                "How many entries; 10 by default, and at most 100 are kept.",
            ),
            optional(
                "kind",
                Type::String,
                "Only this kind: dispatched, proposed, confirmed, rejected, blocked, read, error or narrate.",
            ),
        ],
    },
    Tool {
        name: "would_dispatch",
        title: "Try a message",
        work: Work::Call(Route::WouldDispatch),
        description: "A dry run of send_message: returns the change to the state and the effects that a message \
            would cause, or why it would be refused. Nothing is applied and no effect runs, provided the app's \
            reducer is pure.",
        parameters: &[MESSAGE],
    },
    Tool {
        name: "list_actions",
        title: "List the actions",
        work: Work::Call(Route::Actions),
        description: "Returns the messages that can be sent now, each with its intent, its payload and whether it \
            needs the user's approval. observe includes this list.",
        parameters: &[],
    },
    Tool {
        name: "send_message",
        title: "Act in the app",
        work: Work::Call(Route::Message),
        description: "Does something in the app, as a click would, by sending one of its messages. By `status`: \
            dispatched has the change (stateDiff, a JSON Patch) and the actions open now, so observe again only if \
            drain.timedOut is true; confirmed means that the user approved it; pending-confirmation means that the \
            user has yet to decide in the app's tab, so tell them, and poll get_confirm_result without sending it \
            again; rejected has a reason.",
        parameters: &[
            MESSAGE,
            optional(
                "reason",
                Type::String,
                "Why, in a sentence for the user. Give it whenever approval is needed.",
            ),
            optional(
                "waitFor",
                Type::OneOf(&["drained", "idle", "none"]),
                "When to return: drained (default), once the state has stopped changing; idle, after this one \
                update; none, at once.",
            ),
            optional(
                "drainQuietMs",
                Type::Number,
                "Milliseconds without a change that count as drained; 100 by default.",
            ),
            optional(
                "timeoutMs",
                Type::Number,
                "Milliseconds to wait for draining or approval; 5000 by default. Stay under 50000.",
            ),
            optional("includeState", Type::Boolean, "Also return the whole state, as stateAfter."),
        ],
    },
    Tool {
        name: "get_confirm_result",
        title: "Wait for the user's decision",
        work: Work::Call(Route::ConfirmResult),
        description: "Waits for the user to decide on a message that is pending-confirmation. `status` is confirmed, \
            rejected (do not send it again unasked) or still-pending (ask again, or remind the user). Only the user \
            can approve, in the app's tab.",
        parameters: &[
            required("confirmId", Type::String, "The confirmId that send_message returned."),
            optional("timeoutMs", Type::Number, "Milliseconds to wait; 5000 by default. Stay under 50000."),
        ],
    },
    Tool {
        name: "wait_for_change",
        title: "Wait for a change",
        work: Work::Call(Route::Wait),
        description: "Waits until the state changes for some other cause, such as the user or a server. `status` is \
            changed, with stateAfter, or timeout. Not needed after send_message, which waits by itself.",
        parameters: &[
            optional(
                "path",
                Type::String,
                "A JSON Pointer to the part to watch. Leave it out for everything.",
            ),
            optional("timeoutMs", Type::Number, "Milliseconds to wait; 10000 by default. Stay under 50000."),
        ],
    },
    Tool {
        name: "narrate",
        title: "Tell the user",
        work: Work::Call(Route::Narrate),
        description: "Shows one line in the app's activity feed, so that the user can follow work of several steps. \
            It changes nothing in the app.",
        parameters: &[
            required("text", Type::String, "What you are doing, in a short sentence."),
            optional("intent", Type::String, "A heading for the line; \"Agent narrated\" by default."),
        ],
    },
    Tool {
        name: "query_dom",
        title: "Read a page element",
        work: Work::Call(Route::QueryDom),
        description: "Returns the text and attributes of the elements that the app's author has named with \
            data-agent. For what is on the page but not in the state.",
        parameters: &[
            required("name", Type::String, "The value of the data-agent attribute."),
            optional("multiple", Type::Boolean, "Return every match instead of the first."),
        ],
    },
    Tool {
        name: "describe_visible_content",
        title: "Outline the page",
        work: Work::Call(Route::DescribeVisible),
        description: "Returns the page's URL and an outline of what it shows: headings, text, lists, buttons and \
            fields. Use it to see what the user sees.",
        parameters: &[],
    },
    Tool {
        name: "describe_context",
        title: "Describe the user's task",
        work: Work::Call(Route::Context),
        description: "Returns the app's own account of what the user is doing now, with its hints and cautions. \
            observe includes this.",
        parameters: &[],
    },
];

pub fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Tool {
    pub fn all_parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        let handle = if self.work == Work::Connect { None } else { Some(&HANDLE) };
        self.parameters.iter().chain(handle)
    }

    pub fn is_read_only(&self) -> bool {
        !matches!(self.work, Work::Connect | Work::Disconnect | Work::Call(Route::Message | Route::Narrate))
    }

    pub fn is_destructive(&self) -> bool {
        self.work == Work::Call(Route::Message)
    }
}
