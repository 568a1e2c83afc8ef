//! Takes out of a tab's answer the actions that the realm's policy would refuse.

use lapgate_proto::{
    json::{self, Fields, Raw},
    lap::Route,
};

const READ_ONLY_NOTICE: &str =
    "The gateway's operator has made this app read-only for now, so the actions that act are not listed.";

pub struct Listing<F> {
    /// Whether a rule denies the action of this name.
    pub is_denied: F,
    pub is_read_only: bool,
}

/// Each method gives `None` if there is nothing to change.
impl<F: Fn(&str) -> bool> Listing<F> {
    pub fn edit(&self, route: Route, answer: &str) -> Option<String> {
        match route {
            Route::Describe => self.description(&Fields::parse(answer)?),
            Route::Observe | Route::Actions | Route::Message | Route::ConfirmResult | Route::ActionResult => {
                self.answer(&Fields::parse(answer)?)
            }
            _ => None,
        }
    }

    fn answer(&self, answer: &Fields<'_>) -> Option<String> {
        let actions = answer.get("actions").and_then(|actions| self.actions(actions));
        let description = answer.object("description").and_then(|description| self.description(&description));
        if actions.is_none() && description.is_none() {
            return None;
        }
        let notice = (self.is_read_only && actions.is_some()).then_some(READ_ONLY_NOTICE);
        let is_replaced = |key: &str| {
            key == "actions" && actions.is_some() || key == "description" && description.is_some()
        };
        let edited = answer
            .filtered(|key, _| !is_replaced(key))
            .raw_if_some("actions", actions.as_deref())
            .raw_if_some("description", description.as_deref());
        Some(edited.value_if_some("policy", notice).finish())
    }

    fn actions(&self, actions: Raw<'_>) -> Option<String> {
        let is_allowed = |action: &Raw<'_>| {
            let action = action.fields().unwrap_or_default();
            let may_run = !self.is_read_only || action.get("readOnly").is_some_and(Raw::is_truthy);
            may_run && !action.text("variant").is_some_and(|variant| (self.is_denied)(&variant))
        };
        let all = actions.items()?;
        let allowed: Vec<_> = all.iter().copied().filter(is_allowed).map(Raw::json).collect();
        (allowed.len() < all.len()).then(|| json::array(allowed))
    }

    fn description(&self, description: &Fields<'_>) -> Option<String> {
        let messages = description.object("messages")?;
        messages.find(&self.is_denied)?;
        let allowed = messages.filtered(|variant, _| !(self.is_denied)(variant)).finish();
        Some(description.filtered(|key, _| key != "messages").raw("messages", &allowed).finish())
    }
}
