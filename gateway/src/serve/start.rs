//! Wires a replica: gives core its store, network and telemetry, and puts the doors and listeners around it.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use lapgate_core::{
    buffers::Buffers,
    fleet::new_replica_id,
    replica::{Parts, Replica},
};
use lapgate_mcp::{apps::Apps, cancel::Cancellations};
use lapgate_store::{BackEnd, MemoryStore};
use tokio::net::{TcpListener, TcpSocket, lookup_host};

use super::{
    grpc,
    ops::{self, Ops},
    options::{self, Options},
    redis_fit,
    running::Running,
    signals::Signals,
};
use crate::{
    admin,
    config::{Config, Reach},
    hosts::Hosts,
    http::{OpenConnections, listener},
    realms::{AppliedRealms, ConfigFile, InForce, load_all},
    relay::GrpcNetwork,
    sites::{Loader, Sites},
    telemetry::{audit::StdoutAudit, metrics::Metrics},
};

/// Room for every tab of a replica that has just left.
const BACKLOG: u32 = 4096;
/// File descriptors beyond the public connections: Redis, peers, probes and lingering closes.
const SPARE_FILES: u64 = 512;
const COLLECT_INTERVAL: Duration = Duration::from_secs(2);

pub async fn start(options: &Options, mut config: Config) -> Result<Running> {
    // What can be wrong with the settings is found before anything listens.
    let signals = Signals::listen()?;
    let (keyring, admin_token) = (Arc::new(options.keyring()?), options::admin_token()?);
    let (server_tls, client_tls) = options.grpc_tls()?.unzip();
    let loader =
        Loader::new(&config, Apps::load(options.apps.as_deref())?, keyring.clone(), &options.listen).await;
    let (loader, names_realms) = (Arc::new(loader), !config.realms.0.is_empty());
    let realms = config.take_realms(options.allow_anonymous);
    let mcp_path = realms.0.first().map(|(_, realm)| match realm.sign_in {
        Some(_) => realm.signed_in_path(),
        None => realm.mcp_path.0.clone(),
    });
    let realms = load_all(realms, &Reach::Everything, &loader, &Default::default())?;
    let metrics = Arc::new(Metrics::new());
    let redis = options.redis_store(&metrics)?.map(Arc::new);
    let connections = OpenConnections::new(fit_to_file_limit(config.max_connections.get())?);

    let (public_listener, address) = bind("--listen", &options.listen).await?;
    listener::bound_kernel_buffers(&public_listener).context("cannot set the size of socket buffers")?;
    let (grpc_listener, grpc) = bind("--grpc-listen", &options.grpc_listen).await?;
    let (ops_listener, ops) = bind("--ops-listen", &options.ops_listen).await?;
    let installation = options.installation.as_deref().filter(|name| !name.is_empty());
    let id = new_replica_id(installation, &options.advertised(grpc)?);

    let audit = config.audit.then(StdoutAudit::start).transpose()?;
    let cancellations = Arc::new(Cancellations::default());
    let buffers = Buffers::new(usize::try_from(config.max_buffered_bytes.get())?);
    let store: Arc<dyn BackEnd> = match &redis {
        Some(redis) => redis.clone(),
        None => Arc::new(MemoryStore::default()),
    };
    let mut replica = Replica::new(Parts {
        id: id.clone(),
        ping_interval: Duration::from_millis(config.ping_interval_ms.get()),
        keyring,
        buffers: buffers.clone(),
        store,
        network: Arc::new(GrpcNetwork { tls: client_tls }),
        meter: metrics.clone(),
        audit: audit.clone().map(|audit| audit as _),
        on_cancel: {
            let cancellations = cancellations.clone();
            Arc::new(move |request| _ = cancellations.cancel(&request))
        },
    });

    let hosts = Arc::new(Hosts::new(&config, replica.life.clone(), replica.refusal_log.clone()));
    let sites = Sites::new(&config, &replica, metrics.clone(), cancellations);
    let in_force = Arc::new(InForce::new(sites, replica.realms.clone(), hosts.clone()));
    in_force.set_of_file(realms);
    let applied = AppliedRealms::follow(&replica, loader.clone(), in_force.clone());
    replica.join();

    let admin = admin_token.map(|token| (admin::Service::new(&replica, applied, hosts.clone()), token));
    let servers = [
        tokio::spawn(listener::serve(
            public_listener,
            hosts.into_service(),
            connections.clone(),
            buffers.clone(),
            Duration::from_millis(config.idle_timeout_ms.get()),
            replica.life.stopping.clone(),
        )),
        tokio::spawn(grpc::serve(&replica, grpc_listener, server_tls, admin)?),
    ];
    ops::start(
        ops_listener,
        Ops {
            buffers,
            life: replica.life.clone(),
            metrics: metrics.clone(),
            connections,
            audit: audit.clone(),
        },
    )?;
    tokio::spawn(return_free_memory());
    let has_peers = redis.is_some();
    if let Some(redis) = redis {
        tokio::spawn(redis_fit::watch(redis, replica.realms.clone(), replica.life.clone()));
    }

    let url = format!("http://{address}");
    let mcp = mcp_path.map(|path| format!("{url}{path}"));
    let store = if has_peers { "redis" } else { "embedded" };
    tracing::info!(url, mcp, %grpc, %ops, replica = id, store, "listening");
    if has_peers && !loader.is_local && grpc.ip().is_loopback() {
        tracing::warn!(
            "replicas on other machines cannot reach this one's tabs; set --grpc-listen and --grpc-advertise"
        );
    }

    let drain = Duration::from_millis(config.drain_ms.get());
    let shutdown_timeout = Duration::from_millis(config.shutdown_timeout_ms.get());
    if let Some(path) = options.config.clone() {
        let (allow_anonymous, in_force) = (options.allow_anonymous, in_force.clone());
        let file = ConfigFile {
            path,
            allow_anonymous,
            started_with: config,
            names_realms,
            loader,
            in_force,
            metrics,
        };
        tokio::spawn(file.watch());
    }
    Ok(Running { in_force, drain, shutdown_timeout, address, replica, has_peers, servers, signals, audit })
}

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
        // On Windows the option would let a second program take a port that is in use.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        anyhow::Ok((socket.listen(BACKLOG)?, bound))
    };
    bind.await.with_context(|| format!("cannot listen on {address}; give another HOST:PORT as {flag}"))
}

/// Lowers `maxConnections` to what the system allows, so that the excess gets a 503 and Redis still connects.
fn fit_to_file_limit(max_connections: u64) -> Result<u64> {
    let wanted = max_connections + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(wanted).context("cannot read the limit on open files")?;
    if allowed >= wanted {
        return Ok(max_connections);
    }
    let connections = allowed.saturating_sub(SPARE_FILES).max(allowed / 2);
    tracing::info!(open_files = allowed, connections, "the limit on open files lowers maxConnections");
    Ok(connections)
}
