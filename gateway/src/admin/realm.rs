//! What an administrator can reach of a realm. No call to a tab is among it.

use std::sync::Arc;

use futures_util::future::try_join_all;
use lapgate_core::{
    pairings::{Directory, Revoker},
    quotas::Quotas,
    services::RealmServices,
    sessions::Sessions,
    sign_in::{Blocks, Grants},
};
use lapgate_proto::{
    admin::{ListPairingsResponse, ListRequest, Quota, RealmQuota},
    policy::Mode,
    quota_keys::QuotaKeys,
};
use lapgate_store::{Digest, QuotaWritten, Roster, RosterEntry, StoreError};
use tonic::Status;

use super::listings::{page_size, page_token, pairing_message, parse_page_token};

const MAX_OWNER_BYTES: usize = 512;

pub struct Realm {
    pub name: &'static str,
    pub quotas: Arc<Quotas>,
    pub sessions: Arc<Sessions>,
    pub revoker: Arc<Revoker>,
    pub grants: Arc<Grants>,
    pub blocks: Arc<Blocks>,
    directory: Arc<Directory>,
}

pub fn unavailable(error: StoreError) -> Status {
    Status::unavailable(format!("the store failed: {error}"))
}

impl From<RealmServices> for Realm {
    fn from(
        RealmServices { name, quotas, sessions, directory, revoker, sign_in, .. }: RealmServices,
    ) -> Self {
        Self { name, quotas, sessions, revoker, grants: sign_in.grants, blocks: sign_in.blocks, directory }
    }
}

impl Realm {
    /// What is in force, as it was last read.
    pub fn effective(&self) -> Quota {
        let quota = self.quotas.policy().to_wire(self.quotas.current());
        Quota { mode: Some(self.quotas.mode().as_str().into()), ..quota }
    }

    pub async fn quota(&self) -> Result<RealmQuota, Status> {
        let report = self.quotas.refresh().await.map_err(unavailable)?;
        let held_mode = Some(self.quotas.held_mode()).filter(|mode| *mode != Mode::Open);
        Ok(RealmQuota {
            realm: self.name.into(),
            effective: Some(self.effective()),
            overrides: report.overrides.as_ref().map(Quota::from),
            owner: report.owner,
            held_mode: held_mode.map(Mode::as_str).unwrap_or_default().into(),
        })
    }

    /// `None` clears the override.
    pub async fn write_quota(
        &self,
        keys: Option<QuotaKeys>,
        owner: String,
        force: bool,
    ) -> Result<RealmQuota, Status> {
        if owner.len() > MAX_OWNER_BYTES {
            return Err(Status::invalid_argument(format!("owner may hold at most {MAX_OWNER_BYTES} bytes")));
        }
        match self.quotas.write(keys, owner, force).await.map_err(unavailable)? {
            QuotaWritten::Changed | QuotaWritten::Unchanged => self.quota().await,
            QuotaWritten::OwnedBy(owner) => Err(Status::failed_precondition(format!(
                "this quota is owned by {owner}; change it there, or use force"
            ))),
        }
    }

    pub async fn pairings(&self, request: &ListRequest) -> Result<ListPairingsResponse, Status> {
        let roster =
            if request.uid.is_empty() { Roster::Realm } else { Roster::User(Digest::of(&request.uid)) };
        let after =
            parse_page_token(&request.page_token)?.map(|(expires_at, tid)| RosterEntry { expires_at, tid });
        let (found, next) =
            self.directory.page(roster, after, page_size(request.page_size)).await.map_err(unavailable)?;
        let remarks = try_join_all(found.iter().map(|found| self.directory.remarks_on(found)));
        let remarks = remarks.await.map_err(unavailable)?;
        let pairings =
            found.into_iter().zip(remarks).map(|(found, remarks)| pairing_message(self.name, found, remarks));
        Ok(ListPairingsResponse {
            pairings: pairings.collect(),
            next_page_token: page_token(next.map(|last| (last.expires_at, last.tid))),
        })
    }
}
