//! The owner strings by which the operator knows its own entries in the gateway. No I/O.

use kube::{Resource, ResourceExt};

#[derive(Debug, Clone)]
pub struct Owners {
    /// The operator's.
    pub namespace: String,
}

impl Owners {
    /// Two operators may serve one team's namespace, so there the string names the operator's as well.
    pub fn of<K: Resource<DynamicType = ()>>(&self, resource: &K) -> String {
        let namespace = namespace_of(resource);
        let owner = format!("{}/{namespace}/{}", K::kind(&()), resource.name_any());
        if namespace == self.namespace { owner } else { format!("{owner}@{}", self.namespace) }
    }

    /// The namespace of the `K` that `owner` names, if this operator wrote it.
    pub fn namespace_in<'a, K: Resource<DynamicType = ()>>(&self, owner: &'a str) -> Option<&'a str> {
        let (kind, rest) = owner.split_once('/')?;
        let (namespace, name) = rest.split_once('/')?;
        let operator = name.split_once('@').map_or(namespace, |(_, operator)| operator);
        (kind == K::kind(&()) && operator == self.namespace).then_some(namespace)
    }
}

pub fn namespace_of(resource: &impl Resource) -> &str {
    resource.meta().namespace.as_deref().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::AgentQuota;

    #[test]
    fn an_operator_knows_its_own_strings_and_no_others() {
        let owners = Owners { namespace: "prod".into() };
        for (namespace, owner) in [("prod", "AgentQuota/prod/a"), ("shop", "AgentQuota/shop/a@prod")] {
            let mut resource = AgentQuota::new("a", Default::default());
            resource.metadata.namespace = Some(namespace.into());
            assert_eq!(owners.of(&resource), owner);
            assert_eq!(owners.namespace_in::<AgentQuota>(owner), Some(namespace));
        }
        for other in [
            "AgentQuota/shop/a",
            "AgentQuota/prod/a@staging",
            "AgentQuota/production/a",
            "AgentRealm/prod/a",
            "terraform",
            "",
        ] {
            assert_eq!(owners.namespace_in::<AgentQuota>(other), None, "{other}");
        }
    }
}
