//! The stages of a replica's life.

use tokio_util::sync::CancellationToken;

/// Each stage is reached once, when its token is cancelled, and in this order. Clones share the stages.
#[derive(Clone, Default)]
pub struct Life {
    /// Its peers refused its cluster secret. Most replicas skip this stage.
    pub shut_out: CancellationToken,
    /// It has heard from the store, and knows its realms.
    pub ready: CancellationToken,
    /// It was told to end. It takes no new sockets, and moves its tabs away.
    pub draining: CancellationToken,
    /// Its tabs have gone. It takes no new connections, and ends long waits.
    pub stopping: CancellationToken,
}
