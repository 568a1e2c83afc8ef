//! The flags of `lapgate serve`, and what they and the secrets in the environment make.

use std::{
    net::{IpAddr, SocketAddr},
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Args, builder::BoolishValueParser, parser::ValueSource};
use lapgate_core::keyring::Keyring;
use lapgate_store::{Credentials, RedisHooks, RedisOptions, RedisStore};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

use crate::{
    config::{
        Config,
        environment::{read_secret_file, secret},
    },
    telemetry::{LogFormat, metrics::Metrics},
};

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8787";
const ANY_LOOPBACK_PORT: &str = "127.0.0.1:0";
const MIN_ADMIN_TOKEN_LENGTH: usize = 16;

#[derive(Args)]
#[command(after_help = "\
Secrets come from variables, or from the file that the variable's name plus _FILE names:
  LAPGATE_CLUSTER_SECRET     Shared by all replicas, and required with --redis. A comma-separated list rotates it.
  LAPGATE_ADMIN_TOKEN        Turns the admin API on.
  LAPGATE_REDIS_PASSWORD, LAPGATE_SENTINEL_PASSWORD
LAPGATE_LOG filters the log (default: info). The standard OTEL_* variables export traces.")]
pub struct Options {
    /// A YAML file of realms, identity and quotas. Changes to its realms are taken up while it runs
    #[arg(long, env = "LAPGATE_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where tabs and assistants connect
    #[arg(long, env = "LAPGATE_LISTEN", value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    pub listen: String,
    /// Where other replicas and the admin API connect; never expose it
    #[arg(long, env = "LAPGATE_GRPC_LISTEN", value_name = "ADDR", default_value = ANY_LOOPBACK_PORT)]
    pub grpc_listen: String,
    /// How other replicas reach the gRPC listener: HOST:PORT, or an IP address [default: --grpc-listen]
    #[arg(long, env = "LAPGATE_GRPC_ADVERTISE", value_name = "ADDR")]
    pub grpc_advertise: Option<String>,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, env = "LAPGATE_OPS_LISTEN", value_name = "ADDR", default_value = ANY_LOOPBACK_PORT)]
    pub ops_listen: String,
    /// redis://, redis+cluster:// or redis+sentinel://, or rediss for TLS [default: the embedded store]
    #[arg(long, env = "LAPGATE_REDIS", value_name = "URL", hide_env_values = true)]
    pub redis: Option<String>,
    #[arg(skip)]
    is_redis_a_flag: bool,
    /// Trust this CA (PEM) for Redis, instead of the system's
    #[arg(long, env = "LAPGATE_REDIS_CA", value_name = "FILE")]
    pub redis_ca: Option<PathBuf>,
    /// Goes before every Redis key, to keep two installations on one Redis apart
    #[arg(long, env = "LAPGATE_REDIS_PREFIX", value_name = "NAME", value_parser = plain_name)]
    pub redis_prefix: Option<String>,
    /// Names this installation, so that another's replicas on the same Redis keys are reported
    #[arg(long, env = "LAPGATE_INSTALLATION", value_name = "NAME", value_parser = plain_name)]
    pub installation: Option<String>,
    /// Let pages of the default realm pair without an identity
    #[arg(long, env = "LAPGATE_ALLOW_ANONYMOUS", value_parser = BoolishValueParser::new())]
    pub allow_anonymous: bool,
    /// A folder of MCP Apps, packed by `lapgate-kit mcp-app build`
    #[arg(long, env = "LAPGATE_APPS", value_name = "DIR")]
    pub apps: Option<PathBuf>,
    /// Serve gRPC over TLS, with this certificate chain (PEM)
    #[arg(long, env = "LAPGATE_GRPC_TLS_CERT", value_name = "FILE", requires = "grpc_tls_key")]
    pub grpc_tls_cert: Option<PathBuf>,
    /// Its private key (PEM)
    #[arg(long, env = "LAPGATE_GRPC_TLS_KEY", value_name = "FILE", requires = "grpc_tls_cert")]
    pub grpc_tls_key: Option<PathBuf>,
    /// The CA (PEM) of the other replicas' certificates [default: the system's]
    #[arg(long, env = "LAPGATE_GRPC_TLS_CA", value_name = "FILE", requires = "grpc_tls_cert")]
    pub grpc_tls_ca: Option<PathBuf>,
    /// The name on the other replicas' certificates
    #[arg(long, env = "LAPGATE_GRPC_TLS_NAME", value_name = "NAME", default_value = "lapgate")]
    pub grpc_tls_name: String,
    /// The form of the log on stderr
    #[arg(long, env = "LAPGATE_LOG_FORMAT", value_name = "FORMAT", default_value = "auto")]
    pub log_format: LogFormat,
    /// Worker threads. One costs the least per call, so add replicas before threads
    #[arg(long, env = "LAPGATE_THREADS", value_name = "N", default_value = "1")]
    pub threads: NonZeroUsize,
}

impl Options {
    /// As if only `--listen` were given, and no variable set.
    pub fn listening_on(listen: String) -> Self {
        Self {
            config: None,
            listen,
            grpc_listen: ANY_LOOPBACK_PORT.into(),
            grpc_advertise: None,
            ops_listen: ANY_LOOPBACK_PORT.into(),
            redis: None,
            is_redis_a_flag: false,
            redis_ca: None,
            redis_prefix: None,
            installation: None,
            allow_anonymous: false,
            apps: None,
            grpc_tls_cert: None,
            grpc_tls_key: None,
            grpc_tls_ca: None,
            grpc_tls_name: String::new(),
            log_format: LogFormat::Auto,
            threads: NonZeroUsize::MIN,
        }
    }

    /// Notes which values came from the command line, which other users of the machine can read.
    pub fn note_sources(&mut self, matches: &ArgMatches) {
        self.is_redis_a_flag = matches.value_source("redis") == Some(ValueSource::CommandLine);
    }

    pub fn load_config(&self) -> Result<Config> {
        self.config.as_deref().map_or(Ok(Config::default()), Config::load)
    }

    pub fn keyring(&self) -> Result<Keyring> {
        let secrets = secret("LAPGATE_CLUSTER_SECRET")?;
        ensure!(
            secrets.is_some() || self.redis.is_none(),
            "--redis needs LAPGATE_CLUSTER_SECRET, the same on every replica; make one with `openssl rand -hex 32`"
        );
        match secrets {
            Some(secrets) => Keyring::parse(&secrets),
            None => Ok(Keyring::ephemeral()),
        }
    }

    pub fn redis_store(&self, metrics: &Metrics) -> Result<Option<RedisStore>> {
        let Some(url) = self.redis.clone() else { return Ok(None) };
        let has_password = url
            .split_once("://")
            .and_then(|(_, rest)| rest.rsplit_once('@'))
            .and_then(|(login, _)| login.split_once(':'))
            .is_some_and(|(_, password)| !password.is_empty());
        ensure!(
            !(has_password && self.is_redis_a_flag),
            "every user of this machine can read a password in --redis; use LAPGATE_REDIS_PASSWORD or LAPGATE_REDIS"
        );
        let ca = self.redis_ca.clone();
        let Credentials { password, sentinel_password, ca_pem } = redis_credentials(ca.as_deref())?;
        let observer = Some(metrics.store_observer());
        let options = RedisOptions { url, password, sentinel_password, ca_pem, observer, clock: None };
        let mut hooks = RedisHooks::default();
        hooks.credentials =
            Some(Arc::new(move || redis_credentials(ca.as_deref()).map_err(|why| format!("{why:#}"))));
        hooks.key_prefix = self.redis_prefix.clone().filter(|prefix| !prefix.is_empty());
        hooks.on_failure = Some(metrics.store_failure_observer());
        Ok(Some(RedisStore::with_hooks(options, hooks)?))
    }

    /// For the gRPC listener, and for reaching the other replicas'.
    pub fn grpc_tls(&self) -> Result<Option<(ServerTlsConfig, ClientTlsConfig)>> {
        let (Some(cert), Some(key)) = (&self.grpc_tls_cert, &self.grpc_tls_key) else { return Ok(None) };
        let server = ServerTlsConfig::new()
            .identity(Identity::from_pem(read_secret_file(cert)?, read_secret_file(key)?));
        let client = ClientTlsConfig::new().domain_name(&self.grpc_tls_name);
        let client = match &self.grpc_tls_ca {
            Some(ca) => client.ca_certificate(Certificate::from_pem(read_secret_file(ca)?)),
            None => client.with_enabled_roots(),
        };
        Ok(Some((server, client)))
    }

    pub fn advertised(&self, bound: SocketAddr) -> Result<String> {
        let Some(given) = &self.grpc_advertise else {
            let is_reachable = !bound.ip().is_unspecified() || self.redis.is_none();
            ensure!(
                is_reachable,
                "other replicas cannot dial {bound}; give this one's own address as --grpc-advertise"
            );
            return Ok(bound.to_string());
        };
        if let Ok(ip) = given.parse::<IpAddr>() {
            return Ok(SocketAddr::new(ip, bound.port()).to_string());
        }
        let authority = given
            .parse::<axum::http::uri::Authority>()
            .ok()
            .filter(|it| it.port().is_some() && !given.contains('@'));
        authority
            .map(|it| it.to_string())
            .with_context(|| format!("--grpc-advertise {given:?} is neither HOST:PORT nor an IP address"))
    }
}

/// Empty counts as unset.
fn plain_name(text: &str) -> Result<String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    ensure!(is_plain && text.len() <= 128, "it may have up to 128 letters, digits and `-_./`");
    Ok(text.into())
}

/// Read at start, and again at each dial, since their files may be replaced.
fn redis_credentials(ca: Option<&Path>) -> Result<Credentials> {
    Ok(Credentials {
        password: secret("LAPGATE_REDIS_PASSWORD")?,
        sentinel_password: secret("LAPGATE_SENTINEL_PASSWORD")?,
        ca_pem: ca.map(read_secret_file).transpose().context("--redis-ca")?.map(String::into_bytes),
    })
}

pub fn admin_token() -> Result<Option<String>> {
    let token = secret("LAPGATE_ADMIN_TOKEN")?;
    ensure!(
        token.as_ref().is_none_or(|token| token.len() >= MIN_ADMIN_TOKEN_LENGTH),
        "LAPGATE_ADMIN_TOKEN must have at least {MIN_ADMIN_TOKEN_LENGTH} characters; make one with `openssl rand -hex 32`"
    );
    Ok(token)
}
