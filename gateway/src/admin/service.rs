//! The admin API. `proto/protos/lapgate/admin/v1/admin.proto` describes each call.

use std::sync::Arc;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use futures_util::future::{join_all, try_join_all};
use lapgate_core::{
    pairings::{Directory, Revoker},
    quotas::Quotas,
    relay::Relay,
    replica::Replica,
    sessions::Sessions,
    sign_in::{Blocks, Grants, ISSUER_HAS_GRANTS, RevokedBy},
};
use lapgate_proto::{
    admin::{admin_server::*, revoke_request::Target, *},
    quota::{InvalidQuota, QuotaSpec},
    text::clip,
};
use lapgate_store::{Digest, ListedSession, QuotaWrite, QuotaWritten, RosterEntry, StoreError};
use tonic::{
    Request, Response, Status,
    service::{Interceptor, interceptor::InterceptedService},
};

use super::listings::*;
use crate::{config::DEFAULT_REALM, http::strip_bearer, identity::is_uid};

const MAX_OWNER_BYTES: usize = 512;

type Reply<T> = Result<Response<T>, Status>;

pub struct Service {
    realms: Vec<Realm>,
    relay: Arc<Relay>,
}

/// What an administrator can reach of a realm. No call to a tab is among it.
struct Realm {
    name: &'static str,
    quotas: Arc<Quotas>,
    sessions: Arc<Sessions>,
    directory: Arc<Directory>,
    revoker: Arc<Revoker>,
    grants: Arc<Grants>,
    blocks: Arc<Blocks>,
}

pub fn server(
    replica: &Replica,
    token: &str,
) -> InterceptedService<AdminServer<Service>, impl Interceptor + Clone + use<>> {
    let realms = replica.realms.iter().map(|services| Realm {
        name: services.name,
        quotas: services.quotas.clone(),
        sessions: services.sessions.clone(),
        directory: services.directory.clone(),
        revoker: services.revoker.clone(),
        grants: services.sign_in.grants.clone(),
        blocks: services.sign_in.blocks.clone(),
    });
    let service = Service { realms: realms.collect(), relay: replica.relay.clone() };
    // Hashes have one length, so the comparison says nothing of the token's.
    let expected = Digest::of(token);
    AdminServer::with_interceptor(service, move |request: Request<()>| {
        let given =
            request.metadata().get("authorization").and_then(|value| strip_bearer(value.to_str().ok()?));
        match verify_slices_are_equal(&Digest::of(given.unwrap_or_default()).0, &expected.0) {
            Ok(()) => Ok(request),
            Err(_) => Err(Status::unauthenticated("send `authorization: Bearer <LAPGATE_ADMIN_TOKEN>`")),
        }
    })
}

fn unavailable(error: StoreError) -> Status {
    Status::unavailable(format!("the store failed: {error}"))
}

fn named_user(uid: &str) -> Result<&str, Status> {
    if is_uid(uid) { Ok(uid) } else { Err(Status::invalid_argument("name a uid, of at most 256 bytes")) }
}

impl Realm {
    async fn quota(&self) -> Result<RealmQuota, Status> {
        let (report, effective) = self.quotas.refresh().await.map_err(unavailable)?;
        let (overrides, owner) = match report.quota {
            Some(stored) => (Some(stored.spec.into()), stored.owner),
            None => (None, String::new()),
        };
        Ok(RealmQuota {
            realm: self.name.into(),
            effective: Some(effective.into()),
            overrides,
            owner,
            ..Default::default()
        })
    }

    async fn write_quota(&self, write: QuotaWrite) -> Reply<RealmQuota> {
        if write.owner.len() > MAX_OWNER_BYTES {
            return Err(Status::invalid_argument(format!("owner may hold at most {MAX_OWNER_BYTES} bytes")));
        }
        match self.quotas.write(&write).await.map_err(unavailable)? {
            QuotaWritten::Changed | QuotaWritten::Unchanged => self.quota().await.map(Response::new),
            QuotaWritten::OwnedBy(owner) => Err(Status::failed_precondition(format!(
                "this quota is owned by {owner}; change it there, or use force"
            ))),
        }
    }
}

impl Service {
    fn realms_named(&self, request: &BlockRequest) -> Result<&[Realm], Status> {
        if request.all_realms {
            Ok(&self.realms)
        } else {
            self.realm(&request.realm).map(std::slice::from_ref)
        }
    }

    /// An empty name means the default realm.
    fn realm(&self, name: &str) -> Result<&Realm, Status> {
        let wanted = if name.is_empty() { DEFAULT_REALM } else { name };
        self.realms.iter().find(|realm| realm.name == wanted).ok_or_else(|| {
            let known: Vec<_> = self.realms.iter().map(|realm| realm.name).collect();
            Status::not_found(format!(
                "there is no realm {:?}; the gateway has: {}",
                clip(name),
                known.join(", ")
            ))
        })
    }
}

#[tonic::async_trait]
impl Admin for Service {
    async fn list_quotas(&self, _: Request<ListQuotasRequest>) -> Reply<ListQuotasResponse> {
        let quotas = try_join_all(self.realms.iter().map(Realm::quota)).await?;
        Ok(Response::new(ListQuotasResponse { quotas }))
    }

    async fn get_quota(&self, request: Request<GetQuotaRequest>) -> Reply<RealmQuota> {
        self.realm(&request.get_ref().realm)?.quota().await.map(Response::new)
    }

    async fn set_quota(&self, request: Request<SetQuotaRequest>) -> Reply<RealmQuota> {
        let SetQuotaRequest { realm, overrides, owner, force } = request.into_inner();
        let realm = self.realm(&realm)?;
        let invalid = |error: InvalidQuota| Status::invalid_argument(error.to_string());
        let spec = QuotaSpec::try_from(&overrides.unwrap_or_default()).map_err(invalid)?;
        spec.check_over(realm.quotas.configured()).map_err(invalid)?;
        realm.write_quota(QuotaWrite { spec: Some(spec), owner, force }).await
    }

    async fn clear_quota(&self, request: Request<ClearQuotaRequest>) -> Reply<RealmQuota> {
        let ClearQuotaRequest { realm, owner, force } = request.into_inner();
        self.realm(&realm)?.write_quota(QuotaWrite { spec: None, owner, force }).await
    }

    async fn get_usage(&self, request: Request<GetUsageRequest>) -> Reply<Usage> {
        let realm = self.realm(&request.get_ref().realm)?;
        let ((report, effective), replicas) =
            tokio::try_join!(realm.quotas.refresh(), self.relay.live_replicas()).map_err(unavailable)?;
        Ok(Response::new(Usage {
            realm: realm.name.into(),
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
        let realm = self.realm(&request.realm)?;
        let after =
            parse_page_token(&request.page_token)?.map(|(expires_at, tid)| RosterEntry { expires_at, tid });
        let (found, next) =
            realm.directory.page(after, page_size(request.page_size)).await.map_err(unavailable)?;
        Ok(Response::new(ListPairingsResponse {
            pairings: found.into_iter().map(pairing_message).collect(),
            next_page_token: page_token(next.map(|last| (last.expires_at, last.tid))),
        }))
    }

    async fn list_sessions(&self, request: Request<ListRequest>) -> Reply<ListSessionsResponse> {
        let request = request.into_inner();
        let (realm, size) = (self.realm(&request.realm)?, page_size(request.page_size));
        let page = realm.sessions.page(clip(&request.page_token), size).await.map_err(unavailable)?;
        Ok(Response::new(ListSessionsResponse {
            sessions: page.iter().map(session_message).collect(),
            next_page_token: page.get(size - 1).map(ListedSession::cursor).unwrap_or_default(),
        }))
    }

    async fn revoke(&self, request: Request<RevokeRequest>) -> Reply<RevokeResponse> {
        let RevokeRequest { realm, target } = request.into_inner();
        let revoker = &self.realm(&realm)?.revoker;
        let revoked = match target {
            Some(Target::Tid(tid)) => {
                let tid = tid.parse().map_err(|_| Status::invalid_argument("a tid is a UUID"))?;
                if !revoker.revoke_any(tid).await.map_err(unavailable)? {
                    return Err(Status::not_found("there is no such pairing"));
                }
                1
            }
            Some(Target::Uid(uid)) if !uid.is_empty() => {
                revoker.revoke_user(&uid).await.map_err(unavailable)?
            }
            _ => return Err(Status::invalid_argument("name a tid or a uid")),
        };
        Ok(Response::new(RevokeResponse { revoked }))
    }

    async fn evict_session(&self, request: Request<EvictSessionRequest>) -> Reply<EvictSessionResponse> {
        let EvictSessionRequest { realm, r#ref } = request.into_inner();
        let realm = self.realm(&realm)?;
        let id = r#ref
            .parse()
            .map_err(|_| Status::invalid_argument("a ref is 64 hex digits, as ListSessions gives it"))?;
        if !realm.sessions.evict(id).await.map_err(unavailable)? {
            return Err(Status::not_found("there is no such session"));
        }
        Ok(Response::new(EvictSessionResponse {}))
    }

    async fn list_grants(&self, request: Request<ListGrantsRequest>) -> Reply<ListGrantsResponse> {
        let request = request.into_inner();
        let grants = &self.realm(&request.realm)?.grants;
        let listed = match request.uid.as_str() {
            "" => grants.page(parse_user_token(&request.page_token)?, page_size(request.page_size)).await,
            uid => grants.of_user(Digest::of(uid)).await.map(|grants| (grants, None)),
        };
        let (listed, next) = listed.map_err(unavailable)?;
        let grants = listed.into_iter().map(grant_message).collect();
        Ok(Response::new(ListGrantsResponse { grants, next_page_token: user_token(next) }))
    }

    async fn revoke_grants(&self, request: Request<RevokeGrantsRequest>) -> Reply<RevokeResponse> {
        let RevokeGrantsRequest { realm, uid, id } = request.into_inner();
        let (grants, uid) = (&self.realm(&realm)?.grants, named_user(&uid)?);
        if !grants.are_revocable() {
            return Err(Status::failed_precondition(ISSUER_HAS_GRANTS));
        }
        let revoked = match id.as_str() {
            "" => grants.revoke_all(uid, RevokedBy::Admin).await.map_err(unavailable)?,
            id if grants.revoke(uid, clip(id), RevokedBy::Admin).await.map_err(unavailable)? => 1,
            _ => return Err(Status::not_found("this user has no such grant")),
        };
        Ok(Response::new(RevokeResponse { revoked }))
    }

    async fn block(&self, request: Request<BlockRequest>) -> Reply<BlockResponse> {
        let (uid, mut response) = (named_user(&request.get_ref().uid)?, BlockResponse::default());
        let realms = self.realms_named(request.get_ref())?;
        // One realm's failure must not leave the user in the others.
        let outcomes = join_all(realms.iter().map(|realm| realm.blocks.block(uid))).await;
        for (realm, ended) in realms.iter().zip(outcomes) {
            let (pairings, grants) = ended.map_err(unavailable)?;
            response.realms.push(realm.name.into());
            response.pairings += pairings;
            response.grants += grants;
        }
        Ok(Response::new(response))
    }

    async fn unblock(&self, request: Request<BlockRequest>) -> Reply<UnblockResponse> {
        let (uid, mut realms) = (named_user(&request.get_ref().uid)?, Vec::new());
        for realm in self.realms_named(request.get_ref())? {
            if realm.blocks.unblock(uid).await.map_err(unavailable)? {
                realms.push(realm.name.into());
            }
        }
        Ok(Response::new(UnblockResponse { realms }))
    }

    async fn list_blocked(&self, request: Request<ListRequest>) -> Reply<ListBlockedResponse> {
        let request = request.into_inner();
        let (after, size) = (parse_user_token(&request.page_token)?, page_size(request.page_size));
        let (uids, next) = self.realm(&request.realm)?.blocks.page(after, size).await.map_err(unavailable)?;
        Ok(Response::new(ListBlockedResponse { uids, next_page_token: user_token(next) }))
    }
}
