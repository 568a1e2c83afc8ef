//! One JSON line for each event that someone may later have to account for.

use std::{net::IpAddr, sync::Arc};

use lapgate_proto::{json::Object, quota::Rate};
use lapgate_store::{Digest, Tid};

use crate::{clock::now_ms, limiter::Limiter, refusal::Refusal};

const REFUSAL_LINES_RATE: Rate = Rate::per_minute(120);

/// Where the lines go.
pub trait Sink: Send + Sync {
    /// `line` ends in a line break. It must not wait: a stalled reader must not stop calls.
    fn write(&self, line: String);
}

/// Whom an event is about.
#[derive(Clone, Copy, Default)]
pub struct Subject<'a> {
    pub tid: Option<Tid>,
    pub uid: Option<&'a str>,
}

/// The audit log of one realm.
pub struct Audit {
    realm: &'static str,
    /// `None` turns it off.
    sink: Option<Arc<dyn Sink>>,
    refusal_lines: Limiter<IpAddr>,
}

impl Audit {
    pub(crate) fn new(realm: &'static str, sink: Option<Arc<dyn Sink>>) -> Self {
        Self { realm, sink, refusal_lines: Limiter::new(REFUSAL_LINES_RATE, 1) }
    }

    /// `detail` adds to the line's `detail` object, and runs only if the log is on.
    pub(crate) fn record(&self, subject: Subject<'_>, event: &str, detail: impl FnOnce(Object) -> Object) {
        let Some(sink) = &self.sink else { return };
        let tid = subject.tid.map(|tid| tid.to_string());
        let fingerprint = tid.as_ref().map(|tid| hex::encode(&Digest::of(tid).0[..8]));
        // Whoever knows an anonymous tid can revoke or claim it, so its fingerprint stands in for it.
        let shown_tid = if subject.uid.is_some() { &tid } else { &fingerprint };
        let line = Object::new()
            .value("at", now_ms())
            .value("tid", shown_tid)
            .value("uid", subject.uid)
            .value("event", event)
            .raw("detail", &detail(Object::new()).finish())
            .value("realm", self.realm)
            .value("pairing", &fingerprint);
        sink.write(line.finish() + "\n");
    }

    /// Records a refusal of rate, capacity or credentials, unless this caller is flooding the log with them.
    pub fn record_refusal(
        &self,
        caller: IpAddr,
        subject: Subject<'_>,
        refusal: &Refusal,
        detail: impl FnOnce(Object) -> Object,
    ) {
        let (event, reason_key) = match refusal {
            Refusal::RateLimited { .. } => ("rate-limited", None),
            Refusal::SessionCapacity | Refusal::PairingCapacity(_) => ("rate-limited", Some("reason")),
            Refusal::AuthFailed | Refusal::AuthRequired | Refusal::NotYours => ("auth-failed", Some("code")),
            _ => return,
        };
        if self.refusal_lines.check(&caller).is_err() {
            return;
        }
        self.record(subject, event, |line| match reason_key {
            Some(key) => detail(line).value(key, refusal.reason()),
            None => detail(line),
        });
    }
}
