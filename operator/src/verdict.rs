//! Why a resource is in force, or is not.

/// An Event's note may have 1,024 bytes, and a sentence may be added to a message.
const MAX_MESSAGE_BYTES: usize = 800;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Applied,
    NotGranted,
    SecretUnreadable,
    CeilingUnreadable,
    Conflict,
    UnknownRealm,
    Invalid,
    Unauthorized,
    GatewayUnreachable,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Applied => "Applied",
            Self::NotGranted => "NotGranted",
            Self::SecretUnreadable => "SecretUnreadable",
            Self::CeilingUnreadable => "CeilingUnreadable",
            Self::Conflict => "Conflict",
            Self::UnknownRealm => "UnknownRealm",
            Self::Invalid => "Invalid",
            Self::Unauthorized => "Unauthorized",
            Self::GatewayUnreachable => "GatewayUnreachable",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub reason: Reason,
    /// Each change of it is a write, so a network error's text, which varies, goes to the log instead.
    pub message: String,
}

impl Verdict {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let mut message: String = message.into();
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        Self { reason, message }
    }

    /// With the keys that a ceiling has lowered.
    pub fn applied(realm: &str, lowered: &[String]) -> Self {
        let verdict = Self::new(Reason::Applied, format!("In force for realm {realm}."));
        if lowered.is_empty() {
            return verdict;
        }
        verdict.and(&format!("A ceiling in the operator's namespace lowers {}.", lowered.join(", ")))
    }

    pub fn refused(reason: Reason, complaint: &str) -> Self {
        Self::new(reason, format!("The gateway refused this generation: {complaint}"))
    }

    pub fn and(self, sentence: &str) -> Self {
        Self { message: format!("{}. {sentence}", self.message.trim_end_matches('.')), ..self }
    }

    pub fn is_applied(&self) -> bool {
        self.reason == Reason::Applied
    }
}
