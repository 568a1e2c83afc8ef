//! What a realm lets no assistant do, whatever its app would allow.

use std::sync::Arc;

use lapgate_proto::{json::Object, lap::Call, text::clip};
use lapgate_store::Tid;

use crate::{
    audit::{Audit, Subject},
    realm::Realm,
    refusal::Refusal,
};

pub struct Policy {
    pub realm: Arc<Realm>,
    pub audit: Arc<Audit>,
}

impl Policy {
    /// The type of the message that the call sends or tries, if it is on `denyMessageTypes`.
    pub fn denied_type<'a>(&self, call: &'a Call) -> Option<&'a str> {
        let denied = &self.realm.settings.deny_message_types;
        call.variant().filter(|variant| denied.iter().any(|denied| denied == variant))
    }

    /// Answers as the tab would for a message that only a person may send.
    pub async fn deny(&self, tid: Tid, call: &Call, variant: &str) -> Result<String, Refusal> {
        if call.has_effect() {
            let uid = self.realm.read_pairing(tid).await?.and_then(|pairing| pairing.uid);
            self.audit.record(Subject { tid: Some(tid), uid: uid.as_deref() }, "msg-blocked", |detail| {
                detail
                    .value("variant", clip(variant))
                    .value("status", "rejected")
                    .value("by", "denyMessageTypes")
            });
        }
        Ok(Object::new()
            .value("status", "rejected")
            .value("reason", "human-only")
            .value("detail", "the gateway lets no assistant send this message type")
            .finish())
    }
}
