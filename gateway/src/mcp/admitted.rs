//! A tool's call from the gate to its result, whoever makes it.

use lapgate_core::{calls::Pass, refusal::Refusal, refusal_log::Attempt};
use lapgate_mcp::{
    errors::{Step, ToolError},
    reading::{Reader, Request, Tab},
    results::{self, ToolResult},
};
use lapgate_proto::lap::{Call, Route, schema_hash};
use tokio::time::Instant;

use super::endpoint::Endpoint;
use crate::http::Room;

/// Where a request's tools run.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub endpoint: &'a Endpoint,
    pub room: &'a Room,
}

/// What depends on whose call it is.
pub trait Holder: Send + Sync {
    /// Audits a refusal, and words it for the model.
    fn explain(&self, step: Step, refusal: Refusal) -> ToolError;
    /// Remembers that they have been shown this schema. If they were last shown another, returns both.
    fn note_schema(&self, pass: &Pass, now: String) -> impl Future<Output = Option<(String, String)>> + Send;
}

pub struct Admitted<'a, H> {
    scene: Scene<'a>,
    holder: H,
    step: Step,
    pub pass: Pass,
    began: Instant,
    is_for_model: bool,
}

impl<'a> Scene<'a> {
    pub async fn admit<H: Holder>(
        self,
        holder: H,
        step: Step,
        gate: impl Future<Output = Result<Pass, Refusal>>,
    ) -> Result<Admitted<'a, H>, ToolError> {
        let began = Instant::now();
        let admitted = gate.await;
        if admitted.is_err() {
            self.endpoint.calls.count("mcp", step.route(), began, &admitted);
        }
        let pass = admitted.map_err(|refusal| self.refused(&holder, step, refusal))?;
        Ok(Admitted { scene: self, holder, step, pass, began, is_for_model: true })
    }

    /// Also counts and logs it: a tool's error leaves with a 200, so its site does not see it.
    pub fn refused(self, holder: &impl Holder, step: Step, refusal: Refusal) -> ToolError {
        self.endpoint
            .refusals
            .note(&(&refusal).into(), Attempt { endpoint: step.tool(), ..Attempt::default() });
        holder.explain(step, refusal)
    }
}

impl<H: Holder> Admitted<'_, H> {
    /// Makes the call, and returns the tool's result.
    pub async fn read(mut self, call: &Call, request: &Request) -> ToolResult {
        let endpoint = self.scene.endpoint;
        self.is_for_model = !request.for_view;
        let was = Reader::from_notes(&self.pass.notes);
        let mut reader = was;
        let result = request.under(&reader, endpoint.result_budget).read(&mut self, call, &mut reader).await;
        if reader != was {
            let notes = reader.notes(Reader::client_in(&self.pass.notes));
            Box::pin(endpoint.tool_calls.note_reader(&self.pass, &notes)).await;
        }
        result
    }

    /// The result of `connect_session`, with the new reader and the app's schema hash as it was shown.
    pub async fn look_first(&mut self, request: &Request, handle: &str) -> Result<FirstLook, ToolError> {
        let mut reader = request.reader();
        let request = request.under(&reader, self.scene.endpoint.result_budget);
        let observed = request.first_look(self).await?;
        let result = request.connected(&observed, handle, &mut reader).await?;
        Ok(FirstLook { result, reader, schema: schema_hash(&observed) })
    }
}

pub struct FirstLook {
    pub result: String,
    pub reader: Reader,
    pub schema: String,
}

impl<H: Holder> Tab for Admitted<'_, H> {
    async fn ask(&mut self, call: &Call) -> ToolResult {
        let Scene { endpoint, room } = self.scene;
        let answer = endpoint.tool_calls.perform(&mut self.pass, call).await;
        endpoint.calls.count("mcp", call.route(), self.began, &answer);
        let answer =
            room.keep(answer.map_err(|refusal| self.scene.refused(&self.holder, self.step, refusal))?);
        if call.route() != Route::Observe || !self.is_for_model {
            return Ok(answer);
        }
        Ok(match self.holder.note_schema(&self.pass, schema_hash(&answer)).await {
            Some((was, now)) => results::with_schema_change(answer, &was, &now),
            None => answer,
        })
    }
}
