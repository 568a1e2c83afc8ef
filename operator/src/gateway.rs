//! The gateway's admin API, as far as the operator uses it.

use std::{env, fs, path::PathBuf, time::Duration};

use anyhow::Context;
use lapgate_proto::admin::{self, admin_client::AdminClient};
use tonic::{
    Code, Request, Status,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

/// Longer than the gateway waits for its store, so that its own verdict arrives.
const TIMEOUT: Duration = Duration::from_secs(3);
/// What each realm adds to the time for a list of quotas.
const TIME_PER_REALM: Duration = Duration::from_millis(20);
/// The policies of a thousand realms outgrow tonic's 4 MiB.
const MAX_REPLY_BYTES: usize = 256 * 1024 * 1024;

#[derive(Debug, clap::Args)]
#[group(id = "gateway")]
pub struct Options {
    /// The gateway's admin API. The token comes from LAPGATE_ADMIN_TOKEN or LAPGATE_ADMIN_TOKEN_FILE
    #[arg(long, env = "LAPGATE_ENDPOINT", value_name = "URL")]
    endpoint: Uri,
    /// The CA that signed the gateway's certificate, for an https endpoint
    #[arg(long, env = "LAPGATE_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// The name in the gateway's certificate
    #[arg(long, env = "LAPGATE_TLS_NAME", value_name = "NAME", default_value = "lapgate")]
    tls_name: String,
}

pub struct Gateway {
    client: AdminClient<Channel>,
    bearer: AsciiMetadataValue,
}

impl Gateway {
    /// Reads the token and the CA afresh. The connection opens with the first call.
    pub fn new(options: &Options) -> anyhow::Result<Self> {
        let mut endpoint = Endpoint::from(options.endpoint.clone()).connect_timeout(TIMEOUT);
        match (options.endpoint.scheme_str(), &options.tls_ca) {
            (Some("http"), None) => {}
            (Some("https"), Some(path)) => {
                let pem = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
                let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem));
                endpoint = endpoint.tls_config(tls.domain_name(&options.tls_name))?;
            }
            _ => anyhow::bail!("--endpoint must be http://HOST:PORT, or https://HOST:PORT with --tls-ca"),
        }
        let client = AdminClient::new(endpoint.connect_lazy()).max_decoding_message_size(MAX_REPLY_BYTES);
        Ok(Self { client, bearer: bearer()? })
    }

    /// `None` from a gateway that predates the call.
    pub async fn realms(&self) -> Result<Option<Vec<admin::RealmInfo>>, Status> {
        let request = self.request(admin::ListRealmsRequest {});
        match answer_within(2 * TIMEOUT, self.client.clone().list_realms(request)).await {
            Ok(reply) => Ok(Some(reply.realms)),
            Err(error) if error.code() == Code::Unimplemented => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn apply(&self, message: admin::ApplyRealmRequest) -> Result<admin::RealmInfo, Status> {
        answer(self.client.clone().apply_realm(self.request(message))).await
    }

    pub async fn delete(&self, realm: &admin::RealmInfo) -> Result<admin::DeleteRealmResponse, Status> {
        let message =
            admin::DeleteRealmRequest { name: realm.name.clone(), owner: realm.owner.clone(), force: false };
        answer(self.client.clone().delete_realm(self.request(message))).await
    }

    pub async fn quotas(&self, realm_count: u32) -> Result<Vec<admin::RealmQuota>, Status> {
        let timeout = TIMEOUT + TIME_PER_REALM * realm_count;
        let request = self.request(admin::ListQuotasRequest {});
        Ok(answer_within(timeout, self.client.clone().list_quotas(request)).await?.quotas)
    }

    pub async fn set(&self, message: admin::SetQuotaRequest) -> Result<admin::RealmQuota, Status> {
        answer(self.client.clone().set_quota(self.request(message))).await
    }

    pub async fn clear(&self, message: admin::ClearQuotaRequest) -> Result<admin::RealmQuota, Status> {
        answer(self.client.clone().clear_quota(self.request(message))).await
    }

    pub async fn usage(&self, realm: &str) -> Result<admin::Usage, Status> {
        let request = self.request(admin::GetUsageRequest { realm: realm.into() });
        answer(self.client.clone().get_usage(request)).await
    }

    fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.metadata_mut().insert("authorization", self.bearer.clone());
        request
    }
}

/// Whether the realm has gone or changed hands since it was listed. That is no failure: the next pass reads it.
pub fn is_overtaken(error: &Status) -> bool {
    matches!(error.code(), Code::NotFound | Code::FailedPrecondition)
}

async fn answer<T>(call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Result<T, Status> {
    answer_within(TIMEOUT, call).await
}

/// One deadline for the connection, its handshakes and the reply's body: tonic's own ends with the headers.
async fn answer_within<T>(
    timeout: Duration,
    call: impl Future<Output = Result<tonic::Response<T>, Status>>,
) -> Result<T, Status> {
    let reply = tokio::time::timeout(timeout, call).await;
    reply.map_err(|_| Status::deadline_exceeded("no answer in time"))?.map(tonic::Response::into_inner)
}

fn bearer() -> anyhow::Result<AsciiMetadataValue> {
    let token = match env::var("LAPGATE_ADMIN_TOKEN_FILE") {
        Ok(path) => fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?,
        Err(_) => env::var("LAPGATE_ADMIN_TOKEN").unwrap_or_default(),
    };
    let token = token.trim_start_matches('\u{feff}').trim();
    anyhow::ensure!(!token.is_empty(), "set LAPGATE_ADMIN_TOKEN or LAPGATE_ADMIN_TOKEN_FILE");
    let mut bearer: AsciiMetadataValue =
        format!("Bearer {token}").parse().context("the admin token must be one line of ASCII")?;
    bearer.set_sensitive(true);
    Ok(bearer)
}
