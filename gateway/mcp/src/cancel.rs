//! The running requests that a `notifications/cancelled` can end.

use std::{collections::HashMap, hash::Hash};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// `K` names a request.
pub struct Cancellations<K> {
    running: Mutex<HashMap<K, Requests>>,
}

/// A client may use one id twice.
#[derive(Default)]
struct Requests {
    token: CancellationToken,
    count: usize,
}

/// Takes a request off the list, however it ends.
struct Running<'a, K: Hash + Eq> {
    list: &'a Cancellations<K>,
    key: K,
}

impl<K: Hash + Eq> Drop for Running<'_, K> {
    fn drop(&mut self) {
        let mut running = self.list.running.lock();
        match running.get_mut(&self.key) {
            Some(requests) if requests.count > 1 => requests.count -= 1,
            _ => _ = running.remove(&self.key),
        }
    }
}

impl<K> Default for Cancellations<K> {
    fn default() -> Self {
        Self { running: Mutex::default() }
    }
}

impl<K: Hash + Eq + Clone> Cancellations<K> {
    /// `None` if it was cancelled.
    pub async fn run<T>(&self, key: K, work: impl Future<Output = T>) -> Option<T> {
        let token = {
            let mut running = self.running.lock();
            let requests = running.entry(key.clone()).or_default();
            requests.count += 1;
            requests.token.clone()
        };
        let _running = Running { list: self, key };
        token.run_until_cancelled(work).await
    }

    /// Returns whether the request was running here.
    pub fn cancel(&self, key: &K) -> bool {
        let running = self.running.lock();
        let Some(requests) = running.get(key) else { return false };
        requests.token.cancel();
        true
    }
}
