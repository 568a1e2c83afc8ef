//! `lapgate serve`: builds a replica, runs it until a signal, and drains it.

pub mod demo;
mod drain;
mod grpc;
mod options;
mod upkeep;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use lapgate_mcp::apps::Apps;
use lapgate_store::MemoryStore;
use tokio::{
    net::{TcpListener, TcpSocket, lookup_host},
    signal::unix::{SignalKind, signal},
    time::{Instant, timeout_at},
};
use tracing_appender::non_blocking::WorkerGuard;

pub use self::options::Options;
use crate::{
    config::Config,
    gateway::Gateway,
    http::{listener, ops},
    realm::Realm,
    relay::Peers,
    tabs::Tabs,
    telemetry::{audit::AuditLog, metrics::Metrics},
};

/// Room for every tab of a replica that has just left.
const BACKLOG: u32 = 4096;
/// File descriptors beyond the public connections: Redis, peers, probes and lingering closes.
const SPARE_FILES: u64 = 512;

pub struct Running {
    gateway: &'static Gateway,
    pub address: SocketAddr,
    has_peers: bool,
    servers: [tokio::task::JoinHandle<()>; 2],
    lease: tokio::task::JoinHandle<()>,
    signals: [tokio::signal::unix::Signal; 2],
    _audit: Option<WorkerGuard>,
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
        config.max_connections = lapgate_proto::quota::Bounded::new(connections)?;
    }
    Ok(())
}

pub async fn start(options: &Options, mut config: Config) -> Result<Running> {
    let signals = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
    let (keyring, admin_token, metrics) = (options.keyring()?, options::admin_token()?, Metrics::new());
    let (server_tls, client_tls) = options.grpc_tls()?.unzip();
    let apps = Arc::new(Apps::load(options.apps.as_deref())?);
    let realms = std::mem::take(&mut config.realms.0).into_iter();
    let realms = realms
        .map(|(name, realm)| Realm::new(name.0, realm.0, config.flood_rate, &apps))
        .collect::<Result<Vec<_>>>()?;
    realms.iter().for_each(|realm| metrics.declare_realm(realm.name));
    let redis = options.redis_store(|| metrics.store_observer())?.map(Arc::new);
    fit_to_file_limit(&mut config)?;

    let (public, address) = bind("--listen", &options.listen).await?;
    let (grpc_listener, grpc) = bind("--grpc-listen", &options.grpc_listen).await?;
    let (ops_listener, ops) = bind("--ops-listen", &options.ops_listen).await?;
    let (audit, audit_guard) = AuditLog::start(config.audit);
    let gateway: &Gateway = Box::leak(Box::new(Gateway {
        config,
        replica: format!("{}@{}", hex::encode(rand::random::<[u8; 6]>()), options.advertised(grpc)?),
        is_local: address.ip().is_loopback(),
        realms,
        store: match &redis {
            Some(redis) => redis.clone(),
            None => Arc::new(MemoryStore::default()),
        },
        keyring,
        tabs: Tabs::new(),
        peers: Peers::new(client_tls),
        cancellations: Default::default(),
        audit,
        metrics,
        life: Default::default(),
    }));

    let has_peers = redis.is_some();
    let servers = [
        tokio::spawn(listener::serve(gateway, public)),
        tokio::spawn(grpc::serve(gateway, grpc_listener, server_tls, admin_token)?),
    ];
    tokio::spawn(axum::serve(ops_listener, ops::routes(gateway)).into_future());
    let lease = upkeep::start(gateway, redis);

    let url = format!("http://{address}");
    let mcp = gateway.realms.first().map(|realm| format!("{url}{}", *realm.config.mcp_path));
    let store = if has_peers { "redis" } else { "embedded" };
    tracing::info!(url, mcp, %grpc, %ops, replica = gateway.replica, store, "listening");
    if has_peers && !gateway.is_local && grpc.ip().is_loopback() {
        tracing::warn!(
            "replicas on other machines cannot reach this one's tabs; set --grpc-listen and --grpc-advertise"
        );
    }
    Ok(Running { gateway, address, has_peers, servers, lease, signals, _audit: audit_guard })
}

impl Running {
    pub async fn until_stopped(self) {
        let Self {
            gateway, has_peers, servers, lease, signals: [mut terminate, mut interrupt], _audit, ..
        } = self;
        let is_deploy = tokio::select! {
            _ = terminate.recv() => has_peers,
            _ = interrupt.recv() => false,
        };
        let (config, began) = (&gateway.config, Instant::now());
        let spread = Duration::from_millis(if is_deploy { config.drain_ms.get() } else { 0 });
        let limit = Duration::from_millis(config.shutdown_timeout_ms.get());
        let stop = async {
            drain::drain(gateway, spread, began + spread.max(limit * 4 / 5)).await;
            gateway.life.stopping.cancel();
            futures_util::future::join_all(servers).await;
            lease.abort();
            // Otherwise it lapses by itself.
            let _ = gateway.store.renew_lease(&gateway.replica, 0).await;
        };
        tokio::select! {
            stopped = timeout_at(began + limit, stop) => match stopped {
                Ok(()) => tracing::info!("stopped"),
                Err(_) => tracing::warn!("stopped at shutdownTimeoutMs, with work unfinished"),
            },
            _ = interrupt.recv() => tracing::warn!("interrupted, with work unfinished"),
        }
    }
}

pub async fn run(options: Options) -> Result<()> {
    let running = start(&options, options.load_config()?).await?;
    for realm in &running.gateway.realms {
        let (realm, can_pair) = (
            realm.name,
            realm.config.allow_anonymous || !matches!(realm.identity, crate::identity::Identity::None),
        );
        if can_pair {
            tracing::info!(
                realm,
                "next: import /agent/client.js in your page, and give your MCP client the mcp URL"
            );
        } else {
            tracing::warn!(
                realm,
                "next: no page can pair yet; set an `identity` in --config, pass --allow-anonymous, or try `lapgate demo`"
            );
        }
    }
    running.until_stopped().await;
    Ok(())
}
