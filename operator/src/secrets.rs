//! Reads the Secrets that realms refer to. It polls with `get`, as a watch would need the right to list them all.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, ResourceExt};
use tokio::time::timeout;
use tracing::warn;

use crate::{
    owners::namespace_of,
    realm_request::{SecretValue, SecretValues, secret_refs},
    resource::{AgentRealm, SecretRef},
    verdict::{Reason, Verdict},
};

const REREAD: Duration = Duration::from_secs(10);
/// For all the reads of one pass: a stalled API server must not keep the operator from restoring a realm.
const TIMEOUT: Duration = Duration::from_secs(5);
const CONCURRENT_READS: usize = 16;
/// So that a realm with every secret that it may have still fits in one request.
const MAX_VALUE_BYTES: usize = 8192;

/// A resource's uid and generation.
type Version = (Option<String>, Option<i64>);

pub struct Secrets {
    client: Client,
    readings: HashMap<Version, Reading>,
}

struct Reading {
    at: Instant,
    values: Result<SecretValues, Verdict>,
}

impl Secrets {
    pub fn new(client: Client) -> Self {
        Self { client, readings: HashMap::new() }
    }

    /// Reads what is new or due, and forgets what belongs to none of `resources`. A failed read keeps the last.
    pub async fn refresh(&mut self, resources: &[Arc<AgentRealm>]) {
        let mut earlier = std::mem::take(&mut self.readings);
        self.readings =
            resources.iter().filter_map(|resource| earlier.remove_entry(&version(resource))).collect();
        let read_at = |resource: &AgentRealm| self.readings.get(&version(resource)).map(|reading| reading.at);
        let mut due: Vec<&Arc<AgentRealm>> = resources
            .iter()
            .filter(|resource| !secret_refs(&resource.spec).is_empty())
            .filter(|resource| read_at(resource).is_none_or(|at| at.elapsed() >= REREAD))
            .collect();
        // The stalest first, so that none is starved if time runs out.
        due.sort_by_cached_key(|resource| read_at(resource));

        let client = &self.client;
        let mut reads = stream::iter(due)
            .map(|resource| async move { (resource, read_all(client, resource).await) })
            .buffer_unordered(CONCURRENT_READS);
        let keep_all = async {
            while let Some((resource, read)) = reads.next().await {
                match read {
                    Ok(values) => {
                        drop(self.readings.insert(version(resource), Reading { at: Instant::now(), values }))
                    }
                    Err(error) => {
                        warn!(namespace = namespace_of(&**resource), %error, "cannot read a Secret")
                    }
                }
            }
        };
        if timeout(TIMEOUT, keep_all).await.is_err() {
            warn!("the API server is slow to give Secrets; the next pass reads the rest");
        }
    }

    pub fn of(&self, resource: &AgentRealm) -> Result<SecretValues, Verdict> {
        match self.readings.get(&version(resource)) {
            Some(reading) => reading.values.clone(),
            None if secret_refs(&resource.spec).is_empty() => Ok(SecretValues::new()),
            None => Err(Verdict::new(
                Reason::SecretUnreadable,
                "The API server has not given this realm's Secrets; the operator's log has the error.",
            )),
        }
    }
}

fn version(resource: &AgentRealm) -> Version {
    (resource.uid(), resource.metadata.generation)
}

/// The outer error says nothing about the Secret, and may pass.
async fn read_all(client: &Client, resource: &AgentRealm) -> kube::Result<Result<SecretValues, Verdict>> {
    let api: Api<Secret> = Api::namespaced(client.clone(), namespace_of(resource));
    let mut values = SecretValues::new();
    for source in secret_refs(&resource.spec) {
        let value = match api.get(&source.name).await {
            Ok(secret) => value_of(&secret, source),
            Err(kube::Error::Api(refusal)) if refusal.code == 404 => Err("there is no such Secret"),
            Err(kube::Error::Api(refusal)) if refusal.code == 403 => Err(
                "it is forbidden, as the operator may get Secrets only in namespaces that operator.grants names",
            ),
            Err(error) => return Err(error),
        };
        match value {
            Ok(value) => drop(values.insert(source.clone(), value)),
            Err(problem) => {
                let message = format!("Cannot read key {} of Secret {}: {problem}.", source.key, source.name);
                return Ok(Err(Verdict::new(Reason::SecretUnreadable, message)));
            }
        }
    }
    Ok(Ok(values))
}

fn value_of(secret: &Secret, source: &SecretRef) -> Result<SecretValue, &'static str> {
    let bytes = secret.data.as_ref().and_then(|data| data.get(&source.key)).ok_or("it has no such key")?;
    let text = str::from_utf8(&bytes.0).map_err(|_| "its value is not UTF-8 text")?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err("its value is empty"),
        text if text.len() > MAX_VALUE_BYTES => Err("its value is longer than 8 KiB"),
        text => {
            let (uid, version) =
                (secret.uid().unwrap_or_default(), secret.resource_version().unwrap_or_default());
            Ok(SecretValue { text: text.into(), version: format!("{uid}/{version}") })
        }
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;

    use super::*;

    #[test]
    fn a_value_is_trimmed_as_a_secret_file_is_and_must_be_text() {
        let read = |key: &str, bytes: &[u8]| {
            let secret =
                Secret { data: Some([(key.into(), ByteString(bytes.into()))].into()), ..Secret::default() };
            value_of(&secret, &SecretRef { name: "keys".into(), key: "cookie".into() })
                .map(|value| value.text)
        };
        assert_eq!(read("cookie", "\u{feff} a b\r\n".as_bytes()), Ok("a b".into()));
        assert_eq!(read("other", b"a"), Err("it has no such key"));
        assert_eq!(read("cookie", b"\xff"), Err("its value is not UTF-8 text"));
        assert_eq!(read("cookie", b"\n"), Err("its value is empty"));
    }
}
