//! The relay between replicas, over gRPC. Core decides what travels on it.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use futures_util::{FutureExt, StreamExt, stream::BoxStream};
use lapgate_core::{
    fleet::address_of,
    keyring::Signature,
    relay::{Answerer, Network, Unproven},
};
use lapgate_proto::{
    lap::MAX_ANSWER_BYTES,
    relay::{
        Request, Response,
        relay_client::RelayClient,
        relay_server::{Relay, RelayServer},
    },
};
use tonic::{
    Code, Status, Streaming,
    metadata::MetadataValue,
    transport::{ClientTlsConfig, Endpoint},
};

pub const WINDOW_BYTES: u32 = 8 * 1024 * 1024;
pub const PING_INTERVAL: Duration = Duration::from_secs(1);
pub const PING_TIMEOUT: Duration = Duration::from_secs(4);
/// Proves knowledge of a cluster secret, to one replica only.
const PROOF_HEADER: &str = "lapgate-proof-bin";

/// The messages up to the end of the stream or its first error, which mean the same to core.
fn until_broken<T: Send + 'static>(messages: Streaming<T>) -> BoxStream<'static, T> {
    tokio_stream::StreamExt::map_while(messages, Result::ok).boxed()
}

pub struct GrpcNetwork {
    pub tls: Option<ClientTlsConfig>,
}

#[tonic::async_trait]
impl Network for GrpcNetwork {
    async fn dial(
        &self,
        replica: &str,
        proofs: Vec<Signature>,
        requests: BoxStream<'static, Request>,
    ) -> anyhow::Result<BoxStream<'static, Response>> {
        let address = address_of(replica).context("its name holds no address")?;
        let endpoint = match self.tls.clone() {
            Some(tls) => Endpoint::from_shared(format!("https://{address}"))?.tls_config(tls)?,
            None => Endpoint::from_shared(format!("http://{address}"))?,
        };
        let endpoint = endpoint
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT)
            .keep_alive_while_idle(true)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES);
        let mut request = tonic::Request::new(requests);
        for proof in proofs {
            request.metadata_mut().append_bin(PROOF_HEADER, MetadataValue::from_bytes(&proof));
        }
        let mut client =
            RelayClient::new(endpoint.connect().await?).max_decoding_message_size(MAX_ANSWER_BYTES);
        // Boxed, or the compiler cannot prove that this future is `Send`.
        match client.link(request).boxed().await {
            Ok(responses) => Ok(until_broken(responses.into_inner())),
            Err(status) if status.code() == Code::Unauthenticated => Err(Unproven.into()),
            Err(status) => Err(status.into()),
        }
    }
}

pub struct Service(Arc<Answerer>);

pub fn server(answerer: Arc<Answerer>) -> RelayServer<Service> {
    RelayServer::new(Service(answerer))
}

#[tonic::async_trait]
impl Relay for Service {
    type LinkStream = BoxStream<'static, Result<Response, Status>>;

    async fn link(
        &self,
        request: tonic::Request<Streaming<Request>>,
    ) -> Result<tonic::Response<Self::LinkStream>, Status> {
        let proofs = request.metadata().get_all_bin(PROOF_HEADER);
        let proofs: Vec<_> = proofs.iter().filter_map(|proof| proof.to_bytes().ok()).collect();
        match self.0.accept(&proofs, until_broken(request.into_inner())) {
            Some(answers) => Ok(tonic::Response::new(answers.map(Ok).boxed())),
            None => Err(Status::unauthenticated(Unproven.to_string())),
        }
    }
}
