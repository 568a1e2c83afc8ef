//! Mint and claim: the two ways to get a token.

use lapgate_store::{
    Bearer, NewPairing, Pairing, Reservation, Roster, Rotation, Status, StoreError, Tid, UNPAIRED_TTL_MS,
};

use crate::{gateway::Scope, identity::User, refusal::Refusal, secret::TOKEN};

/// How many of a user's pairings are searched for one that can make way.
const SEARCHED_PAIRINGS: usize = 32;
/// The least time that a claim's socket is given, however short the grace.
const MIN_SOCKET_DUE_MS: u64 = 10_000;

pub struct Issued {
    pub token: String,
    pub tid: Tid,
    pub expires_at: u64,
}

impl Scope {
    pub async fn mint(self, user: Option<&User>, origin: &str) -> Result<Issued, Refusal> {
        let (tid, uid, (token, digest)) =
            (Tid::new_v4(), user.map(|user| user.uid.as_str()), TOKEN.generate());
        let token_ttl_ms = self.realm.config.token_ttl_ms.get();
        let unpaired_ttl_ms = UNPAIRED_TTL_MS.min(token_ttl_ms);
        self.reserve_places(tid, uid, unpaired_ttl_ms).await?;
        let owner_only = user.is_some_and(|user| user.on_socket);
        let new = NewPairing { token: digest, token_ttl_ms, origin, uid, owner_only };
        let store = self.store();
        let (expires_at, ()) = tokio::try_join!(
            store.create_pairing(self.key(tid), &new),
            store.index_secret(self.key(tid), digest, unpaired_ttl_ms)
        )?;
        Ok(Issued { token, tid, expires_at })
    }

    async fn reserve_places(self, tid: Tid, uid: Option<&str>, ttl_ms: u64) -> Result<(), Refusal> {
        let reserve = async |roster| -> Result<bool, StoreError> {
            let attempt = |limits: std::sync::Arc<_>| async move {
                self.store().reserve_pairing(self.key(tid), roster, ttl_ms, Some(&limits)).await
            };
            Ok(self.under_current_limits(Reservation::StaleLimits, attempt).await? == Reservation::Reserved)
        };
        let own_roster = Roster::all_of(uid).find(|roster| *roster != Roster::Realm);
        if let Some((uid, roster)) = uid.zip(own_roster)
            && !(reserve(roster).await? || self.make_room(uid).await? && reserve(roster).await?)
        {
            return Err(Refusal::PairingCapacity("this user has maxPairingsPerUser pairings; revoke one"));
        }
        if reserve(Roster::Realm).await? {
            return Ok(());
        }
        if let Some(roster) = own_roster {
            self.store().release_pairing(self.key(tid), roster).await?;
        }
        Err(Refusal::PairingCapacity("the app has maxPairings pairings"))
    }

    /// Ends the user's oldest pairing whose tab is long gone, so that closed tabs never lock them out.
    async fn make_room(self, uid: &str) -> Result<bool, StoreError> {
        for tid in self.tids_of(uid, SEARCHED_PAIRINGS).await? {
            let is_spent =
                |pairing: &Pairing| pairing.is_lapsed() || !pairing.is_alive(self.realm.sliding_ms());
            if let Some(pairing) = self.read_settled(tid).await?.filter(is_spent) {
                self.revoke(tid, pairing, Some("maxPairingsPerUser")).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Keeps a pairing's places, and its token's index, for `ttl_ms`. False if a place has lapsed.
    pub async fn prolong(self, bearer: Bearer, uid: Option<&str>, ttl_ms: u64) -> Result<bool, StoreError> {
        let (store, key) = (self.store(), self.key(bearer.tid));
        for roster in Roster::all_of(uid) {
            if store.reserve_pairing(key, roster, ttl_ms, None).await? != Reservation::Reserved {
                return Ok(false);
            }
        }
        store.index_secret(key, bearer.token, ttl_ms).await.map(|()| true)
    }

    /// Replaces the token of a pairing whose tab has left.
    pub async fn claim(self, tid: Tid, pairing: &Pairing) -> Result<Issued, Refusal> {
        let is_claimable = pairing.status == Status::PendingResume && pairing.expires_at > pairing.now;
        let old = pairing.token.filter(|_| is_claimable).ok_or(Refusal::NotYours)?;
        let ((token, new), token_ttl_ms) = (TOKEN.generate(), self.realm.config.token_ttl_ms.get());
        if !self.prolong(Bearer { tid, token: new }, pairing.uid.as_deref(), token_ttl_ms).await? {
            return Err(Refusal::NotYours);
        }
        let socket_due_ms = self.realm.grace_for_leaving().ms.max(MIN_SOCKET_DUE_MS);
        let rotation = Rotation { old, new, token_ttl_ms, socket_due_ms };
        let Some(rotated) = self.store().rotate_token(self.key(tid), rotation).await? else {
            self.forget_secrets([new]).await?;
            return Err(Refusal::NotYours);
        };
        // The claim has happened; what this fails to free expires by itself.
        let _ = self.retire(Bearer { tid, token: old }, rotated.ended_handles).await;
        Ok(Issued { token, tid, expires_at: rotated.expires_at })
    }
}
