//! Every way that the gateway says no, mapped to a status and a code once.

use lapgate_proto::{
    lap::Invalid,
    lap_error::LapError,
    quota::Rate,
    relay::{Failure, failure},
};
use lapgate_store::{Cause, StoreError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// The tab may be back within this many milliseconds.
    Pending(u64),
    Expired,
    Revoked,
}

impl Pause {
    /// For when nothing says how long the tab will be.
    pub const SHORTLY: Self = Self::Pending(5000);

    pub fn for_grace(left_ms: u64) -> Self {
        if left_ms > 0 { Self::Pending(left_ms) } else { Self::Expired }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending(_) => "pending",
            Self::Expired => "expired",
            Self::Revoked => "revoked",
        }
    }
}

/// Why a signed-in assistant's call leads to no tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    NoneOpen,
    Several,
    UnknownTab,
    HandleEnded,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    Invalid(&'static str),
    AuthFailed,
    AuthRequired,
    /// Unknown, someone else's, or in the wrong state: callers are not told which.
    NotYours,
    /// At a user's tab, nobody is signed in to the app any more; or someone else is.
    IdentityLapsed,
    OtherUser,
    Blocked,
    /// The realm takes no pasted token.
    SignInRequired,
    ClientNotAllowed,
    InsufficientScope,
    NoTab(Miss),
    ForeignOrigin,
    NotFound,
    UnknownHost,
    SessionNotFound,
    MethodNotAllowed(&'static str),
    BodyTooSlow,
    BodyTooLarge,
    RateLimited {
        retry_ms: u64,
    },
    /// By a rule for its action.
    ActionLimited {
        retry_ms: u64,
        rate: Rate,
    },
    /// The realm's mode.
    Closed,
    SessionCapacity,
    PairingCapacity(&'static str),
    Paused(Pause),
    Busy(&'static str),
    Unavailable(&'static str),
    Timeout,
    /// The tab's own error.
    App {
        code: String,
        detail: Option<String>,
    },
    ReplyTooLarge,
    /// It happened after a message had left, which may therefore have run.
    InDoubt(Box<Refusal>),
}

/// A failure of the store on a tab's owner, as it is relayed. [`Refusal::of_store`] reads it.
pub(crate) fn store_failure(error: StoreError) -> Failure {
    Failure { code: error.cause().as_str().into(), ..failure::Kind::StoreDown.into() }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        // Each spell of failures is logged once, elsewhere; this is for finding a single failure.
        tracing::debug!(%error, "store operation failed");
        Self::Unavailable(error.cause().explanation())
    }
}

impl From<Invalid> for Refusal {
    fn from(Invalid(detail): Invalid) -> Self {
        Self::Invalid(detail)
    }
}

impl Refusal {
    /// The tab's own error. Two of its codes mean what ours do.
    pub(crate) fn of_app(Failure { code, detail, .. }: Failure, has_effect: bool) -> Self {
        match code.as_str() {
            "paused" => Self::Paused(Pause::SHORTLY),
            "timeout" => Self::Timeout,
            _ if has_effect && detail.is_none() => Self::App { detail: Some(rejected_with(&code)), code },
            _ => Self::App { code, detail },
        }
    }

    /// An older owner gives no cause.
    pub(crate) fn of_store(failure: &Failure) -> Self {
        let cause = Cause::ALL.iter().find(|cause| cause.as_str() == failure.code);
        Self::Unavailable(cause.unwrap_or(&Cause::Unanswered).explanation())
    }

    pub(crate) fn in_doubt(self) -> Self {
        Self::InDoubt(Box::new(self))
    }

    /// The HTTP status, and a name from a fixed set.
    fn class(&self) -> (u16, &'static str) {
        match self {
            Self::Invalid(_) => (400, "invalid"),
            Self::AuthFailed => (401, "auth-failed"),
            Self::AuthRequired => (401, "auth-required"),
            Self::NotYours => (403, "revoked"),
            Self::IdentityLapsed => (403, "identity-lapsed"),
            Self::OtherUser => (403, "other-user"),
            Self::Blocked => (403, "blocked"),
            Self::SignInRequired => (403, "sign-in-required"),
            Self::ClientNotAllowed => (403, "client-not-allowed"),
            Self::InsufficientScope => (403, "insufficient-scope"),
            Self::NoTab(_) => (404, "no-tab"),
            Self::ForeignOrigin => (403, "forbidden-origin"),
            Self::NotFound | Self::UnknownHost => (404, "not-found"),
            Self::SessionNotFound => (404, "session-not-found"),
            Self::MethodNotAllowed(_) => (405, "method-not-allowed"),
            Self::BodyTooSlow => (408, "request-timeout"),
            Self::BodyTooLarge => (413, "payload-too-large"),
            Self::RateLimited { .. } | Self::ActionLimited { .. } => (429, "rate-limited"),
            Self::Closed => (503, "closed"),
            Self::SessionCapacity => (503, "session-capacity"),
            Self::PairingCapacity(_) => (503, "pairing-capacity"),
            Self::Paused(_) => (503, "paused"),
            Self::Busy(_) => (503, "busy"),
            Self::Unavailable(_) => (503, "unavailable"),
            Self::Timeout => (504, "timeout"),
            Self::App { .. } => (500, "app-error"),
            Self::ReplyTooLarge => (500, "too-large"),
            Self::InDoubt(cause) => cause.class(),
        }
    }

    /// Fit for a metric's label.
    pub fn reason(&self) -> &'static str {
        self.class().1
    }

    /// In words for the log, where the door knows no more.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::Invalid(why) | Self::PairingCapacity(why) | Self::Busy(why) | Self::Unavailable(why) => why,
            Self::AuthFailed => "the token or handle is missing, unknown, expired or revoked",
            Self::AuthRequired => "nobody is signed in, and this needs a user",
            Self::NotYours => "the pairing is unknown, another user's, or in no state for this",
            Self::IdentityLapsed => "the pairing is a user's, and the request proves no identity",
            Self::OtherUser => "the pairing is another user's",
            Self::Blocked => "an administrator has blocked the user",
            Self::SignInRequired => "signIn.required allows no pasted token",
            Self::ClientNotAllowed => "the client is not among signIn.allowedClients",
            Self::InsufficientScope => "the grant lacks the scope for this",
            Self::NoTab(Miss::NoneOpen) => "the user has no tab connected",
            Self::NoTab(Miss::Several) => "the user has several tabs, and none was chosen",
            Self::NoTab(Miss::UnknownTab) => "the user has no such tab",
            Self::NoTab(Miss::HandleEnded) => "the connection has ended",
            Self::ForeignOrigin => {
                "the page's origin is not the realm's own, or not among its allowedOrigins"
            }
            Self::NotFound => "the realm has no such path",
            Self::UnknownHost => "no realm has this host, and there is no default realm",
            Self::SessionNotFound => "the MCP session is unknown, deleted or forgotten",
            Self::MethodNotAllowed(_) => "the path does not take this method",
            Self::BodyTooSlow => "the body did not arrive in time",
            Self::BodyTooLarge => "the body is too large",
            Self::RateLimited { .. } => "the caller is over callRate, allocateRate or floodRate",
            Self::ActionLimited { .. } => "the user is over the rate of a rule in the quota's actions",
            Self::Closed => "the realm's mode is closed",
            Self::SessionCapacity => "the realm has maxSessions or maxUnauthenticatedSessions sessions",
            Self::Paused(Pause::Pending(_)) => "the tab has no socket; `lapgate admin pairings` says why",
            Self::Paused(Pause::Expired) => "the tab has no socket, and its grace is over",
            Self::Paused(Pause::Revoked) => "the pairing was revoked during the call",
            Self::Timeout => "the tab did not answer in time",
            Self::App { .. } => "the tab answered with an error of its own",
            Self::ReplyTooLarge => "the tab sent a frame that is too large",
            Self::InDoubt(cause) => cause.cause(),
        }
    }

    /// As LAP says it, and as a tool's error quotes it.
    pub fn to_lap_error(&self) -> LapError {
        let (status, reason) = self.class();
        let mut error = LapError { status, code: Some(reason.into()), ..LapError::default() };
        let whole_seconds = |ms: u64| Some(ms.div_ceil(1000).max(1));
        match self {
            Self::Invalid(detail) => error.detail = Some(detail.to_string()),
            Self::ForeignOrigin => {
                error.detail =
                    Some("this origin is not allowed; add it to the realm's allowedOrigins".into());
            }
            // The browser client takes a `not-found` with no detail for a release that lacks the route.
            Self::UnknownHost => error.detail = Some(self.cause().into()),
            Self::Blocked => error.detail = Some("an administrator has blocked this user".into()),
            Self::SignInRequired => {
                error.detail =
                    Some("this app takes no pasted token; the assistant must sign in over MCP".into());
            }
            Self::ClientNotAllowed => {
                error.detail = Some("this client is not among the realm's signIn.allowedClients".into());
            }
            Self::RateLimited { retry_ms } => {
                error.retry_after_ms = Some(*retry_ms);
                error.retry_after_seconds = whole_seconds(*retry_ms);
            }
            Self::ActionLimited { retry_ms, rate } => {
                error = Self::RateLimited { retry_ms: *retry_ms }.to_lap_error();
                error.detail =
                    Some(format!("the gateway's policy limits this action to {rate}, so it did not run"));
            }
            Self::Closed => {
                error.detail =
                    Some("the gateway's operator has closed this app to assistants for now".into());
                error.retry_after_seconds = Some(60);
            }
            Self::SessionCapacity => error.retry_after_seconds = Some(30),
            Self::PairingCapacity(detail) => {
                error.detail = Some(detail.to_string());
                error.retry_after_seconds = Some(30);
            }
            Self::Paused(pause) => {
                error.reconnect = Some(pause.as_str().into());
                if let Pause::Pending(ms) = pause {
                    error.retry_after_seconds = whole_seconds(*ms);
                }
            }
            Self::Busy(detail) | Self::Unavailable(detail) => {
                error.detail = Some(detail.to_string());
                error.retry_after_seconds = Some(1);
            }
            Self::App { code, detail } => {
                error.code = Some(code.clone());
                error.detail.clone_from(detail);
            }
            Self::ReplyTooLarge => {
                error.detail = Some(
                    "the tab sent more than 4 MiB in one frame; its state is too large to read whole".into(),
                );
            }
            Self::InDoubt(cause) => {
                error = cause.to_lap_error();
                error.detail.get_or_insert_with(|| rejected_with(reason));
                error.delivery_unknown = true;
            }
            Self::AuthFailed
            | Self::AuthRequired
            | Self::NotYours
            | Self::IdentityLapsed
            | Self::OtherUser
            | Self::InsufficientScope
            | Self::NoTab(_)
            | Self::NotFound
            | Self::SessionNotFound
            | Self::MethodNotAllowed(_)
            | Self::BodyTooSlow
            | Self::BodyTooLarge
            | Self::Timeout => {}
        }
        error
    }
}

/// The detail of a failed `/message` that has no other.
fn rejected_with(code: &str) -> String {
    format!("rpc rejected with code '{code}'")
}
