//! Counts each refusal, and logs its cause.

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
};

use axum::{
    extract::Request,
    http::{HeaderName, HeaderValue, StatusCode, Uri, header},
    response::Response,
};
use lapgate_core::{
    refusal::Refusal,
    refusal_log::{Attempt, Cause, RefusalLog},
};

use crate::telemetry::metrics::Metrics;

/// Says why a credential proved no one. Clients compare the bodies of such refusals, so it is not there.
pub const CAUSE_HEADER: HeaderName = HeaderName::from_static("lapgate-cause");

/// Marks a response as a refusal.
#[derive(Clone)]
pub struct Reason {
    /// From a fixed set.
    pub name: &'static str,
    pub cause: Cause,
}

impl From<&Refusal> for Reason {
    fn from(refusal: &Refusal) -> Self {
        Self { name: refusal.reason(), cause: refusal.cause().into() }
    }
}

/// Why a request proves nobody's identity.
pub enum Nobody {
    /// It has no credential, which is no fault where a user is not needed.
    Absent(Cause),
    Rejected(Cause),
}

/// Where the code that reads a request's credential leaves what was wrong with it.
#[derive(Clone, Default)]
pub struct CredentialNote(Arc<OnceLock<Nobody>>);

impl CredentialNote {
    pub fn write(&self, nobody: Nobody) {
        // The first stands.
        let _ = self.0.set(nobody);
    }
}

/// What is kept of a request while it is served, in case it is refused.
pub struct Remembered {
    uri: Uri,
    address: Option<IpAddr>,
    host: Option<HeaderValue>,
    origin: Option<HeaderValue>,
    note: CredentialNote,
}

impl Remembered {
    pub fn of(request: &mut Request) -> Self {
        let note = CredentialNote::default();
        request.extensions_mut().insert(note.clone());
        let [host, origin] = [header::HOST, header::ORIGIN].map(|name| request.headers().get(name).cloned());
        Self { uri: request.uri().clone(), address: request.extensions().get().copied(), host, origin, note }
    }

    pub fn attempt(&self) -> Attempt<'_> {
        let [host, origin] = [&self.host, &self.origin].map(|value| value.as_ref()?.to_str().ok());
        Attempt { endpoint: self.uri.path(), address: self.address, host, origin }
    }
}

/// Those of one realm.
#[derive(Clone)]
pub struct Refusals {
    pub realm: &'static str,
    pub metrics: Arc<Metrics>,
    pub log: Arc<RefusalLog>,
}

impl Refusals {
    pub fn note(&self, reason: &Reason, attempt: Attempt<'_>) {
        self.metrics.note_refusal(self.realm, reason.name);
        self.log.write(self.realm, reason.name, &reason.cause, attempt);
    }

    pub fn note_response(&self, request: &Remembered, response: &mut Response) {
        let is_about_identity = matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        match (response.extensions_mut().remove::<Reason>(), request.note.0.get()) {
            (Some(reason), Some(Nobody::Absent(cause) | Nobody::Rejected(cause))) if is_about_identity => {
                response
                    .headers_mut()
                    .extend(HeaderValue::try_from(cause.what).map(|what| (CAUSE_HEADER, what)));
                self.note(&Reason { cause: cause.clone(), ..reason }, request.attempt());
            }
            (Some(reason), _) => self.note(&reason, request.attempt()),
            // A panel or a consent page asks such a person to sign in, and nothing else would say why.
            (None, Some(Nobody::Rejected(cause))) => {
                self.log.write(self.realm, "identity-rejected", cause, request.attempt());
            }
            (None, _) => {}
        }
    }
}
