//! A store on a clock that the test moves. The usual Redis runs in Cluster mode, so that a cross-slot script fails.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use lapgate_proto::quota::{QuotaSpec, Rate};
use lapgate_store::*;

pub const REALM: &str = "shop";
pub const DAY_MS: u64 = 86_400_000;
/// Far ahead of Redis's own clock, so that only [`Rig::advance`] expires a key.
const START_MS: u64 = 4_000_000_000_000;
pub const RULES: CallRules =
    CallRules { rate: Rate::per_second(1000), sliding_ms: 0, handle_idle_ms: 10_000 };

struct Server {
    process: Child,
    control: redis::Connection,
    _folder: tempfile::TempDir,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Cluster,
    /// Like a managed service, it forbids `INFO`, `CONFIG` and the other dangerous commands, and lacks `WAIT`.
    Restricted,
}

impl Server {
    /// `None` if another process took a port first.
    fn start(kind: Kind) -> Option<(Self, String)> {
        let [port, bus] = [(); 2]
            .map(|_| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|l| l.local_addr().unwrap().port());
        let (settings, login) = match kind {
            Kind::Cluster => (format!("cluster-enabled yes\ncluster-port {bus}"), ""),
            Kind::Restricted => {
                ("rename-command WAIT ''\nuser app on >secret ~* +@all -@dangerous".into(), "app:secret@")
            }
        };
        let folder = tempfile::tempdir().unwrap();
        let config = format!("bind 127.0.0.1\nport {port}\nunixsocket control\nsave ''\n{settings}\n");
        std::fs::write(folder.path().join("redis.conf"), config).unwrap();
        let mut process = Command::new("redis-server")
            .arg("redis.conf")
            .current_dir(folder.path())
            .stdout(Stdio::null())
            .spawn()
            .expect("redis-server is not on PATH; `make test` installs it");
        let client = redis::Client::open(format!("unix://{}/control", folder.path().display())).unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        while process.try_wait().unwrap().is_none() {
            assert!(Instant::now() < deadline, "Redis did not start");
            if let Ok(mut control) = client.get_connection()
                && is_serving(kind, &mut control)
            {
                let url = format!("redis://{login}127.0.0.1:{port}");
                return Some((Self { process, control, _folder: folder }, url));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        None
    }
}

fn is_serving(kind: Kind, control: &mut redis::Connection) -> bool {
    match kind {
        Kind::Cluster => {
            let _ = redis::cmd("CLUSTER").arg(&["ADDSLOTSRANGE", "0", "16383"]).exec(control);
            redis::cmd("CLUSTER")
                .arg("INFO")
                .query(control)
                .is_ok_and(|info: String| info.contains("state:ok"))
        }
        Kind::Restricted => redis::cmd("PING").exec(control).is_ok(),
    }
}

pub struct Rig {
    pub store: Arc<dyn BackEnd>,
    clock: ManualClock,
    server: Option<Server>,
}

impl Rig {
    pub fn memory() -> Self {
        let clock = ManualClock::at_ms(START_MS);
        Self::around(MemoryStore::with_clock(clock.clone()), clock, None)
    }

    pub fn redis() -> Self {
        Self::on(Kind::Cluster)
    }

    pub fn restricted_redis() -> Self {
        Self::on(Kind::Restricted)
    }

    fn on(kind: Kind) -> Self {
        let (server, url) = (0..5).find_map(|_| Server::start(kind)).expect("Redis keeps exiting");
        let clock = ManualClock::at_ms(START_MS);
        let store =
            RedisStore::new(RedisOptions { url, clock: Some(clock.clone()), ..Default::default() }).unwrap();
        Self::around(store, clock, Some(server))
    }

    fn around(store: impl BackEnd + 'static, clock: ManualClock, server: Option<Server>) -> Self {
        Self { store: Arc::new(store), clock, server }
    }

    pub fn now(&self) -> u64 {
        self.clock.micros() / 1000
    }

    /// Moves the clock, and drops the keys that Redis would have dropped by then.
    pub fn advance(&mut self, ms: u64) {
        const EXPIRE: &str = "#!lua flags=allow-cross-slot-keys
            for _, key in ipairs(redis.call('KEYS', '*')) do
              local at = redis.call('PEXPIRETIME', key)
              if at >= 0 and at < tonumber(ARGV[1]) then redis.call('DEL', key) end
            end";
        self.clock.advance_ms(ms);
        let now = self.now();
        if let Some(server) = &mut self.server {
            redis::cmd("EVAL").arg(EXPIRE).arg(0).arg(now).exec(&mut server.control).unwrap();
        }
    }

    pub fn redis_command(&mut self, words: &[&str]) {
        redis::Cmd::new().arg(words).exec(&mut self.server.as_mut().unwrap().control).unwrap();
    }

    pub fn redis_keys(&mut self) -> Vec<String> {
        redis::cmd("KEYS").arg("*").query(&mut self.server.as_mut().unwrap().control).unwrap()
    }
}

pub fn key(n: u128) -> PairingKey<'static> {
    PairingKey { realm: REALM, tid: Tid::from_u128(n) }
}

pub fn bearer(n: u128) -> Bearer {
    Bearer { tid: key(n).tid, token: Digest::of(format!("token {n}")) }
}

pub fn binding(n: u128, handle: &str) -> Binding {
    Binding { bearer: bearer(n), handle: Digest::of(handle), schema: "v 1\n".into() }
}

pub fn owner(socket: u128) -> Owner {
    Owner { replica: format!("replica {socket}"), socket: SocketId::from_u128(socket) }
}

pub async fn mint(rig: &Rig) {
    let new = NewPairing {
        token: bearer(1).token,
        token_ttl_ms: DAY_MS,
        origin: "http://a",
        uid: None,
        owner_only: false,
    };
    assert_eq!(rig.store.create_pairing(key(1), &new).await, Ok(rig.now() + DAY_MS));
}

pub fn limits(json: &str) -> Limits {
    let spec: QuotaSpec = serde_json::from_str(json).unwrap();
    Limits { quota: spec.over(&QuotaSpec::default()), revision: String::new() }
}

/// Runs each named case on both back ends, and on a Redis that refuses all that the store can do without.
#[macro_export]
macro_rules! contract {
    ($($case:ident),* $(,)?) => {
        $(mod $case {
            #[tokio::test]
            async fn in_memory() {
                super::$case($crate::rig::Rig::memory()).await;
            }

            #[tokio::test]
            async fn on_redis() {
                super::$case($crate::rig::Rig::redis()).await;
            }

            #[tokio::test]
            async fn on_restricted_redis() {
                super::$case($crate::rig::Rig::restricted_redis()).await;
            }
        })*
    };
}
