//! What a realm lets no assistant do, whatever its app would allow.

use std::sync::Arc;

use lapgate_proto::{json::Object, lap::Call};

use super::{gate::Pass, trail::Trail};
use crate::realm::Realm;

pub struct Policy {
    pub realm: Arc<Realm>,
    pub trail: Trail,
}

impl Policy {
    /// Whether the call sends or tries a message whose type is on `denyMessageTypes`.
    pub fn denies(&self, call: &Call) -> bool {
        let denied = &self.realm.settings.deny_message_types;
        call.variant().is_some_and(|variant| denied.iter().any(|denied| denied == variant))
    }

    /// Answers as the tab would for a message that only a person may send.
    pub fn deny(&self, pass: &Pass, call: &Call) -> String {
        if call.has_effect() {
            let detail = Object::new().value("status", "rejected").value("by", "denyMessageTypes");
            self.trail.record_message(pass, call, "msg-blocked", detail);
        }
        Object::new()
            .value("status", "rejected")
            .value("reason", "human-only")
            .value("detail", "the gateway lets no assistant send this message type")
            .finish()
    }
}
