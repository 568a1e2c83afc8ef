//! Decides which of the gateway's realms must go. No I/O.

use std::collections::HashSet;

use lapgate_proto::admin::RealmInfo;

use crate::{
    grants::{Grant, Grants},
    owners::Owners,
    realm_request,
    resource::AgentRealm,
    snapshot::Snapshot,
};

/// Ours whose resource or namespace's grant is gone. This stands in for a finalizer, which would block a namespace's
/// deletion once the operator or the gateway had gone.
pub fn abandoned<'a>(
    listed: &'a [RealmInfo],
    snapshot: &Snapshot<AgentRealm>,
    owners: &Owners,
    grants: &Grants,
) -> Vec<&'a RealmInfo> {
    let live: HashSet<String> = snapshot.resources.iter().map(|resource| owners.of(&**resource)).collect();
    let is_abandoned = |realm: &&RealmInfo| {
        let Some(namespace) = owners.namespace_in::<AgentRealm>(&realm.owner) else { return false };
        match grants.get(namespace) {
            None => true,
            Some(grant) if snapshot.unlisted.contains(namespace) => has_withdrawn_host(realm, grant),
            Some(_) => !live.contains(&realm.owner),
        }
    };
    listed.iter().filter(is_abandoned).collect()
}

/// Whether it has rights that `grant` no longer gives, and so may not stay in place of a refused generation.
pub fn exceeds(realm: &RealmInfo, grant: &Grant) -> bool {
    has_withdrawn_host(realm, grant)
        || !realm_request::identity_hosts_in(&realm.revision).all(|host| grant.allows_identity_host(host))
}

fn has_withdrawn_host(realm: &RealmInfo, grant: &Grant) -> bool {
    !realm.hosts.iter().all(|host| grant.allows_host(host))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::grants;

    fn grants(flags: &[&str]) -> Grants {
        grants::collect("prod", flags.iter().map(|flag| flag.parse().unwrap()).collect(), "cluster.local")
    }

    fn realm(owner: &str, host: &str) -> RealmInfo {
        RealmInfo { owner: owner.into(), hosts: vec![host.into()], ..RealmInfo::default() }
    }

    #[test]
    fn only_our_own_realms_are_deleted_and_unknown_is_not_gone() {
        let live =
            json!({ "metadata": { "name": "a", "namespace": "shop" }, "spec": { "hosts": ["shop.test"] } });
        let snapshot =
            Snapshot::new(vec![Arc::new(serde_json::from_value(live).unwrap())], ["blog".into()].into());
        let (owners, grants) =
            (Owners { namespace: "prod".into() }, grants(&["shop=shop.test", "blog=blog.test"]));
        for (owner, host, is_deleted) in [
            ("AgentRealm/shop/a@prod", "shop.test", false),
            ("AgentRealm/shop/gone@prod", "shop.test", true),
            ("AgentRealm/prod/gone", "a.test", true),
            ("AgentRealm/ungranted/a@prod", "a.test", true),
            ("AgentRealm/blog/unknown@prod", "blog.test", false),
            ("AgentRealm/blog/unknown@prod", "withdrawn.test", true),
            ("AgentRealm/shop/gone@staging", "shop.test", false),
            ("", "a.test", false),
        ] {
            let listed = [realm(owner, host)];
            assert_eq!(!abandoned(&listed, &snapshot, &owners, &grants).is_empty(), is_deleted, "{owner}");
        }
    }

    #[test]
    fn an_earlier_generation_outlives_a_wider_grant_but_not_a_narrower_one() {
        let earlier =
            RealmInfo { revision: "0f *.shop.svc shop.test *.id.test".into(), ..realm("", "shop.test") };
        for (flag, expected) in [
            ("shop=shop.test,*.id.test", false),
            ("shop=shop.test,*.id.test,new.test", false),
            ("shop=*.test", false),
            ("shop=shop.test,eu.id.test", true),
            ("shop=*.id.test", true),
        ] {
            assert_eq!(exceeds(&earlier, &grants(&[flag])["shop"]), expected, "{flag}");
        }
    }
}
