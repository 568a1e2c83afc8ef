//! The route on which a tab opens its WebSocket.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::{FromRequestParts, Request, State},
    http::{HeaderValue, Uri, header},
    response::{IntoResponse, Response},
    routing::any,
};
use lapgate_core::{
    audit::{Audit, Subject},
    refusal::Refusal,
    sockets::{Handshake, Sockets},
};
use lapgate_store::Tid;

use super::{upgrade::Upgrade, web_socket::TabSocket};
use crate::{
    http::{Head, Origins, Refused},
    identity::Identity,
    principal::{self, SOCKET_PROTOCOL},
};

const PATH: &str = "/agent/ws";
const NO_UPGRADE: Refusal =
    Refusal::Invalid("the request asks for no WebSocket; a proxy may have stripped its Upgrade header");

pub struct SocketRoute {
    pub origins: Arc<Origins>,
    pub identity: Arc<Identity>,
    pub sockets: Arc<Sockets>,
    pub audit: Arc<Audit>,
}

impl SocketRoute {
    pub fn into_router(self) -> Router {
        Router::new().route(PATH, any(Self::serve)).with_state(Arc::new(self))
    }

    async fn serve(State(route): State<Arc<Self>>, mut request: Request) -> Response {
        let upgrade = Upgrade::of(&mut request);
        let (mut parts, _) = request.into_parts();
        let head = match Head::from_request_parts(&mut parts, &()).await {
            Ok(head) => head,
            Err(status) => return status.into_response(),
        };
        let mut found = None;
        let refusal = match route.open(&parts.uri, upgrade, &head, &mut found).await {
            Ok(response) => return response,
            Err(refusal) => refusal,
        };
        if let Ok(token) = principal::socket_token(&head, &parts.uri) {
            route.sockets.note_refused(token, &refusal).await;
        }
        let (tid, uid) = found.unzip();
        let uid = uid.flatten();
        route.audit.record_refusal(
            head.address,
            Subject { tid, uid: uid.as_deref(), caller: None },
            &refusal,
            |detail| detail.value("endpoint", PATH),
        );
        // A browser shows its page nothing of a refused upgrade, so there is no body.
        let mut response = Refused(refusal).into_response().map(|_| Body::empty());
        response.headers_mut().remove(header::CONTENT_TYPE);
        response
    }

    async fn open(
        &self,
        uri: &Uri,
        upgrade: Option<Upgrade>,
        head: &Head,
        found: &mut Option<(Tid, Option<String>)>,
    ) -> Result<Response, Refusal> {
        self.origins.check(&head.headers)?;
        let token = principal::socket_token(head, uri)?;
        let upgrade = upgrade.ok_or(NO_UPGRADE)?;
        let has_journal = uri.query().unwrap_or_default().split('&').any(|pair| pair == "journal=1");
        let handshake = Handshake { token, has_journal, ticket: principal::socket_offer(head, "ticket.") };
        let admitted = self.sockets.admit(handshake, principal::person(head, &self.identity), found).await?;
        let room = admitted.frame_room();
        // Boxed, so that the task keeps nothing of the upgrade once it is over.
        let mut response = upgrade.accept(move |wire| Box::pin(admitted.serve(TabSocket::new(wire, room))));
        if principal::socket_offer(head, SOCKET_PROTOCOL) == Some("") {
            response
                .headers_mut()
                .insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(SOCKET_PROTOCOL));
        }
        Ok(response)
    }
}
