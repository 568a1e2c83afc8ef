//! The admin API. `proto/protos/lapgate/admin/v1/admin.proto` describes each call.

use futures_util::future::try_join_all;
use lapgate_proto::{
    admin::{admin_server::*, revoke_request::Target, *},
    quota::QuotaSpec,
};
use lapgate_store::{Digest, QuotaWrite, QuotaWritten, Roster, RosterEntry, StoreError, Tid};
use tonic::{Request, Response, Status, service::interceptor::InterceptedService};

use crate::{
    gateway::{Gateway, Scope},
    http::strip_bearer,
    telemetry::audit::{Subject, clip},
};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;
const MAX_OWNER_BYTES: usize = 512;

type Reply<T> = Result<Response<T>, Status>;

pub struct Service(&'static Gateway);

pub fn server(
    gateway: &'static Gateway,
    token: &str,
) -> InterceptedService<AdminServer<Service>, impl tonic::service::Interceptor + Clone + use<>> {
    // Hashes have one length, so the comparison says nothing of the token's.
    let expected = Digest::of(token);
    AdminServer::with_interceptor(Service(gateway), move |request: Request<()>| {
        let given =
            request.metadata().get("authorization").and_then(|value| strip_bearer(value.to_str().ok()?));
        match aws_lc_rs::constant_time::verify_slices_are_equal(
            &Digest::of(given.unwrap_or_default()).0,
            &expected.0,
        ) {
            Ok(()) => Ok(request),
            Err(_) => Err(Status::unauthenticated("send `authorization: Bearer <LAPGATE_ADMIN_TOKEN>`")),
        }
    })
}

fn unavailable(error: StoreError) -> Status {
    Status::unavailable(format!("the store is not answering: {error}"))
}

fn page_size(request: &ListRequest) -> usize {
    if request.page_size == 0 { DEFAULT_PAGE } else { MAX_PAGE.min(request.page_size as usize) }
}

async fn quota_of(scope: Scope) -> Result<RealmQuota, Status> {
    let (report, effective) = scope.refresh().await.map_err(unavailable)?;
    let (overrides, owner) = report.quota.map(|stored| (stored.spec.into(), stored.owner)).unzip();
    Ok(RealmQuota {
        realm: scope.realm.name.into(),
        effective: Some(effective.into()),
        overrides,
        owner: owner.unwrap_or_default(),
    })
}

async fn write_quota(scope: Scope, write: QuotaWrite) -> Reply<RealmQuota> {
    if write.owner.len() > MAX_OWNER_BYTES {
        return Err(Status::invalid_argument(format!("owner may hold at most {MAX_OWNER_BYTES} bytes")));
    }
    match scope.store().write_quota(scope.realm.name, &write).await.map_err(unavailable)? {
        QuotaWritten::OwnedBy(owner) => {
            return Err(Status::failed_precondition(format!(
                "this quota is owned by {owner}; change it there, or use force"
            )));
        }
        QuotaWritten::Unchanged => {}
        QuotaWritten::Changed => {
            let event = if write.spec.is_some() { "quota-set" } else { "quota-cleared" };
            scope.audit(Subject::default(), event, |detail| {
                detail
                    .value("by", "admin")
                    .value("owner", &write.owner)
                    .value("force", write.force)
                    .value("overrides", write.spec)
            });
        }
    }
    quota_of(scope).await.map(Response::new)
}

/// False if there was no live pairing to end.
async fn revoke_one(scope: Scope, tid: Tid) -> Result<bool, StoreError> {
    let Some(pairing) = scope.store().read_pairing(scope.key(tid)).await? else { return Ok(false) };
    let was_live = pairing.token.is_some();
    scope.revoke(tid, pairing, Some("admin")).await.map(|()| was_live)
}

async fn revoke_user(scope: Scope, uid: &str) -> Result<u32, StoreError> {
    let (mut revoked, mut after) = (0, None);
    loop {
        let page = scope
            .store()
            .list_roster(scope.realm.name, Roster::User(Digest::of(uid)), after, DEFAULT_PAGE)
            .await?;
        for entry in &page {
            revoked += u32::from(revoke_one(scope, entry.tid).await?);
        }
        after = page.last().copied();
        if page.len() < DEFAULT_PAGE {
            return Ok(revoked);
        }
    }
}

impl Service {
    fn scope(&self, realm: &str) -> Result<Scope, Status> {
        self.0.scope(realm).ok_or_else(|| {
            let known: Vec<_> = self.0.realms.iter().map(|realm| realm.name).collect();
            Status::not_found(format!(
                "there is no realm {:?}; the gateway has: {}",
                clip(realm),
                known.join(", ")
            ))
        })
    }
}

#[tonic::async_trait]
impl Admin for Service {
    async fn list_quotas(&self, _: Request<ListQuotasRequest>) -> Reply<ListQuotasResponse> {
        Ok(Response::new(ListQuotasResponse { quotas: try_join_all(self.0.scopes().map(quota_of)).await? }))
    }

    async fn get_quota(&self, request: Request<GetQuotaRequest>) -> Reply<RealmQuota> {
        quota_of(self.scope(&request.get_ref().realm)?).await.map(Response::new)
    }

    async fn set_quota(&self, request: Request<SetQuotaRequest>) -> Reply<RealmQuota> {
        let SetQuotaRequest { realm, overrides, owner, force } = request.into_inner();
        let scope = self.scope(&realm)?;
        let spec = QuotaSpec::try_from(&overrides.unwrap_or_default());
        let spec = spec.and_then(|spec| spec.check_over(&scope.realm.config.quota).map(|()| spec));
        let spec = spec.map_err(|error| Status::invalid_argument(error.to_string()))?;
        write_quota(scope, QuotaWrite { spec: Some(spec), owner, force }).await
    }

    async fn clear_quota(&self, request: Request<ClearQuotaRequest>) -> Reply<RealmQuota> {
        let ClearQuotaRequest { realm, owner, force } = request.into_inner();
        write_quota(self.scope(&realm)?, QuotaWrite { spec: None, owner, force }).await
    }

    async fn get_usage(&self, request: Request<GetUsageRequest>) -> Reply<Usage> {
        let scope = self.scope(&request.get_ref().realm)?;
        let ((report, effective), replicas) =
            tokio::try_join!(scope.refresh(), scope.store().list_replicas()).map_err(unavailable)?;
        Ok(Response::new(Usage {
            realm: scope.realm.name.into(),
            sessions: report.usage.sessions as u32,
            unauthenticated_sessions: report.usage.provisional as u32,
            resurrectable_sessions: report.usage.resurrectable as u32,
            pairings: report.usage.pairings as u32,
            replicas: replicas.len() as u32,
            effective: Some(effective.into()),
        }))
    }

    async fn list_pairings(&self, request: Request<ListRequest>) -> Reply<ListPairingsResponse> {
        let request = request.into_inner();
        let (scope, size) = (self.scope(&request.realm)?, page_size(&request));
        let parse = |token: &str| {
            let (expires_at, tid) = token.split_once('/')?;
            Some(RosterEntry {
                expires_at: expires_at.parse::<u64>().ok().filter(|ms| *ms < 1 << 53)?,
                tid: tid.parse().ok()?,
            })
        };
        let after = Some(request.page_token.as_str()).filter(|token| !token.is_empty()).map(parse);
        let after = after
            .map(|entry| entry.ok_or(Status::invalid_argument("this is no page token of ours")))
            .transpose()?;
        let entries = scope
            .store()
            .list_roster(scope.realm.name, Roster::Realm, after, size)
            .await
            .map_err(unavailable)?;
        let records =
            try_join_all(entries.iter().map(|entry| scope.store().read_pairing(scope.key(entry.tid))));
        let pairings =
            entries.iter().zip(records.await.map_err(unavailable)?).filter_map(|(entry, record)| {
                record.filter(|record| record.token.is_some()).map(|record| Pairing {
                    tid: entry.tid.to_string(),
                    uid: record.uid.unwrap_or_default(),
                    status: record.status.as_str().into(),
                    label: record.label.unwrap_or_default(),
                    origin: record.origin,
                    created_at: record.created_at,
                    last_seen_at: record.last_seen_at,
                    expires_at: record.expires_at,
                    replica: record.owner.map(|owner| owner.replica).unwrap_or_default(),
                })
            });
        let next = entries.get(size - 1).map(|last| format!("{}/{}", last.expires_at, last.tid));
        Ok(Response::new(ListPairingsResponse {
            pairings: pairings.collect(),
            next_page_token: next.unwrap_or_default(),
        }))
    }

    async fn list_sessions(&self, request: Request<ListRequest>) -> Reply<ListSessionsResponse> {
        let request = request.into_inner();
        let (scope, size) = (self.scope(&request.realm)?, page_size(&request));
        let page = scope
            .store()
            .list_sessions(scope.realm.name, clip(&request.page_token), size)
            .await
            .map_err(unavailable)?;
        let sessions = page.iter().map(|listed| Session {
            r#ref: listed.id.to_string(),
            authenticated: listed.session.identity().is_some(),
            tid: listed.session.identity().map(|tid| tid.to_string()).unwrap_or_default(),
            connected: listed.session.binding.is_some() && !listed.session.binding_dead,
            created_at: listed.session.created_at,
            last_seen_at: listed.last_seen_at,
        });
        let next_page_token = page.get(size - 1).map(|last| last.cursor()).unwrap_or_default();
        Ok(Response::new(ListSessionsResponse { sessions: sessions.collect(), next_page_token }))
    }

    async fn revoke(&self, request: Request<RevokeRequest>) -> Reply<RevokeResponse> {
        let RevokeRequest { realm, target } = request.into_inner();
        let scope = self.scope(&realm)?;
        let revoked = match target {
            Some(Target::Tid(tid)) => {
                let tid = tid.parse().map_err(|_| Status::invalid_argument("a tid is a UUID"))?;
                let was_live = revoke_one(scope, tid).await.map_err(unavailable)?;
                was_live.then_some(1).ok_or(Status::not_found("there is no such pairing"))?
            }
            Some(Target::Uid(uid)) if !uid.is_empty() => {
                revoke_user(scope, &uid).await.map_err(unavailable)?
            }
            _ => return Err(Status::invalid_argument("name a tid or a uid")),
        };
        Ok(Response::new(RevokeResponse { revoked }))
    }

    async fn evict_session(&self, request: Request<EvictSessionRequest>) -> Reply<EvictSessionResponse> {
        let EvictSessionRequest { realm, r#ref } = request.into_inner();
        let scope = self.scope(&realm)?;
        let id = r#ref
            .parse()
            .map_err(|_| Status::invalid_argument("a ref is 64 hex digits, as ListSessions gives it"))?;
        let session = scope
            .store()
            .evict_session(scope.realm.ledger(&scope.realm.limits()), id)
            .await
            .map_err(unavailable)?;
        let session = session.ok_or(Status::not_found("there is no such session"))?;
        if let Some(binding) = &session.binding {
            scope
                .store()
                .drop_handle(scope.key(binding.bearer.tid), binding.handle)
                .await
                .map_err(unavailable)?;
        }
        self.0.metrics.note_sessions(scope.realm.name, "evicted", 1);
        let subject = Subject { tid: session.identity(), uid: None };
        scope.audit(subject, "session-evicted", |detail| {
            detail.value("by", "admin").value("ref", id.to_string())
        });
        Ok(Response::new(EvictSessionResponse {}))
    }
}
