//! Why a socket ends, and what that means for its tab, its callers and its pairing.

use lapgate_proto::{frames, relay::failure::Kind as FailureKind};
use lapgate_store::Grace;

use crate::realm::Realm;

/// How long a page may take from the end of the last one until it has opened its socket.
const NEXT_PAGE_MS: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The tab closed it, or the connection broke.
    Left,
    /// A tab with a journal closed it, or lost it, without saying that it was gone: it is reloading, or will redial.
    Interrupted,
    /// Bad framing, or no `hello` in time.
    Unfit,
    NotUtf8,
    TooOld,
    Oversize,
    /// It answered no ping.
    Silent,
    /// It began a frame, and did not finish it in time.
    Stalled,
    /// There is no room for what it said in `hello`.
    NoRoom,
    /// This replica is going away, or the store no longer names it as the owner.
    Moved,
    /// `recheckIdentityMs` has passed. The tab proves who its person is by coming back.
    Unproven,
    RealmRemoved,
    Replaced,
    Expired,
    Revoked,
}

impl Ending {
    pub(super) fn last_frame(self) -> Option<&'static str> {
        match self {
            Self::Revoked => Some(frames::REVOKED),
            Self::TooOld => Some(frames::HELLO_ACK),
            _ => None,
        }
    }

    pub(super) fn close_frame(self) -> (u16, &'static str) {
        match self {
            Self::Left | Self::Interrupted => (1000, ""),
            Self::Unfit => (1002, "bad framing, or no hello"),
            Self::NotUtf8 => (1007, "text must be UTF-8"),
            Self::TooOld => (1002, "LAP version 2 is needed"),
            Self::Oversize => (1009, "a frame may hold at most 4 MiB"),
            Self::Silent => (1001, "no answer to pings"),
            Self::Stalled => (1001, "a frame took too long to arrive"),
            Self::NoRoom => (1013, "no memory to spare for this hello; try again later"),
            Self::Moved => (1012, "reconnect"),
            Self::Unproven => (1012, "reconnect, to prove who is signed in"),
            Self::RealmRemoved => (1012, "this app was removed from the gateway"),
            Self::Replaced => (4001, "replaced by a newer socket"),
            Self::Expired => (4002, "the token has expired"),
            Self::Revoked => (1000, "revoked"),
        }
    }

    /// Why the tab is not connected, for an administrator. Past 64 bytes, Redis would store a pairing less compactly.
    pub(super) fn absence(self) -> &'static str {
        match self {
            Self::Left => "the tab closed its socket, or the connection broke",
            Self::Interrupted => "the page was left or reloaded, or the connection broke",
            Self::Moved => "the gateway moved it, and it has not come back",
            Self::Unproven => "its identity was due for a recheck, and it has not come back",
            _ => self.close_frame().1,
        }
    }

    /// What the calls that were waiting on the socket are told.
    pub(super) fn failure(self) -> FailureKind {
        match self {
            Self::Left | Self::Unfit | Self::NotUtf8 | Self::TooOld | Self::NoRoom | Self::Expired => {
                FailureKind::Closed
            }
            Self::Interrupted
            | Self::Silent
            | Self::Stalled
            | Self::Moved
            | Self::Unproven
            | Self::RealmRemoved
            | Self::Replaced => FailureKind::Moved,
            Self::Oversize => FailureKind::TooLarge,
            Self::Revoked => FailureKind::Revoked,
        }
    }

    /// For how much of a leaving tab's grace calls wait for it.
    pub(super) fn hold_ms(self) -> u64 {
        if matches!(self, Self::Interrupted | Self::Unproven) { NEXT_PAGE_MS } else { 0 }
    }

    /// `None` when the pairing is no longer this socket's to give up.
    pub(super) fn grace(self, realm: &Realm) -> Option<Grace> {
        match self {
            Self::Left
            | Self::Interrupted
            | Self::Unfit
            | Self::NotUtf8
            | Self::TooOld
            | Self::NoRoom
            | Self::Expired => Some(realm.grace_for_leaving()),
            Self::Oversize | Self::Silent | Self::Stalled | Self::Moved | Self::RealmRemoved => {
                Some(realm.grace_for_moving())
            }
            // The person may need time to sign in again, and no call should wait for that.
            Self::Unproven => Some(Grace { moving: false, ..realm.grace_for_moving() }),
            Self::Replaced | Self::Revoked => None,
        }
    }
}
