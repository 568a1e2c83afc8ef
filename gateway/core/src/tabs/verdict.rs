//! What the store keeps of a decision. It never gives way, so it is short and holds no state. A caller that asks
//! later gets the rest from the tab.

use lapgate_proto::json::{self, Fields, Object, Raw};

/// What a decision may say of its action, or of why its card ended.
pub const REPORT_KEYS: [&str; 8] =
    ["outcome", "result", "resultOmitted", "error", "actionId", "navigatedTo", "cause", "detail"];
const MAX_BYTES: usize = 1024;

/// From the answer to a card, without its state. A null marks where a state belongs.
pub fn of(answer: &str, had_state: bool) -> String {
    let verdict = json::shorten(answer, MAX_BYTES);
    if had_state { Object::reopen(verdict).raw("stateAfter", "null").finish() } else { verdict }
}

/// Whether the tab has more to say: what an approved action changed, or what was too long to keep.
pub fn lacks_outcome(verdict: &str) -> bool {
    let verdict = Fields::parse(verdict).unwrap_or_default();
    verdict.get("truncated").is_some() || verdict.text("status").as_deref() == Some("confirmed")
}

/// Takes the rest from the answer to `get_action_result`, if the tab still knows the action.
pub fn with_outcome(verdict: &str, whole: &str) -> Option<String> {
    let (verdict, whole) = (Fields::parse(verdict)?, Fields::parse(whole)?);
    if whole.text("status")? != verdict.text("status")? {
        return None;
    }
    let state = whole.get("stateAfter").or(verdict.get("stateAfter"));
    let report = whole
        .filtered(|key, _| matches!(key, "status" | "reason" | "stateDiff") || REPORT_KEYS.contains(&key));
    Some(report.optional("stateAfter", state).finish())
}

pub fn lacks_state(verdict: &str) -> bool {
    Fields::parse(verdict).and_then(|verdict| verdict.get("stateAfter")).is_some_and(Raw::is_null)
}

/// Adds the state from the answer to `get_state`.
pub fn with_state(verdict: &str, read: &str) -> Option<String> {
    let state = Fields::parse(read)?.get("state")?;
    Some(
        Fields::parse(verdict)?
            .filtered(|key, _| key != "stateAfter")
            .raw("stateAfter", state.json())
            .finish(),
    )
}
