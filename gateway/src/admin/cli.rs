//! `lapgate admin`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use lapgate_proto::admin::{revoke_request::Target, *};
use serde::Serialize;
use serde_json::json;

pub use super::options::Options;
use super::{
    client::Client,
    options::{Command, QuotaCommand},
    settings::with_settings,
    tables::{Revoked, Table},
    user_commands::{self, PAGE_SIZE, all_pages, realms_to_search},
};
use crate::config::DEFAULT_REALM;

pub async fn run(options: Options) -> Result<()> {
    options.execute(options.address.connect()?).await.map_err(|error| options.address.explain(error))
}

impl Options {
    fn show(&self, answer: &(impl Table + Serialize)) -> Result<()> {
        let mut out = io::stdout().lock();
        let written = if self.json { writeln!(out, "{:#}", json!(answer)) } else { answer.print(out) };
        match written {
            // The reader, such as `head`, has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to stdout"),
        }
    }

    async fn execute(&self, mut client: Client) -> Result<()> {
        let realm = || self.realm.clone().unwrap_or(DEFAULT_REALM.into());
        let block = |uid: &String| BlockRequest {
            realm: realm(),
            uid: uid.clone(),
            all_realms: !self.is_realm_a_flag,
        };
        let page = |page_token| ListRequest {
            realm: realm(),
            page_size: PAGE_SIZE,
            page_token,
            ..Default::default()
        };
        match &self.command {
            Command::Quota { command: None | Some(QuotaCommand::Get) } => {
                self.show(client.get_quota(GetQuotaRequest { realm: realm() }).await?.get_ref())
            }
            Command::Quota { command: Some(QuotaCommand::List) } => {
                self.show(client.list_quotas(ListQuotasRequest {}).await?.get_ref())
            }
            Command::Quota { command: Some(QuotaCommand::Set { settings, force }) } => {
                let current =
                    client.get_quota(GetQuotaRequest { realm: realm() }).await?.into_inner().overrides;
                let overrides = Some(with_settings(current, settings)?);
                self.show(
                    client
                        .set_quota(SetQuotaRequest {
                            realm: realm(),
                            overrides,
                            owner: String::new(),
                            force: *force,
                        })
                        .await?
                        .get_ref(),
                )
            }
            Command::Quota { command: Some(QuotaCommand::Clear { force }) } => self.show(
                client
                    .clear_quota(ClearQuotaRequest { realm: realm(), owner: String::new(), force: *force })
                    .await?
                    .get_ref(),
            ),
            Command::Mode { mode: None, .. } => {
                self.show(client.list_held_modes(ListHeldModesRequest {}).await?.get_ref())
            }
            Command::Mode { mode: Some(mode), all_realms } => {
                let request =
                    HoldModeRequest { realm: realm(), all_realms: *all_realms, mode: mode.as_str().into() };
                self.show(client.hold_mode(request).await?.get_ref())
            }
            Command::Realms { delete, force } => {
                if let Some(name) = delete.clone() {
                    client
                        .delete_realm(DeleteRealmRequest { name, owner: String::new(), force: *force })
                        .await?;
                }
                self.show(client.list_realms(ListRealmsRequest {}).await?.get_ref())
            }
            Command::Usage => {
                self.show(client.get_usage(GetUsageRequest { realm: realm() }).await?.get_ref())
            }
            Command::Pairings { uid } => {
                let realms = match uid {
                    Some(_) => realms_to_search(&mut client, self.realm.as_ref()).await?,
                    None => vec![realm()],
                };
                let pairings =
                    user_commands::pairings(&mut client, &realms, uid.as_deref().unwrap_or_default());
                self.show(&ListPairingsResponse { pairings: pairings.await?, ..Default::default() })
            }
            Command::Sessions { evict: None } => {
                let sessions = all_pages(async |token| {
                    let page = client.list_sessions(page(token)).await?.into_inner();
                    Ok((page.sessions, page.next_page_token))
                });
                self.show(&ListSessionsResponse { sessions: sessions.await?, ..Default::default() })
            }
            Command::Sessions { evict: Some(session) } => self.show(
                client
                    .evict_session(EvictSessionRequest { realm: realm(), r#ref: session.clone() })
                    .await?
                    .get_ref(),
            ),
            Command::Revoke { uid: Some(uid), .. } => {
                let realms = realms_to_search(&mut client, self.realm.as_ref()).await?;
                self.show(&user_commands::revoke_user(&mut client, &realms, uid).await?)
            }
            Command::Revoke { tid, .. } => {
                let request = RevokeRequest { realm: realm(), target: tid.clone().map(Target::Tid) };
                self.show(&Revoked { revoked: client.revoke(request).await?.get_ref().revoked, grants: None })
            }
            Command::Grants { uid: Some(uid), revoke: Some(id) } => {
                let request = RevokeGrantsRequest { realm: realm(), uid: uid.clone(), id: id.clone() };
                let revoked = client.revoke_grants(request).await?.get_ref().revoked;
                self.show(&Revoked { revoked, grants: None })
            }
            Command::Grants { uid, .. } => {
                let grants = all_pages(async |page_token| {
                    let uid = uid.clone().unwrap_or_default();
                    // A user may have 16, and a gRPC message holds 4 MiB.
                    let request = ListGrantsRequest { realm: realm(), uid, page_size: 100, page_token };
                    let page = client.list_grants(request).await?.into_inner();
                    Ok((page.grants, page.next_page_token))
                });
                self.show(&ListGrantsResponse { grants: grants.await?, ..Default::default() })
            }
            Command::Block { uid } => self.show(client.block(block(uid)).await?.get_ref()),
            Command::Unblock { uid } => self.show(client.unblock(block(uid)).await?.get_ref()),
            Command::Blocked => {
                let uids = all_pages(async |token| {
                    let page = client.list_blocked(page(token)).await?.into_inner();
                    Ok((page.uids, page.next_page_token))
                });
                self.show(&ListBlockedResponse { uids: uids.await?, ..Default::default() })
            }
        }
    }
}
