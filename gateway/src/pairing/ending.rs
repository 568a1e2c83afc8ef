//! Revocation, and freeing what a dead token held.

use futures_util::future::try_join_all;
use lapgate_store::{Bearer, Digest, Pairing, Roster, StoreError, Tid};

use crate::{gateway::Scope, telemetry::audit::Subject};

impl Scope {
    /// `by` names who asked, unless it was the pairing's owner.
    pub async fn revoke(
        self,
        tid: Tid,
        pairing: Pairing,
        by: Option<&'static str>,
    ) -> Result<(), StoreError> {
        match self.store().revoke_pairing(self.key(tid)).await {
            Ok(handles) => {
                self.after_revoke(tid, pairing, handles, by).await;
                Ok(())
            }
            Err(error) => {
                // It may have happened all the same, and then a retry would no longer find the socket or the token.
                tokio::spawn(async move {
                    let now = self.store().read_pairing(self.key(tid)).await;
                    if now.is_ok_and(|now| now.is_some_and(|now| now.token.is_none())) {
                        self.after_revoke(tid, pairing, Vec::new(), by).await;
                    }
                });
                Err(error)
            }
        }
    }

    async fn after_revoke(self, tid: Tid, pairing: Pairing, handles: Vec<Digest>, by: Option<&str>) {
        if let Some(owner) = &pairing.owner {
            self.gateway.dismiss(owner, true);
        }
        let uid = pairing.uid.as_deref();
        self.audit(Subject { tid: Some(tid), uid }, "revoke", |detail| {
            by.iter().fold(detail, |detail, by| detail.value("by", by))
        });
        let release = async {
            if let Some(token) = pairing.token {
                self.retire(Bearer { tid, token }, handles).await?;
            }
            try_join_all(
                Roster::all_of(uid).map(|roster| self.store().release_pairing(self.key(tid), roster)),
            )
            .await
        };
        // The token is dead; what this fails to free expires by itself.
        let _ = release.await;
    }

    pub(super) async fn retire(self, bearer: Bearer, handles: Vec<Digest>) -> Result<(), StoreError> {
        self.demote(bearer).await?;
        self.forget_secrets(handles.into_iter().chain([bearer.token])).await
    }

    /// Frees the authenticated slots of a dead token's sessions.
    pub async fn demote(self, bearer: Bearer) -> Result<(), StoreError> {
        let evicted = self.store().demote_sessions(self.realm.ledger(&self.realm.limits()), bearer).await?;
        self.gateway.metrics.note_sessions(self.realm.name, "evicted", evicted);
        Ok(())
    }

    pub async fn forget_secrets(self, secrets: impl IntoIterator<Item = Digest>) -> Result<(), StoreError> {
        let forget = |secret| {
            self.realm.hints.remove(&secret);
            self.store().forget_secret(self.realm.name, secret)
        };
        try_join_all(secrets.into_iter().map(forget)).await.map(drop)
    }
}
