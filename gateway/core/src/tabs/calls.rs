//! Carries out a call on the tab's own replica.

use std::{borrow::Cow, sync::Arc, time::Duration};

use lapgate_proto::{
    frames,
    json::{self, Fields, Object, Raw},
    lap::{CANCELLED, Call, Route, STILL_PENDING, WAIT_TIMED_OUT},
    relay::{Failure, failure::Kind as FailureKind},
    text::clip,
};
use lapgate_store::{Digest, SocketId};
use tokio::time::{Instant, timeout_at};
use tracing::Instrument;
use uuid::Uuid;

use super::{
    records::Card,
    state::{Awaited, Message, Outcome},
    tab::Tab,
    verdict,
};
use crate::{
    answers::Kind, buffers::Buffer, caller::Caller, clock::now_ms, journal, refusal::store_failure, traces,
};

/// A tab logs a call just after it answers, and callers expect to find that entry next.
const OWED_LOG_PATIENCE: Duration = Duration::from_millis(200);
/// The least time that a tab gets to add to a verdict, however short the wait for the decision was.
const VERDICT_PATIENCE: Duration = Duration::from_secs(2);
const DONE: &str = r#"{"ok":true}"#;
const UNKNOWN_CONFIRMATION: &str =
    "no such confirmation is on record; it may have expired, so observe the app before waiting any longer";

/// A call that has passed the gate, on its way to a socket.
#[derive(Clone, Copy)]
pub struct TabCall<'a> {
    pub socket: SocketId,
    pub call: &'a Call,
    /// How long the tab has to answer.
    pub patience: Duration,
    /// No call has succeeded on this socket yet.
    pub is_first: bool,
    pub caller: Option<&'a Caller>,
}

/// A tab, as one caller reaches it.
#[derive(Clone, Copy)]
struct Reach<'a> {
    tab: &'a Tab,
    caller: Option<&'a Caller>,
}

impl Reach<'_> {
    fn audit(self, detail: impl FnOnce(Object) -> Object) {
        self.tab.audit(self.caller, "lap-call", detail);
    }

    /// Only lapgate's own client is told who is asking.
    fn with_sender(self, frame: String) -> String {
        match self.caller.filter(|_| journal::is_kept_on(self.tab.socket)) {
            Some(caller) => frames::with_sender(frame, &caller.for_tab()),
            None => frame,
        }
    }
}

pub async fn run(tab: &Tab, TabCall { call, patience, is_first, caller, .. }: TabCall<'_>) -> Outcome {
    let description = tab.state.lock().description_if_open()?;
    let span = traces::client_span("tab", call.route().path());
    let answer = answer(Reach { tab, caller }, call, &description.json, Instant::now() + patience)
        .instrument(span)
        .await?;
    if is_first && call.route() != Route::Leave {
        Box::pin(activate(tab)).await;
    }
    Ok(answer)
}

/// The rarer calls are boxed, so that the common ones do not pay for the size of their futures.
async fn answer(reach: Reach<'_>, call: &Call, description: &str, until: Instant) -> Outcome {
    let (tab, audit) = (reach.tab, &reach.tab.services.audit);
    match call {
        Call::Read { route: Route::Leave, .. } => {
            // LLui's client has no such frame.
            if journal::is_kept_on(tab.socket) {
                tab.state.lock().send(reach.with_sender(frames::INACTIVE.into()))?;
            }
            Ok(Buffer::short(DONE))
        }
        Call::Observe => observe(reach, "{}", description, until).await,
        Call::Read { route: Route::Observe, args, .. } => observe(reach, args, description, until).await,
        Call::Read { route, tool, args, variant } => {
            let result = ask(reach, tool, args, until, None).await?;
            reach.audit(|detail| {
                let detail = detail.value("tool", tool);
                let Some(query) = variant.as_deref().filter(|_| *route == Route::Query) else {
                    return detail;
                };
                let detail = detail
                    .value("variant", clip(query))
                    .raw_if_some("input", audit.input_of(call).as_deref());
                audit.with_outcome(detail, &Fields::parse(&result).unwrap_or_default())
            });
            Ok(result)
        }
        Call::Describe => {
            reach.audit(|detail| detail.value("path", "/lap/v1/describe"));
            keep(tab, Kind::Read, description)
        }
        // It is audited when the tab's answer arrives, even if its caller has left by then.
        Call::Message { args, variant, .. } => {
            let (variant, input) = (clip(variant).to_owned(), audit.input_of(call));
            let message = Message { variant, input, caller: reach.caller.cloned() };
            ask(reach, "send_message", args, until, Some(Arc::new(message))).await
        }
        Call::ConfirmResult { id, .. } => Box::pin(await_decision(reach, id, until)).await,
        Call::Wait { path, .. } => await_change(reach, path.as_deref(), until).await,
        Call::Narrate { text, intent } => narrate(reach, text, intent.as_deref()),
        Call::RecentActions { count, kind } => {
            Box::pin(recent_actions(reach, *count, kind.as_deref(), until)).await
        }
    }
}

async fn observe(reach: Reach<'_>, args: &str, description: &str, until: Instant) -> Outcome {
    let result = ask(reach, "observe", args, until, None).await?;
    let seen = Fields::parse(&result).ok_or_else(|| Failure::internal("the tab observed nothing"))?;
    reach.audit(|detail| detail.value("tool", "observe"));
    let observed = Object::new()
        .optional("state", seen.get("state"))
        .optional("actions", seen.get("actions"))
        .raw("description", description)
        .optional("context", seen.get("context"))
        .optional("url", seen.get("url"))
        .optional("title", seen.get("title"))
        .optional("sketch", seen.get("sketch"))
        .finish();
    drop(result);
    keep(reach.tab, Kind::Read, observed)
}

fn keep<'a>(tab: &Tab, kind: Kind, json: impl Into<Cow<'a, str>>) -> Outcome {
    Ok(kind.keep(tab.state.lock().share(), json)?)
}

fn timeout_as_none(outcome: Outcome) -> Result<Option<Buffer>, Failure> {
    match outcome {
        Ok(answer) => Ok(Some(answer)),
        Err(failure) if failure.kind() == FailureKind::Timeout => Ok(None),
        Err(failure) => Err(failure),
    }
}

/// Sends one RPC, and waits for its reply.
async fn ask(
    reach: Reach<'_>,
    tool: &str,
    args: &str,
    until: Instant,
    message: Option<Arc<Message>>,
) -> Outcome {
    let id = Uuid::new_v4();
    let mut buffer = Uuid::encode_buffer();
    let id_text = id.hyphenated().encode_lower(&mut buffer);
    let frame = reach.with_sender(frames::rpc(id_text, tool, args));
    if message.is_some() {
        // The tab's log entry for it has this id.
        reach.tab.state.lock().askers.note(id_text, reach.caller);
    }
    let awaited = if tool == "get_action_result" { Awaited::End(id) } else { Awaited::Reply(id) };
    reach.tab.expect(awaited, Some(frame), until, message)?.outcome().await
}

async fn await_change(reach: Reach<'_>, path_json: Option<&str>, until: Instant) -> Outcome {
    let id = Uuid::new_v4();
    let frame = frames::watch(&id.to_string(), path_json);
    let change =
        timeout_as_none(reach.tab.expect(Awaited::Change(id), Some(frame), until, None)?.outcome().await)?;
    let outcome = if change.is_some() { "changed" } else { "timeout" };
    reach.audit(|detail| detail.value("path", "/lap/v1/wait").value("outcome", outcome));
    Ok(change.unwrap_or_else(|| Buffer::short(WAIT_TIMED_OUT)))
}

/// Listens first and looks second, so that no decision falls between the two.
async fn await_decision(reach: Reach<'_>, id_json: &str, until: Instant) -> Outcome {
    let tab = reach.tab;
    let id = Digest::of(Raw::parse(id_json).and_then(Raw::text).unwrap_or_default().as_bytes());
    let wait = tab.expect(Awaited::Decision(id), None, until, None)?;
    let card = tab.records.card(id).await.map_err(store_failure)?;
    let is_unknown = matches!(card, Card::Unknown);
    let decision = match card {
        Card::Decided(verdict) => {
            drop(wait);
            Some(complete(reach, id_json, verdict).await?)
        }
        Card::Open | Card::Unknown => timeout_as_none(wait.outcome().await)?,
    };
    match decision {
        Some(answer) => {
            if &*answer == CANCELLED {
                tab.state.lock().offer(frames::confirm_expire(id_json));
            }
            Ok(answer)
        }
        None if is_unknown => Ok(Buffer::short(
            Object::reopen(STILL_PENDING.into()).value("detail", UNKNOWN_CONFIRMATION).finish(),
        )),
        None => Ok(Buffer::short(STILL_PENDING)),
    }
}

/// Asks the tab for what the store did not keep of a decision. If the tab cannot say, the verdict still holds.
async fn complete(reach: Reach<'_>, id_json: &str, verdict: String) -> Outcome {
    let (tab, until) = (reach.tab, Instant::now() + VERDICT_PATIENCE);
    let mut answer = keep(tab, Kind::Report, verdict)?;
    if journal::is_kept_on(tab.socket)
        && verdict::lacks_outcome(&answer)
        && let Call::Read { tool, args, .. } = Call::action_result(id_json, Duration::ZERO)
        && let Ok(whole) = ask(reach, tool, &args, until, None).await
        && let Some(completed) = verdict::with_outcome(&answer, &whole)
    {
        answer = keep(tab, Kind::Report, completed)?;
    }
    if verdict::lacks_state(&answer)
        && let Ok(read) = ask(reach, "get_state", "{}", until, None).await
        && let Some(completed) = verdict::with_state(&answer, &read)
    {
        answer = keep(tab, Kind::Report, completed)?;
    }
    Ok(answer)
}

fn narrate(reach: Reach<'_>, text_json: &str, intent_json: Option<&str>) -> Outcome {
    let frame = frames::narration(now_ms(), rand::random(), text_json, intent_json);
    let mut state = reach.tab.state.lock();
    state.send(frame)?;
    state.owed_logs = state.owed_logs.saturating_add(1);
    reach.audit(|detail| detail.value("path", "/lap/v1/narrate").value("outcome", "ok"));
    Ok(Buffer::short(DONE))
}

async fn recent_actions(reach: Reach<'_>, count: usize, kind: Option<&str>, until: Instant) -> Outcome {
    let tab = reach.tab;
    await_owed_logs(tab).await?;
    let log = timeout_at(until, tab.records.log()).await.map_err(|_| FailureKind::StoreDown)?;
    let mut entries = log.map_err(store_failure)?;
    if kind.is_some() {
        entries.retain(|entry| Fields::parse(entry).and_then(|entry| entry.text("kind")).as_deref() == kind);
    }
    entries.truncate(count);
    reach.audit(|detail| {
        detail
            .value("tool", "describe_recent_actions")
            .value("count", entries.len())
            .value("kindFilter", kind.map(clip))
    });
    keep(tab, Kind::Read, Object::new().raw("entries", &json::array(entries)).finish())
}

async fn await_owed_logs(tab: &Tab) -> Result<(), Failure> {
    let wait = tab.expect(Awaited::OwedLogs, None, Instant::now() + OWED_LOG_PATIENCE, None)?;
    if tab.state.lock().owed_logs == 0 {
        return Ok(());
    }
    if timeout_as_none(wait.outcome().await)?.is_none() {
        // They are not coming, and the next caller need not wait for them too.
        tab.state.lock().owed_logs = 0;
    }
    Ok(())
}

/// The call has run, so a store that fails here must not fail it; the next call tries again.
async fn activate(tab: &Tab) {
    let realm = &tab.services.realm;
    if realm.store.activate(realm.key(tab.bearer.tid), tab.socket).await != Ok(true) {
        return;
    }
    let mut state = tab.state.lock();
    if !state.is_active {
        state.is_active = true;
        state.offer(frames::ACTIVE);
    }
}
