//! OpenTelemetry traces, set up by the standard `OTEL_*` variables. Spans name routes and outcomes only.

use std::{
    collections::HashMap,
    env,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result};
use axum::http::HeaderMap;
use lapgate_proto::json::Fields;
use opentelemetry::{propagation::TextMapPropagator, trace::Status, trace::TracerProvider};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::Targets, registry::LookupSpan};

pub const TARGET: &str = "lapgate_spans";
const PARENT: &str = "traceparent";
const STATE: &str = "tracestate";

static EXPORTING: AtomicBool = AtomicBool::new(false);

fn is_exporting() -> bool {
    EXPORTING.load(Ordering::Relaxed)
}

pub fn provider() -> Result<Option<SdkTracerProvider>> {
    let variable = |name| env::var(name).unwrap_or_default().to_lowercase();
    let exporter = variable("OTEL_TRACES_EXPORTER");
    let is_asked_for = exporter == "otlp"
        || ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
            .into_iter()
            .any(|name| !variable(name).is_empty());
    if !is_asked_for || exporter == "none" || variable("OTEL_SDK_DISABLED") == "true" {
        return Ok(None);
    }
    let exporter =
        opentelemetry_otlp::SpanExporter::builder().build().context("bad OTEL_EXPORTER_OTLP_* settings")?;
    let mut resource = Resource::builder();
    if variable("OTEL_SERVICE_NAME").is_empty()
        && !variable("OTEL_RESOURCE_ATTRIBUTES").contains("service.name=")
    {
        resource = resource.with_service_name("lapgate");
    }
    EXPORTING.store(true, Ordering::Relaxed);
    Ok(Some(
        SdkTracerProvider::builder().with_resource(resource.build()).with_batch_exporter(exporter).build(),
    ))
}

pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(provider: &SdkTracerProvider) -> impl Layer<S> + use<S> {
    tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("lapgate"))
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false)
        .with_filter(Targets::new().with_target(TARGET, Level::INFO))
}

/// W3C trace context on its way between processes.
#[derive(Default)]
pub struct Carrier {
    pub parent: String,
    pub state: String,
}

impl Carrier {
    /// From an MCP request's `_meta`, failing that from the headers.
    pub fn of_request(headers: &HeaderMap, params: Option<&Fields<'_>>) -> Self {
        if !is_exporting() {
            return Self::default();
        }
        let meta = params.and_then(|params| params.object("_meta")).filter(|meta| meta.get(PARENT).is_some());
        let read = |name| match &meta {
            Some(meta) => meta.text(name).unwrap_or_default().into_owned(),
            None => headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned(),
        };
        Self { parent: read(PARENT), state: read(STATE) }
    }

    pub fn of_span(span: &Span) -> Self {
        if span.is_none() {
            return Self::default();
        }
        let mut fields = HashMap::new();
        TraceContextPropagator::new().inject_context(&span.context(), &mut fields);
        Self {
            parent: fields.remove(PARENT).unwrap_or_default(),
            state: fields.remove(STATE).unwrap_or_default(),
        }
    }
}

fn span(kind: &str, verb: &str, subject: &str) -> Span {
    if !is_exporting() {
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
pub fn client_span(verb: &str, subject: &str) -> Span {
    span("client", verb, subject)
}

/// Notes how the current request ended.
pub fn note_outcome(realm: &'static str, outcome: &'static str) {
    if !is_exporting() {
        return;
    }
    let span = Span::current();
    span.set_attribute("lapgate.realm", realm);
    span.set_attribute("lapgate.outcome", outcome);
    if outcome != "ok" {
        span.set_status(Status::error(outcome));
    }
}
