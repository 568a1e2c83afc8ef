//! A tool call on a session needs two scripts, the session's and the gate's. Guessing the pairing lets
//! both leave in one write. A wrong guess costs that pairing one call of its rate, and is never acted on.

use std::sync::Arc;

use lapgate_store::{Binding, Digest, Secret, Tid};
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::{
    calls::{Calls, Located, Pass},
    principal::Principal,
    refusal::Refusal,
    secret::Handle,
    secret_index::SecretIndex,
};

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
    bindings: Cache<Digest, Located>,
}

impl Guesses {
    pub fn new(secrets: Arc<SecretIndex>) -> Self {
        Self { secrets, bindings: Cache::new(CACHED_BINDINGS) }
    }

    pub(super) fn guess(&self, session: Digest, call: NextCall) -> Option<Located> {
        match call {
            NextCall::ByHandle(handle) => {
                let handle = handle.digest().ok()?;
                Some(Located {
                    tid: self.secrets.cached(handle)?,
                    secret: Secret::Handle(handle),
                    reader: Some(handle),
                })
            }
            NextCall::BySession => self.bindings.get(&session),
        }
    }

    /// Keeps the next guess right.
    pub(super) fn learn(&self, session: Digest, binding: Option<&Binding>) {
        let bound_to = binding.map(Located::from);
        if self.bindings.peek(&session) == bound_to {
            return;
        }
        match bound_to {
            Some(located) => self.bindings.insert(session, located),
            None => _ = self.bindings.remove(&session),
        }
    }
}

/// The gate's answer for a guess, until a call takes it.
#[derive(Default)]
pub struct EarlyGate(Mutex<Option<(Located, Result<Pass, Refusal>)>>);

impl EarlyGate {
    pub async fn ask(calls: &Calls, guess: Option<Located>) -> Self {
        let Some(guess) = guess else { return Self::default() };
        Self(Mutex::new(Some((guess, calls.admit(guess).await))))
    }

    pub fn has_passed(&self, tid: Tid) -> bool {
        matches!(&*self.0.lock(), Some((guess, Ok(_))) if guess.tid == tid)
    }

    /// The answer, if the guess was this principal.
    pub fn take(&self, principal: Principal<'_>) -> Option<Result<Pass, Refusal>> {
        let caller = (principal.secret().ok()?, principal.reader());
        let (_, answer) = self.0.lock().take_if(|(guess, _)| (guess.secret, guess.reader) == caller)?;
        Some(answer)
    }
}
