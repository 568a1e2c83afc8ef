//! The gRPC listener: the relay, the admin API, health and reflection.

use anyhow::{Context, Result};
use lapgate_core::{life::Life, replica::Replica};
use lapgate_proto::admin::{DESCRIPTORS, admin_server::SERVICE_NAME};
use tokio::net::TcpListener;
use tonic::transport::{Server, ServerTlsConfig, server::TcpIncoming};
use tonic_health::{ServingStatus, server::HealthReporter};
use tonic_reflection::server::Builder as Reflection;

use crate::{
    admin,
    relay::{self, PING_INTERVAL, PING_TIMEOUT, WINDOW_BYTES},
};

/// The future ends once the replica is stopping and every stream has closed. `admin` comes with its token.
pub fn serve(
    replica: &Replica,
    listener: TcpListener,
    tls: Option<ServerTlsConfig>,
    admin: Option<(admin::Service, String)>,
) -> Result<impl Future<Output = ()> + use<>> {
    let (reporter, health) = tonic_health::server::health_reporter();
    let reflection = || {
        Reflection::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let mut server = Server::builder()
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_TIMEOUT))
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES);
    if let Some(tls) = tls {
        server = server.tls_config(tls).context("bad --grpc-tls-cert or --grpc-tls-key")?;
    }
    let mut router = server
        .add_service(relay::server(replica.answerer.clone()))
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    // The empty name stands for the whole server.
    let mut names = vec![""];
    if let Some((service, token)) = admin {
        router = router.add_service(service.behind(&token));
        names.push(SERVICE_NAME);
    }
    tokio::spawn(report_health(reporter, names, replica.life.clone()));

    let stopping = replica.life.stopping.clone().cancelled_owned();
    Ok(async move {
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        if let Err(error) = router.serve_with_incoming_shutdown(incoming, stopping).await {
            tracing::error!(%error, "the gRPC listener failed");
        }
    })
}

/// The same as `/readyz` says.
async fn report_health(reporter: HealthReporter, names: Vec<&str>, life: Life) {
    let stages = [
        (ServingStatus::NotServing, &life.ready),
        (ServingStatus::Serving, &life.draining),
        (ServingStatus::NotServing, &life.stopping),
    ];
    for (status, until) in stages {
        for name in &names {
            reporter.set_service_status(name, status).await;
        }
        until.cancelled().await;
    }
}
