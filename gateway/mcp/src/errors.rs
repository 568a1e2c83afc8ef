//! Why a tool failed, in words for the model. Each starts as the original's does, and says what to do next.

use std::fmt::Write;

use lapgate_proto::{lap::Route, lap_error::LapError};

const NEED_NEW_TOKEN: &str =
    "To go on, ask the user to connect again in the app and to paste the new snippet.";
const DEFAULT_WAIT_SECONDS: u64 = 5;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("Invalid arguments for tool {tool}: {issues}. Correct them and call it again.")]
    InvalidArguments { tool: &'static str, issues: String },
    #[error(
        "Invalid arguments for tool connect_session: url must be the http or https url in the user's snippet."
    )]
    InvalidUrl,
    #[error("Not connected — {0}")]
    NotConnected(NoTab),
    /// The bridge's words for [`Self::NotConnected`].
    #[error("not bound — {0}")]
    NotBound(NoTab),
    #[error("Token is invalid or expired. {NEED_NEW_TOKEN}")]
    BadToken,
    #[error("connect_session failed: this MCP session was closed. Start a new one.")]
    SessionClosed,
    #[error("{0} calls are running already. Wait for some to finish, then try again.")]
    TooManyCalls(usize),
    #[error("The tab answered, but its result was lost. Look at the app with observe before you go on.")]
    ResultLost,
    #[error("{step} failed: {}\n{}", summary(.error), advice(.step, .error))]
    Refused { step: Step, error: Box<LapError> },
}

/// Why a call names no tab.
#[derive(Debug, thiserror::Error)]
pub enum NoTab {
    #[error(
        "call connect_session with the token from the user's snippet (ask the user for it if the chat has none), \
         and pass the session_handle that it returns to every other tool."
    )]
    NoHandle,
    #[error(
        "this session_handle has expired or was ended. Call connect_session again with the user's token, and use \
         the new handle."
    )]
    HandleEnded,
    // The rest are for an assistant that has signed in.
    #[error(
        "the user has no tab connected. Ask them to open the app, sign in to it if need be, and press \"Let my assistant use this tab\"."
    )]
    NoneOpen,
    #[error(
        "the user has several tabs connected. Call list_tabs, choose one with connect_session {{tab}} (ask the user \
         if it is not clear which), and pass the session_handle that it returns."
    )]
    Several,
    #[error("the user has no such tab connected. Call list_tabs to see those that they have.")]
    UnknownTab,
    #[error(
        "this connection has ended, or its tab is gone. Call connect_session again, and use the new handle."
    )]
    ConnectionEnded,
    #[error("your sign-in to this app has expired or was revoked.")]
    SignedOut,
}

/// What a tool was doing when it was refused.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Step {
    #[error("connect_session")]
    Connect,
    #[error("connect_session failed: observe")]
    FirstObserve,
    #[error("disconnect_session")]
    Disconnect,
    #[error("{tool} ({})", .route.path())]
    Call { tool: &'static str, route: Route },
}

impl Step {
    pub fn tool(self) -> &'static str {
        match self {
            Self::Connect | Self::FirstObserve => "connect_session",
            Self::Disconnect => "disconnect_session",
            Self::Call { tool, .. } => tool,
        }
    }

    pub fn route(self) -> Route {
        match self {
            Self::Connect | Self::FirstObserve => Route::Observe,
            Self::Disconnect => Route::Leave,
            Self::Call { route, .. } => route,
        }
    }
}

impl ToolError {
    pub fn refused(step: Step, error: LapError) -> Self {
        Self::Refused { step, error: Box::new(error) }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        matches!(self, Self::Refused { error, .. } if error.code.as_deref() == Some("too-large"))
    }

    /// Shortens the words that came from the app or its server, so that the advice still fits in `bytes`.
    pub(crate) fn within(mut self, bytes: usize) -> Self {
        let mut excess = self.to_string().len().saturating_sub(bytes);
        if let Self::Refused { error, .. } = &mut self {
            for words in [&mut error.detail, &mut error.reconnect, &mut error.code].into_iter().flatten() {
                if excess > 0 {
                    let was = words.len();
                    words.truncate(words.floor_char_boundary(was.saturating_sub(excess + '…'.len_utf8())));
                    words.push('…');
                    excess = (excess + words.len()).saturating_sub(was);
                }
            }
        }
        self
    }
}

fn summary(error: &LapError) -> String {
    let code = error.code.clone().unwrap_or_else(|| error.status.to_string());
    let mut text = format!("status={} code={code}", error.status);
    // Writing to a string cannot fail.
    if let Some(detail) = &error.detail {
        let _ = write!(text, " — {detail}");
    }
    if let Some(reconnect) = &error.reconnect {
        let _ = write!(text, " reconnect={reconnect}");
    }
    if let Some(ms) = error.retry_after_ms {
        let _ = write!(text, " retryAfterMs={ms}");
    }
    if error.delivery_unknown {
        text.push_str(" delivery=unknown");
    }
    text
}

fn advice(step: &Step, error: &LapError) -> String {
    if error.delivery_unknown {
        return "It may or may not have run. Do not simply repeat it: observe the app, or use \
            describe_recent_actions, first."
            .into();
    }
    let asked_wait = error.retry_after_ms.map(|ms| ms.div_ceil(1000));
    let wait = error.retry_after_seconds.or(asked_wait).unwrap_or(DEFAULT_WAIT_SECONDS);
    let is_tab_gone = error.reconnect.as_ref().is_some_and(|reconnect| reconnect != "pending");
    match (error.status, error.code.as_deref()) {
        (401 | 403, Some("auth-failed" | "revoked")) => {
            format!("The token has expired or was revoked. {NEED_NEW_TOKEN}")
        }
        (401 | 403 | 407, _) => {
            "A firewall or a proxy in front of the app's server refused the request, so a new token will not \
            help. Check the url against the user's snippet, and tell the user."
                .into()
        }
        (_, Some("paused")) if is_tab_gone => format!("The app's tab is gone. {NEED_NEW_TOKEN}"),
        (_, Some("paused")) => format!(
            "The app's tab is closed or reloading, and may be back within {wait} s. Try again shortly; if it \
             stays away, ask the user to open the app."
        ),
        (_, Some("closed")) => "Neither a retry nor a new token will help for now. Tell the user.".into(),
        (429 | 503, _) => format!("Wait {wait} s, then try again."),
        (504, _) => {
            "The tab did not answer. Try again; if it stays silent, ask the user to bring it to the front."
                .into()
        }
        (_, Some("too-large")) => {
            "Read a smaller part, with get_state and a path. Unless the page is LLui's, a budget will do too."
                .into()
        }
        (400 | 413, _) | (_, Some("invalid")) => "Correct the arguments and call it again.".into(),
        // The url worked when the session was connected, so it is the route that is missing.
        (404, _) if matches!(step, Step::Call { .. }) => {
            "The app's server lacks this tool, and may be older than the bridge. Go on with the other tools."
                .into()
        }
        (0 | 300..=499, _) => {
            "Check the url against the user's snippet, and ask the user whether the app's server is up."
                .into()
        }
        _ => {
            "The app reported this error. Look at it with observe before you try again, and tell the user if \
            it persists."
                .into()
        }
    }
}
