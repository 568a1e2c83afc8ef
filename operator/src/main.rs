//! Keeps a gateway's realms and quotas in step with AgentRealm and AgentQuota resources.

mod ceiling;
mod controller;
mod crd;
mod gateway;
mod grants;
mod ops;
mod owners;
mod quota_plan;
mod quota_sync;
mod realm_plan;
mod realm_request;
mod realm_sync;
mod report;
mod resource;
mod secrets;
mod snapshot;
mod status;
mod verdict;
mod watch;

use std::{io, net::SocketAddr};

use anyhow::Context;
use clap::Parser;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tracing::{info, level_filters::LevelFilter};
use tracing_subscriber::EnvFilter;

use crate::{controller::Controller, grants::GrantFlag, ops::Ops, owners::Owners};

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Reconcile the resources of its own namespace and of the granted ones
    Run(Box<Run>),
    /// Print a CustomResourceDefinition
    Crd {
        #[arg(default_value = "agentquotas")]
        kind: crd::Kind,
    },
}

#[derive(clap::Args)]
struct Run {
    #[command(flatten)]
    gateway: gateway::Options,
    /// The operator's own namespace [default: the pod's, or the kubeconfig's]
    #[arg(long, env = "LAPGATE_NAMESPACE")]
    namespace: Option<String>,
    /// Also watch this namespace, whose realms may use these hosts; * stands for any text. Repeatable
    #[arg(long = "grant", value_name = "NAMESPACE=HOST,HOST")]
    grants: Vec<GrantFlag>,
    /// What the full names of Services end with
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local", value_parser = grants::parse_cluster_domain)]
    cluster_domain: String,
    /// Take only resources with these labels, where several gateways share a namespace
    #[arg(long, env = "LAPGATE_SELECTOR", value_name = "LABELS")]
    selector: Option<String>,
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, env = "LAPGATE_OPS_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:0")]
    ops_listen: SocketAddr,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Run(options) => run(*options).await,
        Command::Crd { kind } => {
            print!("{}", crd::yaml(kind)?);
            Ok(())
        }
    }
}

async fn run(options: Run) -> anyhow::Result<()> {
    let filter =
        EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).with_env_var("LAPGATE_LOG");
    let filter = filter.from_env().context("LAPGATE_LOG is not a log filter")?;
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .init();
    // As a container's first process, it would otherwise ignore both.
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let client = kube::Client::try_default().await.context("cannot find a Kubernetes cluster")?;
    let namespace = options.namespace.unwrap_or_else(|| client.default_namespace().into());
    let ops = Ops::new();
    let grants = grants::collect(&namespace, options.grants, &options.cluster_domain);
    let owners = Owners { namespace: namespace.clone() };
    let controller = Controller::new(client, owners, grants, options.gateway, ops.clone())?;
    let address = options.ops_listen;
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    info!(namespace, ops = format!("http://{}", listener.local_addr()?), "listening");

    tokio::select! {
        never = controller.run(options.selector) => match never {},
        served = axum::serve(listener, ops.router()) => Ok(served?),
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    }
}
