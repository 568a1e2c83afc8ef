//! What a browser asks on its person's behalf: mint, resume, revoke, and the list of pairings.

use axum::{
    Router,
    body::Body,
    http::{Method, StatusCode},
    routing::any,
};
use futures_util::future::try_join_all;
use lapgate_proto::{
    frames::LAP_VERSION,
    json::{self, Fields, Object, Raw},
};
use lapgate_store::{Pairing, Status, Tid};

use crate::{
    gateway::Scope,
    http::{Visit, check_length, json_response, read_body},
    identity::{Identity, User},
    pairing::{Issued, Payer},
    refusal::Refusal,
    telemetry::audit::Subject,
};

const MAX_TIDS: usize = 256;
const MAX_LISTED: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Mint,
    ResumeList,
    Claim,
    Revoke,
    Sessions,
}

/// A request whose method, origin and identity have been looked at.
struct Request {
    visit: Visit,
    user: Option<User>,
}

pub fn routes(scope: Scope) -> Router<Scope> {
    let actions = [
        ("/agent/mint", Action::Mint),
        ("/agent/resume/list", Action::ResumeList),
        ("/agent/resume/claim", Action::Claim),
        ("/agent/revoke", Action::Revoke),
        ("/agent/sessions", Action::Sessions),
    ];
    actions.into_iter().fold(Router::new(), |router, (path, action)| {
        let handler = any(move |method: Method, visit: Visit, body: Body| async move {
            // In a task of its own, so that a page which closes at once cannot leave a revoke half done.
            let answer = tokio::spawn(serve(action, path, method, visit, body)).await;
            answer
                .unwrap_or(Err(Refusal::Unavailable("the gateway is stopping")))
                .map(|json| json_response(StatusCode::OK, json))
        });
        // With no identity to ask for, all that a mint meets is the shield that follows `allocateRate`.
        let is_shielded = action == Action::Mint && matches!(scope.realm.identity, Identity::None);
        router.route(
            path,
            if is_shielded { handler } else { handler.layer(scope.realm.shield.management.layer()) },
        )
    })
}

async fn serve(
    action: Action,
    path: &str,
    method: Method,
    visit: Visit,
    body: Body,
) -> Result<String, Refusal> {
    let allowed = if action == Action::Sessions { "GET" } else { "POST" };
    if method != allowed {
        return Err(Refusal::MethodNotAllowed(allowed));
    }
    visit.check_origin()?;
    check_length(&body)?;
    let request = Request { user: visit.user().await?, visit };
    let body = read_body(body).await?;
    let body = String::from_utf8_lossy(&body);
    let body = Fields::parse(&body).unwrap_or_default();
    let answer = match action {
        Action::Mint => request.mint().await,
        Action::ResumeList => request.resume_list(&body).await,
        Action::Claim => request.claim(&body).await,
        Action::Revoke => request.revoke(&body).await,
        Action::Sessions => request.sessions().await,
    };
    answer.inspect_err(|refusal| {
        let (visit, subject) = (&request.visit, Subject { tid: None, uid: request.uid() });
        visit.scope.audit_refusal(visit.address, subject, refusal, |detail| detail.value("endpoint", path));
    })
}

fn listing(pairings: Vec<(Tid, Pairing)>) -> String {
    let sessions = pairings.iter().map(|(tid, pairing)| {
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

impl Request {
    fn uid(&self) -> Option<&str> {
        self.user.as_ref().map(|user| user.uid.as_str())
    }

    fn issued(&self, event: &str, base: &str, Issued { token, tid, expires_at }: Issued) -> Object {
        let scope = self.visit.scope;
        scope
            .audit(Subject { tid: Some(tid), uid: self.uid() }, event, |detail| detail.value("origin", base));
        Object::new()
            .value("token", token)
            .value("tid", tid)
            .value("wsUrl", base.replacen("http", "ws", 1) + "/agent/ws")
            .value("lapUrl", format!("{base}{}", *scope.realm.config.lap_base_path))
            .value("expiresAt", expires_at)
    }

    async fn mint(&self) -> Result<String, Refusal> {
        let (scope, base) = (self.visit.scope, self.visit.base_url()?);
        if self.user.is_none() && !scope.realm.config.allow_anonymous {
            return Err(Refusal::AuthRequired);
        }
        scope.allocate(self.uid().map_or(Payer::Address(self.visit.address), Payer::User)).await?;
        let issued = scope.mint(self.user.as_ref(), &base).await?;
        Ok(self.issued("mint", &base, issued).value("lapVersion", LAP_VERSION).finish())
    }

    /// Those of `tids` that are the caller's, unexpired, and in one of `statuses`.
    async fn own(&self, tids: Vec<Tid>, statuses: &[Status]) -> Result<Vec<(Tid, Pairing)>, Refusal> {
        let pairings = try_join_all(tids.iter().map(|tid| self.visit.scope.read_settled(*tid))).await?;
        let is_listed = |pairing: &Pairing| {
            pairing.uid.as_deref() == self.uid()
                && statuses.contains(&pairing.status)
                && pairing.expires_at > pairing.now
        };
        Ok(tids
            .into_iter()
            .zip(pairings)
            .filter_map(|(tid, pairing)| Some((tid, pairing.filter(is_listed)?)))
            .collect())
    }

    async fn named(&self, body: &Fields<'_>) -> Result<(Tid, Pairing), Refusal> {
        let tid = body.text("tid").ok_or(Refusal::Invalid("tid must be a string"))?;
        let tid = tid.parse().map_err(|_| Refusal::NotYours)?;
        let pairing =
            self.visit.scope.read_settled(tid).await?.filter(|pairing| pairing.uid.as_deref() == self.uid());
        Ok((tid, pairing.ok_or(Refusal::NotYours)?))
    }

    async fn resume_list(&self, body: &Fields<'_>) -> Result<String, Refusal> {
        let tids = body.get("tids").and_then(Raw::items).filter(|tids| tids.len() <= MAX_TIDS);
        let tids = tids.ok_or(Refusal::Invalid("tids must be an array of at most 256 strings"))?;
        let tids: Vec<_> = tids.into_iter().filter_map(|tid| tid.text()?.parse().ok()).collect();
        // Each is a look-up, and the request has paid for one.
        let shield = &self.visit.scope.realm.shield.management;
        tids.iter().skip(1).try_for_each(|_| shield.check(&self.visit.address))?;
        self.own(tids, &[Status::PendingResume]).await.map(listing)
    }

    async fn claim(&self, body: &Fields<'_>) -> Result<String, Refusal> {
        let ((tid, pairing), base) = (self.named(body).await?, self.visit.base_url()?);
        if pairing.origin != base {
            return Err(Refusal::NotYours);
        }
        Ok(self.issued("claim", &base, self.visit.scope.claim(tid, &pairing).await?).finish())
    }

    async fn revoke(&self, body: &Fields<'_>) -> Result<String, Refusal> {
        let (tid, pairing) = self.named(body).await?;
        self.visit.scope.revoke(tid, pairing, None).await?;
        Ok(r#"{"status":"revoked"}"#.into())
    }

    async fn sessions(&self) -> Result<String, Refusal> {
        let Some(uid) = self.uid() else { return Ok(listing(Vec::new())) };
        let tids = self.visit.scope.tids_of(uid, MAX_LISTED).await?;
        let mut pairings = self.own(tids, &[Status::Active, Status::PendingResume]).await?;
        pairings.sort_by_key(|(_, pairing)| pairing.created_at);
        Ok(listing(pairings))
    }
}
