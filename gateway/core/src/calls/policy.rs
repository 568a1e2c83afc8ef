//! What a realm lets no assistant do, or do only so often, whatever its app would allow.

use std::sync::Arc;

use lapgate_proto::{
    json::Object,
    lap::{Call, Route},
    pattern,
    policy::Mode,
    text::clip,
};
use lapgate_store::ChargeId;

use super::{gate::Pass, listing::Listing, trail::Trail};
use crate::{
    allocations::Allocations,
    buffers::Buffer,
    quotas::Quotas,
    realm::Realm,
    refusal::Refusal,
    refusal_log::{Attempt, Cause, RefusalLog},
};

pub struct Policy {
    pub realm: Arc<Realm>,
    pub quotas: Arc<Quotas>,
    pub allocations: Arc<Allocations>,
    pub trail: Trail,
    pub log: Arc<RefusalLog>,
}

struct Denial {
    /// The key that says so.
    by: &'static str,
    /// For the model.
    why: &'static str,
}

const BY_TYPE: Denial =
    Denial { by: "denyMessageTypes", why: "the gateway lets no assistant send this message type" };
const BY_RULE: Denial = Denial {
    by: "actions",
    why: "the gateway's policy lets no assistant of this user use this action; the user can do it in the app",
};
const BY_MODE: Denial = Denial {
    by: "mode",
    why: "the gateway's operator has made this app read-only for now; reads and run_query still work, and the \
          user can act in the app",
};

impl Policy {
    pub fn check_not_closed(&self) -> Result<(), Refusal> {
        if self.quotas.mode() == Mode::Closed { Err(Refusal::Closed) } else { Ok(()) }
    }

    /// For a call that may not reach its tab, the answer that the tab would give to one that is for a person alone.
    pub fn turn_down(&self, pass: &Pass, call: &Call) -> Result<Option<Buffer>, Refusal> {
        self.check_not_closed()?;
        let acts = call.has_effect() || call.route() == Route::WouldDispatch;
        let by_mode = (acts && self.quotas.mode() == Mode::ReadOnly).then_some(BY_MODE);
        let Some(Denial { by, why }) = call.variant().and_then(|name| self.denial_of(pass, name)).or(by_mode)
        else {
            return Ok(None);
        };
        if call.has_effect() {
            let detail = Object::new().value("status", "rejected").value("by", by);
            self.trail.record_message(pass, call, "msg-blocked", detail);
        }
        let cause = Cause::new(why, format!("by {by}: {}", clip(call.variant().unwrap_or_default())));
        let attempt = Attempt { endpoint: call.route().path(), ..Attempt::default() };
        self.log.write(self.realm.name(), "denied", &cause, attempt);
        let answer =
            Object::new().value("status", "rejected").value("reason", "human-only").value("detail", why);
        Ok(Some(Buffer::short(answer.finish())))
    }

    fn denial_of(&self, pass: &Pass, action: &str) -> Option<Denial> {
        if self.realm.settings().deny_message_types.iter().any(|denied| pattern::matches(denied, action)) {
            return Some(BY_TYPE);
        }
        self.quotas.policy().rules_for(pass.tier(), action).any(|(_, rule)| rule.deny).then_some(BY_RULE)
    }

    /// Spends the rate of each rule for the call's action, from buckets that the whole fleet shares.
    pub async fn charge(&self, pass: &Pass, call: &Call) -> Result<(), Refusal> {
        let Some(action) = call.variant().filter(|_| call.route() != Route::WouldDispatch) else {
            return Ok(());
        };
        let policy = self.quotas.policy();
        let rules = policy.rules_for(pass.tier(), action);
        let mut rates: Vec<_> = rules.filter_map(|(pattern, rule)| Some((pattern, rule.rate?))).collect();
        if rates.is_empty() {
            return Ok(());
        }
        // The scarcest is the likeliest to refuse, and then the others are not spent.
        rates.sort_by_key(|(_, rate)| rate.per_hour());
        // By user, or a new pairing would bring a new allowance.
        let payer = match self.realm.read_pairing(pass.tid()).await?.and_then(|pairing| pairing.uid) {
            Some(uid) => format!("user {uid}"),
            None => format!("pairing {}", pass.tid()),
        };
        for (pattern, rate) in rates {
            let bucket = format!("action {pattern:?} {payer}");
            match self.allocations.spend(&bucket, rate, ChargeId::random()).await {
                Err(Refusal::RateLimited { retry_ms }) => {
                    return Err(Refusal::ActionLimited { retry_ms, rate });
                }
                spent => spent?,
            }
        }
        Ok(())
    }

    /// Leaves out of an answer the actions that [`Self::turn_down`] would.
    pub fn unlist(&self, pass: &Pass, route: Route, answer: &mut Buffer) {
        let listing = Listing {
            is_denied: |action: &str| self.denial_of(pass, action).is_some(),
            is_read_only: self.quotas.mode() != Mode::Open,
        };
        if let Some(edited) = listing.edit(route, answer) {
            answer.text = edited;
        }
    }
}
