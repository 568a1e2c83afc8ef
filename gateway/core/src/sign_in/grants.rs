//! Makes, lists and ends grants.

use std::{net::IpAddr, sync::Arc};

use futures_util::future::{join_all, try_join_all};
use lapgate_store::{
    Digest, Entry, EntryWrite, EntryWritten, IndexedUser, List, StoreError, UserIndex, Wanted,
};

use super::{
    grant::{ClientInfo, GRANT_TTL_MS, Grant, Keys, MAX_GRANTS_PER_USER, Scope, key_of},
    secrets::OAuthSecret,
};
use crate::{
    allocations::{Allocations, Payer},
    audit::{Audit, Subject},
    caller::Caller,
    calls::{Calls, Located},
    clock::now_ms,
    realm::Realm,
    refusal::Refusal,
    users::{self, Users},
};

const CODE_TTL_MS: u64 = 60_000;
const SPARE_CODES: u64 = 4;
pub const ISSUER_HAS_GRANTS: &str =
    "this realm's grants belong to its signIn.issuer; revoke them there, or block the user";

pub struct Grants {
    pub(crate) realm: Arc<Realm>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) users: Arc<Users>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) audit: Arc<Audit>,
}

/// What a person is asked to allow.
pub struct Consent<'a> {
    pub uid: &'a str,
    pub address: IpAddr,
    pub client: &'a ClientInfo,
    pub scope: Scope,
    pub redirect_uri: &'a str,
    pub code_challenge: &'a str,
}

pub struct ListedGrant {
    pub id: String,
    pub grant: Grant,
    pub expires_at: u64,
}

#[derive(Clone, Copy)]
pub enum RevokedBy {
    Person(IpAddr),
    Client(IpAddr),
    /// A code or a refresh token came again, from this address.
    Reuse(IpAddr),
    Admin,
    Block,
    Ceiling,
}

/// A grant as it was read, with what a write needs to replace just that.
pub(super) struct Read {
    pub grant: Grant,
    pub text: String,
    pub now: u64,
}

fn listed(Entry { name, text, expires_at }: Entry) -> Option<ListedGrant> {
    Some(ListedGrant { id: name, grant: Grant::parse(&text)?, expires_at })
}

impl Grants {
    /// Spares a blocked person a question whose answer cannot count.
    pub async fn check_may_consent(&self, consent: &Consent<'_>) -> Result<(), Refusal> {
        self.users.check_not_blocked(consent.uid).await.inspect_err(|refusal| {
            let caller = Caller::new(Some(consent.address), consent.client.program(None));
            let subject = Subject::of_user(consent.uid, &caller);
            self.audit.record_refusal(consent.address, subject, refusal, |detail| {
                detail.value("endpoint", "consent")
            });
        })
    }

    /// Makes the grant that the person has allowed, and returns its code.
    pub async fn allow(&self, consent: &Consent<'_>) -> Result<String, Refusal> {
        self.allocations.pay(Payer::Consenting(consent.uid)).await?;
        let code = OAuthSecret::new_code(Digest::of(consent.uid));
        let keys = Keys {
            code: key_of(code.digest_with(consent.code_challenge)),
            redirect_uri: key_of(Digest::of(consent.redirect_uri)),
            ..Keys::default()
        };
        let grant = Grant {
            uid: consent.uid.into(),
            client: consent.client.clone(),
            scope: consent.scope,
            created_at: now_ms(),
            renewed_at: now_ms(),
            keys: Some(keys),
        };
        self.write(&code.grant_id(), &grant, None).await?;
        self.audit_consent(consent, Some(&code.grant_id()));
        Ok(code.text())
    }

    pub fn deny(&self, consent: &Consent<'_>) {
        self.audit_consent(consent, None);
    }

    fn audit_consent(&self, consent: &Consent<'_>, grant: Option<&str>) {
        let caller = Caller::new(Some(consent.address), consent.client.program(grant));
        self.audit.record(Subject::of_user(consent.uid, &caller), "consent", |detail| {
            detail
                .value("decision", if grant.is_some() { "allow" } else { "deny" })
                .value("scope", consent.scope.as_str())
                .value("host", &consent.client.host)
        });
    }

    pub(super) async fn read(&self, user: Digest, id: &str) -> Result<Option<Read>, StoreError> {
        let wanted = Wanted { grant: id, ..Wanted::default() };
        let account = self.realm.accounts.read_account(self.realm.account(user), wanted).await?;
        Ok(account.grant.and_then(|text| Some(Read { grant: Grant::parse(&text)?, text, now: account.now })))
    }

    /// False if the stored grant is no longer the one in `replacing`.
    pub(super) async fn write(
        &self,
        id: &str,
        grant: &Grant,
        replacing: Option<&str>,
    ) -> Result<bool, Refusal> {
        let (accounts, account) = (&self.realm.accounts, self.realm.account(Digest::of(&grant.uid)));
        accounts.index_user(account, UserIndex::WithGrants, GRANT_TTL_MS).await?;
        // A code that is never redeemed should cost no grant its place.
        let (ttl_ms, cap) = if grant.keys.as_ref().is_some_and(Keys::awaits_redemption) {
            (CODE_TTL_MS, MAX_GRANTS_PER_USER + SPARE_CODES)
        } else {
            (GRANT_TTL_MS, MAX_GRANTS_PER_USER)
        };
        let write = EntryWrite { list: List::Grants, name: id, text: &grant.text(), ttl_ms, cap, replacing };
        let made_way = match accounts.write_entry(account, write).await? {
            EntryWritten::Done(made_way) => made_way,
            EntryWritten::Changed => return Ok(false),
            EntryWritten::Blocked => return Err(Refusal::Blocked),
        };
        self.after_all_end(made_way, RevokedBy::Ceiling).await;
        Ok(true)
    }

    /// The oldest first.
    pub async fn of_user(&self, user: Digest) -> Result<Vec<ListedGrant>, StoreError> {
        let entries = self.realm.accounts.list_entries(self.realm.account(user), List::Grants).await?;
        let mut grants: Vec<_> = entries.into_iter().filter_map(listed).collect();
        grants.sort_by_key(|listed| listed.grant.created_at);
        Ok(grants)
    }

    /// The grants of `size` users, and where the next page starts if this one was full.
    pub async fn page(
        &self,
        after: Option<IndexedUser>,
        size: usize,
    ) -> Result<(Vec<ListedGrant>, Option<IndexedUser>), StoreError> {
        let users =
            self.realm.accounts.list_users(self.realm.name(), UserIndex::WithGrants, after, size).await?;
        let grants = try_join_all(users.iter().map(|indexed| self.of_user(indexed.user))).await?;
        Ok((grants.into_iter().flatten().collect(), users.get(size - 1).copied()))
    }

    /// Whether a grant that is ended here stays ended. An issuer would just give its client another token.
    pub fn are_revocable(&self) -> bool {
        !self.realm.settings().sign_in.as_ref().is_some_and(|sign_in| sign_in.has_issuer)
    }

    /// False if there was none to end.
    pub async fn revoke(&self, uid: &str, id: &str, by: RevokedBy) -> Result<bool, StoreError> {
        let grant = self.read(Digest::of(uid), id).await?.map(|read| read.grant);
        self.end(Digest::of(uid), id, grant.as_ref(), by).await?;
        Ok(grant.is_some())
    }

    /// Returns how many it ended.
    pub async fn revoke_all(&self, uid: &str, by: RevokedBy) -> Result<u32, StoreError> {
        let grants = self.of_user(Digest::of(uid)).await?;
        try_join_all(
            grants.iter().map(|listed| self.end(Digest::of(uid), &listed.id, Some(&listed.grant), by)),
        )
        .await?;
        Ok(grants.len() as u32)
    }

    /// It writes even with no `grant`: this may be the retry of a revoke that no Redis replica confirmed.
    pub(super) async fn end(
        &self,
        user: Digest,
        id: &str,
        grant: Option<&Grant>,
        by: RevokedBy,
    ) -> Result<(), StoreError> {
        self.realm.accounts.drop_entry(self.realm.account(user), List::Grants, id, None).await?;
        if let Some(grant) = grant {
            self.after_end(id, grant, by).await;
        }
        Ok(())
    }

    /// For grants that another write has taken with it.
    pub(super) async fn after_all_end(&self, ended: Vec<Entry>, by: RevokedBy) {
        for ListedGrant { id, grant, .. } in ended.into_iter().filter_map(listed) {
            self.after_end(&id, &grant, by).await;
        }
    }

    /// Audits the end, and tells the user's tabs, so that they withdraw the grant's cards.
    async fn after_end(&self, id: &str, grant: &Grant, by: RevokedBy) {
        let (by, address) = match by {
            RevokedBy::Person(address) => ("person", Some(address)),
            RevokedBy::Client(address) => ("client", Some(address)),
            RevokedBy::Reuse(address) => ("reuse", Some(address)),
            RevokedBy::Admin => ("admin", None),
            RevokedBy::Block => ("block", None),
            RevokedBy::Ceiling => ("maxGrants", None),
        };
        let caller = Caller::new(address, grant.client.program(Some(id)));
        self.audit
            .record(Subject::of_user(&grant.uid, &caller), "grant-revoked", |detail| detail.value("by", by));

        let account = self.realm.account(Digest::of(&grant.uid));
        let entries = self.realm.accounts.list_entries(account, List::Tabs).await.unwrap_or_default();
        let tabs = entries.iter().filter_map(|entry| users::tab_in(&entry.text));
        join_all(tabs.map(|tab| self.calls.announce_leaving(Located::from(tab), |_| caller.revoked()))).await;
    }
}
