//! The LAP front door: the 14 calls, the management routes and the WebSocket.

mod manage;
mod socket;

use axum::{Router, body::Body, http::StatusCode, response::Response, routing::any};
use lapgate_proto::lap::{Call, Route};
use lapgate_store::Secret;
use tokio::time::Instant;
use tracing::Instrument;

use crate::{
    gateway::Scope,
    http::{Visit, check_length, json_response, read_body},
    refusal::Refusal,
    secret::TOKEN,
    telemetry::{
        audit::Subject,
        traces::{self, Carrier},
    },
};

pub fn routes(scope: Scope) -> Router<Scope> {
    let router = manage::routes(scope).route("/agent/ws", any(socket::open));
    Route::ALL.into_iter().fold(router, |router, route| {
        let path = format!("{}{}", *scope.realm.config.lap_base_path, route.path());
        router.route(&path, any(move |visit: Visit, body: Body| serve(route, visit, body)))
    })
}

async fn serve(route: Route, visit: Visit, body: Body) -> Result<Response, Refusal> {
    let span = traces::server_span("lap", route.path(), Carrier::of_request(&visit.headers, None));
    let answer = async {
        let (began, mut subject) = (Instant::now(), Subject::default());
        let answer = call(route, &visit, body, &mut subject).await;
        visit.scope.note_call("lap", route, began, &answer);
        if let Err(refusal) = &answer {
            visit.scope.audit_refusal(visit.address, subject, refusal, |detail| {
                detail.value("endpoint", route.path())
            });
        }
        answer
    };
    Ok(json_response(StatusCode::OK, answer.instrument(span).await?))
}

/// Names the pairing in `subject` once it is known.
async fn call(route: Route, visit: &Visit, body: Body, subject: &mut Subject<'_>) -> Result<String, Refusal> {
    check_length(&body)?;
    let token = visit.bearer().and_then(|token| TOKEN.digest(token)).ok_or(Refusal::AuthFailed)?;
    let tid = *subject.tid.insert(visit.scope.locate(token).await?.ok_or(Refusal::AuthFailed)?);
    let mut pass = visit.scope.admit(tid, Secret::Token(token)).await?;
    let call = Call::parse(route, &String::from_utf8_lossy(&read_body(body).await?))?;
    pass.perform(&call).await
}
