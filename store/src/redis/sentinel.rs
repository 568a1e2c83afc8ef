//! Asks the Sentinels which Redis is the master.
//!
//! The client library believes the first Sentinel that answers. But one that has just restarted still names
//! the old master, which may have restarted with it, and whose data is then stale or gone.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use redis::{Client, ErrorKind, RedisResult, aio::MultiplexedConnection};
use tokio::{task::JoinSet, time::timeout};

use super::connection::{DIAL_TIMEOUT, connect};

pub type Node = (String, u16);

struct Sentinel {
    client: Client,
    connection: Mutex<Option<MultiplexedConnection>>,
}

pub struct Sentinels {
    all: Vec<Arc<Sentinel>>,
    name: String,
    /// Of the last answer that was believed.
    epoch: AtomicU64,
}

impl Sentinel {
    /// The master and its epoch, which each failover raises.
    async fn ask(self: Arc<Self>, name: String) -> RedisResult<(u64, Node)> {
        // Taken out, so that a connection which fails or hangs is not used again.
        let kept = self.connection.lock().take();
        let mut connection = match kept {
            Some(connection) => connection,
            None => connect(&self.client).await?,
        };
        // The address in `MASTER` is the old one until a failover has moved every replica.
        let mut question = redis::pipe();
        question.cmd("SENTINEL").arg("MASTER").arg(&name);
        question.cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(&name);
        let (fields, master): (HashMap<String, String>, Node) = question.query_async(&mut connection).await?;
        *self.connection.lock() = Some(connection);
        let epoch = fields.get("config-epoch").and_then(|epoch| epoch.parse().ok());
        Ok((epoch.ok_or((ErrorKind::UnexpectedReturnType, "a Sentinel gave no epoch"))?, master))
    }
}

impl Sentinels {
    pub fn new(clients: Vec<Client>, name: String) -> Self {
        let sentinel = |client| Arc::new(Sentinel { client, connection: Mutex::default() });
        Self { all: clients.into_iter().map(sentinel).collect(), name, epoch: 0.into() }
    }

    /// The newest answer of a majority. Fewer will do, unless they go back on a failover.
    pub async fn master(&self) -> RedisResult<Node> {
        let ask = |sentinel: &Arc<Sentinel>| timeout(DIAL_TIMEOUT, sentinel.clone().ask(self.name.clone()));
        let mut asked: JoinSet<_> = self.all.iter().map(ask).collect();
        let (mut answers, mut error) = (Vec::new(), None);
        let majority = self.all.len() / 2 + 1;
        while answers.len() < majority
            && let Some(answer) = asked.join_next().await
        {
            match answer {
                Ok(Ok(Ok(answer))) => answers.push(answer),
                Ok(Ok(Err(refusal))) => error = Some(refusal),
                _ => {}
            }
        }
        // The others may finish, and so keep their connections.
        asked.detach_all();
        let is_majority = answers.len() >= majority;
        let (epoch, master) = answers
            .into_iter()
            .max()
            .ok_or_else(|| error.unwrap_or_else(|| (ErrorKind::Io, "no Sentinel answered in time").into()))?;
        if !is_majority && epoch < self.epoch.load(Ordering::Relaxed) {
            return Err((ErrorKind::Io, "the Sentinels that answer are out of date").into());
        }
        self.epoch.store(epoch, Ordering::Relaxed);
        Ok(master)
    }
}
