//! `allocateRate`: what a mint, an `initialize`, a resurrection, a rescue, a consent or a refresh costs its caller.

use std::{net::IpAddr, sync::Arc};

use lapgate_proto::quota::Rate;
use lapgate_store::{ChargeId, Digest};
use parking_lot::Mutex;

use crate::{limiter::Limiter, quotas::Quotas, realm::Realm, refusal::Refusal};

#[derive(Clone, Copy)]
pub enum Payer<'a> {
    Address(IpAddr),
    User(&'a str),
    Token(Digest),
    // A user has a bucket for each of these, so that a busy assistant keeps no one from minting or consenting.
    Consenting(&'a str),
    Refreshing(&'a str),
    Initializing(&'a str),
}

pub struct Allocations {
    realm: Arc<Realm>,
    quotas: Arc<Quotas>,
    flood_limit: Mutex<FloodLimit>,
}

/// Keeps one address's flood away from the store.
struct FloodLimit {
    made_for: Rate,
    limiter: Limiter<IpAddr>,
}

impl FloodLimit {
    /// Twice the quota's rate, so that the fleet-wide bucket always runs dry first.
    fn new(allocate_rate: Rate) -> Self {
        Self { made_for: allocate_rate, limiter: Limiter::new(allocate_rate, 2) }
    }
}

impl Allocations {
    pub fn new(realm: Arc<Realm>, quotas: Arc<Quotas>) -> Self {
        let flood_limit = Mutex::new(FloodLimit::new(quotas.current().allocate_rate));
        Self { realm, quotas, flood_limit }
    }

    pub async fn pay(&self, payer: Payer<'_>) -> Result<(), Refusal> {
        if let Payer::Address(address) = payer {
            self.check_flood(address)?;
        }
        self.pay_once(payer, ChargeId::random()).await
    }

    /// Requests that name the same `charge` pay once between them.
    pub async fn pay_once(&self, payer: Payer<'_>, charge: ChargeId) -> Result<(), Refusal> {
        let bucket = match payer {
            Payer::Address(address) => format!("address {address}"),
            Payer::User(uid) => format!("user {uid}"),
            Payer::Token(token) => format!("token {token}"),
            Payer::Consenting(uid) => format!("consent {uid}"),
            Payer::Refreshing(uid) => format!("refresh {uid}"),
            Payer::Initializing(uid) => format!("initialize {uid}"),
        };
        self.spend(&bucket, self.quotas.current().allocate_rate, charge).await
    }

    /// Takes one token from a bucket that the whole fleet shares.
    pub async fn spend(&self, bucket: &str, rate: Rate, charge: ChargeId) -> Result<(), Refusal> {
        match self.realm.store.spend_allocation(self.realm.name(), Digest::of(bucket), rate, charge).await? {
            Some(retry_ms) => Err(Refusal::RateLimited { retry_ms }),
            None => Ok(()),
        }
    }

    fn check_flood(&self, address: IpAddr) -> Result<(), Refusal> {
        let rate = self.quotas.current().allocate_rate;
        let mut flood_limit = self.flood_limit.lock();
        if flood_limit.made_for != rate {
            *flood_limit = FloodLimit::new(rate);
        }
        flood_limit.limiter.check(&address)
    }
}
