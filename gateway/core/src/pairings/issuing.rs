//! Mint and claim: the two ways to get a token.

use std::{net::IpAddr, sync::Arc};

use lapgate_store::{
    Bearer, Digest, Limits, NewPairing, Remark, Reservation, Roster, Rotation, Status, StoreError, Tid,
    UNPAIRED_TTL_MS,
};

use super::{
    directory::{Directory, Found},
    revoking::Revoker,
    vacancies::Vacancies,
};
use crate::{
    allocations::{Allocations, Payer},
    audit::{Audit, Subject},
    caller::Caller,
    principal::{Person, User},
    quotas::Quotas,
    realm::Realm,
    refusal::Refusal,
    secret::Token,
    secret_index::SecretIndex,
    users::Users,
};

/// How often a mint frees a place, which another mint may take first.
const MAX_FREES: usize = 4;
/// The least time that a claim's socket is given, however short the grace.
const MIN_SOCKET_DUE_MS: u64 = 10_000;

const USER_FULL: Refusal = Refusal::PairingCapacity("this user has maxPairingsPerUser pairings; revoke one");
const REALM_FULL: Refusal = Refusal::PairingCapacity("the app has maxPairings pairings");

pub struct Issuer {
    pub(crate) realm: Arc<Realm>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) allocations: Arc<Allocations>,
    pub(crate) secrets: Arc<SecretIndex>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) revoker: Arc<Revoker>,
    pub(crate) users: Arc<Users>,
    pub(crate) vacancies: Vacancies,
    pub(crate) audit: Arc<Audit>,
}

#[derive(PartialEq)]
enum Places {
    Reserved,
    RealmFull,
    UserFull,
    StaleLimits,
}

pub struct Issued {
    pub token: String,
    pub tid: Tid,
    pub expires_at: u64,
}

impl Issuer {
    /// Makes a pairing. `origin` is the gateway's own, as the page reached it.
    pub async fn mint(&self, person: &Person, origin: &str) -> Result<Issued, Refusal> {
        let uid = person.uid();
        let payer = match uid {
            Some(uid) => Payer::User(uid),
            None if self.realm.settings().allow_anonymous => Payer::Address(person.address),
            None => return Err(Refusal::AuthRequired),
        };
        self.allocations.pay(payer).await?;
        if let Some(uid) = uid {
            self.users.check_not_blocked(uid).await?;
        }
        self.create(person, origin).await
    }

    /// As [`Self::mint`], for an administrator's trial, which needs no identity and pays nothing.
    pub async fn mint_probe(&self, address: IpAddr) -> Result<Issued, Refusal> {
        self.create(&Person { address, user: None }, "admin").await
    }

    async fn create(&self, person: &Person, origin: &str) -> Result<Issued, Refusal> {
        let (settings, uid) = (self.realm.settings(), person.uid());
        let (tid, token) = (Tid::new_v4(), Token::generate());
        let unpaired_ttl_ms = UNPAIRED_TTL_MS.min(settings.token_ttl_ms);
        self.reserve_places(tid, uid, unpaired_ttl_ms).await?;
        let new = NewPairing {
            token: Digest::of(&token),
            token_ttl_ms: settings.token_ttl_ms,
            origin,
            uid,
            owner_only: person.user.as_ref().is_some_and(|user| user.on_socket),
        };
        let (expires_at, ()) = tokio::try_join!(
            self.realm.store.create_pairing(self.realm.key(tid), &new),
            self.secrets.add(tid, new.token, unpaired_ttl_ms),
        )?;
        if let Some(User { tier: Some(tier), .. }) = &person.user {
            self.realm.remarks.write_remark(self.realm.key(tid), Remark::Tier, tier).await?;
        }
        self.audit_issue("mint", person, tid, origin);
        Ok(Issued { token, tid, expires_at })
    }

    /// Takes a place on the realm's roster, and one on the user's if there is a user: both or neither.
    async fn reserve_places(&self, tid: Tid, uid: Option<&str>, ttl_ms: u64) -> Result<(), Refusal> {
        let mut frees_left = MAX_FREES;
        loop {
            let reserve = |limits| self.reserve_under(limits, tid, uid, ttl_ms);
            let places = self.quotas.under_current_limits(Places::StaleLimits, reserve).await?;
            match (places, uid) {
                (Places::Reserved, _) => return Ok(()),
                (Places::UserFull, Some(uid)) => {
                    if frees_left == 0 || !self.vacancies.free_for_user(uid).await? {
                        return Err(USER_FULL);
                    }
                }
                _ => {
                    if frees_left == 0 || !self.vacancies.free_in_realm(uid.is_some()).await? {
                        return Err(REALM_FULL);
                    }
                }
            }
            frees_left -= 1;
        }
    }

    /// The user's place comes first, so that a mint which fails never holds a place that anyone else could have had.
    async fn reserve_under(
        &self,
        limits: Arc<Limits>,
        tid: Tid,
        uid: Option<&str>,
        ttl_ms: u64,
    ) -> Result<Places, StoreError> {
        let (store, key) = (&self.realm.store, self.realm.key(tid));
        let user = uid.map(|uid| Roster::User(Digest::of(uid)));
        if let Some(user) = user
            && store.reserve_pairing(key, user, ttl_ms, Some(&limits)).await? != Reservation::Reserved
        {
            // Only the realm's slot can tell whether the limits are still current.
            self.quotas.refresh().await?;
            return Ok(if self.quotas.limits() == limits { Places::UserFull } else { Places::StaleLimits });
        }
        let in_realm = store.reserve_pairing(key, Roster::Realm, ttl_ms, Some(&limits)).await;
        if let Some(user) = user
            && !matches!(in_realm, Ok(Reservation::Reserved))
        {
            store.release_pairing(key, user).await?;
        }
        Ok(match in_realm? {
            Reservation::Reserved => Places::Reserved,
            Reservation::Full => Places::RealmFull,
            Reservation::StaleLimits => Places::StaleLimits,
        })
    }

    /// Keeps a pairing's places, and its token's index, for `ttl_ms`. False if a place has lapsed.
    pub(crate) async fn prolong(
        &self,
        bearer: Bearer,
        uid: Option<&str>,
        ttl_ms: u64,
    ) -> Result<bool, StoreError> {
        let key = self.realm.key(bearer.tid);
        for roster in Roster::all_of(uid) {
            if self.realm.store.reserve_pairing(key, roster, ttl_ms, None).await? != Reservation::Reserved {
                return Ok(false);
            }
        }
        self.secrets.add(bearer.tid, bearer.token, ttl_ms).await?;
        Ok(true)
    }

    /// Replaces the token of the person's own pairing, whose tab has left.
    pub async fn claim(&self, person: &Person, tid: Tid, origin: &str) -> Result<Issued, Refusal> {
        let Found { pairing, .. } = self.directory.own(person, tid).await?;
        let Some(old) = pairing.token else { return Err(Refusal::NotYours) };
        if pairing.origin != origin
            || pairing.status != Status::PendingResume
            || pairing.expires_at <= pairing.now
        {
            return Err(Refusal::NotYours);
        }
        let token = Token::generate();
        let (new, token_ttl_ms) = (Digest::of(&token), self.realm.settings().token_ttl_ms);
        if !self.prolong(Bearer { tid, token: new }, person.uid(), token_ttl_ms).await? {
            return Err(Refusal::NotYours);
        }
        if let Some(user) = &person.user {
            let tier = user.tier.as_deref().unwrap_or_default();
            self.realm.remarks.write_remark(self.realm.key(tid), Remark::Tier, tier).await?;
        }
        let socket_due_ms = self.realm.grace_for_leaving().ms.max(MIN_SOCKET_DUE_MS);
        let rotation = Rotation { old, new, token_ttl_ms, socket_due_ms };
        let Some(rotated) = self.realm.store.rotate_token(self.realm.key(tid), rotation).await? else {
            self.secrets.forget(&[new]).await?;
            return Err(Refusal::NotYours);
        };
        // The claim has happened; what this fails to free expires by itself.
        let _ = self.revoker.retire(Bearer { tid, token: old }, rotated.ended_handles).await;
        self.audit_issue("claim", person, tid, origin);
        Ok(Issued { token, tid, expires_at: rotated.expires_at })
    }

    fn audit_issue(&self, event: &str, person: &Person, tid: Tid, origin: &str) {
        let subject =
            Subject { tid: Some(tid), uid: person.uid(), caller: Some(&Caller::at(person.address)) };
        self.audit.record(subject, event, |detail| detail.value("origin", origin));
    }
}
