//! The audit lines about a call that no tab writes: its replica never saw the call, or cannot say how it ended.

use std::sync::Arc;

use lapgate_proto::{json::Object, lap::Call, text::clip};
use lapgate_store::Tid;

use super::gate::Pass;
use crate::{
    audit::{Audit, Subject},
    caller::Caller,
    realm::Realm,
};

#[derive(Clone)]
pub struct Trail {
    pub realm: Arc<Realm>,
    pub audit: Arc<Audit>,
}

impl Trail {
    /// Writes the line once the store has named the pairing's user, or without one if it cannot. Nobody waits for it.
    pub fn record(&self, tid: Tid, caller: Option<Caller>, event: &'static str, detail: Object) {
        if !self.audit.is_on() {
            return;
        }
        let Self { realm, audit } = self.clone();
        tokio::spawn(async move {
            let uid = realm.read_pairing(tid).await.ok().flatten().and_then(|pairing| pairing.uid);
            audit.record(
                Subject { tid: Some(tid), uid: uid.as_deref(), caller: caller.as_ref() },
                event,
                |_| detail,
            );
        });
    }

    pub(super) fn record_message(&self, pass: &Pass, message: &Call, event: &'static str, detail: Object) {
        let detail = detail
            .value_if_some("variant", message.variant().map(clip))
            .raw_if_some("input", self.audit.input_of(message).as_deref());
        self.record(pass.tid(), pass.caller.clone(), event, detail);
    }
}
