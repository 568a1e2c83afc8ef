//! Who is asking, as a door has read it from a request. Core decides what they may do.

use std::net::IpAddr;

use lapgate_store::{Binding, Digest, Secret, Tid};

use crate::{
    refusal::Refusal,
    secret::{Handle, Token},
};

/// On whose authority a call goes to a tab.
#[derive(Debug, Clone, Copy)]
pub enum Principal<'a> {
    /// Whoever has the tab's token.
    Token(Token),
    /// Whoever has a handle that `connect_session` returned.
    Handle(Handle),
    /// An MCP session that `connect_session` has bound to a tab.
    Session { id: Digest, binding: &'a Binding },
}

/// An MCP client, which may open a session before it has any way to a tab.
#[derive(Debug, Clone, Copy)]
pub struct Client {
    pub address: IpAddr,
    /// A valid one makes its session authenticated, but binds it to no tab.
    pub token: Option<Token>,
}

/// Whoever is at a browser, to manage their pairings.
#[derive(Debug)]
pub struct Person {
    pub address: IpAddr,
    /// `None` if they are anonymous.
    pub user: Option<User>,
}

/// A person whom the realm's identity provider has named.
#[derive(Debug, PartialEq)]
pub struct User {
    pub uid: String,
    /// A browser's WebSocket carries the same credential, so the socket can be held to it.
    pub on_socket: bool,
    /// Names an entry of the quota's `tiers`.
    pub tier: Option<String>,
}

impl Principal<'_> {
    /// Its pairing, where that is known without asking the store.
    pub fn tid(self) -> Option<Tid> {
        match self {
            Self::Session { binding, .. } => Some(binding.bearer.tid),
            Self::Token(_) | Self::Handle(_) => None,
        }
    }

    /// The hash of the handle that `connect_session` made for it.
    pub fn reader(self) -> Option<Digest> {
        match self {
            Self::Token(_) => None,
            Self::Handle(handle) => handle.digest().ok(),
            Self::Session { binding, .. } => Some(binding.handle),
        }
    }

    /// What the gate is to check.
    pub(crate) fn secret(self) -> Result<Secret, Refusal> {
        Ok(match self {
            Self::Token(token) => Secret::Token(token.digest()?),
            Self::Handle(handle) => Secret::Handle(handle.digest()?),
            Self::Session { binding, .. } => Secret::Token(binding.bearer.token),
        })
    }
}

impl Person {
    pub fn uid(&self) -> Option<&str> {
        self.user.as_ref().map(|user| user.uid.as_str())
    }
}
