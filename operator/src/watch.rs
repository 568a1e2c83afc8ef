//! Follows one kind with a watch for each namespace, so that it needs no cluster-wide right and one that fails holds
//! up no other.

use std::{collections::BTreeSet, sync::Arc};

use futures_util::{FutureExt, StreamExt, TryStreamExt, future};
use kube::{
    Api, Client,
    runtime::{
        WatchStreamExt,
        reflector::{self, Store},
        watcher::{self, Event, watcher},
    },
};
use tokio::sync::Notify;
use tracing::warn;

use crate::{ops::Ops, snapshot::Snapshot, status::Managed};

pub struct Watches<K: Managed> {
    /// By namespace.
    caches: Vec<(String, Store<K>)>,
}

impl<K: Managed> Watches<K> {
    /// The watches run as long as the process, and tell `changed` of each change.
    pub fn start<'a>(
        client: &Client,
        namespaces: impl Iterator<Item = &'a String>,
        config: &watcher::Config,
        changed: &Arc<Notify>,
        ops: &Arc<Ops>,
    ) -> Self {
        let start_one = |namespace: &String| {
            let (cache, writer) = reflector::store();
            let api: Api<K> = Api::namespaced(client.clone(), namespace);
            // The cache changes only when a list is whole. The start of each try would also reset the backoff.
            let is_news =
                |event: &Event<K>| future::ready(!matches!(event, Event::Init | Event::InitApply(_)));
            let events = watcher(api, config.clone()).reflect(writer).try_filter(is_news).default_backoff();
            let (name, changed, ops) = (namespace.clone(), changed.clone(), ops.clone());
            let mut last_error = String::new();
            tokio::spawn(events.for_each(move |event| {
                match event {
                    Ok(_) => {
                        last_error.clear();
                        changed.notify_one();
                    }
                    Err(error) => {
                        ops.count_error("watch");
                        // A namespace may be granted long before it has its Role.
                        if error.to_string() != last_error {
                            last_error = error.to_string();
                            warn!(namespace = name, %error, "cannot watch {} resources", K::kind(&()));
                        }
                    }
                }
                future::ready(())
            }));
            (namespace.clone(), cache)
        };
        Self { caches: namespaces.map(start_one).collect() }
    }

    /// Never ends if a namespace cannot be listed.
    pub async fn all_listed(&self) {
        future::join_all(self.caches.iter().map(|(_, cache)| cache.wait_until_ready())).await;
    }

    pub fn snapshot(&self) -> Snapshot<K> {
        let (mut resources, mut unlisted) = (Vec::new(), BTreeSet::new());
        for (namespace, cache) in &self.caches {
            // Unconstrained, or tokio's budget for a task could make a listed cache look pending.
            match tokio::task::unconstrained(cache.wait_until_ready()).now_or_never() {
                Some(Ok(())) => resources.extend(cache.state()),
                Some(Err(_)) | None => drop(unlisted.insert(namespace.clone())),
            }
        }
        Snapshot::new(resources, unlisted)
    }
}
