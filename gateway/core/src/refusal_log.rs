//! The log line that says why something was refused.

use std::net::IpAddr;

use lapgate_proto::{quota::Rate, text::clip};

use crate::limiter::Limiter;

/// For each cause in each realm, so that a flood of one hides no other.
const LINE_RATE: Rate = Rate::per_minute(6);
/// Every token, handle, session id and tid has a run of at least this many such characters.
const SHORTEST_SECRET: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    /// It is fit for the caller to see, too.
    pub what: &'static str,
    /// For the log alone. It holds no secret and none of the app's data.
    pub detail: String,
}

impl Cause {
    pub fn new(what: &'static str, detail: impl Into<String>) -> Self {
        Self { what, detail: detail.into() }
    }
}

impl From<&'static str> for Cause {
    fn from(what: &'static str) -> Self {
        Self::new(what, "")
    }
}

/// What is known of the request that was refused.
#[derive(Default)]
pub struct Attempt<'a> {
    /// A path, or a tool.
    pub endpoint: &'a str,
    pub address: Option<IpAddr>,
    pub host: Option<&'a str>,
    pub origin: Option<&'a str>,
}

pub struct RefusalLog(Limiter<(&'static str, &'static str)>);

impl RefusalLog {
    pub(crate) fn new() -> Self {
        Self(Limiter::new(LINE_RATE, 1))
    }

    pub fn write(&self, realm: &'static str, reason: &'static str, cause: &Cause, attempt: Attempt<'_>) {
        if self.0.check(&(realm, cause.what)).is_err() {
            return;
        }
        tracing::info!(
            realm,
            reason,
            cause = cause.what,
            detail = Some(clip(&cause.detail)).filter(|detail| !detail.is_empty()),
            endpoint = without_secrets(attempt.endpoint),
            address = attempt.address.map(tracing::field::display),
            host = attempt.host.map(clip),
            origin = attempt.origin.map(clip),
            "refused"
        );
    }
}

/// A caller's own text, in which they may have put a secret by mistake.
pub fn without_secrets(text: &str) -> String {
    let ends_word = |letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '_');
    let parts = text.split_inclusive(ends_word).map(|part| {
        let word = part.trim_end_matches(ends_word);
        if word.len() < SHORTEST_SECRET { part.to_owned() } else { part.replacen(word, "…", 1) }
    });
    clip(&parts.take(256).collect::<String>()).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Token;

    #[test]
    fn a_secret_in_a_path_is_left_out() {
        assert_eq!(without_secrets(&format!("/agent/{}/é", Token::generate())), "/agent/…/é");
        assert_eq!(
            without_secrets("/.well-known/oauth-authorization-server"),
            "/.well-known/oauth-authorization-server"
        );
    }
}
