//! What an assistant asks of a tab, with its token.

use std::sync::Arc;

use axum::{Router, body::Body, extract::State, http::StatusCode, response::Response, routing::any};
use lapgate_core::{
    audit::{Audit, Subject},
    buffers::{Buffer, Holder},
    caller::{Caller, Program},
    calls::Calls,
    refusal::Refusal,
    traces,
};
use lapgate_proto::lap::{Call, Route};
use tokio::time::Instant;
use tracing::Instrument;

use crate::{
    http::{
        Head, Refused,
        bodies::{check_length, json_response, read_body},
    },
    principal,
};

pub struct CallRoutes {
    pub requires_sign_in: bool,
    pub calls: Arc<Calls>,
    pub audit: Arc<Audit>,
}

impl CallRoutes {
    pub fn into_router(self, base_path: &str) -> Router {
        let mut router = Router::new();
        for route in Route::ALL {
            let handler = async move |State(routes): State<Arc<Self>>, head: Head, body: Body| {
                let span = traces::server_span("lap", route.path(), head.trace_context(None));
                routes.serve(route, &head, body).instrument(span).await
            };
            router = router.route(&format!("{base_path}{}", route.path()), any(handler));
        }
        router.with_state(Arc::new(self))
    }

    async fn serve(&self, route: Route, head: &Head, body: Body) -> Result<Response, Refused> {
        let (began, mut subject) = (Instant::now(), Subject::default());
        let answer = self.call(route, head, body, &mut subject).await;
        self.calls.count("lap", route, began, &answer);
        if let Err(refusal) = &answer {
            self.audit.record_refusal(head.address, subject, refusal, |detail| {
                detail.value("endpoint", route.path())
            });
        }
        Ok(json_response(StatusCode::OK, head.room.keep(answer?)))
    }

    /// Names the pairing in `subject` once it is known. The body is read only once the call is admitted.
    async fn call(
        &self,
        route: Route,
        head: &Head,
        body: Body,
        subject: &mut Subject<'_>,
    ) -> Result<Buffer, Refusal> {
        check_length(&body)?;
        let located = self.calls.locate(principal::of_lap_call(head)?).await?;
        subject.tid = Some(located.tid);
        let mut pass = self.calls.admit(located).await?;
        // After the gate, since a page asks here whether its pairing is still alive.
        if self.requires_sign_in {
            return Err(Refusal::SignInRequired);
        }
        let name = principal::user_agent(head);
        let program = Program { name: name.as_deref(), is_claimed: true, ..Program::default() };
        pass.caller = Some(Caller::of_call(head.address, program));
        let body = read_body(body, &head.room, Holder::Pairing(located.tid)).await?;
        let call = Call::parse(route, &String::from_utf8_lossy(&body))?;
        self.calls.perform(&mut pass, &call).await
    }
}
