//! What a page's panel shows and ends of its person's grants.

use std::sync::Arc;

use lapgate_core::{
    principal::Person,
    refusal::Refusal,
    sign_in::{Grants, ISSUER_HAS_GRANTS, ListedGrant, RevokedBy},
};
use lapgate_proto::text::clip;
use lapgate_store::Digest;
use serde_json::json;

use crate::config::RealmConfig;

pub const SIGN_IN_OFF: &str = r#"{"signIn":null,"grants":[]}"#;

pub struct PersonGrants {
    grants: Arc<Grants>,
    path: String,
    is_required: bool,
    login_url: Option<String>,
}

impl PersonGrants {
    /// `None` if sign-in is off.
    pub fn new(realm: &RealmConfig, grants: Arc<Grants>) -> Option<Self> {
        let sign_in = realm.sign_in.as_ref()?;
        let login_url = sign_in.login_url.as_ref().map(|url| url.0.clone());
        Some(Self { grants, path: realm.signed_in_path(), is_required: sign_in.required, login_url })
    }

    pub async fn list(&self, person: &Person, base_url: &str) -> Result<String, Refusal> {
        let listed = match person.uid() {
            Some(uid) => self.grants.of_user(Digest::of(uid)).await?,
            None => Vec::new(),
        };
        let grants = listed.iter().map(|ListedGrant { id, grant, .. }| {
            json!({
                "id": id,
                "name": grant.client.name,
                "claimed": grant.client.is_claimed,
                "host": grant.client.host,
                "scope": grant.scope.as_str(),
                "createdAt": grant.created_at,
            })
        });
        let mut sign_in = json!({
            "url": format!("{base_url}{}", self.path),
            "required": self.is_required,
            "revocable": self.grants.are_revocable(),
        });
        if let Some(url) = &self.login_url {
            sign_in["loginUrl"] = json!(url);
        }
        Ok(json!({ "signIn": sign_in, "user": person.user.is_some(), "grants": grants.collect::<Vec<_>>() })
            .to_string())
    }

    pub async fn revoke(&self, person: &Person, id: &str) -> Result<(), Refusal> {
        let uid = person.uid().ok_or(Refusal::AuthRequired)?;
        if !self.grants.are_revocable() {
            return Err(Refusal::Invalid(ISSUER_HAS_GRANTS));
        }
        self.grants.revoke(uid, clip(id), RevokedBy::Person(person.address)).await?;
        Ok(())
    }
}
