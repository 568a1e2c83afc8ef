//! The running requests that a `notifications/cancelled` can end.

use std::collections::HashMap;

use lapgate_store::Digest;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// Each with a count, as a client may use one id twice.
#[derive(Default)]
pub struct Cancellations(Mutex<HashMap<Digest, (CancellationToken, usize)>>);

struct Running<'a>(&'a Cancellations, Digest);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let mut running = self.0.0.lock();
        match running.get_mut(&self.1) {
            Some((_, count)) if *count > 1 => *count -= 1,
            _ => _ = running.remove(&self.1),
        }
    }
}

impl Cancellations {
    /// `None` if it was cancelled.
    pub async fn run<T>(&self, key: Digest, work: impl Future<Output = T>) -> Option<T> {
        let token = {
            let mut running = self.0.lock();
            let (token, count) = running.entry(key).or_default();
            *count += 1;
            token.clone()
        };
        let _running = Running(self, key);
        token.run_until_cancelled(work).await
    }

    /// Returns whether the request was running here.
    pub fn cancel(&self, key: Digest) -> bool {
        self.0.lock().get(&key).map(|(token, _)| token.cancel()).is_some()
    }
}
