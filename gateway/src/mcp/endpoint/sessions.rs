//! Opens, finds, resurrects and ends sessions, behind the three gates: rate, bearer, quota.

use std::sync::Arc;

use lapgate_store::{Admission, Bearer, ChargeId, Deletion, Digest, Limits, Presence, Session, StoreError};

use super::session_id::SessionId;
use crate::{
    gateway::Scope,
    http::Visit,
    pairing::Payer,
    refusal::{Refusal, STORE_DOWN},
    telemetry::audit::Subject,
};

/// Under a flood, a session can be dropped again between its resurrection and its use.
const RESURRECTION_ATTEMPTS: usize = 3;

/// What a request needs of its session.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// `connect_session`, which makes its own way in.
    Rescue,
    /// A tool can say "Not connected", and a notification needs no answer.
    IssuedId,
    LiveSession,
}

pub async fn check_bearer(visit: &Visit) -> Result<Option<Bearer>, Refusal> {
    let Some(token) = visit.bearer() else { return Ok(None) };
    Ok(Some(visit.scope.verify(token).await?.0))
}

pub fn audit_refusal(visit: &Visit, refusal: &Refusal, resurrecting: bool) {
    visit.scope.audit_refusal(visit.address, Subject::default(), refusal, |detail| {
        let detail = detail.value("endpoint", &*visit.scope.realm.config.mcp_path);
        match (resurrecting, refusal) {
            (false, _) => detail,
            (true, Refusal::RateLimited { .. }) => detail.value("reason", "resurrect"),
            (true, _) => detail.value("resurrect", true),
        }
    });
}

/// Runs one of the store's admissions, and counts it as `event`. False if the session was not placed.
pub async fn place<F>(
    scope: Scope,
    event: Option<&'static str>,
    admit: impl Fn(Arc<Limits>) -> F,
) -> Result<bool, Refusal>
where
    F: Future<Output = Result<Admission, StoreError>>,
{
    match scope.under_current_limits(Admission::StaleLimits, admit).await? {
        Admission::Placed { evicted } => {
            let counts = event.map(|event| (event, 1)).into_iter().chain([("evicted", evicted)]);
            counts.for_each(|(event, count)| {
                scope.gateway.metrics.note_sessions(scope.realm.name, event, count)
            });
            Ok(true)
        }
        Admission::AlreadyLive | Admission::Gone => Ok(false),
        Admission::Full => Err(Refusal::SessionCapacity),
        Admission::StaleLimits => Err(STORE_DOWN),
    }
}

/// Returns the new session's id.
pub async fn open(visit: &Visit, revision: usize) -> Result<String, Refusal> {
    let scope = visit.scope;
    let admit = async {
        scope.allocate(Payer::Address(visit.address)).await?;
        let bearer = check_bearer(visit).await?;
        let (text, id) = SessionId::issue(scope, revision);
        let admit = |limits: Arc<_>| async move {
            scope.store().admit_session(scope.realm.ledger(&limits), id, bearer).await
        };
        place(scope, Some("admitted"), admit).await.map(|_| text)
    };
    admit.await.inspect_err(|refusal| audit_refusal(visit, refusal, false))
}

/// `None` for a session that is not live, but whose id meets the request's need.
pub async fn resume(visit: &Visit, id: &SessionId, need: Need) -> Result<Option<Box<Session>>, Refusal> {
    let scope = visit.scope;
    let or_issued =
        |refusal| if need <= Need::IssuedId && id.is_rescuable(scope) { Ok(None) } else { Err(refusal) };
    for _ in 0..RESURRECTION_ATTEMPTS {
        match scope.store().touch_session(scope.realm.ledger(&scope.realm.limits()), id.digest).await? {
            Presence::Live(session) => return Ok(Some(session)),
            Presence::Deleted => return Err(Refusal::SessionNotFound),
            Presence::Unknown => return or_issued(Refusal::SessionNotFound),
            Presence::Dormant { .. } if need == Need::Rescue && id.is_rescuable(scope) => return Ok(None),
            Presence::Dormant { stamp } => match Box::pin(resurrect(visit, id.digest, stamp)).await {
                Ok(true) => return Ok(Some(Box::default())),
                // Another request has resurrected or deleted it; the store says which.
                Ok(false) => {}
                Err(refusal @ (Refusal::RateLimited { .. } | Refusal::SessionCapacity)) => {
                    return or_issued(refusal);
                }
                Err(refusal) => return Err(refusal),
            },
        }
    }
    or_issued(Refusal::SessionCapacity)
}

async fn resurrect(visit: &Visit, id: Digest, stamp: u64) -> Result<bool, Refusal> {
    let scope = visit.scope;
    let admit = async {
        scope.realm.shield.sessions.check(&id)?;
        // Requests that race to undo one drop name one charge, on whichever replica they are.
        let [a, b, c, d, ..] = Digest::of(format!("{id} {stamp}")).0;
        scope.allocate_once(Payer::Address(visit.address), ChargeId([a, b, c, d])).await?;
        check_bearer(visit).await?;
        let admit = |limits: Arc<_>| async move {
            scope.store().resurrect_session(scope.realm.ledger(&limits), id).await
        };
        place(scope, Some("resurrected"), admit).await
    };
    admit.await.inspect_err(|refusal| audit_refusal(visit, refusal, true))
}

pub async fn delete(visit: &Visit, id: &SessionId) -> Result<(), Refusal> {
    let scope = visit.scope;
    // It shares a slow connection to Redis with revoke, and needs no credential.
    scope.realm.shield.management.check(&visit.address)?;
    let deletion = Deletion {
        rescue_until: id.rescue_until(),
        signed: id.is_rescuable(scope),
        request: ChargeId::random(),
    };
    if !scope.store().delete_session(scope.realm.ledger(&scope.realm.limits()), id.digest, deletion).await? {
        return Err(Refusal::SessionNotFound);
    }
    scope.gateway.metrics.note_sessions(scope.realm.name, "deleted", 1);
    Ok(())
}

/// Frees the slot of a session whose token has expired, which requests would otherwise keep for ever.
pub async fn check_standing(scope: Scope, bearer: Bearer) -> Result<(), StoreError> {
    let pairing = scope.store().read_pairing(scope.key(bearer.tid)).await?;
    if pairing.is_some_and(|pairing| pairing.accepts(bearer.token, scope.realm.sliding_ms())) {
        return Ok(());
    }
    scope.demote(bearer).await
}
