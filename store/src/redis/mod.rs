//! The Redis back end: running a script, on standalone Redis, Sentinel or Cluster.

mod connection;
mod gather;
mod keys;
mod link;
mod operations;
mod options;
mod replies;
mod scripts;
mod sentinel;
mod target;

use std::{sync::Arc, time::Instant};

use redis::{
    Cmd, ErrorKind, FromRedisValue, InfoDict, RedisError, RedisResult, RedisWrite, ServerErrorKind,
    ToRedisArgs, Value,
};

use self::{gather::Gather, link::Link, scripts::Script, target::Target};
pub use self::{
    options::{Observer, RedisOptions},
    target::InvalidRedisUrl,
};
use crate::{Digest, ManualClock, Result, StoreError};

const REPLICA_WAIT_MS: u64 = 500;

pub struct RedisStore {
    link: Arc<Link>,
    /// `WAIT` holds up its whole connection, so the writes that need it have their own.
    durable_link: Arc<Link>,
    gather: Gather,
    observer: Option<Observer>,
    clock: Option<ManualClock>,
}

impl ToRedisArgs for Digest {
    fn write_redis_args<W: ?Sized + RedisWrite>(&self, out: &mut W) {
        out.write_arg(&self.hex());
    }
}

fn is_unloaded(error: &RedisError) -> bool {
    error.kind() == ErrorKind::Server(ServerErrorKind::NoScript)
}

/// The same call with the script's text, which also loads it on whichever node has the keys.
fn with_source(by_hash: &Cmd, script: &Script) -> Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(&script.source);
    for argument in by_hash.args_iter().skip(2) {
        if let redis::Arg::Simple(bytes) = argument {
            command.arg(bytes);
        }
    }
    command
}

impl RedisStore {
    /// Connects on first use, so that a gateway can start while Redis is down.
    pub fn new(options: RedisOptions) -> std::result::Result<Self, InvalidRedisUrl> {
        let (link, durable_link) = (Link::new(Target::new(&options)?), Link::new(Target::new(&options)?));
        Ok(Self {
            link,
            durable_link,
            gather: Gather::new(),
            observer: options.observer,
            clock: options.clock,
        })
    }

    /// Redis's `maxmemory-policy`, if it is one that would drop our keys.
    pub async fn harmful_eviction_policy(&self) -> Result<Option<String>> {
        let memory = self.link.run(|mut connection| async move {
            let question = redis::pipe().cmd("INFO").arg("memory").clone();
            let mut replies = connection.pipeline(question, &keys::leases()).await?;
            Ok(InfoDict::from_redis_value(replies.pop().unwrap_or_default())?)
        });
        Ok(memory.await?.get("maxmemory_policy").filter(|policy: &String| policy != "noeviction"))
    }

    fn command(&self, script: &Script, keys: &[String], arguments: impl ToRedisArgs) -> Cmd {
        let mut command = Cmd::with_capacity(16, 512);
        command.arg("EVALSHA").arg(&script.sha1).arg(keys.len()).arg(keys);
        match &self.clock {
            Some(clock) => command.arg(clock.micros()),
            None => command.arg(""),
        };
        command.arg(arguments);
        command
    }

    fn finish<T: FromRedisValue>(&self, started: Instant, reply: Result<Value>) -> Result<T> {
        if let Some(observer) = &self.observer {
            observer(started.elapsed(), reply.is_ok());
        }
        T::from_redis_value(reply?).map_err(|_| replies::unreadable("value"))
    }

    async fn run<T: FromRedisValue>(
        &self,
        script: &Script,
        keys: &[String],
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        let (command, started) = (&self.command(script, keys, arguments), Instant::now());
        if let Some(tick) = self.gather.departure(started) {
            tokio::time::sleep_until(tick.into()).await;
        }
        let reply = self.link.run(|mut connection| async move {
            match connection.command(command).await {
                Err(error) if is_unloaded(&error) => connection.command(&with_source(command, script)).await,
                reply => reply,
            }
        });
        self.finish(started, reply.await)
    }

    /// As [`Self::run`], but succeeds only once a replica, if there is one, has the write too. The script
    /// may run twice, and a repeat must write again, as `WAIT` covers only its own connection's writes.
    async fn run_durably<T: FromRedisValue>(
        &self,
        script: &Script,
        keys: &[String],
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        let (command, started) = (&self.command(script, keys, arguments), Instant::now());
        let key = keys.first().map_or("", String::as_str);
        let reply = self.durable_link.run(|mut connection| async move {
            // Each question rides behind the script: alone, it might reach a node that no longer has the key.
            let mut ask = async |question: &Cmd| {
                let flight = |script| redis::pipe().add_command(script).add_command(question.clone()).clone();
                let replies = match connection.pipeline(flight(command.clone()), key).await {
                    Err(error) if is_unloaded(&error) => {
                        connection.pipeline(flight(with_source(command, script)), key).await
                    }
                    replies => replies,
                };
                RedisResult::Ok(<(Value, Value)>::from_redis_value(Value::Array(replies?))?)
            };
            let (reply, replication) = ask(redis::cmd("INFO").arg("replication")).await?;
            if !String::from_redis_value(replication)?.contains("state=online") {
                return Ok(Some(reply));
            }
            let (_, copies) = ask(redis::cmd("WAIT").arg(1).arg(REPLICA_WAIT_MS)).await?;
            match copies {
                Value::Int(1..) => Ok(Some(reply)),
                _ => Ok(None),
            }
        });
        let unconfirmed = || StoreError("no Redis replica confirmed the write in time".into());
        self.finish(started, reply.await.and_then(|reply| reply.ok_or_else(unconfirmed)))
    }
}
