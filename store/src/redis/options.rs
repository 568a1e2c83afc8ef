//! What a Redis store is made from.

use std::time::Duration;

use crate::ManualClock;

/// Is told how long each operation took, and whether it got an answer.
pub type Observer = Box<dyn Fn(Duration, bool) + Send + Sync>;

#[derive(Default)]
pub struct RedisOptions {
    pub url: String,
    /// Replaces any in the URL.
    pub password: Option<String>,
    pub sentinel_password: Option<String>,
    /// Trusted in place of the system's roots.
    pub ca_pem: Option<Vec<u8>>,
    pub observer: Option<Observer>,
    pub clock: Option<ManualClock>,
}
