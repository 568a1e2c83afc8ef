//! What the frames from a tab do. They are handled in order, and without waiting on anything.

use lapgate_proto::{
    frames::{self, FromTab},
    json::{Fields, Object, Raw},
    lap::CANCELLED,
    relay::Failure,
    text::clip,
};
use lapgate_store::Digest;
use uuid::Uuid;

use super::{
    askers::Askers,
    ending::Ending,
    pace::Demand,
    records::Decision,
    state::{Awaited, Message},
    tab::Tab,
    verdict,
};
use crate::{buffers::NoRoom, caller::Caller};

/// `text` is the whole frame.
pub fn receive(tab: &Tab, frame: FromTab<'_>, text: &str) -> Demand {
    match frame {
        FromTab::Reply { id, result } => on_answer(tab, &id, Ok(result)),
        FromTab::Error { id, code, detail } => {
            on_answer(tab, &id, Err(Failure::of_app(clip(&code), detail.as_deref())))
        }
        FromTab::Log { entry } => on_log(tab, entry),
        FromTab::StateUpdate { id: Some(id), state_after } => on_change(tab, &id, state_after, text),
        FromTab::StateUpdate { id: None, .. } => Demand::Unasked,
        FromTab::Decision { confirm_id, approved, state_after } => {
            let report = Fields::parse(text).and_then(|frame| frame.object("report")).unwrap_or_default();
            on_decision(tab, &confirm_id, approved, state_after, &report)
        }
        FromTab::Hello { description, too_old } => {
            if let Err(ending) = on_hello(tab, description, too_old) {
                tab.end(ending);
            }
            Demand::Unasked
        }
    }
}

fn on_hello(tab: &Tab, description: String, too_old: bool) -> Result<(), Ending> {
    if too_old {
        return Err(Ending::TooOld);
    }
    let description = tab.services.descriptions.share(description).map_err(|NoRoom| Ending::NoRoom)?;
    let mut state = tab.state.lock();
    state.description = Some(description);
    state.offer(frames::HELLO_ACK);
    Ok(())
}

fn on_answer(tab: &Tab, id: &str, result: Result<Option<Raw<'_>>, Failure>) -> Demand {
    let Ok(id) = Uuid::try_parse(id) else { return Demand::Unasked };
    let mut state = tab.state.lock();
    let Some(waiter) = state.waiter_for(Awaited::Reply(id)).or_else(|| state.waiter_for(Awaited::End(id)))
    else {
        return Demand::Unasked;
    };
    let (answered, message) = (waiter.awaited, waiter.message.clone());
    let answer = result.and_then(|result| {
        if let Some(message) = &message {
            note_message_result(tab, &mut state.askers, message, result)?;
        }
        Ok(result.map_or("null", Raw::json))
    });
    state.owed_logs = state.owed_logs.saturating_add(1);
    state.resolve(|awaited| awaited == answered, answer);
    Demand::Asked
}

/// Audits what became of a message, and keeps its card if it has one. Fails if the tab does not say.
fn note_message_result(
    tab: &Tab,
    askers: &mut Askers,
    message: &Message,
    result: Option<Raw<'_>>,
) -> Result<(), Failure> {
    let fields = result.and_then(Raw::fields).unwrap_or_default();
    let status = fields.text("status").unwrap_or("undefined".into());
    let (variant, caller) = (&message.variant, message.caller.as_ref());
    let audit = |event, key, value: &str| {
        tab.audit(caller, event, |detail| {
            let detail = detail.value("variant", variant).value(key, clip(value));
            tab.services.audit.with_outcome(detail.raw_if_some("input", message.input.as_deref()), &fields)
        });
    };
    note_if_running(askers, &fields, caller);
    match (&*status, fields.text("confirmId")) {
        ("dispatched" | "confirmed", _) => audit("msg-dispatched", "status", &status),
        ("rejected", _) => audit("msg-blocked", "status", &status),
        ("pending-confirmation", Some(confirm_id)) => {
            audit("confirm-proposed", "confirmId", &confirm_id);
            askers.note(&confirm_id, caller);
            tab.records.keep_proposal(&confirm_id, variant, caller.cloned());
        }
        _ => return Err(Failure::internal(&format!("unexpected browser status: {}", clip(&status)))),
    }
    Ok(())
}

fn note_if_running(askers: &mut Askers, told: &Fields<'_>, caller: Option<&Caller>) {
    if let Some(id) = told.text("actionId").filter(|_| told.text("outcome").as_deref() == Some("running")) {
        askers.note(&id, caller);
    }
}

fn on_change(tab: &Tab, id: &str, state_after: Option<Raw<'_>>, frame: &str) -> Demand {
    let Ok(change) = Uuid::try_parse(id).map(Awaited::Change) else { return Demand::Unasked };
    if tab.state.lock().waiter_for(change).is_none() {
        return Demand::Unasked;
    }
    let answer = Object::new()
        .value("status", "changed")
        .optional("stateAfter", state_after)
        .optional("stateDiff", Fields::parse(frame).and_then(|frame| frame.get("stateDiff")))
        .finish();
    tab.state.lock().resolve(|awaited| awaited == change, Ok(&answer));
    Demand::Asked
}

/// `report` says what came of an approved action, or why a card was not approved.
fn on_decision(
    tab: &Tab,
    confirm_id: &str,
    approved: bool,
    state_after: Option<Raw<'_>>,
    report: &Fields<'_>,
) -> Demand {
    let mut answer =
        if approved { Object::new().value("status", "confirmed") } else { Object::reopen(CANCELLED.into()) };
    for key in verdict::REPORT_KEYS {
        answer = answer.optional(key, report.get(key));
    }
    let (answer, state_after) = (answer.finish(), state_after.filter(|_| approved));
    let decision = Awaited::Decision(Digest::of(confirm_id));
    let mut state = tab.state.lock();
    let is_awaited = state.waiter_for(decision).is_some();
    let asker = state.askers.take(confirm_id);
    note_if_running(&mut state.askers, report, asker.as_ref());
    tab.records.keep_decision(Decision {
        confirm_id,
        approved,
        verdict: &verdict::of(&answer, state_after.is_some()),
        audit_detail: tab.services.audit.with_outcome(Object::new(), report),
        asker,
        is_awaited,
    });
    if !is_awaited {
        return Demand::Unasked;
    }
    let changes = report.get("stateDiff").filter(|_| approved);
    let answer =
        Object::reopen(answer).optional("stateAfter", state_after).optional("stateDiff", changes).finish();
    state.resolve(|awaited| awaited == decision, Ok(&answer));
    Demand::Asked
}

fn on_log(tab: &Tab, entry: Raw<'_>) -> Demand {
    let had_room = tab.records.keep_log_entry(entry);
    let mut state = tab.state.lock();
    // A tab that logs faster than its log can hold must not crowd others out of the audit.
    if had_room {
        audit_log_entry(tab, &mut state.askers, entry);
    }
    let demand = if state.owed_logs > 0 { Demand::Asked } else { Demand::Unasked };
    state.owed_logs = state.owed_logs.saturating_sub(1);
    if state.owed_logs == 0 {
        state.resolve(|awaited| awaited == Awaited::OwedLogs, Ok(""));
    }
    demand
}

fn audit_log_entry(tab: &Tab, askers: &mut Askers, entry: Raw<'_>) {
    let entry = entry.fields().unwrap_or_default();
    // Its first line could only say that it was running.
    let has_ended = entry.text("outcome").is_some_and(|outcome| outcome != "running");
    let ended_action = entry.text("actionId").filter(|_| has_ended);
    let of_rpc = entry.text("id").and_then(|id| askers.take(&id));
    let caller = ended_action.as_ref().and_then(|id| askers.take(id)).or(of_rpc);
    let with_texts = |mut detail: Object, keys: &[&str]| {
        for key in keys {
            detail = detail.value_if_some(key, entry.text(key).as_deref().map(clip));
        }
        tab.services.audit.with_outcome(detail, &entry)
    };
    tab.audit(caller.as_ref(), "lap-call", |detail| {
        with_texts(detail.value("source", "client-log"), &["kind", "variant", "intent"])
    });
    if ended_action.is_some() {
        tab.audit(caller.as_ref(), "msg-finished", |detail| with_texts(detail, &["variant"]));
    }
}
