//! Lets a request's messages in: by a grant on the signed-in endpoint, and by the ledger on the open one.

use lapgate_core::{
    caller::plain_name,
    refusal::Refusal,
    sessions::{Need, NextCall, SessionId},
    sign_in::{Assistant, Credential, Visit},
};
use lapgate_mcp::{
    revision,
    server::Server,
    tools::{Tool, Work},
};
use lapgate_proto::jsonrpc::Message;

use super::{
    endpoint::Endpoint,
    pasted::Pasted,
    rejection::{Rejection, invalid_request},
};
use crate::{http::Head, principal};

pub enum Access {
    Pasted(Box<Pasted>),
    SignedIn(Box<Assistant>),
}

#[derive(Clone, Copy)]
pub enum Session {
    /// Revision 2026-07-28 has none.
    None,
    /// With the number of the revision that was agreed on.
    New(u8),
    Named(SessionId),
}

impl Session {
    pub fn id(self) -> Option<SessionId> {
        if let Self::Named(id) = self { Some(id) } else { None }
    }
}

/// A request that wants in.
#[derive(Clone, Copy)]
pub struct Entrance<'a> {
    pub endpoint: &'a Endpoint,
    pub head: &'a Head,
    /// `None` on the open endpoint.
    pub credential: Option<&'a Credential>,
}

impl Entrance<'_> {
    /// Also returns the id of a new session.
    pub async fn admit(
        self,
        session: Session,
        messages: &[Message<'_>],
        next_call: Option<NextCall>,
    ) -> Result<(Access, Option<String>), Rejection> {
        let admitted = match self.credential {
            Some(credential) => {
                Box::pin(self.admit_signed_in(credential, session, messages, next_call)).await?
            }
            None => self.admit_pasted(session, messages, next_call).await?,
        };
        if session.id().is_some() && messages.iter().any(|message| message.method == "initialize") {
            return Err(invalid_request("Server already initialized").into());
        }
        Ok(admitted)
    }

    pub async fn check_grant(
        self,
        credential: &Credential,
        session: Option<SessionId>,
        next_call: Option<NextCall>,
    ) -> Result<Assistant, Refusal> {
        let visit = Visit { address: self.head.address, credential: credential.clone(), session };
        self.endpoint.sign_in.assistants.check(visit, next_call).await
    }

    async fn admit_signed_in(
        self,
        credential: &Credential,
        session: Session,
        messages: &[Message<'_>],
        next_call: Option<NextCall>,
    ) -> Result<(Access, Option<String>), Refusal> {
        let assistants = &self.endpoint.sign_in.assistants;
        let assistant = self.check_grant(credential, session.id(), next_call).await?;
        for message in messages {
            match self.endpoint.server.tool_of(message) {
                Some(tool) if tool.acts() => assistants.check_may_act(&assistant)?,
                // Its gate charges it.
                Some(Tool { work: Work::Call(_), .. }) => {}
                _ => assistants.check_rate(&assistant)?,
            }
        }
        let new_id = match session {
            Session::New(revision) => Some(Box::pin(assistants.open_session(&assistant, revision)).await?),
            _ => None,
        };
        Ok((Access::SignedIn(Box::new(assistant)), new_id))
    }

    async fn admit_pasted(
        self,
        session: Session,
        messages: &[Message<'_>],
        next_call: Option<NextCall>,
    ) -> Result<(Access, Option<String>), Refusal> {
        let Endpoint { server, sessions, tool_calls, .. } = self.endpoint;
        let (client, user_agent) = (principal::mcp_client(self.head), principal::user_agent(self.head));
        let name = messages.first().and_then(revision::client_name).and_then(|name| plain_name(&name));
        let (mut resumed, mut new_id) = (None, None);
        match session {
            Session::None if client.token.is_some() => Box::pin(sessions.check_token(client)).await?,
            Session::None => {}
            Session::New(revision) => {
                new_id = Some(Box::pin(sessions.open(client, revision, name.as_deref())).await?)
            }
            Session::Named(id) => {
                let need = messages
                    .iter()
                    .map(|message| need_of(server, message))
                    .max()
                    .unwrap_or(Need::LiveSession);
                let session = resumed.insert(tool_calls.resume(client, id, need, next_call).await?);
                for _ in messages.iter().filter(|message| message.method != "tools/call") {
                    sessions.check_rate(&id)?;
                }
                tool_calls.demote_if_expired(session).await?;
            }
        }
        Ok((Access::Pasted(Box::new(Pasted { client, session: resumed, name, user_agent })), new_id))
    }
}

fn need_of(server: &Server, message: &Message<'_>) -> Need {
    match server.tool_of(message) {
        Some(tool) if tool.work == Work::Connect => Need::Rescue,
        _ if message.method == "tools/call" || message.id.is_none() => Need::IssuedId,
        _ => Need::LiveSession,
    }
}
