//! The export of traces, set up by the standard `OTEL_*` variables.

use std::env;

use anyhow::{Context, Result};
use lapgate_core::traces::{self, TARGET};
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use tracing::{Level, Subscriber};
use tracing_subscriber::{Layer, filter::Targets, registry::LookupSpan};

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
    traces::turn_on();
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
