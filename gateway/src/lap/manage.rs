//! What a browser asks on its person's behalf: mint, resume, revoke, and the lists of pairings and grants.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{Method, StatusCode},
    response::Response,
    routing::any,
};
use lapgate_core::{
    audit::{Audit, Subject},
    buffers::Holder,
    pairings::{Directory, Found, Issued, Issuer, Revoker},
    principal::Person,
    refusal::Refusal,
    sockets::Sockets,
};
use lapgate_proto::{
    frames::LAP_VERSION,
    json::{self, Fields, Object, Raw},
};
use lapgate_store::Tid;

use super::grants::{PersonGrants, SIGN_IN_OFF};
use crate::{
    http::{
        FloodLimit, Head, Origins, Refused,
        bodies::{MAX_MEMBERS, check_length, json_response, read_body},
        to_the_end,
    },
    identity::Identity,
    principal::{self, SOCKET_PROTOCOL},
};

const MAX_TIDS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Mint,
    ResumeList,
    Claim,
    Revoke,
    Sessions,
    Prove,
    Grants,
}

impl Action {
    const ALL: [Self; 7] =
        [Self::Mint, Self::ResumeList, Self::Claim, Self::Revoke, Self::Sessions, Self::Prove, Self::Grants];

    fn path(self) -> &'static str {
        match self {
            Self::Mint => "/agent/mint",
            Self::ResumeList => "/agent/resume/list",
            Self::Claim => "/agent/resume/claim",
            Self::Revoke => "/agent/revoke",
            Self::Sessions => "/agent/sessions",
            Self::Prove => "/agent/resume/prove",
            Self::Grants => "/agent/sessions/grants",
        }
    }

    fn method(self) -> &'static str {
        if matches!(self, Self::Sessions | Self::Grants) { "GET" } else { "POST" }
    }
}

pub struct ManagementRoutes {
    pub lap_base_path: String,
    pub origins: Arc<Origins>,
    pub identity: Arc<Identity>,
    pub flood_limit: Arc<FloodLimit>,
    pub issuer: Arc<Issuer>,
    pub directory: Arc<Directory>,
    pub revoker: Arc<Revoker>,
    pub sockets: Arc<Sockets>,
    /// `None` if sign-in is off.
    pub grants: Option<PersonGrants>,
    pub audit: Arc<Audit>,
}

impl ManagementRoutes {
    pub fn into_router(self) -> Router {
        let mut router = Router::new();
        for action in Action::ALL {
            let mut handler =
                any(move |State(routes): State<Arc<Self>>, method: Method, head: Head, body: Body| {
                    routes.serve(action, method, head, body)
                });
            // With no identity provider to ask, a mint costs nothing before `allocateRate` limits it.
            let is_limited_by_quota = action == Action::Mint && matches!(*self.identity, Identity::None);
            if !is_limited_by_quota {
                handler = handler.layer(self.flood_limit.layer());
            }
            router = router.route(action.path(), handler);
        }
        router.with_state(Arc::new(self))
    }

    async fn serve(
        self: Arc<Self>,
        action: Action,
        method: Method,
        head: Head,
        body: Body,
    ) -> Result<Response, Refused> {
        if method != action.method() {
            return Err(Refusal::MethodNotAllowed(action.method()).into());
        }
        let answer = to_the_end(async move { self.answer(action, &head, body).await }).await?;
        Ok(json_response(StatusCode::OK, answer))
    }

    async fn answer(&self, action: Action, head: &Head, body: Body) -> Result<String, Refusal> {
        self.origins.check(&head.headers)?;
        check_length(&body)?;
        // Every panel asks, so the identity provider is spared.
        if action == Action::Grants && self.grants.is_none() {
            return Ok(SIGN_IN_OFF.into());
        }
        let person = principal::person(head, &self.identity).await?;
        let body = read_body(body, &head.room, Holder::Address(head.address)).await?;
        let body = String::from_utf8_lossy(&body);
        let body = Fields::parse(&body).unwrap_or_default();
        if body.count() > MAX_MEMBERS {
            return Err(Refusal::Invalid("the body may have at most 256 members"));
        }
        let answer = match action {
            Action::Mint => self.mint(&person, head).await,
            Action::ResumeList => self.resume_list(&person, &body).await,
            Action::Claim => self.claim(&person, head, &body).await,
            Action::Revoke => self.revoke(&person, &body).await,
            Action::Sessions => self.sessions(&person).await,
            Action::Prove => self.prove(&person, &body).await,
            Action::Grants => self.list_grants(&person, head).await,
        };
        if let Err(refusal) = &answer {
            let subject = Subject { uid: person.uid(), ..Subject::default() };
            self.audit.record_refusal(person.address, subject, refusal, |detail| {
                detail.value("endpoint", action.path())
            });
        }
        answer
    }

    async fn mint(&self, person: &Person, head: &Head) -> Result<String, Refusal> {
        let base_url = self.origins.base_url(&head.headers)?;
        let issued = self.issuer.mint(person, &base_url).await?;
        Ok(self.describe(issued, &base_url).value("lapVersion", LAP_VERSION).finish())
    }

    async fn claim(&self, person: &Person, head: &Head, body: &Fields<'_>) -> Result<String, Refusal> {
        let tid = named_tid(body)?;
        let base_url = self.origins.base_url(&head.headers)?;
        let issued = self.issuer.claim(person, tid, &base_url).await?;
        Ok(self.describe(issued, &base_url).finish())
    }

    fn describe(&self, Issued { token, tid, expires_at }: Issued, base_url: &str) -> Object {
        Object::new()
            .value("token", token)
            .value("tid", tid)
            .value("wsUrl", base_url.replacen("http", "ws", 1) + "/agent/ws")
            .value("lapUrl", format!("{base_url}{}", self.lap_base_path))
            .value("expiresAt", expires_at)
            .value("socketProtocol", SOCKET_PROTOCOL)
    }

    async fn resume_list(&self, person: &Person, body: &Fields<'_>) -> Result<String, Refusal> {
        let tids = body.get("tids").and_then(Raw::items).filter(|tids| tids.len() <= MAX_TIDS);
        let tids = tids.ok_or(Refusal::Invalid("tids must be an array of at most 256 strings"))?;
        let tids: Vec<Tid> = tids.into_iter().filter_map(|tid| tid.text()?.parse().ok()).collect();
        // Each is a look-up, and the request has paid for one.
        for _ in 1..tids.len() {
            self.flood_limit.check(person.address)?;
        }
        Ok(listing(&self.directory.resumable(person, &tids).await?))
    }

    async fn revoke(&self, person: &Person, body: &Fields<'_>) -> Result<String, Refusal> {
        match (&self.grants, body.text("grant")) {
            (Some(grants), Some(id)) => grants.revoke(person, &id).await?,
            _ => self.revoker.revoke_own(person, named_tid(body)?).await?,
        }
        Ok(r#"{"status":"revoked"}"#.into())
    }

    async fn prove(&self, person: &Person, body: &Fields<'_>) -> Result<String, Refusal> {
        Ok(Object::new().value("ticket", self.sockets.prove(person, named_tid(body)?).await?).finish())
    }

    async fn list_grants(&self, person: &Person, head: &Head) -> Result<String, Refusal> {
        let grants = self.grants.as_ref().ok_or(Refusal::NotFound)?;
        grants.list(person, &self.origins.base_url(&head.headers)?).await
    }

    async fn sessions(&self, person: &Person) -> Result<String, Refusal> {
        Ok(listing(&self.directory.in_use(person).await?))
    }
}

fn named_tid(body: &Fields<'_>) -> Result<Tid, Refusal> {
    let tid = body.text("tid").ok_or(Refusal::Invalid("tid must be a string"))?;
    tid.parse().map_err(|_| Refusal::NotYours)
}

/// LAP calls a pairing a session.
fn listing(found: &[Found]) -> String {
    let sessions = found.iter().map(|Found { tid, pairing }| {
        Object::new()
            .value("tid", tid)
            .value("label", pairing.label.as_deref().unwrap_or("(unknown)"))
            .value("status", pairing.status.as_str())
            .value("createdAt", pairing.created_at)
            .value("lastSeenAt", pairing.last_seen_at)
            .finish()
    });
    Object::new().raw("sessions", &json::array(sessions)).finish()
}
