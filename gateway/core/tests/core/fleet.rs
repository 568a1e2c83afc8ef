//! Replicas that share a store, and the assistant's side of a test.

use std::{sync::Arc, time::Duration};

use lapgate_core::{
    audit::Sink,
    buffers::Buffers,
    keyring::Keyring,
    meter::Meter,
    pairings::Issued,
    principal::{Person, Principal, User},
    realm::{Settings, SignInSettings},
    refusal::Refusal,
    replica::{Parts, Replica},
    secret::Token,
    services::RealmServices,
    sockets::Handshake,
};
use lapgate_proto::{
    lap::{Call, Route},
    quota::{Quota, QuotaSpec},
    quota_keys::QuotaKeys,
};
use lapgate_store::{ManualClock, MemoryStore, PairingKey, Status, Usage};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    task::{JoinHandle, JoinSet},
    time::{Instant, sleep},
};

use crate::{
    in_time,
    network::Channels,
    tab::{Tab, socket_pair},
};

const TICK_MS: u64 = 10;
const ANONYMOUS: Person = Person { address: std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), user: None };

pub struct Fleet {
    pub store: Arc<MemoryStore>,
    pub clock: ManualClock,
    pub network: Arc<Channels>,
    pub keyring: Arc<Keyring>,
    /// For the replicas that start from now on.
    pub quota: QuotaSpec,
    audit: Arc<AuditLines>,
}

pub struct Node {
    pub id: &'static str,
    pub replica: Replica,
    realm: RealmServices,
    pub buffers: Arc<Buffers>,
    network: Arc<Channels>,
    sockets: Mutex<JoinSet<()>>,
}

/// A call under way.
pub type Calling = JoinHandle<Result<Value, Refusal>>;

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Lets every task run until it waits.
pub async fn settle() {
    sleep(Duration::from_millis(1)).await;
}

pub fn key_of(pairing: &Issued) -> PairingKey<'static> {
    PairingKey { realm: "shop", tid: pairing.tid }
}

pub fn dispatched() -> Value {
    json!({ "status": "dispatched" })
}

/// The status and code of a refusal, and whether it says that the message may have run.
pub async fn refusal_of(calling: Calling) -> (u16, String, bool) {
    let error = in_time(calling).await.unwrap().unwrap_err().to_lap_error();
    (error.status, error.code.unwrap(), error.delivery_unknown)
}

pub async fn answer_of(calling: Calling) -> Value {
    in_time(calling).await.unwrap().unwrap()
}

/// Keeps the store's clock in step with Tokio's.
async fn tick(clock: ManualClock) {
    loop {
        sleep(Duration::from_millis(TICK_MS)).await;
        clock.advance_ms(TICK_MS);
    }
}

impl Fleet {
    pub fn new() -> Self {
        let clock = ManualClock::at_ms(1_000_000_000);
        tokio::spawn(tick(clock.clone()));
        Self {
            store: Arc::new(MemoryStore::with_clock(clock.clone())),
            clock,
            network: Arc::default(),
            keyring: Arc::new(Keyring::ephemeral()),
            quota: QuotaSpec::default(),
            audit: Arc::default(),
        }
    }

    pub fn settings(&self, name: &'static str) -> Settings {
        Settings {
            name,
            allow_anonymous: true,
            deny_message_types: Vec::new(),
            quota: QuotaKeys { budgets: self.quota, ..QuotaKeys::default() },
            sliding_ttl_ms: 0,
            pairing_grace_ms: 60_000,
            token_ttl_ms: 86_400_000,
            mcp_path: "/agent/mcp".into(),
            audit_payloads: false,
            recheck_identity_ms: 0,
            sign_in: Some(SignInSettings::default()),
        }
    }

    pub async fn start(&self, id: &'static str) -> Node {
        let buffers = Buffers::new(16 * 1024 * 1024);
        let mut replica = Replica::new(Parts {
            id: id.into(),
            ping_interval: seconds(20),
            keyring: self.keyring.clone(),
            buffers: buffers.clone(),
            store: self.store.clone(),
            network: self.network.clone(),
            meter: Arc::new(NoMeter),
            audit: Some(self.audit.clone()),
            on_cancel: Arc::new(|_| {}),
        });
        self.network.listen(id, replica.answerer.clone());
        let realm = replica.realms.put(self.settings("shop"));
        replica.join();
        replica.life.ready.cancelled().await;
        realm.quotas.catch_up().await;
        Node { id, replica, realm, buffers, network: self.network.clone(), sockets: Mutex::default() }
    }

    /// Two replicas, and a tab on the first.
    pub async fn with_tab(&self) -> (Node, Node, Issued, Tab) {
        let (owner, other) = (self.start("owner").await, self.start("other").await);
        let pairing = owner.mint().await;
        let tab = owner.open_tab(&pairing).await;
        (owner, other, pairing, tab)
    }

    /// The same, with a tab that keeps a journal.
    pub async fn with_journal(&self) -> (Node, Node, Issued, Tab) {
        let (owner, other) = (self.start("owner").await, self.start("other").await);
        let pairing = owner.mint().await;
        let tab = owner.open_tab_with_journal(&pairing).await;
        (owner, other, pairing, tab)
    }

    /// The details of the audit events with this name, from all replicas.
    pub fn audited(&self, event: &str) -> Vec<Value> {
        let lines = self.audit.0.lock();
        lines.iter().filter(|line| line["event"] == event).map(|line| line["detail"].clone()).collect()
    }
}

impl Node {
    pub fn realm(&self) -> &RealmServices {
        &self.realm
    }

    pub async fn mint(&self) -> Issued {
        self.mint_as(None).await.unwrap()
    }

    pub async fn mint_as(&self, uid: Option<&str>) -> Result<Issued, Refusal> {
        let user = uid.map(|uid| User { uid: uid.into(), on_socket: false, tier: None });
        self.realm().issuer.mint(&Person { user, ..ANONYMOUS }, "http://shop").await
    }

    /// As the admin API does it.
    pub async fn override_quota(&self, keys: Value) {
        let keys = Some(serde_json::from_value(keys).unwrap());
        self.realm().quotas.write(keys, String::new(), true).await.unwrap();
    }

    pub async fn revoke(&self, pairing: &Issued) {
        self.realm().revoker.revoke_own(&ANONYMOUS, pairing.tid).await.unwrap();
    }

    /// As the person's page would be told.
    pub async fn status_of(&self, pairing: &Issued) -> Status {
        self.realm().directory.own(&ANONYMOUS, pairing.tid).await.unwrap().pairing.status
    }

    /// A tab that has yet to say `hello`.
    pub async fn open_socket(&self, pairing: &Issued) -> Result<Tab, Refusal> {
        self.open_socket_with(pairing, false).await
    }

    pub async fn open_tab_with_journal(&self, pairing: &Issued) -> Tab {
        let mut tab = self.open_socket_with(pairing, true).await.unwrap();
        tab.say_hello().await;
        tab
    }

    async fn open_socket_with(&self, pairing: &Issued, has_journal: bool) -> Result<Tab, Refusal> {
        let token = Token::from_text(&pairing.token);
        let admitted = self
            .realm()
            .sockets
            .admit(Handshake { token, has_journal, ticket: None }, async { Ok(ANONYMOUS) }, &mut None)
            .await?;
        let (tab, socket) = socket_pair();
        self.sockets.lock().spawn(admitted.serve(socket));
        Ok(tab)
    }

    pub async fn open_tab(&self, pairing: &Issued) -> Tab {
        let mut tab = self.open_socket(pairing).await.unwrap();
        tab.say_hello().await;
        tab
    }

    /// As the LAP door does it.
    pub fn call(&self, pairing: &Issued, route: Route, body: Value) -> Calling {
        let (calls, token) = (self.realm().calls.clone(), Token::from_text(&pairing.token));
        let call = Call::parse(route, &body.to_string()).unwrap();
        tokio::spawn(async move {
            let mut pass = calls.admit(calls.locate(Principal::Token(token)).await?).await?;
            Ok(serde_json::from_str(&calls.perform(&mut pass, &call).await?).unwrap())
        })
    }

    pub fn read_state(&self, pairing: &Issued) -> Calling {
        self.call(pairing, Route::State, json!({}))
    }

    pub fn send_message(&self, pairing: &Issued, timeout_seconds: u64) -> Calling {
        self.call(
            pairing,
            Route::Message,
            json!({ "msg": { "type": "pay" }, "timeoutMs": timeout_seconds * 1000 }),
        )
    }

    /// As on SIGTERM, with a `drainMs` of five seconds and twenty before it gives up.
    pub fn shut_down(self) -> JoinHandle<()> {
        tokio::spawn(async move {
            self.replica.drain(seconds(5), Instant::now() + seconds(20)).await;
            settle().await;
            self.network.cut(self.id);
            self.replica.stop().await;
            drop(self.sockets);
        })
    }

    /// As on SIGKILL: it tells neither the store, its peers nor its tabs.
    pub fn kill(self) {
        self.network.cut(self.id);
    }
}

#[derive(Default)]
struct AuditLines(Mutex<Vec<Value>>);

impl Sink for AuditLines {
    fn write(&self, line: String) {
        self.0.lock().push(serde_json::from_str(&line).unwrap());
    }
}

struct NoMeter;

impl Meter for NoMeter {
    fn note_call(&self, _: &str, _: &str, _: Route, _: &str, _: Duration) {}
    fn note_sessions(&self, _: &str, _: &str, _: u64) {}
    fn note_usage(&self, _: &str, _: Usage, _: &Quota) {}
    fn note_stored_bytes(&self, _: &str, _: u64, _: u64) {}
    fn note_tabs(&self, _: &str, _: i64) {}
    fn note_relay(&self, _: &str) {}
    fn note_store_up(&self, _: bool) {}
}
