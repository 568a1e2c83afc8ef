//! How a replica reaches another: gRPC in the binary, and channels in core's tests.

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use lapgate_proto::relay::{Request, Response};

use crate::keyring::Signature;

/// How a dial fails when the peer accepts none of its proofs.
#[derive(Debug, thiserror::Error)]
#[error("the cluster secrets differ, or another replica has its address now")]
pub struct Unproven;

#[async_trait]
pub trait Network: Send + Sync {
    /// Hands `proofs` and `requests` to the peer's [`Answerer`](super::Answerer), and returns once it has
    /// accepted them. The responses end when the connection does, for whatever reason.
    async fn dial(
        &self,
        replica: &str,
        proofs: Vec<Signature>,
        requests: BoxStream<'static, Request>,
    ) -> anyhow::Result<BoxStream<'static, Response>>;
}
