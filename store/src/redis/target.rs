//! Which Redis to reach: the URL forms, and the clients that they make.

use percent_encoding::percent_decode_str;
use redis::{
    Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisConnectionInfo, RedisResult,
    TlsCertificates, cluster::ClusterClient, io::tcp::TcpSettings,
};

use super::{
    connection::DIAL_TIMEOUT,
    options::RedisOptions,
    sentinel::{Node, Sentinels},
};

/// Says what is wrong without repeating the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
#[error(
    "the Redis URL {0}; write redis://HOST[:PORT][/DB], redis+cluster://HOST:PORT,HOST:PORT or \
     redis+sentinel://HOST:PORT,HOST:PORT/MASTER[/DB], with rediss for TLS"
)]
pub struct InvalidRedisUrl(String);

#[derive(Debug, PartialEq)]
enum Topology {
    Single,
    Cluster,
    Sentinel { master: String },
}

#[derive(Debug, PartialEq)]
struct Address {
    topology: Topology,
    tls: bool,
    nodes: Vec<Node>,
    username: Option<String>,
    password: Option<String>,
    db: i64,
}

impl Address {
    /// A URL parser cannot take a list of hosts, so it is given one host at a time.
    fn parse(text: &str) -> Result<Self, InvalidRedisUrl> {
        let invalid = |why: &str| InvalidRedisUrl(why.to_owned());
        let (scheme, rest) = text.trim().split_once("://").ok_or_else(|| invalid("has no scheme"))?;
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let mut path = path.split('/').filter(|part| !part.is_empty());
        let decoded = |part: &str| {
            Some(percent_decode_str(part).decode_utf8_lossy().into_owned()).filter(|part| !part.is_empty())
        };

        let (transport, kind) = scheme.split_once('+').unwrap_or((scheme, ""));
        let (topology, default_port) = match (transport, kind) {
            ("redis" | "rediss", "") if !hosts.contains(',') => (Topology::Single, 6379),
            ("redis" | "rediss", "") => return Err(invalid("names several hosts")),
            ("redis" | "rediss", "cluster") => (Topology::Cluster, 6379),
            ("redis" | "rediss", "sentinel") => {
                let master = path.next().and_then(decoded).ok_or_else(|| invalid("names no master"))?;
                (Topology::Sentinel { master }, 26379)
            }
            _ => return Err(invalid("has an unknown scheme")),
        };
        let node = |host: &str| {
            let url = url::Url::parse(&format!("redis://{host}")).ok().filter(|url| url.query().is_none())?;
            let name = url.host_str().filter(|name| !name.is_empty())?.trim_matches(['[', ']']);
            Some((name.to_owned(), url.port().unwrap_or(default_port)))
        };
        let nodes = hosts
            .split(',')
            .map(node)
            .collect::<Option<_>>()
            .ok_or_else(|| invalid("has a bad host or port"))?;
        let db = match (path.next().unwrap_or("0").parse::<u16>(), path.next()) {
            (Ok(db), None) if db == 0 || topology != Topology::Cluster => db.into(),
            _ => return Err(invalid("has a bad database number")),
        };
        let (username, password) = login.split_once(':').unwrap_or((login, ""));
        Ok(Self {
            topology,
            tls: transport == "rediss",
            nodes,
            username: decoded(username),
            password: decoded(password),
            db,
        })
    }
}

/// How to open a connection to a node.
pub struct Access {
    tls: bool,
    ca: Option<TlsCertificates>,
    login: RedisConnectionInfo,
}

impl Access {
    fn info(&self, (host, port): Node) -> RedisResult<ConnectionInfo> {
        let node = match self.tls {
            true => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
            false => ConnectionAddr::Tcp(host, port),
        };
        Ok(node
            .into_connection_info()?
            .set_redis_settings(self.login.clone())
            .set_tcp_settings(tcp_settings()))
    }

    pub fn client(&self, node: Node) -> RedisResult<Client> {
        match self.ca.clone() {
            Some(ca) => Client::build_with_tls(self.info(node)?, ca),
            None => Client::open(self.info(node)?),
        }
    }
}

fn tcp_settings() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

pub enum Target {
    Single(Client),
    Cluster(Box<ClusterClient>),
    Sentinel(Sentinels, Access),
}

impl Target {
    pub fn new(options: &RedisOptions) -> Result<Self, InvalidRedisUrl> {
        let mut address = Address::parse(&options.url)?;
        address.password = options.password.clone().or(address.password);
        if options.ca_pem.is_some() && !address.tls {
            return Err(InvalidRedisUrl("is not a TLS one, yet a CA is given".into()));
        }
        Self::build(address, options).map_err(|error| InvalidRedisUrl(format!("cannot be used ({error})")))
    }

    fn build(address: Address, options: &RedisOptions) -> RedisResult<Self> {
        let Address { topology, tls, mut nodes, username, password, db } = address;
        let ca = options.ca_pem.clone().map(|pem| TlsCertificates { client_tls: None, root_cert: Some(pem) });
        let mut login = RedisConnectionInfo::default().set_db(db);
        if let Some(username) = username {
            login = login.set_username(username);
        }
        if let Some(password) = password {
            login = login.set_password(password);
        }
        let access = Access { tls, ca: ca.clone(), login };
        Ok(match topology {
            Topology::Single => Self::Single(access.client(nodes.remove(0))?),
            Topology::Cluster => {
                let seeds =
                    nodes.into_iter().map(|node| access.info(node)).collect::<RedisResult<Vec<_>>>()?;
                // The link has its own deadline and retries; these few are for following redirects.
                let mut builder = ClusterClient::builder(seeds)
                    .tcp_settings(tcp_settings())
                    .connection_timeout(DIAL_TIMEOUT)
                    .retries(3)
                    .min_retry_wait(10)
                    .max_retry_wait(50);
                if let Some(ca) = ca {
                    builder = builder.certs(ca);
                }
                Self::Cluster(Box::new(builder.build()?))
            }
            Topology::Sentinel { master } => {
                let mut login = RedisConnectionInfo::default();
                if let Some(password) = &options.sentinel_password {
                    login = login.set_password(password);
                }
                let to_sentinels = Access { tls, ca, login };
                let clients =
                    nodes.into_iter().map(|node| to_sentinels.client(node)).collect::<RedisResult<_>>()?;
                Self::Sentinel(Sentinels::new(clients, master), access)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentinel_url_gives_every_part() {
        assert_eq!(
            Address::parse("rediss+sentinel://app:p%40ss/w@rd@a:1,[::1]/main/2").unwrap(),
            Address {
                topology: Topology::Sentinel { master: "main".into() },
                tls: true,
                nodes: vec![("a".into(), 1), ("::1".into(), 26379)],
                username: Some("app".into()),
                password: Some("p@ss/w@rd".into()),
                db: 2,
            }
        );
    }

    #[test]
    fn a_bad_url_is_explained_without_its_password() {
        for (url, why) in [
            ("localhost:6379", "no scheme"),
            ("http://:hunter2@a", "unknown scheme"),
            ("redis://:hunter2@a,b", "several hosts"),
            ("redis://:hunter2@a:port", "bad host"),
            ("redis://", "bad host"),
            ("redis+sentinel://a", "no master"),
            ("redis+cluster://a/1", "bad database"),
        ] {
            let message = Address::parse(url).unwrap_err().to_string();
            assert!(message.contains(why) && !message.contains("hunter2"), "{url}: {message}");
        }
    }
}
