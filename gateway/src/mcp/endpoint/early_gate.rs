//! A tool call on a session needs two scripts, the session's and the gate's. Guessing the pairing lets
//! both leave in one write. A wrong guess costs that pairing one call of its rate, and is never acted on.

use lapgate_mcp::{exchange::Exchange, invocation::Action};
use lapgate_store::{Digest, Secret, Session, Tid};
use parking_lot::Mutex;

use crate::{call::Pass, gateway::Scope, refusal::Refusal, secret::HANDLE};

#[derive(Default)]
pub struct EarlyGate(Mutex<Option<(Secret, Result<Pass, Refusal>)>>);

impl EarlyGate {
    pub async fn ask(scope: Scope, session: Digest, exchange: Option<&Exchange>) -> Self {
        let guess = || {
            let Exchange::Tool(_, invocation) = exchange? else { return None };
            match &invocation.action {
                Action::Call { handle: Some(handle), .. } => {
                    let handle = HANDLE.digest(handle)?;
                    Some((scope.realm.hints.get(&handle)?, Secret::Handle(handle)))
                }
                Action::Call { handle: None, .. } => {
                    scope.realm.bindings.get(&session).map(|bearer| (bearer.tid, Secret::Token(bearer.token)))
                }
                _ => None,
            }
        };
        let Some((tid, secret)) = guess() else { return Self::default() };
        Self(Some((secret, scope.admit(tid, secret).await)).into())
    }

    /// Keeps the next guess right.
    pub fn learn(scope: Scope, id: Digest, session: Option<&Session>) {
        let bindings = &scope.realm.bindings;
        match session.and_then(|session| session.binding.as_ref()).map(|binding| binding.bearer) {
            bearer if bearer == bindings.peek(&id) => {}
            Some(bearer) => bindings.insert(id, bearer),
            None => _ = bindings.remove(&id),
        }
    }

    pub fn has_passed(&self, tid: Tid) -> bool {
        matches!(&*self.0.lock(), Some((_, Ok(pass))) if pass.tid == tid)
    }

    /// The gate's answer for `secret`: the one that is here already, if the guess was right.
    pub async fn admit(&self, scope: Scope, tid: Option<Tid>, secret: Secret) -> Result<Pass, Refusal> {
        let early = self.0.lock().take_if(|(guessed, _)| *guessed == secret);
        if let Some((_, answer)) = early {
            return answer;
        }
        let locate = async { scope.locate(secret.digest()).await?.ok_or(Refusal::AuthFailed) };
        Box::pin(async { scope.admit(if let Some(tid) = tid { tid } else { locate.await? }, secret).await })
            .await
    }
}
