//! Who made a request, as audit lines and cards name them. It grants nothing: a principal does that.

use std::{net::IpAddr, sync::Arc};

use lapgate_proto::json::{Fields, Object};
use lapgate_store::Digest;

const MAX_NAME_CHARS: usize = 80;

/// A JSON object, written once by the replica that took the request, and relayed as it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Caller(Arc<str>);

/// What is known of the program that calls.
#[derive(Debug, Clone, Copy, Default)]
pub struct Program<'a> {
    pub name: Option<&'a str>,
    /// Nothing vouches for the name but the program itself.
    pub is_claimed: bool,
    pub client_id: Option<&'a str>,
    pub grant: Option<&'a str>,
    /// The hashes of its MCP session's id, and of the handle that `connect_session` made for it.
    pub session: Option<Digest>,
    pub connection: Option<Digest>,
}

/// Enough of a hash to tell its secret from others in a log.
pub fn fingerprint(hash: Digest) -> String {
    hash.short()
}

/// A name that a stranger chose, on one short line and with nothing that reorders the text around it.
pub fn plain_name(text: &str) -> Option<String> {
    let is_unseen = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
            || matches!(letter, '\u{ad}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let letters = text.trim().chars().map(|letter| if is_unseen(letter) { '\u{fffd}' } else { letter });
    Some(letters.take(MAX_NAME_CHARS).collect::<String>()).filter(|name| !name.is_empty())
}

impl Program<'_> {
    fn add_to(self, object: Object) -> Caller {
        let object = object
            .value_if_some("client", self.name)
            .value_if_some("claimed", self.name.map(|_| self.is_claimed))
            .value_if_some("clientId", self.client_id)
            .value_if_some("grant", self.grant)
            .value_if_some("session", self.session.map(fingerprint))
            .value_if_some("connection", self.connection.map(fingerprint));
        Caller(object.finish().into())
    }
}

impl Caller {
    pub fn at(address: IpAddr) -> Self {
        Self::new(Some(address), Program::default())
    }

    /// An administrator's request has no address.
    pub fn new(address: Option<IpAddr>, program: Program<'_>) -> Self {
        program.add_to(Object::new().value_if_some("address", address))
    }

    /// With a new id, which all the lines about this call share.
    pub fn of_call(address: IpAddr, program: Program<'_>) -> Self {
        let id = fingerprint(Digest(rand::random()));
        program.add_to(Object::new().value("address", address).value("call", id))
    }

    /// For the notice that tells a tab of a grant's end.
    pub(crate) fn revoked(&self) -> Self {
        Self(Object::reopen(self.json().into()).value("revoked", true).finish().into())
    }

    /// As a replica wrote it. An older one relays none.
    pub(crate) fn from_json(json: &str) -> Option<Self> {
        if json.is_empty() { None } else { Some(Self(json.into())) }
    }

    pub(crate) fn json(&self) -> &str {
        &self.0
    }

    /// The part that a page is told, as JSON. It has no address.
    pub(crate) fn for_tab(&self) -> String {
        let all = Fields::parse(&self.0).unwrap_or_default();
        Object::new()
            .optional("name", all.get("client"))
            .optional("claimed", all.get("claimed"))
            .optional("grant", all.get("grant"))
            .optional("revoked", all.get("revoked"))
            .finish()
    }
}
