//! The custom resources. Doc comments on their fields are what `kubectl explain` shows.
//!
//! A resource that cannot be decoded would stop its whole watch, so each schema admits only what its type can hold.

#![expect(clippy::duplicated_attributes, reason = "several printer columns have one type")]

mod agent_quota;
mod agent_realm;
mod quota;
mod status;

pub use self::{
    agent_quota::{AgentQuota, EVERY_REALM},
    agent_realm::{AgentRealm, AgentRealmSpec, SecretRef},
    status::{Status, Usage},
};
