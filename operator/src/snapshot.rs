//! The resources of one kind, as one pass sees them. No I/O.

use std::{collections::BTreeSet, sync::Arc};

use kube::{Resource, ResourceExt};

pub struct Snapshot<K> {
    /// The live ones, oldest first.
    pub resources: Vec<Arc<K>>,
    /// Watched namespaces that have never been listed. Their resources are unknown, which is not to say deleted.
    pub unlisted: BTreeSet<String>,
}

impl<K: Resource> Snapshot<K> {
    pub fn new(mut resources: Vec<Arc<K>>, unlisted: BTreeSet<String>) -> Self {
        // Someone else's finalizer may hold a deleted resource for a long time.
        resources.retain(|resource| resource.meta().deletion_timestamp.is_none());
        // Creation times are whole seconds, so names break the ties.
        resources.sort_by_cached_key(|resource| {
            (resource.creation_timestamp(), resource.name_any(), resource.namespace())
        });
        Self { resources, unlisted }
    }
}
