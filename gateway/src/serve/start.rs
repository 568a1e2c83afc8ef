//! Wires a replica: gives core its store, network and telemetry, and puts the doors and listeners around it.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use lapgate_core::{
    buffers::Buffers,
    replica::{Parts, Replica},
};
use lapgate_mcp::{apps::Apps, cancel::Cancellations};
use lapgate_proto::quota::Bounded;
use lapgate_store::{Accounts, LogStorage, MemoryStore, Readers, Store};
use tokio::{
    net::{TcpListener, TcpSocket, lookup_host},
    signal::unix::{SignalKind, signal},
};

use super::{
    grpc,
    ops::{self, Ops},
    options::{self, Options},
    redis_fit,
    running::Running,
};
use crate::{
    config::Config,
    http::{OpenConnections, listener},
    relay::{GrpcNetwork, new_replica_id},
    sites::{Prepared, Sites},
    telemetry::{audit::StdoutAudit, metrics::Metrics},
};

/// Room for every tab of a replica that has just left.
const BACKLOG: u32 = 4096;
/// File descriptors beyond the public connections: Redis, peers, probes and lingering closes.
const SPARE_FILES: u64 = 512;
const COLLECT_INTERVAL: Duration = Duration::from_secs(2);

pub async fn start(options: &Options, mut config: Config) -> Result<Running> {
    // What can be wrong with the settings is found before anything listens.
    let (terminate, interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (keyring, admin_token) = (Arc::new(options.keyring()?), options::admin_token()?);
    let (server_tls, client_tls) = options.grpc_tls()?.unzip();
    // An address that does not resolve is reported as it is bound.
    let listen = lookup_host(&options.listen).await.ok().and_then(|mut addresses| addresses.next());
    let is_local = listen.is_some_and(|address| address.ip().is_loopback());
    let prepared =
        Prepared::all(&config, &Arc::new(Apps::load(options.apps.as_deref())?), &keyring, is_local)?;
    let metrics = Arc::new(Metrics::new());
    let redis = options.redis_store(&metrics)?.map(Arc::new);
    fit_to_file_limit(&mut config)?;

    let (public_listener, address) = bind("--listen", &options.listen).await?;
    listener::bound_kernel_buffers(&public_listener).context("cannot set the size of socket buffers")?;
    let (grpc_listener, grpc) = bind("--grpc-listen", &options.grpc_listen).await?;
    let (ops_listener, ops) = bind("--ops-listen", &options.ops_listen).await?;
    let id = new_replica_id(&options.advertised(grpc)?);

    let (audit, audit_guard) = config.audit.then(StdoutAudit::start).unzip();
    let audit = audit.map(Arc::new);
    let cancellations = Arc::new(Cancellations::default());
    let buffers = Buffers::new(usize::try_from(config.max_buffered_bytes.get())?);
    let back_end: Arc<dyn BackEnd> = match &redis {
        Some(redis) => redis.clone(),
        None => Arc::new(MemoryStore::default()),
    };
    let replica = Replica::start(Parts {
        id: id.clone(),
        realms: config.each_realm().map(|(name, realm)| realm.settings(name)).collect(),
        ping_interval: Duration::from_millis(config.ping_interval_ms.get()),
        keyring,
        buffers: buffers.clone(),
        store: back_end.clone(),
        log_storage: back_end.clone(),
        readers: back_end.clone(),
        accounts: back_end,
        network: Arc::new(GrpcNetwork { tls: client_tls }),
        meter: metrics.clone(),
        audit: audit.clone().map(|audit| audit as _),
        on_cancel: {
            let cancellations = cancellations.clone();
            Arc::new(move |request| _ = cancellations.cancel(&request))
        },
    });
    for realm in &replica.realms {
        metrics.declare_realm(realm.name);
    }

    let sites =
        Sites { config: &config, replica: &replica, metrics: &metrics, cancellations: &cancellations };
    let connections = OpenConnections::new(config.max_connections.get());
    let stopping = replica.life.stopping.clone();
    let servers = [
        tokio::spawn(listener::serve(
            public_listener,
            sites.into_service(prepared),
            connections.clone(),
            buffers.clone(),
            stopping,
        )),
        tokio::spawn(grpc::serve(&replica, grpc_listener, server_tls, admin_token)?),
    ];
    ops::start(ops_listener, Ops { buffers, life: replica.life.clone(), metrics, connections, audit })?;
    tokio::spawn(return_free_memory());
    let has_peers = redis.is_some();
    if let Some(redis) = redis {
        let quotas = replica.realms.iter().map(|realm| realm.quotas.clone()).collect();
        tokio::spawn(redis_fit::watch(redis, quotas, replica.life.clone()));
    }

    let url = format!("http://{address}");
    let mcp = config.each_realm().next().map(|(_, realm)| match realm.sign_in {
        Some(_) => format!("{url}{}", realm.signed_in_path()),
        None => format!("{url}{}", *realm.mcp_path),
    });
    let store = if has_peers { "redis" } else { "embedded" };
    tracing::info!(url, mcp, %grpc, %ops, replica = id, store, "listening");
    if has_peers && !is_local && grpc.ip().is_loopback() {
        tracing::warn!(
            "replicas on other machines cannot reach this one's tabs; set --grpc-listen and --grpc-advertise"
        );
    }
    Ok(Running { config, address, replica, has_peers, servers, terminate, interrupt, audit_guard })
}

trait BackEnd: Store + LogStorage + Readers + Accounts {}

impl<T: Store + LogStorage + Readers + Accounts> BackEnd for T {}

/// The allocator gives memory back only as a side effect of its work, so after a load it would keep all of it.
async fn return_free_memory() {
    loop {
        tokio::time::sleep(COLLECT_INTERVAL).await;
        mimalloc::collect(true);
    }
}

async fn bind(flag: &str, address: &str) -> Result<(TcpListener, SocketAddr)> {
    let bind = async {
        let address = lookup_host(address).await?.next().context("the name has no address")?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        anyhow::Ok((socket.listen(BACKLOG)?, bound))
    };
    bind.await.with_context(|| format!("cannot listen on {address}; give another HOST:PORT as {flag}"))
}

/// Lowers `maxConnections` to what the system allows, so that the excess gets a 503 and Redis still connects.
fn fit_to_file_limit(config: &mut Config) -> Result<()> {
    let wanted = config.max_connections.get() + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(wanted).context("cannot read the limit on open files")?;
    if allowed < wanted {
        let connections = allowed.saturating_sub(SPARE_FILES).max(allowed / 2);
        tracing::info!(open_files = allowed, connections, "the limit on open files lowers maxConnections");
        config.max_connections = Bounded::new(connections)?;
    }
    Ok(())
}
