//! What the store knows of one pairing.

use lapgate_proto::quota::Rate;

use crate::{Digest, SocketId, Tid};

/// How long a pairing waits for its first socket.
pub const UNPAIRED_TTL_MS: u64 = 300_000;
/// How long a revoked pairing still answers a repeated revoke.
pub const REVOKED_TTL_MS: u64 = 300_000;
pub const LOG_ENTRIES: usize = 100;
pub const LOG_BYTES: usize = 256 * 1024;
pub const CONFIRM_ENTRIES: usize = 64;
pub const CONFIRM_BYTES: usize = 8 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    AwaitingWs,
    AwaitingClaude,
    Active,
    PendingResume,
    Revoked,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AwaitingWs => "awaiting-ws",
            Self::AwaitingClaude => "awaiting-claude",
            Self::Active => "active",
            Self::PendingResume => "pending-resume",
            Self::Revoked => "revoked",
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        [Self::Active, Self::AwaitingClaude, Self::AwaitingWs, Self::PendingResume, Self::Revoked]
            .into_iter()
            .find(|status| status.as_str() == text)
    }
}

/// Where a pairing's socket is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owner {
    pub replica: String,
    pub socket: SocketId,
}

#[derive(Debug, Clone)]
pub struct NewPairing<'a> {
    pub token: Digest,
    pub token_ttl_ms: u64,
    pub origin: &'a str,
    /// Never empty.
    pub uid: Option<&'a str>,
    pub owner_only: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pairing {
    /// The store's time when this was read.
    pub now: u64,
    pub status: Status,
    /// `None` once revoked.
    pub token: Option<Digest>,
    pub uid: Option<String>,
    /// Only `uid` may open the socket.
    pub owner_only: bool,
    pub origin: String,
    pub label: Option<String>,
    pub created_at: u64,
    pub expires_at: u64,
    pub last_seen_at: u64,
    pub resume_until: Option<u64>,
    pub owner: Option<Owner>,
}

impl Pairing {
    /// Neither revoked nor past either expiry.
    pub fn is_alive(&self, sliding_ms: u64) -> bool {
        self.token.is_some()
            && self.expires_at > self.now
            && (sliding_ms == 0 || self.last_seen_at + sliding_ms >= self.now)
    }

    pub fn accepts(&self, token: Digest, sliding_ms: u64) -> bool {
        self.token == Some(token) && self.is_alive(sliding_ms)
    }

    /// The grace is over: only a claim brings the pairing back.
    pub fn is_lapsed(&self) -> bool {
        self.resume_until.is_some_and(|until| until <= self.now)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Secret {
    Token(Digest),
    Handle(Digest),
}

impl Secret {
    pub fn digest(self) -> Digest {
        let (Self::Token(digest) | Self::Handle(digest)) = self;
        digest
    }
}

#[derive(Debug, Clone, Copy)]
pub struct CallRules {
    pub rate: Rate,
    /// 0 turns sliding expiry off.
    pub sliding_ms: u64,
    /// At least 1.
    pub handle_idle_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gate {
    Open {
        owner: Owner,
        /// No call has succeeded on this socket yet.
        first: bool,
        /// The schema hash that a handle's holder was last shown.
        schema: String,
    },
    Denied,
    Limited {
        retry_ms: u64,
    },
    /// Minted or claimed, and no socket has come yet.
    Unpaired,
    /// The tab left. At 0 the grace is over.
    Away {
        grace_left_ms: u64,
    },
    /// The gateway ended the socket, and the tab is expected back.
    Moving {
        grace_left_ms: u64,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attached {
    /// It came back within its grace.
    pub resumed: bool,
    pub replaced: Option<Owner>,
}

#[derive(Debug, Clone, Copy)]
pub struct Grace {
    pub ms: u64,
    /// Calls wait for the tab.
    pub moving: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Rotation {
    pub old: Digest,
    pub new: Digest,
    pub token_ttl_ms: u64,
    /// How long the new token's socket may take to come.
    pub socket_due_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rotated {
    pub expires_at: u64,
    pub ended_handles: Vec<Digest>,
}

/// A list of pairings with a ceiling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Roster {
    Realm,
    User(Digest),
}

impl Roster {
    /// The rosters that a pairing of this user is on.
    pub fn all_of(uid: Option<&str>) -> impl Iterator<Item = Self> + use<> {
        uid.map(|uid| Self::User(Digest::of(uid))).into_iter().chain([Self::Realm])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RosterEntry {
    pub expires_at: u64,
    pub tid: Tid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reservation {
    Reserved,
    Full,
    /// The override has changed: read it and try again.
    StaleLimits,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogBatch {
    pub entries: u8,
    pub sealed: Vec<u8>,
}

/// The sealed record of an action that needs approval.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Confirm {
    Proposed(Vec<u8>),
    Decided(Vec<u8>),
}

impl Confirm {
    /// A card may wait for its person for a long time; a decision is read soon.
    pub fn ttl_ms(&self) -> u64 {
        match self {
            Self::Proposed(_) => 3_600_000,
            Self::Decided(_) => 300_000,
        }
    }

    pub fn sealed(&self) -> &[u8] {
        let (Self::Proposed(sealed) | Self::Decided(sealed)) = self;
        sealed
    }
}
