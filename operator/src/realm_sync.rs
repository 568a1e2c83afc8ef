//! Brings the gateway's realms in line with the AgentRealm resources.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use lapgate_proto::{
    admin::{ApplyRealmRequest, RealmInfo},
    quota_keys::QuotaKeys,
};
use tonic::{Code, Status};
use tracing::info;

use crate::{
    ceiling,
    gateway::{self, Gateway},
    grants::{Grant, Grants},
    owners::{Owners, namespace_of},
    quota_plan::{Claims, TeamRealm, TeamRealms},
    realm_plan, realm_request,
    resource::AgentRealm,
    secrets::Secrets,
    snapshot::Snapshot,
    status::{Finding, Managed},
    verdict::{Reason, Verdict},
};

/// How long a refusal stands before the same request is tried again. Its cause may be gone, such as a rival's host.
const RETRY: Duration = Duration::from_secs(10);

/// The gateway's recent refusals, by owner and revision.
#[derive(Default)]
pub struct Refusals(HashMap<(String, String), (Instant, Verdict)>);

/// One pass over the realms.
pub struct RealmSync<'a> {
    pub gateway: &'a Gateway,
    pub owners: &'a Owners,
    pub grants: &'a Grants,
    pub claims: &'a Claims<'a>,
    pub secrets: &'a Secrets,
    pub refusals: &'a mut Refusals,
}

/// What a resource asks for, once it has passed the operator's own checks.
struct Wanted {
    request: ApplyRealmRequest,
    own_quota: QuotaKeys,
    lowered: Vec<String>,
}

impl RealmSync<'_> {
    /// Says how each resource fared, and which realms are teams' afterwards.
    pub async fn run(
        mut self,
        snapshot: &Snapshot<AgentRealm>,
        listed: &[RealmInfo],
    ) -> Result<(Vec<Finding<AgentRealm>>, TeamRealms), Status> {
        self.refusals.0.retain(|_, (at, _)| at.elapsed() < RETRY);
        let (from_file, applied): (Vec<&RealmInfo>, Vec<&RealmInfo>) =
            listed.iter().partition(|realm| realm.from_config_file);
        let mut by_name: HashMap<&str, &RealmInfo> =
            applied.iter().map(|realm| (realm.name.as_str(), *realm)).collect();
        // Deletions come first, as they free hosts.
        for realm in realm_plan::abandoned(listed, snapshot, self.owners, self.grants) {
            self.delete(realm).await?;
            by_name.remove(realm.name.as_str());
        }

        let mut teams: TeamRealms =
            by_name.values().filter_map(|realm| self.team(&realm.name, &realm.owner, None)).collect();
        let mut findings = Vec::new();
        // Oldest first, and the gateway leaves a name or a host with whoever has it.
        for resource in &snapshot.resources {
            let owner = self.owners.of(&**resource);
            let held = by_name.get(resource.realm()).copied().filter(|realm| realm.owner == owner);
            findings.extend(self.reconcile(resource, held, &mut teams).await?);
        }
        let file_names: HashSet<&String> = from_file.iter().map(|realm| &realm.name).collect();
        teams.retain(|name, _| !file_names.contains(name));
        Ok((findings, teams))
    }

    /// `held` is what the gateway has from this resource.
    async fn reconcile(
        &mut self,
        resource: &Arc<AgentRealm>,
        held: Option<&RealmInfo>,
        teams: &mut TeamRealms,
    ) -> Result<Option<Finding<AgentRealm>>, Status> {
        let (namespace, name) = (namespace_of(&**resource), resource.realm());
        let Some(grant) = self.grants.get(namespace) else { return Ok(None) };
        let wanted = match self.claims.ceilings(namespace, name) {
            Some(ceilings) => self.want(resource, grant, &ceilings),
            // A slow first list must not turn a realm that is in force unready.
            None if held.is_some_and(|realm| !realm_plan::exceeds(realm, grant)) => return Ok(None),
            None => Err(Verdict::new(
                Reason::CeilingUnreadable,
                "The operator cannot list the AgentQuotas of its own namespace, which may hold a ceiling on this \
                 realm; its log has the error.",
            )),
        };
        let refusal = match wanted {
            Err(refusal) => refusal,
            Ok(Wanted { request, own_quota, lowered }) => match self.apply(&request, held).await? {
                Some(refusal) => refusal,
                None => {
                    teams.extend(self.team(name, &request.owner, Some(own_quota)));
                    let is_restored = held.is_none() && resource.was_applied();
                    return Ok(Some(Finding {
                        is_restored,
                        ..Finding::new(resource, Verdict::applied(name, &lowered))
                    }));
                }
            },
        };
        let verdict = match held {
            Some(realm) if realm_plan::exceeds(realm, grant) => {
                self.delete(realm).await?;
                teams.remove(name);
                refusal
            }
            Some(realm) if realm.problem.is_empty() => {
                refusal.and("What was applied earlier stays in force.")
            }
            Some(_) | None => refusal,
        };
        Ok(Some(Finding::new(resource, verdict)))
    }

    fn want(&self, resource: &AgentRealm, grant: &Grant, ceilings: &[&QuotaKeys]) -> Result<Wanted, Verdict> {
        grant.check(namespace_of(resource), &resource.spec)?;
        let secrets = self.secrets.of(resource)?;
        let own_quota = resource.spec.quota.clone().unwrap_or_default().keys();
        let own_quota =
            own_quota.map_err(|error| Verdict::new(Reason::Invalid, format!("quota: {error}")))?;
        let capped = ceiling::cap(&own_quota, ceilings);
        let request = realm_request::build(resource, self.owners.of(resource), &capped.keys, &secrets, grant);
        Ok(Wanted { request, own_quota, lowered: capped.lowered })
    }

    /// Returns the gateway's refusal, if any.
    async fn apply(
        &mut self,
        request: &ApplyRealmRequest,
        held: Option<&RealmInfo>,
    ) -> Result<Option<Verdict>, Status> {
        if held.is_some_and(|realm| realm.revision == request.revision && realm.problem.is_empty()) {
            return Ok(None);
        }
        let key = (request.owner.clone(), request.revision.clone());
        if let Some((_, refusal)) = self.refusals.0.get(&key) {
            return Ok(Some(refusal.clone()));
        }
        let refusal = match self.gateway.apply(request.clone()).await {
            Ok(realm) if realm.problem.is_empty() => {
                info!(realm = request.name, owner = request.owner, "applied a realm");
                self.refusals.0.clear();
                return Ok(None);
            }
            Ok(realm) => Verdict::refused(Reason::Invalid, &realm.problem),
            Err(error) => match error.code() {
                Code::FailedPrecondition => Verdict::refused(Reason::Conflict, error.message()),
                // The last two are how gRPC refuses a message that is too large.
                Code::InvalidArgument | Code::OutOfRange | Code::ResourceExhausted => {
                    Verdict::refused(Reason::Invalid, error.message())
                }
                _ => return Err(error),
            },
        };
        self.refusals.0.insert(key, (Instant::now(), refusal.clone()));
        Ok(Some(refusal))
    }

    async fn delete(&mut self, realm: &RealmInfo) -> Result<(), Status> {
        match self.gateway.delete(realm).await {
            Ok(_) => info!(realm = realm.name, owner = realm.owner, "deleted a realm"),
            Err(error) if gateway::is_overtaken(&error) => {}
            Err(error) => return Err(error),
        }
        self.refusals.0.clear();
        Ok(())
    }

    fn team(&self, name: &str, owner: &str, quota: Option<QuotaKeys>) -> Option<(String, TeamRealm)> {
        let namespace =
            self.owners.namespace_in::<AgentRealm>(owner).filter(|it| *it != self.owners.namespace)?;
        Some((name.into(), TeamRealm { namespace: namespace.into(), owner: owner.into(), quota }))
    }
}
