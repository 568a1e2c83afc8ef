//! One JSON line on stdout for each event that someone may later have to account for.

use std::{io::Write, net::IpAddr};

use lapgate_proto::json::Object;
pub use lapgate_proto::text::clip;
use lapgate_store::{Digest, Tid};
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

use crate::{
    gateway::{Scope, now_ms},
    refusal::Refusal,
};

/// Past this many unwritten lines, new ones are dropped and counted: a stalled reader must not stop calls.
const QUEUED_LINES: usize = 16_384;

pub struct AuditLog(Option<NonBlocking>);

impl AuditLog {
    /// Dropping the guard flushes the queue.
    pub fn start(enabled: bool) -> (Self, Option<WorkerGuard>) {
        let start =
            || NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES).finish(std::io::stdout());
        let (writer, guard) = enabled.then(start).unzip();
        (Self(writer), guard)
    }

    pub fn dropped(&self) -> u64 {
        self.0.as_ref().map_or(0, |writer| writer.error_counter().dropped_lines() as u64)
    }
}

/// Whom an event is about.
#[derive(Clone, Copy, Default)]
pub struct Subject<'a> {
    pub tid: Option<Tid>,
    pub uid: Option<&'a str>,
}

impl Scope {
    pub fn audit(self, subject: Subject<'_>, event: &str, detail: impl FnOnce(Object) -> Object) {
        let Some(writer) = &self.gateway.audit.0 else { return };
        // Whoever knows an anonymous tid can revoke or claim it, so a fingerprint stands in for it.
        let fingerprint = subject.tid.map(|tid| hex::encode(&Digest::of(tid.to_string()).0[..8]));
        let tid = subject.uid.and(subject.tid).map(|tid| tid.to_string()).or_else(|| fingerprint.clone());
        let line = Object::new()
            .value("at", now_ms())
            .value("tid", tid)
            .value("uid", subject.uid)
            .value("event", event)
            .raw("detail", &detail(Object::new()).finish())
            .value("realm", self.realm.name)
            .value("pairing", fingerprint);
        // The queue counts what it cannot take.
        let _ = writer.clone().write_all((line.finish() + "\n").as_bytes());
    }

    /// Audits a refusal of rate, capacity or credentials, unless this caller is flooding the log with them.
    pub fn audit_refusal(
        self,
        caller: IpAddr,
        subject: Subject<'_>,
        refusal: &Refusal,
        detail: impl FnOnce(Object) -> Object,
    ) {
        let (event, key) = match refusal {
            Refusal::RateLimited { .. } => ("rate-limited", None),
            Refusal::SessionCapacity | Refusal::PairingCapacity(_) => ("rate-limited", Some("reason")),
            Refusal::AuthFailed | Refusal::AuthRequired | Refusal::NotYours => ("auth-failed", Some("code")),
            _ => return,
        };
        if self.realm.shield.refusal_lines.check(&caller).is_ok() {
            self.audit(subject, event, |line| {
                key.into_iter().fold(detail(line), |line, key| line.value(key, refusal.reason()))
            });
        }
    }
}
