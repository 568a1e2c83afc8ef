//! Decides which AgentQuota holds each realm, which are ceilings, and what the gateway must be told. No I/O.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use lapgate_proto::{
    admin::{ClearQuotaRequest, Quota, RealmQuota, SetQuotaRequest},
    policy::MAX_ENTRIES,
    quota_keys::QuotaKeys,
};

use crate::{
    ceiling,
    owners::{Owners, namespace_of},
    resource::{AgentQuota, AgentRealm, EVERY_REALM},
    snapshot::Snapshot,
    status::Finding,
    verdict::{Reason, Verdict},
};

/// A realm that an AgentRealm of another namespace made. Every other realm counts as the operator's namespace's.
pub struct TeamRealm {
    pub namespace: String,
    pub owner: String,
    /// The resource's own quota, unless an earlier generation is what is in force.
    pub quota: Option<QuotaKeys>,
}

/// By name.
pub type TeamRealms = HashMap<String, TeamRealm>;

/// The oldest resource of each namespace for each realm.
pub struct Claims<'a> {
    owners: &'a Owners,
    unlisted: &'a BTreeSet<String>,
    /// By namespace and realm.
    holders: BTreeMap<(&'a str, &'a str), (&'a Arc<AgentQuota>, QuotaKeys)>,
    refused: Vec<(&'a Arc<AgentQuota>, Verdict)>,
}

#[derive(Debug, PartialEq)]
pub enum Write {
    Set(Box<SetQuotaRequest>),
    Clear(ClearQuotaRequest),
}

/// What one realm needs.
#[derive(Default)]
pub struct Step {
    pub write: Option<Write>,
    /// How the realm's AgentQuota fares, if the write succeeds.
    pub finding: Option<Finding<AgentQuota>>,
}

impl<'a> Claims<'a> {
    pub fn new(owners: &'a Owners, snapshot: &'a Snapshot<AgentQuota>) -> Self {
        let mut claims =
            Self { owners, unlisted: &snapshot.unlisted, holders: BTreeMap::new(), refused: Vec::new() };
        for resource in &snapshot.resources {
            let place = (namespace_of(&**resource), resource.spec.realm.as_str());
            match (claims.holders.get(&place), resource.spec.quota.keys()) {
                (Some((holder, _)), _) => {
                    claims.refused.push((resource, conflict(place.1, &owners.of(&***holder))))
                }
                (None, Err(error)) => {
                    claims.refused.push((resource, Verdict::new(Reason::Invalid, error.to_string())))
                }
                (None, Ok(keys)) => drop(claims.holders.insert(place, (resource, keys))),
            }
        }
        claims
    }

    pub fn holders(&self) -> impl Iterator<Item = &Arc<AgentQuota>> {
        self.holders.values().map(|(resource, _)| *resource)
    }

    /// Those that have no effect, whatever the gateway has.
    pub fn refused(&self) -> impl Iterator<Item = Finding<AgentQuota>> {
        self.refused.iter().map(|(resource, verdict)| Finding::new(resource, verdict.clone()))
    }

    /// The ceilings on a realm of `namespace`, or `None` while they cannot be listed.
    pub fn ceilings(&self, namespace: &str, realm: &str) -> Option<Vec<&QuotaKeys>> {
        let operator = self.owners.namespace.as_str();
        if namespace == operator {
            return Some(Vec::new());
        }
        let ceilings = self.holders.iter().filter(|((namespace, name), _)| {
            *namespace == operator && (*name == realm || *name == EVERY_REALM)
        });
        (!self.unlisted.contains(operator)).then(|| ceilings.map(|(_, (_, keys))| keys).collect())
    }

    /// The holders that name no realm of their own namespace, and so are part of no step.
    pub fn outsiders(&self, quotas: &[RealmQuota], teams: &TeamRealms) -> Vec<Finding<AgentQuota>> {
        let operator = self.owners.namespace.as_str();
        let known: HashSet<&str> = quotas.iter().map(|quota| quota.realm.as_str()).collect();
        let judge = |namespace: &str, realm: &str| {
            let home = teams.get(realm).map_or(operator, |team| &team.namespace);
            let (reason, message) = if realm == EVERY_REALM && namespace == operator {
                (Reason::Applied, "A ceiling on the realms of every other namespace.".into())
            } else if realm == EVERY_REALM {
                (Reason::NotGranted, "Only the operator's namespace may set a ceiling on every realm.".into())
            } else if !known.contains(realm) {
                (
                    Reason::UnknownRealm,
                    format!(
                        "The gateway has no realm {realm}; add an AgentRealm, or add it to config.realms."
                    ),
                )
            } else if namespace == home {
                return None;
            } else if namespace == operator {
                (Reason::Applied, format!("A ceiling on realm {realm} of namespace {home}."))
            } else {
                (
                    Reason::NotGranted,
                    format!("Realm {realm} belongs to another namespace; this resource has no effect."),
                )
            };
            Some(Verdict::new(reason, message))
        };
        let findings = self.holders.iter().filter_map(|((namespace, realm), (resource, _))| {
            Some(Finding::new(resource, judge(namespace, realm)?))
        });
        findings.collect()
    }

    pub fn step(&self, current: &RealmQuota, team: Option<&TeamRealm>) -> Step {
        let realm = current.realm.as_str();
        let namespace = team.map_or(self.owners.namespace.as_str(), |team| &team.namespace);
        let holder = self.holders.get(&(namespace, realm));
        let Some(ceilings) = self.ceilings(namespace, realm) else { return Step::default() };
        let claimant = self.owners.namespace_in::<AgentQuota>(&current.owner);
        let is_ours = claimant.is_some() || self.owners.namespace_in::<AgentRealm>(&current.owner).is_some();
        if !is_ours && !current.owner.is_empty() {
            let finding = holder.map(|(resource, _)| Finding::new(resource, conflict(realm, &current.owner)));
            return Step { write: None, finding };
        }

        // Ceilings are part of a realm's config. While that cannot be replaced, only an override can bring new ones.
        let spec_quota = team.and_then(|team| team.quota.clone());
        let stuck = team.filter(|team| team.quota.is_none() && !ceilings.is_empty());
        let base = spec_quota.unwrap_or_else(|| in_force(current));
        let cap = |keys: &QuotaKeys| ceiling::cap_override(keys, &base, &ceilings);
        let set = |owner: String, keys: &QuotaKeys| set(current, owner, keys, is_ours);

        if let Some((resource, keys)) = holder {
            let capped = cap(keys);
            let finding = Finding::new(resource, Verdict::applied(realm, &capped.lowered));
            return Step { write: set(self.owners.of(&***resource), &capped.keys), finding: Some(finding) };
        }
        let stored = read(current.overrides.as_ref());
        let write = if claimant == Some(namespace) && self.unlisted.contains(namespace) {
            let capped = cap(&stored);
            set(current.owner.clone(), &capped.keys).filter(|_| !capped.lowered.is_empty())
        } else if let Some(team) = stuck {
            let capped = cap(&if claimant.is_some() { QuotaKeys::default() } else { stored });
            set(team.owner.clone(), &capped.keys).filter(|_| is_ours || !capped.lowered.is_empty())
        } else {
            // This stands in for a finalizer, as for realms.
            is_ours.then(|| clear(current))
        };
        Step { write, finding: None }
    }
}

fn conflict(realm: &str, owner: &str) -> Verdict {
    Verdict::new(Reason::Conflict, format!("Realm {realm} is held by {owner}; this resource has no effect."))
}

fn read(quota: Option<&Quota>) -> QuotaKeys {
    quota.and_then(|quota| quota.try_into().ok()).unwrap_or_default()
}

/// Without a held mode, which must end when it is lifted.
fn in_force(current: &RealmQuota) -> QuotaKeys {
    let mut keys = read(current.effective.as_ref());
    if !current.held_mode.is_empty() {
        keys.policy.mode = read(current.overrides.as_ref()).policy.mode;
    }
    keys
}

fn set(current: &RealmQuota, owner: String, keys: &QuotaKeys, is_ours: bool) -> Option<Write> {
    // Overrides that are built on what is in force collect the tiers of earlier ones, so start afresh.
    if keys.policy.tiers.len() > MAX_ENTRIES {
        return Some(clear(current));
    }
    let overrides = Quota::from(keys);
    if current.owner == owner && current.overrides.clone().unwrap_or_default() == overrides {
        return None;
    }
    // A successor takes over in one write, so that the configured quota never shows in between.
    let force = is_ours && current.owner != owner;
    Some(Write::Set(Box::new(SetQuotaRequest {
        realm: current.realm.clone(),
        overrides: Some(overrides),
        owner,
        force,
    })))
}

fn clear(current: &RealmQuota) -> Write {
    Write::Clear(ClearQuotaRequest {
        realm: current.realm.clone(),
        owner: current.owner.clone(),
        force: false,
    })
}

#[cfg(test)]
mod tests {
    use kube::ResourceExt;
    use serde_json::{Value, json};

    use super::*;

    const REALM_OWNER: &str = "AgentRealm/team/shop@prod";

    fn resource(namespace: &str, name: &str, second: u8, spec: Value) -> AgentQuota {
        let created = format!("2026-01-01T00:00:{second:02}Z");
        let metadata = json!({ "namespace": namespace, "name": name, "creationTimestamp": created });
        serde_json::from_value(json!({ "metadata": metadata, "spec": spec })).unwrap()
    }

    fn limit(namespace: &str, realm: &str, max_sessions: u32) -> AgentQuota {
        resource(namespace, "a", 0, json!({ "realm": realm, "maxSessions": max_sessions }))
    }

    fn with_claims<T>(resources: &[AgentQuota], unlisted: &[&str], ask: impl FnOnce(&Claims) -> T) -> T {
        let unlisted = unlisted.iter().map(|namespace| namespace.to_string()).collect();
        let snapshot = Snapshot::new(resources.iter().cloned().map(Arc::new).collect(), unlisted);
        ask(&Claims::new(&Owners { namespace: "prod".into() }, &snapshot))
    }

    fn shop(owner: &str, max_sessions: Option<u32>) -> RealmQuota {
        let overrides = max_sessions.map(|_| Quota { max_sessions, ..Quota::default() });
        let effective = Some(Quota { max_sessions: max_sessions.or(Some(500)), ..Quota::default() });
        RealmQuota { realm: "shop".into(), effective, overrides, owner: owner.into(), ..Default::default() }
    }

    fn team(is_current: bool) -> TeamRealm {
        TeamRealm {
            namespace: "team".into(),
            owner: REALM_OWNER.into(),
            quota: is_current.then(QuotaKeys::default),
        }
    }

    fn sets(owner: &str, max_sessions: u32, force: bool) -> Option<Write> {
        let RealmQuota { realm, overrides, owner, .. } = shop(owner, Some(max_sessions));
        Some(Write::Set(Box::new(SetQuotaRequest { realm, overrides, owner, force })))
    }

    #[test]
    fn the_oldest_live_resource_holds_the_realm_and_names_break_ties() {
        let mut resources = [("deleted", 0), ("a", 2), ("c", 1), ("b", 1)]
            .map(|(name, second)| resource("prod", name, second, json!({})));
        resources[0].metadata.deletion_timestamp = resources[0].creation_timestamp();
        with_claims(&resources, &[], |claims| {
            assert_eq!(claims.holders().map(|holder| holder.name_any()).collect::<Vec<_>>(), ["b"]);
            let refused: Vec<_> =
                claims.refused().map(|loser| (loser.resource.name_any(), loser.verdict)).collect();
            let conflict = conflict("default", "AgentQuota/prod/b");
            assert_eq!(refused, [("c".into(), conflict.clone()), ("a".into(), conflict)]);
        });
    }

    #[test]
    fn a_quota_is_written_only_when_it_differs_and_forced_only_over_our_own_claims() {
        let step =
            |current| with_claims(&[limit("prod", "shop", 3)], &[], |claims| claims.step(&current, None));
        let set = |force| sets("AgentQuota/prod/a", 3, force);
        assert_eq!(step(shop("AgentQuota/prod/a", Some(3))).write, None);
        assert_eq!(step(shop("AgentQuota/prod/a", Some(4))).write, set(false));
        assert_eq!(step(shop("", None)).write, set(false));
        assert_eq!(step(shop("", Some(3))).write, set(false));
        assert_eq!(step(shop("AgentQuota/prod/gone", Some(3))).write, set(true));
        for stranger in ["AgentQuota/production/a", "terraform"] {
            let Step { write, finding } = step(shop(stranger, Some(3)));
            assert_eq!((write, finding.unwrap().verdict), (None, conflict("shop", stranger)));
        }
    }

    #[test]
    fn an_empty_spec_settles_although_the_gateway_reports_no_override() {
        let empty = [resource("prod", "a", 0, json!({ "realm": "shop" }))];
        let step = with_claims(&empty, &[], |claims| claims.step(&shop("AgentQuota/prod/a", None), None));
        assert!(step.write.is_none() && step.finding.unwrap().verdict.is_applied());
    }

    #[test]
    fn only_our_abandoned_claims_are_released_and_unknown_is_not_abandoned() {
        let write = |owner, unlisted| {
            with_claims(&[], unlisted, |claims| claims.step(&shop(owner, Some(3)), Some(&team(true))).write)
        };
        for abandoned in ["AgentQuota/prod/gone", "AgentQuota/team/gone@prod", REALM_OWNER] {
            assert_eq!(write(abandoned, &[]), Some(clear(&shop(abandoned, None))));
        }
        for kept in ["AgentQuota/team/gone@staging", "AgentQuota/production/gone", "terraform", ""] {
            assert_eq!(write(kept, &[]), None, "{kept}");
        }
        assert_eq!(write("AgentQuota/team/unknown@prod", &["team"]), None);
        assert_eq!(write(REALM_OWNER, &["prod"]), None);
    }

    #[test]
    fn a_quota_governs_its_own_namespace_and_only_the_operators_reaches_further() {
        let teams = TeamRealms::from([("shop".into(), team(true))]);
        let quotas = [shop("", None), RealmQuota { realm: "default".into(), ..RealmQuota::default() }];
        for (namespace, realm, expected) in [
            ("team", "shop", None),
            ("prod", "default", None),
            ("prod", "shop", Some(Reason::Applied)),
            ("prod", "*", Some(Reason::Applied)),
            ("other", "shop", Some(Reason::NotGranted)),
            ("team", "default", Some(Reason::NotGranted)),
            ("team", "*", Some(Reason::NotGranted)),
            ("team", "nowhere", Some(Reason::UnknownRealm)),
        ] {
            with_claims(&[limit(namespace, realm, 3)], &[], |claims| {
                let reason = claims.outsiders(&quotas, &teams).pop().map(|finding| finding.verdict.reason);
                let writes =
                    quotas.iter().any(|quota| claims.step(quota, teams.get(&quota.realm)).write.is_some());
                assert_eq!((reason, writes), (expected, expected.is_none()), "{namespace} {realm}");
            });
        }
    }

    #[test]
    fn a_teams_override_is_held_under_both_ceilings_and_says_so() {
        let resources = [limit("team", "shop", 90), limit("prod", "shop", 20), limit("prod", "*", 10)];
        let step = with_claims(&resources, &[], |claims| claims.step(&shop("", None), Some(&team(true))));
        assert_eq!(step.write, sets("AgentQuota/team/a@prod", 10, false));
        assert!(step.finding.unwrap().verdict.message.contains("lowers maxSessions"));
    }

    #[test]
    fn an_override_holds_the_ceiling_for_as_long_as_the_realms_generation_is_refused() {
        let write = |current, ceiling, is_current| {
            let resources = [limit("prod", "*", ceiling)];
            with_claims(&resources, &[], |claims| claims.step(&current, Some(&team(is_current))).write)
        };
        assert_eq!(write(shop("", None), 900, false), None);
        assert_eq!(write(shop("", None), 10, false), sets(REALM_OWNER, 10, false));
        assert_eq!(write(shop(REALM_OWNER, Some(10)), 10, false), None);
        assert_eq!(
            write(shop("AgentQuota/team/gone@prod", Some(10)), 10, false),
            sets(REALM_OWNER, 10, true)
        );
        assert_eq!(write(shop(REALM_OWNER, Some(10)), 10, true), Some(clear(&shop(REALM_OWNER, None))));
    }

    #[test]
    fn a_held_mode_is_not_copied_into_an_override() {
        let effective = Some(Quota { mode: Some("closed".into()), ..Quota::default() });
        let held = RealmQuota { effective, held_mode: "closed".into(), ..shop("", None) };
        assert_eq!(in_force(&held).policy.mode, None);
    }
}
