//! Checks a signed-in request against its user's account. No answer is cached, so a revocation holds at once.

use std::{net::IpAddr, sync::Arc};

use lapgate_proto::quota::Rate;
use lapgate_store::{Account, Bearer, Digest, Wanted};
use quick_cache::sync::Cache;

use super::{
    grant::{ClientInfo, Grant, Scope, key_of},
    grants::Grants,
    secrets::OAuthSecret,
};
use crate::{
    allocations::{Allocations, Payer},
    audit::{Audit, Subject},
    caller::{Caller, Program, fingerprint},
    calls::{EarlyGate, Gate, Located},
    keyring::Keyring,
    limiter::Limiter,
    realm::Realm,
    refusal::Refusal,
    secret::Handle,
    sessions::{NextCall, SessionId},
    users,
};

/// The entry of a session that its client has ended.
pub(super) const ENDED: &str = "ended";

/// The hashes of a request's credential, session id and handle. Calls that share them go to the same tab.
pub(crate) type GuessKey = (Digest, Option<Digest>, Option<Digest>);

pub struct Assistants {
    pub(crate) realm: Arc<Realm>,
    pub(crate) grants: Arc<Grants>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) keyring: Arc<Keyring>,
    pub(crate) audit: Arc<Audit>,
    pub(crate) guesses: Cache<GuessKey, Located>,
    /// By user, at [`Self::REQUEST_RATE`].
    pub(crate) requests: Limiter<Digest>,
}

#[derive(Clone)]
pub enum Credential {
    /// What may be an access token of ours.
    Own(OAuthSecret),
    Vouched(Arc<Vouched>),
}

/// What the realm's issuer says in a token whose signature, audience and expiry the door has checked.
pub struct Vouched {
    pub uid: String,
    pub client: ClientInfo,
    pub scope: Scope,
}

/// One request to the signed-in endpoint.
#[derive(Clone)]
pub struct Visit {
    pub address: IpAddr,
    pub credential: Credential,
    /// It is no secret here, and only tells a grant's conversations apart.
    pub session: Option<SessionId>,
}

/// A visit whose grant was good a moment ago, with what its account then held.
pub struct Assistant {
    pub(super) visit: Visit,
    pub(super) user: Digest,
    pub(super) grant_id: String,
    pub(super) grant: Grant,
    /// The handle that was looked up, and its entry.
    pub(super) handle: Option<(Digest, Option<String>)>,
    pub(super) session_entry: Option<String>,
    /// Left empty where a handle names the tab.
    pub(super) tabs: Vec<Bearer>,
    pub(super) guess_key: Option<GuessKey>,
    pub(super) early_gate: EarlyGate,
}

impl Credential {
    fn vouched_uid(&self) -> Option<&str> {
        if let Self::Vouched(vouched) = self { Some(&vouched.uid) } else { None }
    }

    /// Its user, its grant's id, and a hash that stands for it.
    fn names(&self) -> (Digest, String, Digest) {
        match self {
            Self::Own(secret) => (secret.user, secret.grant_id(), secret.digest()),
            Self::Vouched(vouched) => {
                let user = Digest::of(&vouched.uid);
                let about = [&user.0, vouched.scope.as_str().as_bytes(), b"\n", vouched.client.id.as_bytes()];
                let hash = Digest::of(about.concat());
                (user, fingerprint(hash), hash)
            }
        }
    }
}

/// A handle's or a session's entry is named by its grant too, so no other grant finds it.
pub(super) fn entry_name(grant_id: &str, secret: Digest) -> String {
    key_of(Digest::of([grant_id.as_bytes(), &secret.0].concat()))
}

impl Assistant {
    pub fn uid(&self) -> &str {
        &self.grant.uid
    }

    pub fn address(&self) -> IpAddr {
        self.visit.address
    }

    /// For one call. `connection` is the hash of its handle.
    pub fn caller(&self, connection: Option<Digest>) -> Caller {
        let session = self.visit.session.map(|session| session.digest);
        let program = Program { session, connection, ..self.grant.client.program(Some(&self.grant_id)) };
        Caller::of_call(self.visit.address, program)
    }
}

impl Assistants {
    /// For requests that `callRate` does not cover.
    pub(crate) const REQUEST_RATE: Rate = Rate::per_second(200);
    pub(crate) const CACHED_GUESSES: usize = 20_000;

    /// Checks the visit's grant, and meanwhile gates the call that it is about to make.
    pub async fn check(&self, visit: Visit, next_call: Option<NextCall>) -> Result<Assistant, Refusal> {
        let handle = match next_call {
            Some(NextCall::ByHandle(handle)) => Some(handle),
            _ => None,
        };
        self.check_with(visit, handle, next_call.is_some()).await
    }

    async fn check_with(
        &self,
        visit: Visit,
        handle: Option<Handle>,
        is_call: bool,
    ) -> Result<Assistant, Refusal> {
        let (user, grant_id, credential) = visit.credential.names();
        let session = visit.session.map(|session| session.digest);
        let handle = handle.and_then(|handle| handle.digest().ok());
        let [handle_name, session_name] = [handle, session]
            .map(|secret| secret.map(|secret| entry_name(&grant_id, secret)).unwrap_or_default());
        let wanted =
            Wanted { grant: &grant_id, handle: &handle_name, session: &session_name, tabs: handle.is_none() };

        let guess_key = is_call.then_some((credential, session, handle));
        let guess = guess_key.and_then(|key| self.guesses.get(&key));
        let (account, early_gate) = tokio::join!(
            self.realm.accounts.read_account(self.realm.account(user), wanted),
            EarlyGate::ask(&self.gate, guess),
        );
        let account = account?;
        let grant = self.grant_in(&account, &visit, &grant_id, credential).await.inspect_err(|refusal| {
            guess_key.inspect(|key| _ = self.guesses.remove(key));
            // The ids are the token's own word, but tie the line to the one about its grant's end.
            let program = Program { grant: Some(&grant_id), ..Program::default() };
            let (caller, uid) = (Caller::new(Some(visit.address), program), visit.credential.vouched_uid());
            self.record_refusal(visit.address, Subject { tid: None, uid, caller: Some(&caller) }, refusal);
        })?;
        if account.session.as_deref() == Some(ENDED) {
            return Err(Refusal::SessionNotFound);
        }
        Ok(Assistant {
            visit,
            user,
            grant_id,
            grant,
            handle: handle.map(|handle| (handle, account.handle)),
            session_entry: account.session,
            tabs: account.tabs.iter().filter_map(|text| users::tab_in(text)).collect(),
            guess_key,
            early_gate,
        })
    }

    async fn grant_in(
        &self,
        account: &Account,
        visit: &Visit,
        id: &str,
        hash: Digest,
    ) -> Result<Grant, Refusal> {
        let allows = |client: &ClientInfo| self.realm.settings().allows_client(&client.id);
        let stored = account.grant.as_deref().and_then(Grant::parse);
        match (&visit.credential, stored) {
            (Credential::Own(_), Some(grant))
                if grant.access_expiry(hash) > Some(account.now) && allows(&grant.client) =>
            {
                Ok(grant)
            }
            (Credential::Own(_), _) => Err(Refusal::AuthFailed),
            // This and a block are no 401, after which the client would only fetch another token.
            (Credential::Vouched(vouched), _) if !allows(&vouched.client) => Err(Refusal::ClientNotAllowed),
            (Credential::Vouched(_), Some(grant)) => Ok(grant),
            (Credential::Vouched(vouched), None) => Box::pin(self.note_grant(id, vouched, account.now)).await,
        }
    }

    /// Keeps a record of an issuer's grant, so that its user's tabs and the admin API can list it. A blocked
    /// user has none, and is refused here.
    async fn note_grant(
        &self,
        id: &str,
        Vouched { uid, client, scope }: &Vouched,
        now: u64,
    ) -> Result<Grant, Refusal> {
        let grant = Grant {
            uid: uid.clone(),
            client: client.clone(),
            scope: *scope,
            created_at: now,
            renewed_at: now,
            keys: None,
        };
        self.grants.write(id, &grant, None).await?;
        Ok(grant)
    }

    /// Checks the grant once more, with this handle.
    pub(super) async fn check_again(
        &self,
        assistant: &Assistant,
        handle: Handle,
    ) -> Result<Assistant, Refusal> {
        self.check_with(assistant.visit.clone(), Some(handle), false).await.map_err(|refusal| match refusal {
            Refusal::AuthFailed | Refusal::Blocked | Refusal::ClientNotAllowed => Refusal::AuthRequired,
            refusal => refusal,
        })
    }

    pub fn check_may_act(&self, assistant: &Assistant) -> Result<(), Refusal> {
        if assistant.grant.scope == Scope::Act {
            return Ok(());
        }
        self.audit_refusal(assistant.address(), Some(assistant), &Refusal::InsufficientScope);
        Err(Refusal::InsufficientScope)
    }

    /// Charges one request that is not a call to a tab.
    pub fn check_rate(&self, assistant: &Assistant) -> Result<(), Refusal> {
        self.requests.check(&assistant.user)
    }

    /// Returns the new session's id, which carries `revision`. Nothing is stored until it connects or ends.
    pub async fn open_session(&self, assistant: &Assistant, revision: u8) -> Result<String, Refusal> {
        let paid = self.allocations.pay(Payer::Initializing(assistant.uid())).await;
        paid.inspect_err(|refusal| self.audit_refusal(assistant.address(), Some(assistant), refusal))?;
        // With no time for a rescue, the id is worth nothing on the open endpoint.
        Ok(SessionId::issue(&self.keyring, self.realm.name(), revision, 0))
    }

    pub fn audit_refusal(&self, address: IpAddr, assistant: Option<&Assistant>, refusal: &Refusal) {
        let caller = assistant.map(|assistant| assistant.caller(None));
        let subject = Subject { tid: None, uid: assistant.map(Assistant::uid), caller: caller.as_ref() };
        self.record_refusal(address, subject, refusal);
    }

    fn record_refusal(&self, address: IpAddr, subject: Subject<'_>, refusal: &Refusal) {
        self.audit.record_refusal(address, subject, refusal, |detail| {
            detail.value("endpoint", format!("{}/me", self.realm.settings().mcp_path))
        });
    }
}
