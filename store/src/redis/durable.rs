//! Writes that a failover must not undo, and which therefore wait for a Redis replica to have them.
//!
//! `INFO` says whether there is a replica, and `WAIT` waits for it. A Redis may refuse either. The write has
//! happened by then, so it succeeds with what assurance there is, and the log says so once.

use std::{
    sync::{Arc, Once},
    time::Duration,
};

use redis::{Cmd, FromRedisValue, RedisError, RedisResult, Value};
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

use super::{
    connection::Connection,
    errors::{failure, is_refused_command, is_unloaded},
    link::Link,
    scripts::Script,
};
use crate::{Cause, Result, StoreError};

const REPLICA_WAIT: Duration = Duration::from_millis(500);
/// For a replica that may not exist.
const BLIND_WAIT: Duration = Duration::from_millis(100);
const PAUSE_AFTER_VAIN_WAIT: Duration = Duration::from_secs(1);

/// `WAIT` holds up its whole connection, so the writes that need it have their own.
pub struct DurableLink {
    link: Arc<Link>,
    next_blind_wait: Mutex<Instant>,
    warning: Once,
}

struct Write<'a> {
    connection: Connection,
    script: &'a Script,
    command: &'a Cmd,
    key: &'a str,
}

enum Answer<T> {
    Given(T),
    Refused(RedisError),
}

impl Write<'_> {
    /// Runs the script with a question behind it: alone, that might reach a node that no longer has the key.
    async fn run_and_ask<T: FromRedisValue>(&mut self, question: &Cmd) -> RedisResult<(Value, Answer<T>)> {
        let (reply, answer) = match self.send(self.command.clone(), question).await {
            Err(error) if is_unloaded(&error) => {
                self.send(self.script.with_source(self.command), question).await
            }
            replies => replies,
        }?;
        match answer.extract_error() {
            Ok(answer) => Ok((reply, Answer::Given(T::from_redis_value(answer)?))),
            Err(error) if is_refused_command(&error) => Ok((reply, Answer::Refused(error))),
            Err(error) => Err(error),
        }
    }

    async fn send(&mut self, script: Cmd, question: &Cmd) -> RedisResult<(Value, Value)> {
        let mut flight = redis::pipe();
        flight.add_command(script).add_command(question.clone());
        let mut replies = self.connection.pipeline(&flight, self.key).await?.into_iter();
        Ok((replies.next().unwrap_or_default().extract_error()?, replies.next().unwrap_or_default()))
    }

    /// How many replicas have the write.
    async fn wait(&mut self, patience: Duration) -> RedisResult<Answer<u64>> {
        let mut question = redis::cmd("WAIT");
        question.arg(1).arg(patience.as_millis() as u64);
        Ok(self.run_and_ask(&question).await?.1)
    }
}

impl DurableLink {
    pub fn new(link: Arc<Link>) -> Self {
        Self { link, next_blind_wait: Mutex::new(Instant::now()), warning: Once::new() }
    }

    /// Fails if a replica is known to be there and does not confirm the write. The script may run twice, and
    /// a repeat must write again, as `WAIT` covers only its own connection's writes.
    pub async fn run(&self, script: &Script, command: &Cmd, key: &str) -> Result<Value> {
        let reply =
            self.link.run(|connection| self.attempt(Write { connection, script, command, key })).await?;
        reply.ok_or_else(|| {
            StoreError::new(Cause::Unconfirmed, "no Redis replica confirmed the write in time")
        })
    }

    async fn attempt(&self, mut write: Write<'_>) -> RedisResult<Option<Value>> {
        let mut question = redis::cmd("INFO");
        question.arg("replication");
        let (reply, replication) = write.run_and_ask::<String>(&question).await?;
        match replication {
            Answer::Given(replication) if !replication.contains("state=online") => {}
            Answer::Given(_) => match write.wait(REPLICA_WAIT).await? {
                Answer::Given(0) => return Ok(None),
                Answer::Given(_) => {}
                Answer::Refused(error) => self.warn("WAIT", &error),
            },
            Answer::Refused(error) => {
                self.warn("INFO", &error);
                self.wait_blindly(write).await?;
            }
        }
        Ok(Some(reply))
    }

    /// A replica that is well confirms at once. If there is none, each wait runs to its end and holds up the
    /// next, so writes take turns, and after a wait in vain they go without for a while.
    async fn wait_blindly(&self, mut write: Write<'_>) -> RedisResult<()> {
        let Ok(mut next_wait) = timeout(REPLICA_WAIT, self.next_blind_wait.lock()).await else {
            return Ok(());
        };
        if *next_wait <= Instant::now() && matches!(write.wait(BLIND_WAIT).await?, Answer::Given(0)) {
            *next_wait = Instant::now() + PAUSE_AFTER_VAIN_WAIT;
        }
        Ok(())
    }

    fn warn(&self, command: &str, error: &RedisError) {
        self.warning.call_once(|| {
            tracing::warn!(
                error = %failure(error),
                "Redis refuses {command}, so a claim, revoke or DELETE succeeds even if no Redis replica has it \
                 yet, and a failover at that moment can undo it"
            );
        });
    }
}
