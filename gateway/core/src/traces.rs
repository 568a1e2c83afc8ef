//! The spans of a call, and their way between processes. They name routes and outcomes only.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
};

use opentelemetry::{propagation::TextMapPropagator, trace::Status};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The `tracing` target of every span that is meant for export.
pub const TARGET: &str = "lapgate_spans";
const PARENT: &str = "traceparent";
const STATE: &str = "tracestate";

static EXPORTING: AtomicBool = AtomicBool::new(false);

/// Until this is called no span is made, so tracing that is off costs a call nothing.
pub fn turn_on() {
    EXPORTING.store(true, Ordering::Relaxed);
}

pub fn is_on() -> bool {
    EXPORTING.load(Ordering::Relaxed)
}

/// W3C trace context on its way between processes.
#[derive(Default)]
pub struct Carrier {
    pub parent: String,
    pub state: String,
}

impl Carrier {
    /// From whatever `field` finds under each of the two names. `None` if it finds no parent.
    pub fn read(mut field: impl FnMut(&str) -> Option<String>) -> Option<Self> {
        Some(Self { parent: field(PARENT)?, state: field(STATE).unwrap_or_default() })
    }

    pub(crate) fn of_span(span: &Span) -> Self {
        if span.is_none() {
            return Self::default();
        }
        let mut fields = HashMap::new();
        TraceContextPropagator::new().inject_context(&span.context(), &mut fields);
        Self::read(|name| fields.remove(name)).unwrap_or_default()
    }
}

fn span(kind: &str, verb: &str, subject: &str) -> Span {
    if !is_on() {
        return Span::none();
    }
    tracing::info_span!(target: TARGET, "call", otel.name = format!("{verb} {subject}"), otel.kind = kind)
}

/// A span for work that another process asked for.
pub fn server_span(verb: &str, subject: &str, from: Carrier) -> Span {
    let span = span("server", verb, subject);
    if !span.is_none() && !from.parent.is_empty() {
        let fields = HashMap::from([(PARENT.to_owned(), from.parent), (STATE.to_owned(), from.state)]);
        // Fails only for a span that has begun, and this one has not.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&fields));
    }
    span
}

/// A span for work that we ask of a peer or a tab.
pub(crate) fn client_span(verb: &str, subject: &str) -> Span {
    span("client", verb, subject)
}

/// Notes how the current request ended.
pub(crate) fn note_outcome(realm: &'static str, outcome: &'static str) {
    if !is_on() {
        return;
    }
    let span = Span::current();
    span.set_attribute("lapgate.realm", realm);
    span.set_attribute("lapgate.outcome", outcome);
    if outcome != "ok" {
        span.set_status(Status::error(outcome));
    }
}
