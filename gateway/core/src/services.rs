//! Builds one realm's services, each from the few things that it uses. No service imports this module.

use std::{sync::Arc, time::Duration};

use lapgate_store::BackEnd;
use quick_cache::sync::Cache;

use crate::{
    allocations::Allocations,
    audit::{self, Audit},
    buffers::Buffers,
    calls::{Calls, Gate, Policy, Sender, Tiers, Trail},
    held_modes::HeldModes,
    keyring::Keyring,
    life::Life,
    limiter::Limiter,
    meter::Meter,
    owners::Owners,
    pairings::{Directory, Issuer, Revoker, Vacancies},
    quotas::Quotas,
    realm::{Realm, Settings},
    refusal_log::RefusalLog,
    relay::Relay,
    secret_index::SecretIndex,
    sessions::{Bindings, ClientNames, Guesses, ReaderNotes, Sessions, ToolCalls},
    sign_in::{Assistants, Blocks, Connections, Grants, Tokens},
    sockets::Sockets,
    storage::Storage,
    tabs::{Crowd, Descriptions, TabServices, Tabs},
    users::Users,
};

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
    pub(crate) storage: Arc<Storage>,
    realm: Arc<Realm>,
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

impl RealmServices {
    pub(crate) fn configure(&self, settings: Settings) {
        self.audit.set_payloads(settings.audit_payloads);
        self.realm.configure(settings);
        self.quotas.reconfigure();
    }
}

/// What the realms of one replica share.
pub(crate) struct Shared {
    pub ping_interval: Duration,
    pub keyring: Arc<Keyring>,
    pub buffers: Arc<Buffers>,
    pub store: Arc<dyn BackEnd>,
    pub meter: Arc<dyn Meter>,
    pub audit: Option<Arc<dyn audit::Sink>>,
    pub refusal_log: Arc<RefusalLog>,
    pub held_modes: Arc<HeldModes>,
    pub life: Life,
    pub tabs: Arc<Tabs>,
    pub descriptions: Arc<Descriptions>,
    pub crowd: Arc<Crowd>,
    pub relay: Arc<Relay>,
}

impl Shared {
    /// Each service is built from those above it.
    pub fn services_for(&self, settings: Settings) -> RealmServices {
        let Self { store, meter, life, relay, .. } = self;
        let name = settings.name;
        let audit = Arc::new(Audit::new(name, self.audit.clone()));
        audit.set_payloads(settings.audit_payloads);
        let realm = Arc::new(Realm::new(settings, store));
        let quotas = Arc::new(Quotas::new(
            realm.clone(),
            store.clone(),
            self.held_modes.clone(),
            audit.clone(),
            meter.clone(),
        ));
        let allocations = Arc::new(Allocations::new(realm.clone(), quotas.clone()));
        let secrets = Arc::new(SecretIndex::new(realm.clone()));
        let users = Arc::new(Users { realm: realm.clone(), quotas: quotas.clone() });
        let owners = Arc::new(Owners { realm: realm.clone(), relay: relay.clone() });

        let gate = Arc::new(Gate {
            realm: realm.clone(),
            quotas: quotas.clone(),
            store: store.clone(),
            tiers: Tiers::new(realm.clone()),
        });
        let trail = Trail { realm: realm.clone(), audit: audit.clone() };
        let policy = Arc::new(Policy {
            realm: realm.clone(),
            quotas: quotas.clone(),
            allocations: allocations.clone(),
            trail: trail.clone(),
            log: self.refusal_log.clone(),
        });
        let calls = Arc::new(Calls {
            realm: name,
            secrets: secrets.clone(),
            gate: gate.clone(),
            policy: policy.clone(),
            trail,
            sender: Arc::new(Sender::new(
                realm.clone(),
                gate,
                policy,
                owners.clone(),
                relay.clone(),
                self.buffers.clone(),
                life.clone(),
            )),
            meter: meter.clone(),
        });

        let sessions = Arc::new(Sessions {
            realm: realm.clone(),
            quotas: quotas.clone(),
            allocations: allocations.clone(),
            secrets: secrets.clone(),
            keyring: self.keyring.clone(),
            audit: audit.clone(),
            meter: meter.clone(),
            names: ClientNames { realm: realm.clone(), quotas: quotas.clone() },
            requests: Limiter::new(Sessions::REQUEST_RATE, 1),
        });
        let guesses = Arc::new(Guesses::new(secrets.clone()));
        let notes =
            Arc::new(ReaderNotes { realm: realm.clone(), quotas: quotas.clone(), readers: store.clone() });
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
            keyring: self.keyring.clone(),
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

        let storage = Arc::new(Storage::new(realm.clone(), store.clone(), quotas.clone(), meter.clone()));
        let for_tabs = Arc::new(TabServices {
            realm: realm.clone(),
            buffers: self.buffers.clone(),
            storage: storage.clone(),
            crowd: self.crowd.clone(),
            keyring: self.keyring.clone(),
            audit: audit.clone(),
            meter: meter.clone(),
            descriptions: self.descriptions.clone(),
            life: life.clone(),
            ping_interval: self.ping_interval,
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
            realm,
        }
    }
}
