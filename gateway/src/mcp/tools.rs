//! Carries out a request's messages: hands each tool to core, and turns a refusal into the tool's error.

use std::sync::Arc;

use lapgate_core::{
    audit::Subject,
    calls::Pass,
    principal::{Client, Principal},
    refusal::Refusal,
    secret::Handle,
    sessions::Resumed,
};
use lapgate_mcp::{
    errors::{NoTab, Step, ToolError},
    exchange::Exchange,
    invocation::{Action, Invocation},
    reading::{Reader, Request, Tab},
    results::{self, DISCONNECTED, ToolResult},
};
use lapgate_proto::lap::{Call, Route, schema_hash};
use tokio::time::Instant;

use super::endpoint::Endpoint;
use crate::{http::Room, principal};

pub struct Caller {
    pub endpoint: Arc<Endpoint>,
    pub client: Client,
    pub room: Room,
    /// `None` in revision 2026-07-28.
    pub session: Option<Resumed>,
}

impl Caller {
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
                            .run(session.id.request_key(&to.id), Box::pin(self.run(&invocation)))
                            .await?
                    }
                    _ => self.run(&invocation).await,
                };
                Some(to.respond_as_tool(server, result))
            }
            Exchange::Cancel(request_id) => {
                let key = self.session.as_ref()?.id.request_key(&request_id);
                if !cancellations.cancel(&key) {
                    relay.cancel_on_peers(key).await;
                }
                None
            }
        }
    }

    async fn run(&self, Invocation { tool, action, request }: &Invocation) -> ToolResult {
        match action {
            Action::Call { handle, call } => self.call(tool.name, handle.as_deref(), call, request).await,
            // The endpoint serves its own tabs only, so it has no use for a url.
            Action::Connect { token, .. } => Box::pin(self.connect(token, request)).await,
            Action::Disconnect { handle } => Box::pin(self.disconnect(handle.as_deref())).await,
        }
    }

    async fn call(
        &self,
        tool: &'static str,
        handle: Option<&str>,
        call: &Call,
        request: &Request,
    ) -> ToolResult {
        let principal = principal::of_tool_call(handle, self.session.as_ref())
            .ok_or(ToolError::NotConnected(NoTab::NoHandle))?;
        let mut tab = self.admit(principal, Step::Call { tool, route: call.route() }).await?;
        tab.is_for_model = !request.for_view;
        let was = Reader::from_notes(&tab.pass.notes);
        let mut reader = was;
        let result =
            request.under(&reader, self.endpoint.result_budget).read(&mut tab, call, &mut reader).await;
        if reader != was {
            Box::pin(self.endpoint.tool_calls.note_reader(&tab.pass, &reader.notes())).await;
        }
        result
    }

    async fn connect(&self, token: &str, request: &Request) -> ToolResult {
        let (bindings, session) = (&self.endpoint.bindings, self.session.as_ref());
        let token = principal::connect_token(token);
        let refused = |refusal| self.refused(Principal::Token(token), Step::Connect, refusal);
        let vouched = bindings.check(self.client, session, token).await.map_err(refused)?;

        let mut reader = request.reader();
        let request = request.under(&reader, self.endpoint.result_budget);
        let observed =
            request.first_look(&mut self.admit(Principal::Token(token), Step::FirstObserve).await?).await?;
        let handle = Handle::generate();
        let result = request.connected(&observed, &handle, &mut reader).await?;
        bindings
            .connect(vouched, session, &handle, schema_hash(&observed), &reader.notes())
            .await
            .map_err(refused)?;
        Ok(result)
    }

    async fn admit<'a>(&'a self, principal: Principal<'a>, step: Step) -> Result<Admitted<'a>, ToolError> {
        let began = Instant::now();
        let admitted = self.endpoint.tool_calls.admit(principal, self.session.as_ref()).await;
        if admitted.is_err() {
            self.endpoint.calls.count("mcp", step.route(), began, &admitted);
        }
        let pass = admitted.map_err(|refusal| self.refused(principal, step, refusal))?;
        Ok(Admitted { caller: self, principal, step, pass, began, is_for_model: true })
    }

    async fn disconnect(&self, handle: Option<&str>) -> ToolResult {
        let session = self.session.as_ref();
        if let Some(principal) = principal::of_tool_call(handle, session)
            && let Err(refusal) = self.endpoint.bindings.disconnect(principal, session).await
        {
            return Err(self.refused(principal, Step::Disconnect, refusal));
        }
        Ok(DISCONNECTED.into())
    }

    /// Also counts and audits it: a tool's error leaves with a 200, so the layer that counts refusals does not see it.
    fn refused(&self, principal: Principal<'_>, step: Step, refusal: Refusal) -> ToolError {
        let Endpoint { realm, metrics, audit, .. } = &*self.endpoint;
        metrics.note_refusal(realm, refusal.reason());
        let subject = Subject { tid: principal.tid(), uid: None };
        audit.record_refusal(self.client.address, subject, &refusal, |detail| {
            detail.value("tool", step.tool())
        });
        match (principal, refusal) {
            (Principal::Token(_), Refusal::AuthFailed) => ToolError::BadToken,
            (Principal::Token(_), Refusal::SessionNotFound) => ToolError::SessionClosed,
            (Principal::Handle(_), Refusal::AuthFailed) => ToolError::NotConnected(NoTab::HandleEnded),
            (_, refusal) => ToolError::refused(step, refusal.to_lap_error()),
        }
    }
}

/// A tool's call that has passed the gate.
struct Admitted<'a> {
    caller: &'a Caller,
    principal: Principal<'a>,
    step: Step,
    pass: Pass,
    began: Instant,
    is_for_model: bool,
}

impl Tab for Admitted<'_> {
    async fn ask(&mut self, call: &Call) -> ToolResult {
        let Caller { endpoint, room, .. } = self.caller;
        let answer = endpoint.tool_calls.perform(&mut self.pass, call).await;
        endpoint.calls.count("mcp", call.route(), self.began, &answer);
        let answer =
            room.keep(answer.map_err(|refusal| self.caller.refused(self.principal, self.step, refusal))?);
        if call.route() != Route::Observe || !self.is_for_model {
            return Ok(answer);
        }
        Ok(match endpoint.tool_calls.note_schema(self.principal, &self.pass, schema_hash(&answer)).await {
            Some((was, now)) => results::with_schema_change(answer, &was, &now),
            None => answer,
        })
    }
}
