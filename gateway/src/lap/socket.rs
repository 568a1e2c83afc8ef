//! The route on which a tab opens its WebSocket.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::{State, WebSocketUpgrade, ws::rejection::WebSocketUpgradeRejection},
    http::{Uri, header},
    response::{IntoResponse, Response},
    routing::any,
};
use lapgate_core::{
    audit::{Audit, Subject},
    refusal::Refusal,
    sockets::Sockets,
};
use lapgate_proto::frames::MAX_FRAME_BYTES;

use super::web_socket::TabSocket;
use crate::{
    http::{Head, Origins, Refused},
    identity::Identity,
    principal,
};

const PATH: &str = "/agent/ws";
/// Most tabs are idle, and a large frame grows the buffer by itself.
const READ_BUFFER_BYTES: usize = 1024;

type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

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

    async fn serve(State(route): State<Arc<Self>>, uri: Uri, upgrade: Upgrade, head: Head) -> Response {
        let refusal = match route.open(&uri, upgrade, &head).await {
            Ok(response) => return response,
            Err(refusal) => refusal,
        };
        route.audit.record_refusal(head.address, Subject::default(), &refusal, |detail| {
            detail.value("endpoint", PATH)
        });
        // A browser shows its page nothing of a refused upgrade, so there is no body.
        let mut response = Refused(refusal).into_response().map(|_| Body::empty());
        response.headers_mut().remove(header::CONTENT_TYPE);
        response
    }

    async fn open(&self, uri: &Uri, upgrade: Upgrade, head: &Head) -> Result<Response, Refusal> {
        self.origins.check(&head.headers)?;
        let token = principal::socket_token(head, uri)?;
        let upgrade = upgrade.map_err(|_| Refusal::Invalid("this route takes a WebSocket upgrade"))?;
        let has_journal = uri.query().unwrap_or_default().split('&').any(|pair| pair == "journal=1");
        let admitted =
            self.sockets.admit(token, has_journal, principal::person(head, &self.identity)).await?;
        let upgrade = upgrade
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_message_size(MAX_FRAME_BYTES)
            .max_frame_size(MAX_FRAME_BYTES);
        // Boxed, so that the task keeps nothing of the upgrade once it is over.
        Ok(upgrade.on_upgrade(move |socket| Box::pin(admitted.serve(TabSocket(socket)))))
    }
}
