//! Runs a tool's call for an MCP client, whose tab is named by a handle or by its session's binding.

use std::sync::Arc;

use lapgate_proto::lap::Call;
use lapgate_store::{Bearer, Binding, Session, StoreError};

use super::{
    guesses::{Guesses, NextCall},
    id::SessionId,
    ledger::{Need, Sessions},
    reader_notes::ReaderNotes,
};
use crate::{
    answers,
    buffers::Buffer,
    calls::{Calls, EarlyGate, Pass},
    principal::{Client, Principal},
    realm::Realm,
    refusal::Refusal,
};

pub struct ToolCalls {
    pub(crate) realm: Arc<Realm>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) guesses: Arc<Guesses>,
    pub(crate) notes: Arc<ReaderNotes>,
}

/// The session that a request came on.
pub struct Resumed {
    pub id: SessionId,
    /// False for an id that is only rescuable.
    pub(super) is_live: bool,
    binding: Option<Arc<Binding>>,
    /// The token that makes it authenticated.
    standing: Option<Bearer>,
    early_gate: EarlyGate,
}

impl Resumed {
    /// `None` unless the session is bound to a tab.
    pub fn principal(&self) -> Option<Principal<'_>> {
        Some(Principal::Session { id: self.id.digest, binding: self.binding.as_deref()? })
    }
}

impl ToolCalls {
    /// Finds a request's session, and meanwhile gates the call that it is about to make.
    pub async fn resume(
        &self,
        client: Client,
        id: SessionId,
        need: Need,
        next_call: Option<NextCall>,
    ) -> Result<Resumed, Refusal> {
        let (gate, binding) = (&self.calls.gate, self.guesses.binding(id.digest));
        let guess = next_call.and_then(|call| self.guesses.guess(binding.as_deref(), call));
        let Some((guess, binding)) =
            guess.zip(binding).filter(|(guess, binding)| guess.tid == binding.bearer.tid)
        else {
            return Box::pin(self.look_up(client, id, need, EarlyGate::ask(gate, guess))).await;
        };
        let (is_bound, answer) = gate.admit_on_session(guess, id.digest, &binding).await?;
        let early_gate = EarlyGate::answered(guess, answer);
        if !is_bound {
            return Box::pin(self.look_up(client, id, need, async { early_gate })).await;
        }
        Ok(Resumed { id, is_live: true, standing: Some(binding.bearer), binding: Some(binding), early_gate })
    }

    async fn look_up(
        &self,
        client: Client,
        id: SessionId,
        need: Need,
        early_gate: impl Future<Output = EarlyGate>,
    ) -> Result<Resumed, Refusal> {
        let (live, early_gate) = tokio::join!(self.sessions.resume(client, &id, need), early_gate);
        let session = live.as_ref().ok().and_then(Option::as_deref);
        let (binding, standing) =
            (session.and_then(|session| session.binding.clone()), session.and_then(Session::standing));
        self.guesses.learn(id.digest, binding.as_ref());
        Ok(Resumed { id, is_live: live?.is_some(), binding: binding.map(Arc::new), standing, early_gate })
    }

    /// Frees the slot of a session whose token has expired, which requests would otherwise keep for ever.
    pub async fn demote_if_expired(&self, resumed: &Resumed) -> Result<(), StoreError> {
        let Some(bearer) = resumed.standing else { return Ok(()) };
        if resumed.early_gate.has_passed(bearer.tid) {
            return Ok(());
        }
        let pairing = self.realm.read_pairing(bearer.tid).await?;
        if pairing.is_some_and(|pairing| pairing.accepts(bearer.token, self.realm.settings().sliding_ttl_ms))
        {
            return Ok(());
        }
        self.sessions.demote(bearer).await
    }

    /// `session` is the one that the request came on, if any, whichever principal makes the call.
    pub async fn admit(&self, principal: Principal<'_>, session: Option<&Resumed>) -> Result<Pass, Refusal> {
        match session
            .and_then(|session| session.early_gate.take(principal.secret().ok()?, principal.reader()))
        {
            Some(early_answer) => early_answer,
            None => Box::pin(async { self.calls.admit(self.calls.locate(principal).await?).await }).await,
        }
    }

    /// The JSON answer, with room for the tool's result that is made of it.
    pub async fn perform(&self, pass: &mut Pass, call: &Call) -> Result<Buffer, Refusal> {
        Ok(answers::Kind::of(call).widen_for_tool(self.calls.perform(pass, call).await?)?)
    }

    /// The call has run, so a store that fails here must not fail it. The reader is then shown something twice.
    pub async fn note_reader(&self, pass: &Pass, notes: &str) {
        if let Some(reader) = pass.reader() {
            let _ = self.notes.write(pass.tid(), reader, notes).await;
        }
    }

    /// Remembers that the principal has now been shown this schema. If it was last shown another, returns both.
    /// If the store fails, the notice is just given again.
    pub async fn note_schema(
        &self,
        principal: Principal<'_>,
        pass: &Pass,
        now: String,
    ) -> Option<(String, String)> {
        let realm = &self.realm;
        match principal {
            Principal::Handle(handle) if pass.schema != now => {
                let _ =
                    realm.store.note_handle_schema(realm.key(pass.tid()), handle.digest().ok()?, &now).await;
                Some((pass.schema.clone(), now))
            }
            Principal::Session { id, binding } if binding.schema != now => {
                let _ = realm.store.note_session_schema(realm.name(), id, binding.handle, &now).await;
                Some((binding.schema.clone(), now))
            }
            _ => None,
        }
    }
}
