//! Leads a signed-in assistant to a tab of its user: by a handle, by its session, or to the only one.

use std::sync::Arc;

use futures_util::future::try_join_all;
use lapgate_store::{Bearer, Binding, Digest, EntryWrite, EntryWritten, List, StoreError, Tid};

use super::assistants::{Assistant, Assistants, ENDED, entry_name};
use crate::{
    audit::{Audit, Subject},
    caller::Caller,
    calls::{Calls, Located, Pass},
    realm::Realm,
    refusal::{Miss, Pause, Refusal},
    secret::Handle,
    sessions::ReaderNotes,
    users::{self, Users},
};

/// Of handles, and apart from them of sessions that have connected or ended.
const MAX_PER_USER: u64 = 64;
const ENDED_SESSION_TTL_MS: u64 = 3_600_000;

pub struct Connections {
    pub(crate) realm: Arc<Realm>,
    pub(crate) assistants: Arc<Assistants>,
    pub(crate) users: Arc<Users>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) notes: Arc<ReaderNotes>,
    pub(crate) audit: Arc<Audit>,
}

/// What `connect_session` made, as its handle's entry and its session's both hold it.
struct Connection {
    binding: Binding,
    /// The assistant named the tab, so its session does not go on to another when this one has gone.
    is_chosen: bool,
}

impl Connection {
    fn parse(text: &str) -> Option<Self> {
        let [_, _, handle, is_chosen, schema] = text.splitn(5, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let binding =
            Binding { bearer: users::tab_in(text)?, handle: handle.parse().ok()?, schema: schema.into() };
        Some(Self { binding, is_chosen: is_chosen == "true" })
    }

    fn text(&self) -> String {
        let Binding { bearer, handle, schema } = &self.binding;
        format!("{} {} {handle} {} {schema}", bearer.tid, bearer.token, self.is_chosen)
    }
}

fn is_gone_for_good(refusal: &Refusal) -> bool {
    matches!(refusal, Refusal::AuthFailed | Refusal::Paused(Pause::Expired))
}

impl Connections {
    /// Finds the tab of a call, and gates the call.
    pub async fn admit(&self, assistant: &Assistant, handle: Option<Handle>) -> Result<Pass, Refusal> {
        let admitted = self.find_and_gate(assistant, handle).await;
        let guesses = &self.assistants.guesses;
        match (assistant.guess_key, &admitted) {
            (Some(key), Ok(pass)) if guesses.peek(&key) != Some(pass.located()) => {
                guesses.insert(key, pass.located())
            }
            (Some(key), Err(Refusal::NoTab(_) | Refusal::Paused(_) | Refusal::AuthFailed)) => {
                _ = guesses.remove(&key)
            }
            _ => {}
        }
        admitted
    }

    async fn find_and_gate(&self, assistant: &Assistant, handle: Option<Handle>) -> Result<Pass, Refusal> {
        if let Some(Connection { binding, is_chosen }) = self.connection(assistant, handle).await? {
            match self.gate(assistant, Located::from(&binding)).await {
                Ok(mut pass) => {
                    pass.schema = binding.schema;
                    return Ok(pass);
                }
                Err(Refusal::AuthFailed | Refusal::Paused(_)) if handle.is_none() && !is_chosen => {}
                Err(refusal) => return Err(refusal),
            }
        } else if handle.is_some() {
            return Err(Refusal::NoTab(Miss::HandleEnded));
        }
        self.admit_to(assistant, None).await
    }

    /// Gates a call to the tab with this id, or else to the only one.
    pub async fn admit_to(&self, assistant: &Assistant, tid: Option<Tid>) -> Result<Pass, Refusal> {
        let tab = match (tid, &assistant.tabs[..]) {
            (Some(tid), tabs) => {
                *tabs.iter().find(|tab| tab.tid == tid).ok_or(Refusal::NoTab(Miss::UnknownTab))?
            }
            (None, [only]) => *only,
            (None, _) => match Box::pin(self.open_tabs(assistant)).await?[..] {
                [] => return Err(Refusal::NoTab(Miss::NoneOpen)),
                [only] => only,
                _ => return Err(Refusal::NoTab(Miss::Several)),
            },
        };
        self.gate(assistant, tab.into()).await.map_err(|refusal| match tid {
            None if is_gone_for_good(&refusal) => Refusal::NoTab(Miss::NoneOpen),
            _ => refusal,
        })
    }

    async fn gate(&self, assistant: &Assistant, located: Located) -> Result<Pass, Refusal> {
        let mut pass = match assistant.early_gate.take(located.secret, located.reader) {
            Some(early_answer) => early_answer,
            None => Box::pin(self.calls.admit(located)).await,
        }?;
        pass.grant = Some((assistant.user, assistant.grant_id.clone()));
        Ok(pass)
    }

    /// The user's tabs that have a socket, or that calls are held for. So a reload makes no other tab the only one.
    pub async fn open_tabs(&self, assistant: &Assistant) -> Result<Vec<Bearer>, Refusal> {
        let look = async |tab: &Bearer| match self.calls.gate.admit_free(Located::from(*tab)).await {
            Ok(_) => Ok(Some(*tab)),
            Err(refusal) if is_gone_for_good(&refusal) => {
                // Otherwise it is only looked at again.
                let _ = self.users.forget_tab(assistant.user, *tab).await;
                Ok(None)
            }
            Err(Refusal::Paused(_)) => Ok(None),
            Err(refusal) => Err(refusal),
        };
        Ok(try_join_all(assistant.tabs.iter().map(look)).await?.into_iter().flatten().collect())
    }

    /// That of the handle, or else of the request's session.
    async fn connection(
        &self,
        assistant: &Assistant,
        handle: Option<Handle>,
    ) -> Result<Option<Connection>, Refusal> {
        let parse = |entry: &Option<String>| Connection::parse(entry.as_deref()?);
        let Some(handle) = handle else { return Ok(parse(&assistant.session_entry)) };
        let Ok(digest) = handle.digest() else { return Ok(None) };
        match &assistant.handle {
            Some((looked_up, entry)) if *looked_up == digest => Ok(parse(entry)),
            // A batch, or a tool that is no call, did not say its handle beforehand.
            _ => {
                let again = Box::pin(self.assistants.check_again(assistant, handle)).await?;
                Ok(again.handle.and_then(|(_, entry)| parse(&entry)))
            }
        }
    }

    async fn keep(
        &self,
        assistant: &Assistant,
        list: List,
        secret: Digest,
        connection: &Connection,
    ) -> Result<(), Refusal> {
        self.write(assistant, list, secret, &connection.text(), self.realm.settings().token_ttl_ms).await
    }

    async fn write(
        &self,
        assistant: &Assistant,
        list: List,
        secret: Digest,
        text: &str,
        ttl_ms: u64,
    ) -> Result<(), Refusal> {
        let name = &entry_name(&assistant.grant_id, secret);
        let write = EntryWrite { list, name, text, ttl_ms, cap: MAX_PER_USER, replacing: None };
        match self.realm.accounts.write_entry(self.realm.account(assistant.user), write).await? {
            EntryWritten::Blocked => Err(Refusal::AuthRequired),
            _ => Ok(()),
        }
    }

    async fn drop_entry(&self, assistant: &Assistant, list: List, secret: Digest) -> Result<(), StoreError> {
        let name = entry_name(&assistant.grant_id, secret);
        self.realm.accounts.drop_entry(self.realm.account(assistant.user), list, &name, None).await
    }

    /// Makes `handle` one of the tab that `pass` led to, and binds the request's session to it if there is one.
    pub async fn connect(
        &self,
        assistant: &Assistant,
        pass: &Pass,
        is_chosen: bool,
        handle: &str,
        schema: String,
        notes: &str,
    ) -> Result<(), Refusal> {
        let (tid, handle) = (pass.tid(), Digest::of(handle));
        let bearer = Bearer { tid, token: pass.located().secret.digest() };
        let connection = Connection { binding: Binding { bearer, handle, schema }, is_chosen };
        self.notes.write(tid, handle, notes).await?;
        self.keep(assistant, List::Handles, handle, &connection).await?;
        if let Some(session) = assistant.visit.session {
            self.keep(assistant, List::Sessions, session.digest, &connection).await?;
        }
        self.record(assistant, tid, pass.caller.as_ref(), "connect");
        Ok(())
    }

    /// Ends the handle, or else the session's, and the session's binding if it has that handle.
    pub async fn disconnect(&self, assistant: &Assistant, handle: Option<Handle>) -> Result<(), Refusal> {
        let Some(Connection { binding, .. }) = self.connection(assistant, handle).await? else {
            return Ok(());
        };
        let of_session = self.connection(assistant, None).await?;
        if let Some(session) = assistant.visit.session
            && of_session.is_some_and(|connection| connection.binding.handle == binding.handle)
        {
            self.drop_entry(assistant, List::Sessions, session.digest).await?;
        }
        self.drop_entry(assistant, List::Handles, binding.handle).await?;
        let caller = |_: &str| assistant.caller(Some(binding.handle));
        let caller = self.calls.announce_leaving(Located::from(&binding), caller).await;
        self.record(assistant, binding.bearer.tid, Some(&caller), "disconnect");
        Ok(())
    }

    /// As its client asks with DELETE.
    pub async fn end_session(&self, assistant: &Assistant) -> Result<(), Refusal> {
        let session = assistant.visit.session.ok_or(Refusal::SessionNotFound)?;
        self.write(assistant, List::Sessions, session.digest, ENDED, ENDED_SESSION_TTL_MS).await
    }

    /// Remembers that a connection has now been shown this schema. If it was last shown another, returns both.
    /// If the store fails, the notice is just given again.
    pub async fn note_schema(
        &self,
        assistant: &Assistant,
        handle: Option<Handle>,
        pass: &Pass,
        now: String,
    ) -> Option<(String, String)> {
        if pass.reader().is_none() || pass.schema == now {
            return None;
        }
        let mut connection = self.connection(assistant, handle).await.ok()??;
        let (list, secret) = match handle {
            Some(_) => (List::Handles, connection.binding.handle),
            None => (List::Sessions, assistant.visit.session?.digest),
        };
        connection.binding.schema.clone_from(&now);
        let _ = self.keep(assistant, list, secret, &connection).await;
        Some((pass.schema.clone(), now))
    }

    fn record(&self, assistant: &Assistant, tid: Tid, caller: Option<&Caller>, event: &str) {
        self.audit
            .record(Subject { tid: Some(tid), uid: Some(assistant.uid()), caller }, event, |detail| detail);
    }
}
