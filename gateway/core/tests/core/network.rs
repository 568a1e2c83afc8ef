//! The network between replicas, made of channels.

use std::{collections::HashMap, sync::Arc};

use anyhow::Context;
use futures_util::{StreamExt, stream::BoxStream};
use lapgate_core::{
    keyring::Signature,
    relay::{Answerer, Network},
};
use lapgate_proto::relay::{Request, Response};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Channels {
    /// Each replica that can be reached, and what breaks its connections.
    listening: Mutex<HashMap<String, (Arc<Answerer>, CancellationToken)>>,
    /// Changes the responses on links that are dialled from now on.
    pub rewrite: Mutex<Option<fn(&mut Response)>>,
}

impl Channels {
    pub fn listen(&self, replica: &str, answerer: Arc<Answerer>) {
        self.listening.lock().insert(replica.into(), (answerer, CancellationToken::new()));
    }

    /// Breaks the connections to a replica, and refuses new ones.
    pub fn cut(&self, replica: &str) {
        let (_, broken) = self.listening.lock().remove(replica).unwrap();
        broken.cancel();
    }
}

#[async_trait::async_trait]
impl Network for Channels {
    async fn dial(
        &self,
        replica: &str,
        proofs: Vec<Signature>,
        requests: BoxStream<'static, Request>,
    ) -> anyhow::Result<BoxStream<'static, Response>> {
        let (answerer, broken) = self.listening.lock().get(replica).cloned().context("connection refused")?;
        let mut answers = answerer.accept(&proofs, requests).context("unauthenticated")?;
        let (sender, responses) = mpsc::unbounded_channel();
        let rewrite = *self.rewrite.lock();
        tokio::spawn(async move {
            while let Some(Some(mut response)) = broken.run_until_cancelled(answers.next()).await {
                if broken.is_cancelled() {
                    return;
                }
                if let Some(rewrite) = rewrite {
                    rewrite(&mut response);
                }
                let _ = sender.send(response);
            }
        });
        Ok(UnboundedReceiverStream::new(responses).boxed())
    }
}
