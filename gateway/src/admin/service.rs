//! The admin API. `proto/protos/lapgate/admin/v1/admin.proto` describes each call.

use std::{net::Ipv4Addr, sync::Arc};

use aws_lc_rs::constant_time::verify_slices_are_equal;
use futures_util::{StreamExt, TryStreamExt, stream};
use lapgate_core::{
    catalog::Catalog,
    fleet::Fleet,
    held_modes::{ALL_REALMS, HeldModes as Holds},
    realms::Realms,
    relay::Relay,
    replica::Replica,
    sign_in::{ISSUER_HAS_GRANTS, RevokedBy},
};
use lapgate_proto::{
    admin::{admin_server::*, revoke_request::Target, *},
    policy::Mode,
    quota::InvalidQuota,
    quota_keys::QuotaKeys,
    text::clip,
};
use lapgate_store::{Digest, ListedSession, StoreError};
use tonic::{
    Request, Response, Status,
    service::{Interceptor, interceptor::InterceptedService},
};

use super::{
    listings::*,
    realm::{Realm, unavailable},
};
use crate::{
    config::DEFAULT_REALM,
    hosts::Hosts,
    http::strip_bearer,
    identity::is_uid,
    realms::{AppliedRealms, Denied},
};

/// For work on every realm, so that calls do not queue behind it on the connection to Redis.
const REALMS_AT_ONCE: usize = 16;

type Reply<T> = Result<Response<T>, Status>;

pub struct Service {
    realms: Arc<Realms>,
    applied: Arc<AppliedRealms>,
    hosts: Arc<Hosts>,
    catalog: Arc<Catalog>,
    holds: Arc<Holds>,
    fleet: Arc<Fleet>,
    relay: Arc<Relay>,
}

fn invalid(error: InvalidQuota) -> Status {
    Status::invalid_argument(error.to_string())
}

fn denied(denied: Denied) -> Status {
    match denied {
        Denied::Invalid(error) => Status::invalid_argument(format!("{error:#}")),
        Denied::Taken(why) => Status::failed_precondition(why),
        Denied::Unknown => Status::not_found("no realm of this name was applied"),
        Denied::Store(error) => unavailable(error),
    }
}

fn named_user(uid: &str) -> Result<&str, Status> {
    if is_uid(uid) { Ok(uid) } else { Err(Status::invalid_argument("name a uid, of at most 256 bytes")) }
}

impl Service {
    pub fn new(replica: &Replica, applied: Arc<AppliedRealms>, hosts: Arc<Hosts>) -> Self {
        Self {
            realms: replica.realms.clone(),
            applied,
            hosts,
            catalog: replica.catalog.clone(),
            holds: replica.held_modes.clone(),
            fleet: replica.fleet.clone(),
            relay: replica.relay.clone(),
        }
    }

    pub fn behind(
        self,
        token: &str,
    ) -> InterceptedService<AdminServer<Self>, impl Interceptor + Clone + use<>> {
        // Hashes have one length, so the comparison says nothing of the token's.
        let expected = Digest::of(token);
        AdminServer::with_interceptor(self, move |request: Request<()>| {
            let given =
                request.metadata().get("authorization").and_then(|value| strip_bearer(value.to_str().ok()?));
            match verify_slices_are_equal(&Digest::of(given.unwrap_or_default()).0, &expected.0) {
                Ok(()) => Ok(request),
                Err(_) => Err(Status::unauthenticated("send `authorization: Bearer <LAPGATE_ADMIN_TOKEN>`")),
            }
        })
    }

    /// With any that another replica has only just applied.
    async fn all_realms(&self) -> Result<Vec<Realm>, Status> {
        self.catalog.refresh().await.map_err(unavailable)?;
        Ok(self.realms.all().into_iter().map(Realm::from).collect())
    }

    async fn realms_named(&self, request: &BlockRequest) -> Result<Vec<Realm>, Status> {
        if request.all_realms { self.all_realms().await } else { Ok(vec![self.realm(&request.realm).await?]) }
    }

    /// An empty name means the default realm.
    async fn realm(&self, name: &str) -> Result<Realm, Status> {
        let wanted = if name.is_empty() { DEFAULT_REALM } else { name };
        if let Some(services) = self.realms.get(wanted) {
            return Ok(services.into());
        }
        let all = self.all_realms().await?;
        let known = all.iter().map(|realm| realm.name).collect::<Vec<_>>().join(", ");
        all.into_iter().find(|realm| realm.name == wanted).ok_or_else(|| {
            Status::not_found(format!(
                "there is no realm {:?}; the gateway has: {}",
                clip(name),
                clip(&known)
            ))
        })
    }

    /// For a change that frees sessions, which goes by the quota.
    async fn realm_to_change(&self, name: &str) -> Result<Realm, Status> {
        let realm = self.realm(name).await?;
        realm.quotas.catch_up().await;
        Ok(realm)
    }

    async fn held_modes(&self) -> Reply<HeldModes> {
        let modes = self.holds.list().await.map_err(unavailable)?;
        let modes = modes.into_iter().map(|(realm, mode)| (realm, mode.as_str().into()));
        Ok(Response::new(HeldModes { modes: modes.collect() }))
    }
}

#[tonic::async_trait]
impl Admin for Service {
    async fn list_realms(&self, _: Request<ListRealmsRequest>) -> Reply<ListRealmsResponse> {
        Ok(Response::new(ListRealmsResponse { realms: self.applied.list().await.map_err(unavailable)? }))
    }

    async fn apply_realm(&self, request: Request<ApplyRealmRequest>) -> Reply<RealmInfo> {
        self.applied.apply(request.into_inner()).await.map(Response::new).map_err(denied)
    }

    async fn delete_realm(&self, request: Request<DeleteRealmRequest>) -> Reply<DeleteRealmResponse> {
        let DeleteRealmRequest { name, owner, force } = request.into_inner();
        self.applied.delete(clip(&name), clip(&owner), force).await.map_err(denied)?;
        Ok(Response::new(DeleteRealmResponse {}))
    }

    async fn hold_mode(&self, request: Request<HoldModeRequest>) -> Reply<HeldModes> {
        let HoldModeRequest { realm, all_realms, mode } = request.into_inner();
        let mode = mode.parse().map_err(invalid)?;
        let name = match mode {
            _ if all_realms => ALL_REALMS,
            // A hold outlasts its realm, and can still be lifted.
            Mode::Open if self.holds.list().await.map_err(unavailable)?.contains_key(&realm) => &realm,
            _ => self.realm(&realm).await?.name,
        };
        self.holds.hold(name, mode).await.map_err(unavailable)?;
        self.held_modes().await
    }

    async fn list_held_modes(&self, _: Request<ListHeldModesRequest>) -> Reply<HeldModes> {
        self.held_modes().await
    }

    async fn check_fleet(&self, _: Request<CheckFleetRequest>) -> Reply<FleetReport> {
        let mut report = FleetReport { replica: self.fleet.replica().into(), ..FleetReport::default() };
        let explain = |error: StoreError| format!("{} ({error})", error.cause().explanation());
        match tokio::try_join!(self.fleet.try_write(), self.fleet.try_peers()) {
            Ok(((), peers)) => report.peers = peers.into_iter().map(peer_message).collect(),
            Err(error) => report.store_problem = explain(error),
        }
        Ok(Response::new(report))
    }

    async fn mint_probe(&self, request: Request<MintProbeRequest>) -> Reply<Probe> {
        let site = self
            .hosts
            .site_for(&request.get_ref().host)
            .ok_or(Status::not_found("no realm has this host"))?;
        let address = request.remote_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
        site.services.quotas.catch_up().await;
        let issued = site.services.issuer.mint_probe(address).await;
        let issued = issued.map_err(|refusal| Status::unavailable(refusal.cause()))?;
        Ok(Response::new(Probe {
            realm: site.services.name.into(),
            tid: issued.tid.to_string(),
            token: issued.token,
            lap_base_path: site.loaded.config.lap_base_path.0.clone(),
            mcp_path: site.loaded.config.mcp_path.0.clone(),
        }))
    }

    async fn list_quotas(&self, _: Request<ListQuotasRequest>) -> Reply<ListQuotasResponse> {
        let quotas = stream::iter(self.all_realms().await?).map(async |realm| realm.quota().await);
        Ok(Response::new(ListQuotasResponse { quotas: quotas.buffered(REALMS_AT_ONCE).try_collect().await? }))
    }

    async fn get_quota(&self, request: Request<GetQuotaRequest>) -> Reply<RealmQuota> {
        self.realm(&request.get_ref().realm).await?.quota().await.map(Response::new)
    }

    async fn set_quota(&self, request: Request<SetQuotaRequest>) -> Reply<RealmQuota> {
        let SetQuotaRequest { realm, overrides, owner, force } = request.into_inner();
        let realm = self.realm(&realm).await?;
        let keys = QuotaKeys::try_from(&overrides.unwrap_or_default()).map_err(invalid)?;
        keys.budgets.check_over(&realm.quotas.configured().budgets).map_err(invalid)?;
        realm.write_quota(Some(keys), owner, force).await.map(Response::new)
    }

    async fn clear_quota(&self, request: Request<ClearQuotaRequest>) -> Reply<RealmQuota> {
        let ClearQuotaRequest { realm, owner, force } = request.into_inner();
        self.realm(&realm).await?.write_quota(None, owner, force).await.map(Response::new)
    }

    async fn get_usage(&self, request: Request<GetUsageRequest>) -> Reply<Usage> {
        let realm = self.realm(&request.get_ref().realm).await?;
        let (report, replicas) =
            tokio::try_join!(realm.quotas.refresh(), self.relay.live_replicas()).map_err(unavailable)?;
        Ok(Response::new(Usage {
            realm: realm.name.into(),
            sessions: report.usage.sessions as u32,
            unauthenticated_sessions: report.usage.provisional as u32,
            resurrectable_sessions: report.usage.resurrectable as u32,
            pairings: report.usage.pairings as u32,
            replicas: replicas.len() as u32,
            effective: Some(realm.effective()),
        }))
    }

    async fn list_pairings(&self, request: Request<ListRequest>) -> Reply<ListPairingsResponse> {
        self.realm(&request.get_ref().realm).await?.pairings(request.get_ref()).await.map(Response::new)
    }

    async fn list_sessions(&self, request: Request<ListRequest>) -> Reply<ListSessionsResponse> {
        let request = request.into_inner();
        let (realm, size) = (self.realm(&request.realm).await?, page_size(request.page_size));
        let page = realm.sessions.page(clip(&request.page_token), size).await.map_err(unavailable)?;
        Ok(Response::new(ListSessionsResponse {
            sessions: page.iter().map(session_message).collect(),
            next_page_token: page.get(size - 1).map(ListedSession::cursor).unwrap_or_default(),
        }))
    }

    async fn revoke(&self, request: Request<RevokeRequest>) -> Reply<RevokeResponse> {
        let RevokeRequest { realm, target } = request.into_inner();
        let revoker = self.realm_to_change(&realm).await?.revoker;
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
        let realm = self.realm_to_change(&realm).await?;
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
        let grants = &self.realm(&request.realm).await?.grants;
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
        let (grants, uid) = (self.realm(&realm).await?.grants, named_user(&uid)?);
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
        let realms = self.realms_named(request.get_ref()).await?;
        // One realm's failure must not leave the user in the others.
        let blocking = stream::iter(realms).map(async |realm| {
            realm.quotas.catch_up().await;
            (realm.name, realm.blocks.block(uid).await)
        });
        for (realm, ended) in blocking.buffered(REALMS_AT_ONCE).collect::<Vec<_>>().await {
            let (pairings, grants) = ended.map_err(unavailable)?;
            response.realms.push(realm.into());
            response.pairings += pairings;
            response.grants += grants;
        }
        Ok(Response::new(response))
    }

    async fn unblock(&self, request: Request<BlockRequest>) -> Reply<UnblockResponse> {
        let (uid, mut realms) = (named_user(&request.get_ref().uid)?, Vec::new());
        for realm in self.realms_named(request.get_ref()).await? {
            if realm.blocks.unblock(uid).await.map_err(unavailable)? {
                realms.push(realm.name.into());
            }
        }
        Ok(Response::new(UnblockResponse { realms }))
    }

    async fn list_blocked(&self, request: Request<ListRequest>) -> Reply<ListBlockedResponse> {
        let request = request.into_inner();
        let (after, size) = (parse_user_token(&request.page_token)?, page_size(request.page_size));
        let (uids, next) =
            self.realm(&request.realm).await?.blocks.page(after, size).await.map_err(unavailable)?;
        Ok(Response::new(ListBlockedResponse { uids, next_page_token: user_token(next) }))
    }
}
