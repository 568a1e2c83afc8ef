//! The gateway's admin API, as far as the operator uses it.

use std::{env, fs, path::PathBuf, time::Duration};

use anyhow::Context;
use lapgate_proto::admin::{self, admin_client::AdminClient};
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

/// Longer than the gateway waits for its store, so that its own verdict arrives.
const TIMEOUT: Duration = Duration::from_secs(3);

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
        Ok(Self { client: AdminClient::new(endpoint.connect_lazy()), bearer: bearer()? })
    }

    pub async fn quotas(&self) -> Result<Vec<admin::RealmQuota>, Status> {
        let request = self.request(admin::ListQuotasRequest {});
        Ok(answer(self.client.clone().list_quotas(request)).await?.quotas)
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

/// One deadline for the connection, its handshakes and the reply's body: tonic's own ends with the headers.
async fn answer<T>(call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Result<T, Status> {
    let reply = tokio::time::timeout(TIMEOUT, call).await;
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
