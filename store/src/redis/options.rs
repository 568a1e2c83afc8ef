//! What a Redis store is made from.

use std::{sync::Arc, time::Duration};

use crate::{Cause, ManualClock};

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

/// What [`RedisOptions`] holds under the same names, as it is at one moment.
#[derive(Clone, Default)]
pub struct Credentials {
    pub password: Option<String>,
    pub sentinel_password: Option<String>,
    pub ca_pem: Option<Vec<u8>>,
}

/// It may block. Its error is logged, and so must hold no secret.
pub type CredentialSource = Arc<dyn Fn() -> Result<Credentials, String> + Send + Sync>;
pub type FailureObserver = Box<dyn Fn(Cause) + Send + Sync>;

/// Options that came after [`RedisOptions`] was released, which can gain no field.
#[derive(Default)]
#[non_exhaustive]
pub struct RedisHooks {
    /// Is asked at each dial, so that credentials can rotate. Those in the options then only get checked.
    pub credentials: Option<CredentialSource>,
    /// Is told why each failed operation failed.
    pub on_failure: Option<FailureObserver>,
    /// Goes, with a colon, before every key. It must have no braces, which would pick the Cluster slot.
    pub key_prefix: Option<String>,
}
