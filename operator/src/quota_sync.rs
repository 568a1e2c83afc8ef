//! Brings the gateway's overrides in line with the AgentQuota resources.

use std::collections::HashMap;

use lapgate_proto::admin::{Quota, RealmQuota};
use tonic::{Code, Status};
use tracing::{info, warn};

use crate::{
    gateway::{self, Gateway},
    quota_plan::{Claims, Step, TeamRealms, Write},
    resource::AgentQuota,
    status::{Finding, Managed},
    verdict::{Reason, Verdict},
};

#[derive(Default)]
pub struct QuotaSync {
    /// Each realm's override after the last pass, which tells a lost one from one that a ceiling has changed.
    last: HashMap<String, Option<Quota>>,
}

impl QuotaSync {
    /// Says how each holder fared.
    pub async fn run(
        &mut self,
        gateway: &Gateway,
        claims: &Claims<'_>,
        quotas: &[RealmQuota],
        teams: &TeamRealms,
    ) -> Result<Vec<Finding<AgentQuota>>, Status> {
        let mut findings = claims.outsiders(quotas, teams);
        let mut overrides = HashMap::new();
        for current in quotas {
            let step = claims.step(current, teams.get(&current.realm));
            let wanted = match &step.write {
                Some(Write::Set(request)) => request.overrides.clone(),
                Some(Write::Clear(_)) => None,
                None => current.overrides.clone(),
            };
            let is_as_before = self.last.get(&current.realm).is_none_or(|last| *last == wanted);
            overrides.insert(current.realm.clone(), wanted);
            match take(gateway, step, is_as_before).await {
                Ok(finding) => findings.extend(finding),
                Err(error) if gateway::is_overtaken(&error) => {}
                Err(error) => return Err(error),
            }
        }
        self.last = overrides;
        Ok(findings)
    }
}

async fn take(
    gateway: &Gateway,
    step: Step,
    is_as_before: bool,
) -> Result<Option<Finding<AgentQuota>>, Status> {
    let Step { write, mut finding } = step;
    match write {
        None => {}
        Some(Write::Clear(request)) => {
            gateway.clear(request.clone()).await?;
            info!(realm = request.realm, owner = request.owner, "returned to the configured quota");
        }
        Some(Write::Set(request)) => match (gateway.set((*request).clone()).await, &mut finding) {
            (Ok(_), Some(finding)) => finding.is_restored = is_as_before && finding.resource.was_applied(),
            (Ok(_), None) => info!(realm = request.realm, "held under its ceiling by an override"),
            (Err(error), _) if error.code() != Code::InvalidArgument => return Err(error),
            (Err(error), Some(finding)) => {
                finding.verdict = Verdict::refused(Reason::Invalid, error.message())
            }
            (Err(error), None) => warn!(realm = request.realm, %error, "the gateway refused a ceiling"),
        },
    }
    Ok(finding)
}
