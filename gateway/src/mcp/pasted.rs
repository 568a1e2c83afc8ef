//! The tools, for an assistant that reaches its tab by a pasted token.

use lapgate_core::{
    audit::Subject,
    caller::{Caller, Program},
    calls::Pass,
    principal::{Client, Principal},
    refusal::Refusal,
    secret::Handle,
    sessions::Resumed,
};
use lapgate_mcp::{
    errors::{NoTab, Step, ToolError},
    invocation::{Action, Invocation},
    reading::{Reader, Request},
    results::{DISCONNECTED, ToolResult},
};
use lapgate_store::Digest;

use super::{
    admitted::{Admitted, FirstLook, Holder, Scene},
    endpoint::Endpoint,
};
use crate::principal;

pub struct Pasted {
    pub client: Client,
    /// `None` in revision 2026-07-28.
    pub session: Option<Resumed>,
    /// What the request's own message calls its client.
    pub name: Option<String>,
    pub user_agent: Option<String>,
}

#[derive(Clone, Copy)]
struct Holding<'a> {
    endpoint: &'a Endpoint,
    pasted: &'a Pasted,
    principal: Principal<'a>,
}

impl Pasted {
    pub async fn run(
        &self,
        scene: Scene<'_>,
        Invocation { tool, action, request }: &Invocation,
    ) -> ToolResult {
        match action {
            Action::Call { handle, call } => {
                let principal = principal::of_tool_call(handle.as_deref(), self.session.as_ref())
                    .ok_or(ToolError::NotConnected(NoTab::NoHandle))?;
                let mut tab =
                    self.admit(scene, principal, Step::Call { tool: tool.name, route: call.route() }).await?;
                tab.pass.caller = Some(self.caller(Reader::client_in(&tab.pass.notes), tab.pass.reader()));
                tab.read(call, request).await
            }
            // The endpoint serves its own tabs only, so it has no use for a url.
            Action::Connect { token, .. } => Box::pin(self.connect(scene, token, request)).await,
            Action::Disconnect { handle } => Box::pin(self.disconnect(scene, handle.as_deref())).await,
            Action::ListTabs => Err(ToolError::NotConnected(NoTab::NoHandle)),
        }
    }

    /// `earlier_name` is what its client called itself when it connected.
    fn caller(&self, earlier_name: Option<&str>, connection: Option<Digest>) -> Caller {
        let program = Program {
            name: self.name.as_deref().or(earlier_name).or(self.user_agent.as_deref()),
            is_claimed: true,
            session: self.session.as_ref().map(|session| session.id.digest),
            connection,
            ..Program::default()
        };
        Caller::of_call(self.client.address, program)
    }

    fn holding<'a>(&'a self, scene: Scene<'a>, principal: Principal<'a>) -> Holding<'a> {
        Holding { endpoint: scene.endpoint, pasted: self, principal }
    }

    async fn admit<'a>(
        &'a self,
        scene: Scene<'a>,
        principal: Principal<'a>,
        step: Step,
    ) -> Result<Admitted<'a, Holding<'a>>, ToolError> {
        let gate = scene.endpoint.tool_calls.admit(principal, self.session.as_ref());
        scene.admit(self.holding(scene, principal), step, gate).await
    }

    async fn connect(&self, scene: Scene<'_>, token: &str, request: &Request) -> ToolResult {
        let (Endpoint { bindings, sessions, .. }, session) = (scene.endpoint, self.session.as_ref());
        let token = principal::connect_token(token);
        let refused =
            |refusal| scene.refused(&self.holding(scene, Principal::Token(token)), Step::Connect, refusal);
        let vouched = bindings.check(self.client, session, token).await.map_err(refused)?;
        let name = match session {
            Some(session) => sessions.client_name(&session.id).await,
            None => self.name.clone(),
        };
        let handle = Handle::generate();
        let caller = self.caller(name.as_deref(), Some(Digest::of(&handle)));

        let mut tab = self.admit(scene, Principal::Token(token), Step::FirstObserve).await?;
        tab.pass.caller = Some(caller.clone());
        let FirstLook { result, reader, schema } = tab.look_first(request, &handle).await?;
        let notes = reader.notes(name.as_deref());
        bindings.connect(vouched, session, &handle, schema, &notes, caller).await.map_err(refused)?;
        Ok(result)
    }

    async fn disconnect(&self, scene: Scene<'_>, handle: Option<&str>) -> ToolResult {
        let (bindings, session) = (&scene.endpoint.bindings, self.session.as_ref());
        if let Some(principal) = principal::of_tool_call(handle, session) {
            let caller = |notes: &str| self.caller(Reader::client_in(notes), principal.reader());
            bindings.disconnect(principal, session, caller).await.map_err(|refusal| {
                scene.refused(&self.holding(scene, principal), Step::Disconnect, refusal)
            })?;
        } else if let Err(refusal) = bindings.disconnect_again(session).await {
            return Err(ToolError::refused(Step::Disconnect, refusal.to_lap_error()));
        }
        Ok(DISCONNECTED.into())
    }
}

impl Holder for Holding<'_> {
    fn explain(&self, step: Step, refusal: Refusal) -> ToolError {
        let caller = self.pasted.caller(None, self.principal.reader());
        let subject = Subject { tid: self.principal.tid(), uid: None, caller: Some(&caller) };
        self.endpoint.audit.record_refusal(self.pasted.client.address, subject, &refusal, |detail| {
            detail.value("tool", step.tool())
        });
        match (self.principal, refusal) {
            (Principal::Token(_), Refusal::AuthFailed) => ToolError::BadToken,
            (Principal::Token(_), Refusal::SessionNotFound) => ToolError::SessionClosed,
            (Principal::Handle(_), Refusal::AuthFailed) => ToolError::NotConnected(NoTab::HandleEnded),
            (_, refusal) => ToolError::refused(step, refusal.to_lap_error()),
        }
    }

    async fn note_schema(&self, pass: &Pass, now: String) -> Option<(String, String)> {
        self.endpoint.tool_calls.note_schema(self.principal, pass, now).await
    }
}
