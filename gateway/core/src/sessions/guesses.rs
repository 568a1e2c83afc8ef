//! Where the next call on a session is likely to go, so that its gate can be asked early.

use std::sync::Arc;

use lapgate_store::{Binding, Digest, Secret};
use quick_cache::sync::Cache;

use crate::{calls::Located, secret::Handle, secret_index::SecretIndex};

const CACHED_BINDINGS: usize = 100_000;

/// How the call that a request is about to make names its tab.
#[derive(Clone, Copy)]
pub enum NextCall {
    ByHandle(Handle),
    BySession,
}

/// Where calls are likely to go, without asking the store.
pub struct Guesses {
    secrets: Arc<SecretIndex>,
    /// What each session was last seen to be bound to.
    bindings: Cache<Digest, Arc<Binding>>,
}

impl Guesses {
    pub fn new(secrets: Arc<SecretIndex>) -> Self {
        Self { secrets, bindings: Cache::new(CACHED_BINDINGS) }
    }

    pub(super) fn binding(&self, session: Digest) -> Option<Arc<Binding>> {
        self.bindings.get(&session)
    }

    pub(super) fn guess(&self, binding: Option<&Binding>, call: NextCall) -> Option<Located> {
        match call {
            NextCall::ByHandle(handle) => {
                let handle = handle.digest().ok()?;
                Some(Located {
                    tid: self.secrets.cached(handle)?,
                    secret: Secret::Handle(handle),
                    reader: Some(handle),
                })
            }
            NextCall::BySession => binding.map(Located::from),
        }
    }

    /// Keeps the next guess right.
    pub(super) fn learn(&self, session: Digest, binding: Option<&Binding>) {
        if self.bindings.peek(&session).as_deref() == binding {
            return;
        }
        match binding {
            Some(binding) => self.bindings.insert(session, Arc::new(binding.clone())),
            None => _ = self.bindings.remove(&session),
        }
    }
}
