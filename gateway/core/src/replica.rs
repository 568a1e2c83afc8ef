//! Builds one replica's services, each from the few things that it uses. No service imports this module.

use std::{sync::Arc, time::Duration};

use lapgate_store::{Accounts, LogStorage, Readers, Store};
use quick_cache::sync::Cache;
use tokio::{task::JoinSet, time::Instant};

use crate::{
    allocations::Allocations,
    audit::{self, Audit},
    buffers::Buffers,
    calls::{Calls, Gate, Policy, Sender, Trail},
    drain::drain,
    keyring::Keyring,
    lease::Lease,
    life::Life,
    limiter::Limiter,
    meter::Meter,
    owners::Owners,
    pairings::{Directory, Issuer, Revoker, Vacancies},
    quotas::Quotas,
    realm::{Realm, Settings},
    relay::{Answerer, Links, Network, OnCancel, Relay},
    secret_index::SecretIndex,
    sessions::{Bindings, ClientNames, Guesses, ReaderNotes, Sessions, ToolCalls},
    sign_in::{Assistants, Blocks, Connections, Grants, Tokens},
    sockets::Sockets,
    storage::Storage,
    tabs::{Crowd, Descriptions, TabServices, Tabs},
    users::Users,
};

/// What core is given by the process that it runs in.
pub struct Parts {
    /// The name by which [`Network::dial`] finds this replica. It must be new at each start.
    pub id: String,
    pub realms: Vec<Settings>,
    pub ping_interval: Duration,
    pub keyring: Arc<Keyring>,
    pub buffers: Arc<Buffers>,
    pub store: Arc<dyn Store>,
    /// This and the next two are the same back end as `store`.
    pub log_storage: Arc<dyn LogStorage>,
    pub readers: Arc<dyn Readers>,
    pub accounts: Arc<dyn Accounts>,
    pub network: Arc<dyn Network>,
    pub meter: Arc<dyn Meter>,
    /// `None` turns the audit log off.
    pub audit: Option<Arc<dyn audit::Sink>>,
    pub on_cancel: OnCancel,
}

pub struct Replica {
    pub life: Life,
    pub relay: Arc<Relay>,
    pub answerer: Arc<Answerer>,
    /// In the order of [`Parts::realms`].
    pub realms: Vec<RealmServices>,
    tabs: Arc<Tabs>,
    lease: Arc<Lease>,
    /// What it does unasked, until it is dropped.
    upkeep: JoinSet<()>,
}

/// A door takes from these the ones that it needs.
#[derive(Clone)]
pub struct RealmServices {
    pub name: &'static str,
    pub audit: Arc<Audit>,
    pub quotas: Arc<Quotas>,
    pub calls: Arc<Calls>,
    pub sessions: Arc<Sessions>,
    pub tool_calls: Arc<ToolCalls>,
    pub bindings: Arc<Bindings>,
    pub directory: Arc<Directory>,
    pub revoker: Arc<Revoker>,
    pub issuer: Arc<Issuer>,
    pub sockets: Arc<Sockets>,
    pub sign_in: SignInServices,
    storage: Arc<Storage>,
}

/// A realm has these even with `signIn` off, since a user can be blocked in any.
#[derive(Clone)]
pub struct SignInServices {
    pub grants: Arc<Grants>,
    pub tokens: Arc<Tokens>,
    pub assistants: Arc<Assistants>,
    pub connections: Arc<Connections>,
    pub blocks: Arc<Blocks>,
}

/// What the realms of one replica share.
struct Shared {
    parts: Parts,
    life: Life,
    tabs: Arc<Tabs>,
    descriptions: Arc<Descriptions>,
    crowd: Arc<Crowd>,
    relay: Arc<Relay>,
}

impl Replica {
    /// Also starts to hold the lease and to follow the quotas. It is ready once it has both.
    pub fn start(parts: Parts) -> Self {
        let (life, tabs) = (Life::default(), Arc::new(Tabs::default()));
        let relay = Arc::new(Relay {
            replica: parts.id.clone(),
            tabs: tabs.clone(),
            links: Arc::new(Links::new(parts.network.clone(), parts.keyring.clone())),
            store: parts.store.clone(),
            meter: parts.meter.clone(),
        });
        let descriptions = Descriptions::new(&parts.buffers);
        let shared = Shared { parts, life, tabs, descriptions, crowd: Arc::default(), relay };
        let realms: Vec<_> =
            shared.parts.realms.iter().map(|settings| shared.services_for(settings)).collect();

        let Shared { parts, life, tabs, relay, .. } = shared;
        let answerer = Arc::new(Answerer {
            replica: parts.id.clone(),
            keyring: parts.keyring,
            tabs: tabs.clone(),
            life: life.clone(),
            on_cancel: parts.on_cancel,
        });
        let lease = Arc::new(Lease {
            replica: parts.id,
            store: parts.store,
            tabs: tabs.clone(),
            quotas: realms.iter().map(|realm| realm.quotas.clone()).collect(),
            life: life.clone(),
            meter: parts.meter,
        });
        let mut upkeep = JoinSet::new();
        for realm in &realms {
            upkeep.spawn(realm.quotas.clone().follow());
            upkeep.spawn(realm.storage.clone().tend_for_ever(life.clone()));
        }
        upkeep.spawn(lease.clone().hold());
        Self { life, relay, answerer, realms, tabs, lease, upkeep }
    }

    /// Moves the tabs away over `spread`, and then enters the stopping stage. Tabs that still have calls
    /// to answer at `give_up` are moved all the same.
    pub async fn drain(&self, spread: Duration, give_up: Instant) {
        drain(&self.tabs, &self.life, spread, give_up).await;
        self.life.stopping.cancel();
    }

    /// Gives up the lease. It comes last, once every request has its answer.
    pub async fn stop(mut self) {
        self.upkeep.shutdown().await;
        self.lease.give_up().await;
    }
}

impl Shared {
    /// Each service is built from those above it.
    fn services_for(&self, settings: &Settings) -> RealmServices {
        let Self { parts, life, relay, .. } = self;
        let (name, meter) = (settings.name, &parts.meter);
        let realm = Arc::new(Realm {
            settings: settings.clone(),
            store: parts.store.clone(),
            accounts: parts.accounts.clone(),
        });
        let audit = Arc::new(Audit::new(name, parts.audit.clone(), settings.audit_payloads));
        let quotas = Arc::new(Quotas::new(realm.clone(), audit.clone(), meter.clone()));
        let allocations = Arc::new(Allocations::new(realm.clone(), quotas.clone()));
        let secrets = Arc::new(SecretIndex::new(realm.clone()));
        let users = Arc::new(Users { realm: realm.clone(), quotas: quotas.clone() });
        let owners = Arc::new(Owners { realm: realm.clone(), relay: relay.clone() });

        let gate =
            Arc::new(Gate { realm: realm.clone(), quotas: quotas.clone(), readers: parts.readers.clone() });
        let trail = Trail { realm: realm.clone(), audit: audit.clone() };
        let calls = Arc::new(Calls {
            realm: name,
            secrets: secrets.clone(),
            gate: gate.clone(),
            policy: Policy { realm: realm.clone(), trail: trail.clone() },
            trail,
            sender: Arc::new(Sender::new(
                realm.clone(),
                gate,
                owners.clone(),
                relay.clone(),
                parts.buffers.clone(),
                life.clone(),
            )),
            meter: meter.clone(),
        });

        let sessions = Arc::new(Sessions {
            realm: realm.clone(),
            quotas: quotas.clone(),
            allocations: allocations.clone(),
            secrets: secrets.clone(),
            keyring: parts.keyring.clone(),
            audit: audit.clone(),
            meter: meter.clone(),
            names: ClientNames { realm: realm.clone(), quotas: quotas.clone() },
            requests: Limiter::new(Sessions::REQUEST_RATE, 1),
        });
        let guesses = Arc::new(Guesses::new(secrets.clone()));
        let notes = Arc::new(ReaderNotes {
            realm: realm.clone(),
            quotas: quotas.clone(),
            readers: parts.readers.clone(),
        });
        let tool_calls = Arc::new(ToolCalls {
            realm: realm.clone(),
            sessions: sessions.clone(),
            calls: calls.clone(),
            guesses: guesses.clone(),
            notes: notes.clone(),
        });
        let bindings = Arc::new(Bindings {
            realm: realm.clone(),
            quotas: quotas.clone(),
            allocations: allocations.clone(),
            secrets: secrets.clone(),
            sessions: sessions.clone(),
            calls: calls.clone(),
            guesses,
            notes: notes.clone(),
            bad_tokens: Limiter::new(Bindings::BAD_TOKEN_RATE, 1),
        });

        let directory = Arc::new(Directory { realm: realm.clone(), owners });
        let revoker = Arc::new(Revoker {
            realm: realm.clone(),
            directory: directory.clone(),
            secrets: secrets.clone(),
            sessions: sessions.clone(),
            users: users.clone(),
            relay: relay.clone(),
            audit: audit.clone(),
        });
        let issuer = Arc::new(Issuer {
            realm: realm.clone(),
            quotas: quotas.clone(),
            allocations: allocations.clone(),
            secrets: secrets.clone(),
            directory: directory.clone(),
            users: users.clone(),
            vacancies: Vacancies::new(realm.clone(), directory.clone(), revoker.clone()),
            revoker: revoker.clone(),
            audit: audit.clone(),
        });

        let grants = Arc::new(Grants {
            realm: realm.clone(),
            allocations: allocations.clone(),
            users: users.clone(),
            calls: calls.clone(),
            audit: audit.clone(),
        });
        let assistants = Arc::new(Assistants {
            realm: realm.clone(),
            grants: grants.clone(),
            allocations: allocations.clone(),
            gate: calls.gate.clone(),
            keyring: parts.keyring.clone(),
            audit: audit.clone(),
            guesses: Cache::new(Assistants::CACHED_GUESSES),
            requests: Limiter::new(Assistants::REQUEST_RATE, 1),
        });
        let sign_in = SignInServices {
            tokens: Arc::new(Tokens {
                realm: realm.clone(),
                grants: grants.clone(),
                allocations: allocations.clone(),
                audit: audit.clone(),
            }),
            connections: Arc::new(Connections {
                realm: realm.clone(),
                assistants: assistants.clone(),
                users: users.clone(),
                calls: calls.clone(),
                notes,
                audit: audit.clone(),
            }),
            blocks: Arc::new(Blocks {
                realm: realm.clone(),
                grants: grants.clone(),
                revoker: revoker.clone(),
                audit: audit.clone(),
            }),
            grants,
            assistants,
        };

        let storage =
            Arc::new(Storage::new(realm.clone(), parts.log_storage.clone(), quotas.clone(), meter.clone()));
        let for_tabs = Arc::new(TabServices {
            realm,
            buffers: parts.buffers.clone(),
            storage: storage.clone(),
            crowd: self.crowd.clone(),
            keyring: parts.keyring.clone(),
            audit: audit.clone(),
            meter: meter.clone(),
            descriptions: self.descriptions.clone(),
            life: life.clone(),
            ping_interval: parts.ping_interval,
        });
        let sockets = Arc::new(Sockets {
            for_tabs,
            tabs: self.tabs.clone(),
            secrets,
            issuer: issuer.clone(),
            allocations,
            users,
            relay: relay.clone(),
        });
        RealmServices {
            name,
            audit,
            quotas,
            calls,
            sessions,
            tool_calls,
            bindings,
            directory,
            revoker,
            issuer,
            sockets,
            sign_in,
            storage,
        }
    }
}
