//! One JSON line for each event that someone may later have to account for.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use lapgate_proto::{
    json::{self, Fields, Object, Raw},
    lap::{Call, Route},
    quota::Rate,
    text::clip,
};
use lapgate_store::{Digest, Tid};
use uuid::Uuid;

use crate::{
    caller::{Caller, fingerprint},
    clock::now_ms,
    limiter::Limiter,
    refusal::Refusal,
};

const REFUSAL_LINES_RATE: Rate = Rate::per_minute(120);
/// Of a longer input, result or error, only the start is written.
const MAX_PAYLOAD_BYTES: usize = 2048;

/// Where the lines go.
pub trait Sink: Send + Sync {
    /// `line` ends in a line break. It must not wait: a stalled reader must not stop calls.
    fn write(&self, line: String);
    /// For the lines that every call makes, which may wait a moment for others.
    fn write_routine(&self, line: String) {
        self.write(line);
    }
}

/// Whom an event is about, and who brought it about.
#[derive(Clone, Copy, Default)]
pub struct Subject<'a> {
    pub tid: Option<Tid>,
    pub uid: Option<&'a str>,
    pub caller: Option<&'a Caller>,
}

impl<'a> Subject<'a> {
    /// For an event that is about no one tab.
    pub fn of_user(uid: &'a str, caller: &'a Caller) -> Self {
        Self { tid: None, uid: Some(uid), caller: Some(caller) }
    }
}

fn payload(value: Raw<'_>) -> String {
    let json = value.json();
    if json.len() <= MAX_PAYLOAD_BYTES {
        return json::one_line(json.to_owned());
    }
    let start = &json[..json.floor_char_boundary(MAX_PAYLOAD_BYTES)];
    Object::new().value("truncated", true).value("start", start).finish()
}

/// The audit log of one realm.
pub struct Audit {
    realm: &'static str,
    /// `None` turns it off.
    sink: Option<Arc<dyn Sink>>,
    has_payloads: AtomicBool,
    /// By user too, since a hosted assistant sends all its users from a few addresses.
    refusal_lines: Limiter<(IpAddr, Option<Digest>)>,
}

impl Audit {
    pub(crate) fn new(realm: &'static str, sink: Option<Arc<dyn Sink>>) -> Self {
        Self { realm, sink, has_payloads: false.into(), refusal_lines: Limiter::new(REFUSAL_LINES_RATE, 1) }
    }

    pub(crate) fn set_payloads(&self, are_on: bool) {
        self.has_payloads.store(are_on, Ordering::Relaxed);
    }

    fn has_payloads(&self) -> bool {
        self.has_payloads.load(Ordering::Relaxed)
    }

    pub(crate) fn is_on(&self) -> bool {
        self.sink.is_some()
    }

    /// What a message or a query was given, as JSON, if the realm has opted in.
    pub(crate) fn input_of(&self, call: &Call) -> Option<String> {
        let (args, key) = match call {
            _ if !self.has_payloads() => return None,
            Call::Message { args, .. } => (args, "msg"),
            Call::Read { route: Route::Query, args, .. } => (args, "input"),
            _ => return None,
        };
        Fields::parse(args)?.get(key).map(payload)
    }

    /// Adds how a tab says that an action went. Its result and error are app data, and stay out unless the realm
    /// has opted in.
    pub(crate) fn with_outcome(&self, mut detail: Object, told: &Fields<'_>) -> Object {
        for key in ["outcome", "cause", "actionId"] {
            detail = detail.value_if_some(key, told.text(key).as_deref().map(clip));
        }
        for key in ["result", "error"].into_iter().filter(|_| self.has_payloads()) {
            detail = detail.raw_if_some(key, told.get(key).map(payload).as_deref());
        }
        if told.get("repeated").is_some_and(Raw::is_truthy) { detail.value("repeated", true) } else { detail }
    }

    /// `detail` adds to the line's `detail` object, and runs only if the log is on.
    pub(crate) fn record(&self, subject: Subject<'_>, event: &str, detail: impl FnOnce(Object) -> Object) {
        let Some(sink) = &self.sink else { return };
        let mut buffer = Uuid::encode_buffer();
        let tid = subject.tid.map(|tid| &*tid.hyphenated().encode_lower(&mut buffer));
        let fingerprint = tid.map(|tid| fingerprint(Digest::of(tid)));
        // Whoever knows an anonymous tid can revoke or claim it, so its fingerprint stands in for it.
        let shown_tid = if subject.uid.is_some() { tid } else { fingerprint.as_deref() };
        let line = Object::with_capacity(512)
            .value("at", now_ms())
            .value("tid", shown_tid)
            .value("uid", subject.uid)
            .value("event", event)
            .raw("detail", &detail(Object::new()).finish())
            .value("realm", self.realm)
            .value("pairing", &fingerprint)
            .raw_if_some("caller", subject.caller.map(Caller::json));
        let line = line.finish() + "\n";
        if event == "lap-call" { sink.write_routine(line) } else { sink.write(line) }
    }

    /// Records what an administrator has done to the realm.
    pub fn record_by_admin(&self, event: &str, detail: impl FnOnce(Object) -> Object) {
        self.record(Subject::default(), event, |line| detail(line.value("by", "admin")));
    }

    /// Records a refusal of rate, capacity or credentials, unless this caller is flooding the log with them.
    pub fn record_refusal(
        &self,
        address: IpAddr,
        subject: Subject<'_>,
        refusal: &Refusal,
        detail: impl FnOnce(Object) -> Object,
    ) {
        let (event, reason_key) = match refusal {
            Refusal::RateLimited { .. } => ("rate-limited", None),
            Refusal::SessionCapacity | Refusal::PairingCapacity(_) => ("rate-limited", Some("reason")),
            Refusal::AuthFailed
            | Refusal::AuthRequired
            | Refusal::NotYours
            | Refusal::IdentityLapsed
            | Refusal::OtherUser
            | Refusal::Blocked
            | Refusal::SignInRequired
            | Refusal::ClientNotAllowed
            | Refusal::InsufficientScope => ("auth-failed", Some("code")),
            _ => return,
        };
        if self.refusal_lines.check(&(address, subject.uid.map(Digest::of))).is_err() {
            return;
        }
        let at_address = Caller::at(address);
        let subject = Subject { caller: subject.caller.or(Some(&at_address)), ..subject };
        self.record(subject, event, |line| match reason_key {
            Some(key) => detail(line).value(key, refusal.reason()),
            None => detail(line),
        });
    }
}
