//! Realms that come through the admin API. The catalog holds them, and every replica loads them from there.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, anyhow, ensure};
use lapgate_core::{
    audit::Audit,
    catalog::{Catalog, Entries, Entry},
    replica::Replica,
};
use lapgate_proto::admin::{ApplyRealmRequest, RealmInfo};
use lapgate_store::StoreError;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::in_force::{InForce, LoadedRealms};
use crate::{
    config::{DEFAULT_REALM, Reach, RealmConfig, values::RealmName},
    sites::{Loaded, Loader},
};

const ENTRY_PREFIX: &str = "realm:";
/// Every replica reads them all after each change. Names that a deletion keeps for their owner do not count.
const MAX_REALMS: usize = 2000;
const MAX_REALM_BYTES: usize = 64 * 1024;

/// What is stored in the clear, so that a realm keeps its owner and hosts even if its secret no longer opens.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Label {
    owner: String,
    revision: String,
    hosts: Vec<String>,
}

impl Label {
    fn into_info(self, name: &str) -> RealmInfo {
        let Self { owner, revision, hosts } = self;
        RealmInfo { name: name.into(), owner, revision, hosts, ..RealmInfo::default() }
    }
}

/// What is stored sealed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Definition {
    config: String,
    secrets: BTreeMap<String, String>,
    identity_hosts: Vec<String>,
}

pub enum Denied {
    Invalid(anyhow::Error),
    /// Its name or a host is another's.
    Taken(String),
    Unknown,
    Store(StoreError),
}

impl From<StoreError> for Denied {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub struct AppliedRealms {
    catalog: Arc<Catalog>,
    loader: Arc<Loader>,
    in_force: Arc<InForce>,
    audit: Arc<Audit>,
    known: Mutex<BTreeMap<String, Known>>,
}

struct Known {
    entry: Entry,
    /// The last version that loaded.
    loaded: Option<Arc<Loaded>>,
    /// Why that is not `entry`.
    problem: Option<String>,
}

fn label_of(entry: &Entry) -> Label {
    serde_json::from_str(&entry.text).unwrap_or_default()
}

/// Those that have not been deleted, by name.
fn realms_in(entries: &Entries) -> impl Iterator<Item = (&str, &Entry)> {
    let lasting = entries.iter().filter(|(_, entry)| !entry.has_ended());
    lasting.filter_map(|(name, entry)| Some((name.strip_prefix(ENTRY_PREFIX)?, entry)))
}

/// The message names the key. Its line and column are of the operator's text, which the team never sees.
fn without_position(error: serde_norway::Error) -> anyhow::Error {
    let message = error.to_string();
    anyhow!("{}", message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause))
}

fn check_against_file(name: &str, hosts: &[String], of_file: &LoadedRealms) -> Result<(), String> {
    if of_file.contains_key(name) {
        return Err(format!("the gateway's config file has a realm {name}"));
    }
    for (other, realm) in of_file {
        if let Some(host) = realm.config.claimed_hosts().iter().find(|host| hosts.contains(host)) {
            return Err(format!("the host {host} belongs to realm {other} of the gateway's config file"));
        }
    }
    Ok(())
}

fn check_owner(name: &str, entry: Option<&Entry>, writer: &str) -> Result<(), String> {
    let Some(entry) = entry else { return Ok(()) };
    match label_of(entry).owner {
        owner if owner.is_empty() || owner == writer => Ok(()),
        owner if entry.has_ended() => Err(format!(
            "realm {name} was {owner}'s within the last 30 days, and its data may still be stored; \
             `lapgate admin realms --delete {name} --force` frees the name"
        )),
        owner => Err(format!("realm {name} is owned by {owner}")),
    }
}

fn check_against_others(name: &str, hosts: &[String], entries: &Entries) -> Result<(), String> {
    let others = || realms_in(entries).filter(|(other, _)| *other != name);
    for (other, entry) in others() {
        if let Some(host) = label_of(entry).hosts.iter().find(|host| hosts.contains(host)) {
            return Err(format!("the host {host} belongs to realm {other}"));
        }
    }
    if others().count() >= MAX_REALMS {
        return Err(format!("the gateway has {MAX_REALMS} applied realms, which is its limit"));
    }
    Ok(())
}

impl AppliedRealms {
    /// From now on, each change of the catalog is put in force.
    pub fn follow(replica: &Replica, loader: Arc<Loader>, in_force: Arc<InForce>) -> Arc<Self> {
        let (catalog, audit) = (replica.catalog.clone(), replica.audit.clone());
        let realms = Arc::new(Self { catalog, loader, in_force, audit, known: Mutex::default() });
        let follower = realms.clone();
        replica.catalog.listen(Box::new(move |entries| follower.take_up_all(entries)));
        realms
    }

    fn load(&self, name: &str, definition: &str) -> anyhow::Result<Loaded> {
        // The parser's own message could quote a secret.
        let Definition { config, secrets, identity_hosts } =
            serde_json::from_str(definition).map_err(|_| anyhow!("this release cannot read it"))?;
        let config = RealmConfig::parse(&config).map_err(without_position)?;
        ensure!(!config.hosts.is_empty(), "hosts: name at least one");
        self.loader.load(name, config, &Reach::Given { secrets, identity_hosts })
    }

    /// Takes up what has changed in the catalog. A version that does not load leaves the last one in force.
    fn take_up_all(&self, entries: &Entries) {
        let known = &mut *self.known.lock();
        let mut before = std::mem::take(known);
        for (name, entry) in realms_in(entries) {
            let realm = match before.remove(name) {
                Some(realm) if realm.entry == *entry => realm,
                last => self.take_up(name, entry, last.and_then(|last| last.loaded)),
            };
            known.insert(name.into(), realm);
        }
        let loaded = known.iter().filter_map(|(name, realm)| Some((name.clone(), realm.loaded.clone()?)));
        self.in_force.set_applied(loaded.collect());
    }

    fn take_up(&self, name: &str, entry: &Entry, last: Option<Arc<Loaded>>) -> Known {
        let definition =
            entry.secret.as_ref().context("it is sealed under a cluster secret that this replica lacks");
        let (loaded, problem) = match definition.and_then(|definition| self.load(name, definition)) {
            Ok(loaded) => {
                tracing::info!(realm = name, revision = label_of(entry).revision, "took up an applied realm");
                (Some(Arc::new(loaded)), None)
            }
            Err(error) => {
                let error = format!("{error:#}");
                tracing::error!(realm = name, error, "cannot take up an applied realm");
                (last, Some(error))
            }
        };
        Known { entry: entry.clone(), loaded, problem }
    }

    /// The file's realms, and then the applied ones.
    pub async fn list(&self) -> Result<Vec<RealmInfo>, StoreError> {
        self.catalog.refresh().await?;
        let (of_file, known) = (self.in_force.of_file(), self.known.lock());
        let from_file = of_file.iter().map(|(name, realm)| RealmInfo {
            name: name.clone(),
            hosts: realm.config.hosts.iter().map(|host| host.0.clone()).collect(),
            from_config_file: true,
            ..RealmInfo::default()
        });
        let applied = known.iter().map(|(name, realm)| {
            let info = label_of(&realm.entry).into_info(name);
            let problem = check_against_file(name, &info.hosts, &of_file).err().or(realm.problem.clone());
            RealmInfo { problem: problem.unwrap_or_default(), ..info }
        });
        Ok(from_file.chain(applied).collect())
    }

    pub async fn apply(&self, request: ApplyRealmRequest) -> Result<RealmInfo, Denied> {
        let ApplyRealmRequest { name, config, secrets, owner, revision, identity_hosts } = request;
        let (name, definition) =
            (name.as_str(), json!(Definition { config, secrets, identity_hosts }).to_string());
        let bytes = definition.len() + owner.len() + revision.len();
        let check = || {
            serde_json::from_value::<RealmName>(json!(name))?;
            ensure!(name != DEFAULT_REALM, "only the config file may have the realm `default`");
            ensure!(bytes <= MAX_REALM_BYTES, "a realm may take at most {MAX_REALM_BYTES} bytes");
            self.load(name, &definition)
        };
        let label =
            Label { owner, revision, hosts: check().map_err(Denied::Invalid)?.config.claimed_hosts() };
        check_against_file(name, &label.hosts, &self.in_force.of_file()).map_err(Denied::Taken)?;

        let (key, entry) =
            (format!("{ENTRY_PREFIX}{name}"), Entry::lasting(json!(label).to_string(), Some(definition)));
        let decide = |entries: &Entries| {
            check_owner(name, entries.get(&key), &label.owner).map_err(Denied::Taken)?;
            check_against_others(name, &label.hosts, entries).map_err(Denied::Taken)?;
            Ok::<_, Denied>((entries.get(&key) != Some(&entry)).then(|| entry.clone()))
        };
        if self.catalog.change(&key, decide).await? {
            self.audit.record_by_admin("realm-applied", |detail| {
                let detail = detail.value("realm", name).value("owner", &label.owner);
                detail.value("revision", &label.revision).value("hosts", &label.hosts)
            });
        }
        Ok(label.into_info(name))
    }

    /// Unless it is forced, the name stays its owner's, so that no other team inherits the realm's pairings and grants.
    pub async fn delete(&self, name: &str, owner: &str, force: bool) -> Result<(), Denied> {
        let key = format!("{ENTRY_PREFIX}{name}");
        let decide = |entries: &Entries| {
            let entry = entries.get(&key).ok_or(Denied::Unknown)?;
            if force {
                return Ok::<_, Denied>(Some(Entry::ended(String::new())));
            }
            check_owner(name, Some(entry), owner).map_err(Denied::Taken)?;
            let kept = Label { owner: label_of(entry).owner, ..Label::default() };
            Ok((!entry.has_ended()).then(|| Entry::ended(json!(kept).to_string())))
        };
        if self.catalog.change(&key, decide).await? {
            self.audit.record_by_admin("realm-deleted", |detail| {
                detail.value("realm", name).value("owner", owner).value("force", force)
            });
        }
        Ok(())
    }
}
