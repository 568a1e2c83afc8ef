//! The gRPC listener: the relay, the admin API, health and reflection.

use anyhow::{Context, Result};
use lapgate_proto::admin;
use tokio::net::TcpListener;
use tonic::transport::{Server, ServerTlsConfig, server::TcpIncoming};
use tonic_health::ServingStatus;
use tonic_reflection::server::Builder as Reflection;

use crate::{
    gateway::Gateway,
    relay::{self, PING_INTERVAL, PING_TIMEOUT, WINDOW_BYTES},
};

/// The future ends once the replica is stopping and every stream has closed.
pub fn serve(
    gateway: &'static Gateway,
    listener: TcpListener,
    tls: Option<ServerTlsConfig>,
    admin_token: Option<String>,
) -> Result<impl Future<Output = ()>> {
    let (reporter, health) = tonic_health::server::health_reporter();
    let reflection = || {
        let descriptors = [admin::DESCRIPTORS, tonic_health::pb::FILE_DESCRIPTOR_SET];
        descriptors
            .into_iter()
            .fold(Reflection::configure(), Reflection::register_encoded_file_descriptor_set)
    };
    let server = Server::builder()
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_TIMEOUT))
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES);
    let mut server = tls
        .into_iter()
        .try_fold(server, Server::tls_config)
        .context("bad --grpc-tls-cert or --grpc-tls-key")?;
    let router = server
        .add_service(relay::service::server(gateway))
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .add_optional_service(
            admin_token.as_deref().map(|token| crate::admin::service::server(gateway, token)),
        );

    let life = &gateway.life;
    let names =
        ["", admin::admin_server::SERVICE_NAME].into_iter().take(1 + usize::from(admin_token.is_some()));
    tokio::spawn(async move {
        let stages = [
            (ServingStatus::NotServing, &life.ready),
            (ServingStatus::Serving, &life.draining),
            (ServingStatus::NotServing, &life.stopping),
        ];
        for (status, until) in stages {
            for name in names.clone() {
                reporter.set_service_status(name, status).await;
            }
            until.cancelled().await;
        }
    });
    Ok(async move {
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        if let Err(error) = router.serve_with_incoming_shutdown(incoming, life.stopping.cancelled()).await {
            tracing::error!(%error, "the gRPC listener failed");
        }
    })
}
