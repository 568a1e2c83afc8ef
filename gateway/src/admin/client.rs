//! The way to a gateway's admin API, for the commands that use it.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow};
use lapgate_proto::admin::admin_client::AdminClient;
use tonic::{
    Code, Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig},
};

use crate::{config::environment, outgoing, urls};

const DEFAULT_ENDPOINT: &str = "http://127.0.0.1:8788";
const TIMEOUT: Duration = Duration::from_secs(60);
/// Room for the quotas of every realm.
const MAX_ANSWER_BYTES: usize = 256 * 1024 * 1024;

pub type Client = AdminClient<InterceptedService<Channel, Authorization>>;

#[derive(Clone)]
pub struct Authorization(AsciiMetadataValue);

impl Interceptor for Authorization {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}

#[derive(clap::Args)]
pub struct Address {
    /// Any replica's gRPC listener, which it logs at start [default: http://127.0.0.1:8788]
    #[arg(long, global = true, env = "LAPGATE_ENDPOINT", value_name = "URL")]
    pub endpoint: Option<String>,
    /// Trust this CA (PEM) for an https endpoint, instead of the system's
    #[arg(long, global = true, env = "LAPGATE_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// The name on the gateway's certificate, if it is not the endpoint's host
    #[arg(long, global = true, env = "LAPGATE_TLS_NAME", value_name = "NAME")]
    tls_name: Option<String>,
}

impl Address {
    fn endpoint(&self) -> &str {
        self.endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT)
    }

    pub fn connect(&self) -> Result<Client> {
        let token = environment::secret("LAPGATE_ADMIN_TOKEN")?
            .context("set LAPGATE_ADMIN_TOKEN to the gateway's admin token")?;
        let authorization =
            format!("Bearer {token}").parse().context("LAPGATE_ADMIN_TOKEN is not plain text")?;
        let url = urls::grpc(self.endpoint(), self.tls_ca.is_some()).context("bad --endpoint")?;
        let mut tls = match &self.tls_ca {
            Some(path) if url.scheme() == "https" => ClientTlsConfig::new()
                .ca_certificate(Certificate::from_pem(environment::read_secret_file(path)?)),
            _ => ClientTlsConfig::new().with_enabled_roots(),
        };
        if let Some(name) = &self.tls_name {
            tls = tls.domain_name(name);
        }
        let client =
            AdminClient::with_interceptor(outgoing::grpc(&url, tls, TIMEOUT)?, Authorization(authorization));
        Ok(client.max_decoding_message_size(MAX_ANSWER_BYTES))
    }

    /// Puts a gRPC status into words, and leaves any other error as it is.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let endpoint = self.endpoint();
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
}
