//! Finds and lists pairings: a person's own, or for an administrator anyone's.

use std::sync::Arc;

use futures_util::future::try_join_all;
use lapgate_store::{Digest, Pairing, PairingRemarks, Roster, RosterEntry, Status, StoreError, Tid};

use crate::{owners::Owners, principal::Person, realm::Realm, refusal::Refusal};

const MAX_LISTED: usize = 1000;

pub struct Directory {
    pub(crate) realm: Arc<Realm>,
    pub(crate) owners: Arc<Owners>,
}

pub struct Found {
    pub tid: Tid,
    pub pairing: Pairing,
}

impl Directory {
    /// An anonymous pairing belongs to any anonymous person who knows its tid.
    pub async fn own(&self, person: &Person, tid: Tid) -> Result<Found, Refusal> {
        match self.owners.read_settled(tid).await? {
            Some(pairing) if pairing.uid.as_deref() == person.uid() => Ok(Found { tid, pairing }),
            _ => Err(Refusal::NotYours),
        }
    }

    /// Those of `tids` that the person could claim.
    pub async fn resumable(&self, person: &Person, tids: &[Tid]) -> Result<Vec<Found>, StoreError> {
        self.own_among(person, tids, &[Status::PendingResume]).await
    }

    /// The person's pairings that an assistant has used or that they could claim, oldest first.
    pub async fn in_use(&self, person: &Person) -> Result<Vec<Found>, StoreError> {
        let Some(uid) = person.uid() else { return Ok(Vec::new()) };
        let entries = self.page_of_user(uid, None, MAX_LISTED).await?;
        let tids: Vec<_> = entries.iter().map(|entry| entry.tid).collect();
        let mut found = self.own_among(person, &tids, &[Status::Active, Status::PendingResume]).await?;
        found.sort_by_key(|found| found.pairing.created_at);
        Ok(found)
    }

    async fn own_among(
        &self,
        person: &Person,
        tids: &[Tid],
        statuses: &[Status],
    ) -> Result<Vec<Found>, StoreError> {
        let pairings = try_join_all(tids.iter().map(|tid| self.owners.read_settled(*tid))).await?;
        let mut found = Vec::new();
        for (&tid, pairing) in tids.iter().zip(pairings) {
            if let Some(pairing) = pairing
                && pairing.uid.as_deref() == person.uid()
                && statuses.contains(&pairing.status)
                && pairing.expires_at > pairing.now
            {
                found.push(Found { tid, pairing });
            }
        }
        Ok(found)
    }

    /// By expiry.
    pub(super) async fn page_of_user(
        &self,
        uid: &str,
        after: Option<RosterEntry>,
        size: usize,
    ) -> Result<Vec<RosterEntry>, StoreError> {
        self.realm.store.list_roster(self.realm.name(), Roster::User(Digest::of(uid)), after, size).await
    }

    /// The roster's pairings that are not revoked, by expiry, and where the next page starts if this one was full.
    pub async fn page(
        &self,
        roster: Roster,
        after: Option<RosterEntry>,
        size: usize,
    ) -> Result<(Vec<Found>, Option<RosterEntry>), StoreError> {
        let entries = self.realm.store.list_roster(self.realm.name(), roster, after, size).await?;
        let pairings = try_join_all(entries.iter().map(|entry| self.realm.read_pairing(entry.tid))).await?;
        let mut found = Vec::new();
        for (entry, pairing) in entries.iter().zip(pairings) {
            if let Some(pairing) = pairing
                && pairing.token.is_some()
            {
                found.push(Found { tid: entry.tid, pairing });
            }
        }
        let next = if entries.len() == size { entries.last().copied() } else { None };
        Ok((found, next))
    }

    /// With the reason in words for a tab that has no socket, even if none was stored.
    pub async fn remarks_on(&self, Found { tid, pairing }: &Found) -> Result<PairingRemarks, StoreError> {
        let mut remarks = self.realm.remarks.read_remarks(self.realm.key(*tid)).await?;
        let why = match pairing.status {
            _ if pairing.owner.is_some() => "",
            _ if !remarks.absence.is_empty() => &remarks.absence,
            Status::PendingResume => "its socket ended, and its replica was lost or did not say why",
            _ => "no socket has reached the gateway with its token",
        };
        let grace = if pairing.is_lapsed() { "; its grace is over" } else { "" };
        remarks.absence = format!("{why}{grace}");
        Ok(remarks)
    }
}
