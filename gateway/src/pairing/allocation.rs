//! `allocateRate`: what a mint, an `initialize`, a resurrection or a rescue costs its caller.

use std::net::IpAddr;

use lapgate_store::{ChargeId, Digest};

use crate::{gateway::Scope, refusal::Refusal};

#[derive(Clone, Copy)]
pub enum Payer<'a> {
    Address(IpAddr),
    User(&'a str),
    Token(Digest),
}

impl Scope {
    pub async fn allocate(self, payer: Payer<'_>) -> Result<(), Refusal> {
        if let Payer::Address(address) = payer {
            self.realm.shield.check_allocation(address)?;
        }
        self.allocate_once(payer, ChargeId::random()).await
    }

    /// Requests that name the same `charge` pay once between them.
    pub async fn allocate_once(self, payer: Payer<'_>, charge: ChargeId) -> Result<(), Refusal> {
        let bucket = Digest::of(match payer {
            Payer::Address(address) => format!("address {address}"),
            Payer::User(uid) => format!("user {uid}"),
            Payer::Token(token) => format!("token {token}"),
        });
        let wait = self
            .store()
            .spend_allocation(self.realm.name, bucket, self.realm.quota().allocate_rate, charge)
            .await?;
        wait.map_or(Ok(()), |retry_ms| Err(Refusal::RateLimited { retry_ms }))
    }
}
