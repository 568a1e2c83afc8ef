//! Decides which resource holds each realm, and what the gateway must be told. No I/O.

use std::{collections::BTreeMap, sync::Arc};

use kube::ResourceExt;
use lapgate_proto::admin::{ClearQuotaRequest, Quota, RealmQuota, SetQuotaRequest};

use crate::{resource::AgentQuota, status::Verdict};

/// The live resources of one namespace, and the oldest for each realm.
pub struct Claims {
    /// What this namespace's owner strings begin with.
    prefix: String,
    holders: BTreeMap<String, Arc<AgentQuota>>,
    outranked: Vec<(Arc<AgentQuota>, Verdict)>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// The gateway needs no write.
    Settled(Verdict),
    Set(SetQuotaRequest),
}

impl Claims {
    pub fn new(namespace: &str, mut resources: Vec<Arc<AgentQuota>>) -> Self {
        // Someone else's finalizer may hold a deleted resource for a long time.
        resources.retain(|resource| resource.metadata.deletion_timestamp.is_none());
        // Creation times are whole seconds, so names break the ties.
        resources.sort_by_cached_key(|resource| (resource.creation_timestamp(), resource.name_any()));
        let mut claims = Self {
            prefix: format!("AgentQuota/{namespace}/"),
            holders: BTreeMap::new(),
            outranked: Vec::new(),
        };
        for resource in resources {
            match claims.holders.get(&resource.spec.realm) {
                Some(holder) => claims.outranked.push((resource, Verdict::Conflict(claims.owner(holder)))),
                None => drop(claims.holders.insert(resource.spec.realm.clone(), resource)),
            }
        }
        claims
    }

    pub fn holders(&self) -> impl Iterator<Item = &Arc<AgentQuota>> {
        self.holders.values()
    }

    pub fn outranked(&self) -> &[(Arc<AgentQuota>, Verdict)] {
        &self.outranked
    }

    /// What puts `holder` in force.
    pub fn step(&self, holder: &AgentQuota, realms: &[RealmQuota]) -> Step {
        let Some(current) = realms.iter().find(|current| current.realm == holder.spec.realm) else {
            return Step::Settled(Verdict::UnknownRealm);
        };
        let ours = current.owner.starts_with(&self.prefix);
        if !ours && !current.owner.is_empty() {
            return Step::Settled(Verdict::Conflict(current.owner.clone()));
        }
        let (owner, overrides) = (
            self.owner(holder),
            match holder.spec.quota.keys() {
                Ok(keys) => Quota::from(&keys),
                Err(error) => return Step::Settled(Verdict::Invalid(error.to_string())),
            },
        );
        if current.owner == owner && current.overrides.clone().unwrap_or_default() == overrides {
            return Step::Settled(Verdict::Applied);
        }
        // A successor takes over in one write, so that the configured quota never shows in between.
        let force = ours && current.owner != owner;
        Step::Set(SetQuotaRequest { realm: current.realm.clone(), overrides: Some(overrides), owner, force })
    }

    /// Clears a claim whose resource is gone or no longer holds the realm. This stands in for a finalizer, which
    /// would block a namespace's deletion once the operator or the gateway had gone.
    pub fn release(&self, current: &RealmQuota) -> Option<ClearQuotaRequest> {
        let held = self.holders.get(&current.realm).is_some_and(|holder| self.owner(holder) == current.owner);
        if held || !current.owner.starts_with(&self.prefix) {
            return None;
        }
        Some(ClearQuotaRequest { realm: current.realm.clone(), owner: current.owner.clone(), force: false })
    }

    fn owner(&self, resource: &AgentQuota) -> String {
        format!("{}{}", self.prefix, resource.name_any())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resource(name: &str, realm: &str, second: u8) -> AgentQuota {
        serde_json::from_value(json!({
            "metadata": { "name": name, "creationTimestamp": format!("2026-01-01T00:00:{second:02}Z") },
            "spec": { "realm": realm, "maxSessions": 3 },
        }))
        .unwrap()
    }

    fn claims(resources: &[&AgentQuota]) -> Claims {
        Claims::new("prod", resources.iter().map(|resource| Arc::new((*resource).clone())).collect())
    }

    fn shop(owner: &str, max_sessions: Option<u32>) -> RealmQuota {
        let overrides = max_sessions.map(|_| Quota { max_sessions, ..Quota::default() });
        RealmQuota {
            realm: "shop".into(),
            effective: None,
            overrides,
            owner: owner.into(),
            ..Default::default()
        }
    }

    #[test]
    fn the_oldest_live_resource_holds_the_realm_and_names_break_ties() {
        let mut deleted = resource("deleted", "shop", 0);
        deleted.metadata.deletion_timestamp = deleted.creation_timestamp();
        let claims = claims(&[
            &resource("a", "shop", 2),
            &resource("c", "shop", 1),
            &resource("b", "shop", 1),
            &deleted,
        ]);
        assert_eq!(claims.holders().map(|holder| holder.name_any()).collect::<Vec<_>>(), ["b"]);
        let outranked: Vec<_> =
            claims.outranked().iter().map(|(loser, why)| (loser.name_any(), why.clone())).collect();
        let conflict = Verdict::Conflict("AgentQuota/prod/b".into());
        assert_eq!(outranked, [("c".into(), conflict.clone()), ("a".into(), conflict)]);
    }

    #[test]
    fn a_quota_is_written_only_when_it_differs_and_forced_only_over_our_own_claims() {
        let holder = resource("a", "shop", 0);
        let step = |current| claims(&[&holder]).step(&holder, &[current]);
        let set = |force| {
            let RealmQuota { realm, overrides, owner, .. } = shop("AgentQuota/prod/a", Some(3));
            Step::Set(SetQuotaRequest { realm, overrides, owner, force })
        };
        assert_eq!(step(shop("AgentQuota/prod/a", Some(3))), Step::Settled(Verdict::Applied));
        assert_eq!(step(shop("AgentQuota/prod/a", Some(4))), set(false));
        assert_eq!(step(shop("", None)), set(false));
        assert_eq!(step(shop("", Some(3))), set(false));
        assert_eq!(step(shop("AgentQuota/prod/gone", Some(3))), set(true));
        for stranger in ["AgentQuota/production/a", "terraform"] {
            assert_eq!(step(shop(stranger, Some(3))), Step::Settled(Verdict::Conflict(stranger.into())));
        }
        assert_eq!(step(RealmQuota::default()), Step::Settled(Verdict::UnknownRealm));
    }

    #[test]
    fn an_empty_spec_settles_although_the_gateway_reports_no_override() {
        let mut holder = resource("a", "shop", 0);
        holder.spec.quota.max_sessions = None;
        let step = claims(&[&holder]).step(&holder, &[shop("AgentQuota/prod/a", None)]);
        assert_eq!(step, Step::Settled(Verdict::Applied));
    }

    #[test]
    fn only_this_namespaces_abandoned_claims_are_released() {
        let claims = claims(&[&resource("a", "shop", 0), &resource("moved", "blog", 0)]);
        let released = |owner| claims.release(&shop(owner, Some(3))).map(|request| request.owner);
        for abandoned in ["AgentQuota/prod/gone", "AgentQuota/prod/moved"] {
            assert_eq!(released(abandoned).as_deref(), Some(abandoned));
        }
        for kept in ["AgentQuota/prod/a", "AgentQuota/production/gone", "terraform", ""] {
            assert_eq!(released(kept), None, "{kept}");
        }
    }
}
