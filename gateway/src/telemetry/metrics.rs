//! Prometheus metrics. Every label value is a `&'static str` from a fixed set, which bounds the series.

use std::time::Duration;

use lapgate_core::{buffers::Level, meter::Meter};
use lapgate_proto::{lap::Route, quota::Quota};
use lapgate_store::{Cause, FailureObserver, Observer, Usage};
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram, info::Info},
    registry::{Metric, Registry},
};

type Labelled<const N: usize, M> = Family<[(&'static str, &'static str); N], M>;

const LEDGER_RESOURCES: [&str; 4] =
    ["sessions", "unauthenticated_sessions", "resurrectable_sessions", "pairings"];
const STORED_BYTES: &str = "stored_bytes";

pub struct Metrics {
    registry: Registry,
    calls: Labelled<4, Counter>,
    call_duration: Labelled<3, Histogram>,
    refusals: Labelled<2, Counter>,
    quota_used: Labelled<2, Gauge>,
    quota_limit: Labelled<2, Gauge>,
    session_events: Labelled<2, Counter>,
    tabs: Labelled<1, Gauge>,
    relay_calls: Labelled<1, Counter>,
    store_operations: Labelled<1, Counter>,
    store_failures: Labelled<1, Counter>,
    store_duration: Histogram,
    audit_dropped: Counter,
    store_up: Gauge,
    config_refused: Gauge,
    connections: Gauge,
    buffered: Gauge,
    buffered_peak: Gauge,
    buffered_limit: Gauge,
}

/// What others count for themselves, as it stands when the metrics are asked for.
pub struct Readings {
    pub connections: u64,
    pub buffers: Level,
    pub audit_dropped: u64,
}

fn latency() -> Histogram {
    Histogram::new([
        0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0,
    ])
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("lapgate");
        let r = &mut registry;
        r.register("build", "The running version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        Self {
            calls: add(r, "calls", "Calls for tabs, by outcome", Family::default()),
            call_duration: add(
                r,
                "call_duration_seconds",
                "Time to answer a call",
                Family::new_with_constructor(latency),
            ),
            refusals: add(r, "refusals", "Refused requests and tool calls", Family::default()),
            quota_used: add(r, "quota_used", "Fleet-wide use of a quota", Family::default()),
            quota_limit: add(r, "quota_limit", "The quota in force", Family::default()),
            session_events: add(r, "session_events", "What happened to MCP sessions", Family::default()),
            tabs: add(r, "tabs", "Sockets on this replica", Family::default()),
            relay_calls: add(r, "relay_calls", "Calls handed to another replica", Family::default()),
            store_operations: add(r, "store_operations", "Redis operations", Family::default()),
            store_failures: add(r, "store_failures", "Failed Redis operations, by cause", Family::default()),
            store_duration: add(r, "store_duration_seconds", "Time that a Redis operation took", latency()),
            audit_dropped: add(
                r,
                "audit_dropped",
                "Audit lines lost because stdout was too slow",
                Counter::default(),
            ),
            store_up: add(r, "store_up", "Whether the store passed its last check", Gauge::default()),
            config_refused: add(
                r,
                "config_refused",
                "Whether the config file has changed to one that is refused",
                Gauge::default(),
            ),
            connections: add(r, "connections", "Open connections on the public listener", Gauge::default()),
            buffered: add(r, "buffered_bytes", "What is claimed of maxBufferedBytes", Gauge::default()),
            buffered_peak: add(r, "buffered_bytes_peak", "The most that has been claimed", Gauge::default()),
            buffered_limit: add(r, "buffered_bytes_limit", "maxBufferedBytes", Gauge::default()),
            registry,
        }
    }

    /// Makes the series that alerts take rates of exist from the start.
    pub fn declare_realm(&self, realm: &'static str) {
        self.note_tabs(realm, 0);
        for event in ["admitted", "evicted", "resurrected", "rescued", "deleted"] {
            self.note_sessions(realm, event, 0);
        }
        for reason in ["session-capacity", "pairing-capacity", "rate-limited", "busy", "unavailable"] {
            self.refusals.get_or_create_owned(&[("realm", realm), ("reason", reason)]);
        }
    }

    /// Drops the gauges of a realm that was removed, as an alert on one would never end.
    pub fn forget_realm(&self, realm: &'static str) {
        for resource in LEDGER_RESOURCES.into_iter().chain([STORED_BYTES]) {
            self.quota_used.remove(&[("realm", realm), ("resource", resource)]);
            self.quota_limit.remove(&[("realm", realm), ("resource", resource)]);
        }
    }

    pub fn note_config_refused(&self, is_refused: bool) {
        self.config_refused.set(is_refused.into());
    }

    pub fn note_refusal(&self, realm: &'static str, reason: &'static str) {
        self.refusals.get_or_create(&[("realm", realm), ("reason", reason)]).inc();
    }

    pub fn store_observer(&self) -> Observer {
        let [ok, error] =
            ["ok", "error"].map(|outcome| self.store_operations.get_or_create_owned(&[("outcome", outcome)]));
        let duration = self.store_duration.clone();
        Box::new(move |took, answered| {
            let counter = if answered { &ok } else { &error };
            counter.inc();
            duration.observe(took.as_secs_f64());
        })
    }

    pub fn store_failure_observer(&self) -> FailureObserver {
        let failures = self.store_failures.clone();
        let counter = move |cause: Cause| failures.get_or_create_owned(&[("cause", cause.as_str())]);
        // An alert sees the first failure only if the series was there before it.
        for cause in Cause::ALL {
            counter(*cause);
        }
        Box::new(move |cause| _ = counter(cause).inc())
    }

    fn note_quota(&self, realm: &'static str, resource: &'static str, used: u64, limit: u64) {
        let labels = [("realm", realm), ("resource", resource)];
        self.quota_used.get_or_create(&labels).set(used as i64);
        self.quota_limit.get_or_create(&labels).set(limit as i64);
    }

    pub fn render(&self, readings: Readings) -> Result<String, std::fmt::Error> {
        self.connections.set(readings.connections as i64);
        self.buffered.set(readings.buffers.used as i64);
        self.buffered_peak.set(readings.buffers.peak as i64);
        self.buffered_limit.set(readings.buffers.max as i64);
        self.audit_dropped.inner().store(readings.audit_dropped, std::sync::atomic::Ordering::Relaxed);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}

impl Meter for Metrics {
    fn note_call(
        &self,
        realm: &'static str,
        door: &'static str,
        route: Route,
        outcome: &'static str,
        took: Duration,
    ) {
        let [realm, door, route] = [("realm", realm), ("door", door), ("route", route.path())];
        self.calls.get_or_create(&[realm, door, route, ("outcome", outcome)]).inc();
        self.call_duration.get_or_create(&[realm, door, route]).observe(took.as_secs_f64());
    }

    fn note_sessions(&self, realm: &'static str, event: &'static str, count: u64) {
        self.session_events.get_or_create(&[("realm", realm), ("event", event)]).inc_by(count);
    }

    fn note_relay(&self, outcome: &'static str) {
        self.relay_calls.get_or_create(&[("outcome", outcome)]).inc();
    }

    fn note_usage(&self, realm: &'static str, usage: Usage, quota: &Quota) {
        let figures = [
            (usage.sessions, quota.max_sessions),
            (usage.provisional, quota.max_unauthenticated_sessions),
            (usage.resurrectable, quota.max_resurrectable_sessions),
            (usage.pairings, quota.max_pairings),
        ];
        for (resource, (used, limit)) in LEDGER_RESOURCES.into_iter().zip(figures) {
            self.note_quota(realm, resource, used, limit);
        }
    }

    fn note_stored_bytes(&self, realm: &'static str, used: u64, limit: u64) {
        self.note_quota(realm, STORED_BYTES, used, limit);
    }

    fn note_tabs(&self, realm: &'static str, change: i64) {
        self.tabs.get_or_create(&[("realm", realm)]).inc_by(change);
    }

    fn note_store_up(&self, is_up: bool) {
        self.store_up.set(is_up.into());
    }
}
