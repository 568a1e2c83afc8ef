//! `lapgate admin`.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use lapgate_proto::{
    admin::{admin_client::AdminClient, revoke_request::Target, *},
    quota::QuotaSpec,
};
use serde::Serialize;
use serde_json::{Value, json};
use tonic::{
    Code, Status,
    metadata::MetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig},
};

pub use super::options::Options;
use super::{
    options::{Command, QuotaCommand},
    tables::{Revoked, Table},
};
use crate::{
    config::{DEFAULT_REALM, environment},
    outgoing, urls,
};

const PAGE_SIZE: u32 = 1000;
const TIMEOUT: Duration = Duration::from_secs(60);

type Client<I> = AdminClient<InterceptedService<Channel, I>>;

fn connect(options: &Options) -> Result<Client<impl Interceptor + use<>>> {
    let token = environment::secret("LAPGATE_ADMIN_TOKEN")?
        .context("set LAPGATE_ADMIN_TOKEN to the gateway's admin token")?;
    let authorization = MetadataValue::try_from(format!("Bearer {token}"))
        .context("LAPGATE_ADMIN_TOKEN is not plain text")?;
    let url = urls::grpc(&options.endpoint, options.tls_ca.is_some()).context("bad --endpoint")?;
    let mut tls = match &options.tls_ca {
        Some(path) if url.scheme() == "https" => {
            ClientTlsConfig::new().ca_certificate(Certificate::from_pem(environment::read_secret_file(path)?))
        }
        _ => ClientTlsConfig::new().with_enabled_roots(),
    };
    if let Some(name) = &options.tls_name {
        tls = tls.domain_name(name);
    }
    let channel = outgoing::grpc(&url, tls, TIMEOUT)?;
    Ok(AdminClient::with_interceptor(channel, move |mut request: tonic::Request<()>| {
        request.metadata_mut().insert("authorization", authorization.clone());
        Ok(request)
    }))
}

/// The overrides in `current`, with `settings` on top.
fn with_settings(current: Option<Quota>, settings: &[String]) -> Result<Quota> {
    let mut keys = json!(current.unwrap_or_default());
    for setting in settings {
        let (key, value) =
            setting.split_once('=').with_context(|| format!("{setting:?} is not KEY=VALUE"))?;
        keys[key] = value.parse::<serde_json::Number>().map_or(json!(value), Value::Number);
        serde_json::from_value::<QuotaSpec>(keys.clone()).with_context(|| format!("cannot set {key}"))?;
    }
    Ok(serde_json::from_value::<QuotaSpec>(keys)?.into())
}

/// `page` gives the items at a page token, and the next token.
async fn all_pages<T>(mut page: impl AsyncFnMut(String) -> Result<(Vec<T>, String)>) -> Result<Vec<T>> {
    let (mut all, mut token) = page(String::new()).await?;
    while !token.is_empty() {
        let (items, next) = page(token).await?;
        all.extend(items);
        token = next;
    }
    Ok(all)
}

fn explain(error: anyhow::Error, endpoint: &str) -> anyhow::Error {
    match error.downcast_ref::<Status>() {
        // Only the transport's own errors have a cause.
        Some(status) if std::error::Error::source(status).is_some() => anyhow!(
            "cannot reach {endpoint}; --endpoint is the gRPC address that the gateway logs: {}",
            error.root_cause()
        ),
        Some(status) if status.code() == Code::Unimplemented => {
            anyhow!(
                "{endpoint} has no admin API, or is too old for this command: name the gRPC address of a gateway that was started with LAPGATE_ADMIN_TOKEN"
            )
        }
        Some(status) if status.code() == Code::Unauthenticated => {
            anyhow!("the gateway refused this LAPGATE_ADMIN_TOKEN")
        }
        Some(status) => anyhow!("{} ({:?})", status.message(), status.code()),
        None => error,
    }
}

pub async fn run(options: Options) -> Result<()> {
    options.execute(connect(&options)?).await.map_err(|error| explain(error, &options.endpoint))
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

    async fn execute(&self, mut client: Client<impl Interceptor>) -> Result<()> {
        let realm = || self.realm.clone().unwrap_or(DEFAULT_REALM.into());
        let block = |uid: &String| BlockRequest {
            realm: realm(),
            uid: uid.clone(),
            all_realms: !self.is_realm_a_flag,
        };
        let revoke_grants =
            |uid: &String, id: &str| RevokeGrantsRequest { realm: realm(), uid: uid.clone(), id: id.into() };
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
            Command::Usage => {
                self.show(client.get_usage(GetUsageRequest { realm: realm() }).await?.get_ref())
            }
            Command::Pairings => {
                let pairings = all_pages(async |token| {
                    let page = client.list_pairings(page(token)).await?.into_inner();
                    Ok((page.pairings, page.next_page_token))
                });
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
            Command::Revoke { tid, uid } => {
                let target = tid.clone().map(Target::Tid).or(uid.clone().map(Target::Uid));
                let revoked =
                    client.revoke(RevokeRequest { realm: realm(), target }).await?.get_ref().revoked;
                let Some(uid) = uid else { return self.show(&Revoked { revoked, grants: None }) };
                let grants = match client.revoke_grants(revoke_grants(uid, "")).await {
                    Ok(response) => Some(response.get_ref().revoked).filter(|count| *count > 0),
                    // An older gateway has no grants.
                    Err(status) if status.code() == Code::Unimplemented => None,
                    Err(status) if status.code() == Code::FailedPrecondition => {
                        eprintln!("No grant was ended: {}.", status.message());
                        None
                    }
                    Err(status) => return Err(status.into()),
                };
                self.show(&Revoked { revoked, grants })
            }
            Command::Grants { uid: Some(uid), revoke: Some(id) } => {
                let revoked = client.revoke_grants(revoke_grants(uid, id)).await?.get_ref().revoked;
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
