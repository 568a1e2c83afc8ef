//! Admits a tab's WebSocket. Whatever can be refused is refused before the upgrade.

use std::time::Duration;

use axum::{
    body::Body,
    extract::{WebSocketUpgrade, ws::rejection::WebSocketUpgradeRejection},
    http::{Uri, header},
    response::{IntoResponse, Response},
};
use lapgate_proto::{frames::MAX_FRAME_BYTES, quota::Rate};
use lapgate_store::{Bearer, ChargeId, Digest, Owner, Pairing, Status};

use crate::{
    gateway::Scope,
    http::Visit,
    refusal::Refusal,
    tabs::{self, Holder, Tab},
    telemetry::audit::Subject,
};

/// Most tabs are idle, and a large frame grows the buffer by itself.
const READ_BUFFER_BYTES: usize = 1024;
/// Ends the fight of two tabs that hold one token.
const TAKEOVER_RATE: Rate = Rate::per_minute(12);

pub async fn open(
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    visit: Visit,
) -> Response {
    admit(&uri, upgrade.ok(), &visit).await.unwrap_or_else(|refusal| {
        visit.scope.audit_refusal(visit.address, Subject::default(), &refusal, |detail| {
            detail.value("endpoint", "/agent/ws")
        });
        let mut response = refusal.into_response().map(|_| Body::empty());
        response.headers_mut().remove(header::CONTENT_TYPE);
        response
    })
}

async fn admit(uri: &Uri, upgrade: Option<WebSocketUpgrade>, visit: &Visit) -> Result<Response, Refusal> {
    let scope @ Scope { gateway, realm } = visit.scope;
    visit.check_origin()?;
    let mut query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let in_query = query.find(|(key, value)| key == "token" && !value.is_empty()).map(|(_, token)| token);
    let token = in_query.as_deref().or(visit.bearer()).ok_or(Refusal::AuthFailed)?;
    let upgrade = upgrade.ok_or(Refusal::Invalid("this route takes a WebSocket upgrade"))?;
    if gateway.life.draining.is_cancelled() {
        return Err(Refusal::Unavailable("this replica is draining"));
    }
    let (bearer, pairing) = scope.verify(token).await?;
    if pairing.owner_only && visit.user().await?.map(|user| user.uid) != pairing.uid {
        return Err(Refusal::NotYours);
    }
    prepare(scope, bearer, &pairing).await?;

    let registration = gateway
        .tabs
        .register(Tab::new(scope, Holder { tid: bearer.tid, token: bearer.token, uid: pairing.uid }));
    let tab = &registration.tab;
    let owner = Owner { replica: gateway.replica.clone(), socket: tab.socket };
    let attached =
        scope.store().attach_tab(scope.key(bearer.tid), bearer.token, realm.sliding_ms(), &owner).await?;
    let attached = attached.ok_or(Refusal::AuthFailed)?;
    tab.note_attached(attached.resumed);
    if let Some(replaced) = &attached.replaced {
        gateway.dismiss(replaced, false);
    }
    scope.audit(tab.subject(), "claim", |detail| {
        let detail = detail.value("transport", "ws").value("repair", attached.resumed);
        attached.replaced.iter().fold(detail, |detail, _| detail.value("takeover", true))
    });

    let token_life = Duration::from_millis(pairing.expires_at - pairing.now);
    let upgrade = upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_FRAME_BYTES)
        .max_frame_size(MAX_FRAME_BYTES);
    // Boxed, so that the task keeps nothing of the upgrade once it is over.
    Ok(upgrade.on_upgrade(move |socket| Box::pin(tabs::socket::serve(registration, socket, token_life))))
}

/// What must hold, or be paid, before the pairing is given to a socket.
async fn prepare(scope: Scope, bearer: Bearer, pairing: &Pairing) -> Result<(), Refusal> {
    if pairing.status == Status::AwaitingWs
        && !scope.prolong(bearer, pairing.uid.as_deref(), pairing.expires_at - pairing.now).await?
    {
        return Err(Refusal::AuthFailed);
    }
    if pairing.owner.is_some() {
        let bucket = Digest::of(format!("takeover {}", bearer.tid));
        if let Some(retry_ms) = scope
            .store()
            .spend_allocation(scope.realm.name, bucket, TAKEOVER_RATE, ChargeId::random())
            .await?
        {
            return Err(Refusal::RateLimited { retry_ms });
        }
    }
    Ok(())
}
