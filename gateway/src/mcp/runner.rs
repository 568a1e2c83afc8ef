//! Carries out a request's messages.

use std::sync::Arc;

use lapgate_core::sessions::SessionId;
use lapgate_mcp::{exchange::Exchange, invocation::Invocation, results::ToolResult};

use super::{access::Access, admitted::Scene, endpoint::Endpoint, signed_in};
use crate::http::Room;

pub struct Runner {
    pub endpoint: Arc<Endpoint>,
    pub room: Room,
    /// `None` in revision 2026-07-28.
    pub session: Option<SessionId>,
    pub access: Access,
}

impl Runner {
    /// The response, if one is owed.
    pub async fn carry_out(&self, exchange: Exchange) -> Option<String> {
        let Endpoint { server, cancellations, relay, .. } = &*self.endpoint;
        match exchange {
            Exchange::Nothing => None,
            Exchange::Settled(to, result) => Some(to.respond(server, result)),
            Exchange::Tool(to, invocation) => {
                let result = match &self.session {
                    // A request that is cancelled is owed no response.
                    Some(session) if invocation.may_be_long() => {
                        cancellations
                            .run(session.request_key(&to.id), Box::pin(self.run(&invocation)))
                            .await?
                    }
                    _ => self.run(&invocation).await,
                };
                Some(to.respond_as_tool(server, result))
            }
            Exchange::Cancel(request_id) => {
                let key = self.session?.request_key(&request_id);
                if !cancellations.cancel(&key) {
                    relay.cancel_on_peers(key).await;
                }
                None
            }
        }
    }

    async fn run(&self, invocation: &Invocation) -> ToolResult {
        let scene = Scene { endpoint: &self.endpoint, room: &self.room };
        match &self.access {
            Access::Pasted(pasted) => pasted.run(scene, invocation).await,
            Access::SignedIn(assistant) => Box::pin(signed_in::run(scene, assistant, invocation)).await,
        }
    }
}
