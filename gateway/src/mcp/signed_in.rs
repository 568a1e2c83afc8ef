//! The tools, for an assistant that has signed in.

use std::time::Duration;

use futures_util::future::join_all;
use lapgate_core::{
    calls::Pass,
    refusal::{Miss, Pause, Refusal},
    secret::Handle,
    sign_in::Assistant,
};
use lapgate_mcp::{
    errors::{NoTab, Step, ToolError},
    invocation::{Action, Invocation},
    reading::{Reader, Request},
    results::{self, DISCONNECTED, ToolResult},
};
use lapgate_proto::lap::{Call, Route};
use lapgate_store::{Digest, Tid};
use tokio::time::timeout;

use super::admitted::{FirstLook, Holder, Scene};

/// A tab that takes longer to say what it shows is listed without that.
const LISTING_PATIENCE: Duration = Duration::from_secs(3);
const TAB_AWAY: &str = "the user may have to sign in to the app again; list_tabs shows any other tabs";

#[derive(Clone, Copy)]
struct SignedIn<'a> {
    scene: Scene<'a>,
    assistant: &'a Assistant,
    handle: Option<Handle>,
}

pub async fn run(
    scene: Scene<'_>,
    assistant: &Assistant,
    Invocation { tool, action, request }: &Invocation,
) -> ToolResult {
    let with = |handle: &Option<String>| SignedIn {
        scene,
        assistant,
        handle: handle.as_deref().map(Handle::from_text),
    };
    match action {
        Action::Call { handle, call } => with(handle).call(tool.name, call, request).await,
        Action::Connect { tab, .. } => Box::pin(with(&None).connect(tab.as_deref(), request)).await,
        Action::Disconnect { handle } => Box::pin(with(handle).disconnect()).await,
        Action::ListTabs => Box::pin(with(&None).list_tabs(tool.name, request)).await,
    }
}

impl SignedIn<'_> {
    fn refused(self, step: Step) -> impl Fn(Refusal) -> ToolError {
        move |refusal| self.scene.refused(&self, step, refusal)
    }

    async fn call(self, tool: &'static str, call: &Call, request: &Request) -> ToolResult {
        let (sign_in, step) = (&self.scene.endpoint.sign_in, Step::Call { tool, route: call.route() });
        let mut tab =
            self.scene.admit(self, step, sign_in.connections.admit(self.assistant, self.handle)).await?;
        tab.pass.caller = Some(self.assistant.caller(tab.pass.reader()));
        tab.read(call, request).await
    }

    async fn connect(self, chosen: Option<&str>, request: &Request) -> ToolResult {
        let connections = &self.scene.endpoint.sign_in.connections;
        let tid =
            chosen.map(str::parse).transpose().map_err(|_| ToolError::NotConnected(NoTab::UnknownTab))?;
        let mut tab =
            self.scene.admit(self, Step::FirstObserve, connections.admit_to(self.assistant, tid)).await?;
        let handle = Handle::generate();
        tab.pass.caller = Some(self.assistant.caller(Some(Digest::of(&handle))));
        let FirstLook { result, reader, schema } = tab.look_first(request, &handle).await?;
        let notes = reader.notes(None);
        let connecting =
            connections.connect(self.assistant, &tab.pass, tid.is_some(), &handle, schema, &notes);
        connecting.await.map_err(self.refused(Step::Connect))?;
        Ok(result)
    }

    async fn disconnect(self) -> ToolResult {
        let ending = self.scene.endpoint.sign_in.connections.disconnect(self.assistant, self.handle);
        ending.await.map_err(self.refused(Step::Disconnect))?;
        Ok(DISCONNECTED.into())
    }

    async fn list_tabs(self, tool: &'static str, request: &Request) -> ToolResult {
        let (endpoint, step) = (self.scene.endpoint, Step::Call { tool, route: Route::Observe });
        let tabs =
            endpoint.sign_in.connections.open_tabs(self.assistant).await.map_err(self.refused(step))?;
        let request = request.under(&Reader::default(), endpoint.result_budget);
        let listed = tabs.iter().map(async |tab| {
            let observed = timeout(LISTING_PATIENCE, self.look_at(tab.tid, step, &request)).await;
            results::listed_tab(&tab.tid.to_string(), &observed.ok().and_then(Result::ok).unwrap_or_default())
        });
        let listing = results::tabs(&join_all(listed).await);
        request.present(listing, &mut Reader::default()).await
    }

    async fn look_at(self, tid: Tid, step: Step, request: &Request) -> ToolResult {
        let gate = self.scene.endpoint.sign_in.connections.admit_to(self.assistant, Some(tid));
        let mut tab = self.scene.admit(self, step, gate).await?;
        tab.pass.caller = Some(self.assistant.caller(None));
        request.first_look(&mut tab).await
    }
}

impl Holder for SignedIn<'_> {
    fn explain(&self, step: Step, refusal: Refusal) -> ToolError {
        ToolError::NotConnected(match refusal {
            Refusal::NoTab(Miss::NoneOpen) => NoTab::NoneOpen,
            Refusal::NoTab(Miss::Several) => NoTab::Several,
            Refusal::NoTab(Miss::UnknownTab) => NoTab::UnknownTab,
            // From the gate, these are about the tab, and not about the grant.
            Refusal::NoTab(Miss::HandleEnded)
            | Refusal::AuthFailed
            | Refusal::Paused(Pause::Expired | Pause::Revoked) => NoTab::ConnectionEnded,
            Refusal::AuthRequired => NoTab::SignedOut,
            refusal => {
                let assistants = &self.scene.endpoint.sign_in.assistants;
                assistants.audit_refusal(self.assistant.address(), Some(self.assistant), &refusal);
                let mut error = refusal.to_lap_error();
                if matches!(refusal, Refusal::Paused(_)) {
                    error.detail = Some(TAB_AWAY.into());
                }
                return ToolError::refused(step, error);
            }
        })
    }

    async fn note_schema(&self, pass: &Pass, now: String) -> Option<(String, String)> {
        self.scene.endpoint.sign_in.connections.note_schema(self.assistant, self.handle, pass, now).await
    }
}
