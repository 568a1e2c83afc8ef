//! The Redis back end: running a script, on standalone Redis, Sentinel or Cluster.

mod access;
mod accounts;
mod address;
mod catalog;
mod cluster;
mod connection;
mod durable;
mod errors;
mod failure_log;
mod gather;
mod keys;
mod link;
mod marks;
mod memory;
mod operations;
mod options;
mod policies;
mod readers;
mod remarks;
mod replies;
mod scripts;
mod sentinel;
mod storage;
mod target;
mod trust;

use std::{borrow::Cow, sync::Arc, time::Instant};

use redis::{Cmd, FromRedisValue, Pipeline, RedisWrite, ToRedisArgs, Value};

pub use self::{
    address::InvalidRedisUrl,
    memory::RedisMemory,
    options::{CredentialSource, Credentials, FailureObserver, Observer, RedisHooks, RedisOptions},
};
use self::{
    durable::DurableLink, errors::is_unloaded, failure_log::FailureLog, gather::Gather, link::Link,
    scripts::Script, target::Target, trust::Trust,
};
use crate::{Digest, ManualClock, Result};

pub struct RedisStore {
    link: Arc<Link>,
    durable_link: DurableLink,
    gather: Gather,
    trust: Trust,
    failure_log: FailureLog,
    observer: Option<Observer>,
    on_failure: Option<FailureObserver>,
    clock: Option<ManualClock>,
    key_prefix: Option<String>,
}

impl ToRedisArgs for Digest {
    fn write_redis_args<W: ?Sized + RedisWrite>(&self, out: &mut W) {
        out.write_arg(&self.hex());
    }
}

impl RedisStore {
    /// Connects on first use, so that a gateway can start while Redis is down.
    pub fn new(options: RedisOptions) -> std::result::Result<Self, InvalidRedisUrl> {
        Self::with_hooks(options, RedisHooks::default())
    }

    pub fn with_hooks(
        options: RedisOptions,
        hooks: RedisHooks,
    ) -> std::result::Result<Self, InvalidRedisUrl> {
        let link = || Target::new(&options, hooks.credentials.clone()).map(Link::new);
        Ok(Self {
            link: link()?,
            durable_link: DurableLink::new(link()?),
            gather: Gather::new(),
            trust: Trust::default(),
            failure_log: FailureLog::default(),
            observer: options.observer,
            on_failure: hooks.on_failure,
            clock: options.clock,
            key_prefix: hooks.key_prefix,
        })
    }

    /// What Redis says of its memory, which is nothing if it refuses `INFO`.
    pub async fn memory(&self) -> Result<RedisMemory> {
        self.link.run(memory::ask).await
    }

    /// Redis's `maxmemory-policy`, if it is one that would drop our keys.
    pub async fn harmful_eviction_policy(&self) -> Result<Option<String>> {
        Ok(self.memory().await?.harmful_eviction_policy)
    }

    /// The name that a key of [`keys`] has in Redis.
    fn prefixed<'a>(&self, key: &'a str) -> Cow<'a, str> {
        match &self.key_prefix {
            Some(prefix) => format!("{prefix}:{key}").into(),
            None => key.into(),
        }
    }

    fn command(&self, script: &Script, keys: &[String], arguments: impl ToRedisArgs) -> Cmd {
        let mut command = Cmd::with_capacity(16, 512);
        command.arg("EVALSHA").arg(&script.sha1).arg(keys.len());
        for key in keys {
            command.arg(&*self.prefixed(key));
        }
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
        let reply =
            reply.and_then(|reply| T::from_redis_value(reply).map_err(|_| replies::unreadable("value")));
        reply.inspect_err(|error| {
            self.failure_log.note(error, Instant::now());
            if let Some(on_failure) = &self.on_failure {
                on_failure(error.cause());
            }
        })
    }

    async fn await_departure(&self, now: Instant) {
        if let Some(tick) = self.gather.departure(now) {
            tokio::time::sleep_until(tick.into()).await;
        }
    }

    /// Sends plain commands that write nothing, on keys in the slot of `key`. The keys have their prefix already.
    async fn read(&self, commands: &Pipeline, key: &str) -> Result<Vec<Value>> {
        let started = Instant::now();
        self.await_departure(started).await;
        let replies = self.link.run(|mut connection| async move {
            Value::Array(connection.pipeline(commands, key).await?).extract_error()
        });
        self.finish(started, replies.await)
    }

    async fn run<T: FromRedisValue>(
        &self,
        script: &Script,
        keys: &[String],
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        let (command, started) = (&self.command(script, keys, arguments), Instant::now());
        self.await_departure(started).await;
        let reply = self.link.run(|mut connection| async move {
            match connection.command(command).await {
                Err(error) if is_unloaded(&error) => connection.command(&script.with_source(command)).await,
                reply => reply,
            }
        });
        self.finish(started, reply.await)
    }

    /// As [`Self::run`], but also waits for a replica to have the write: see [`DurableLink::run`].
    async fn run_durably<T: FromRedisValue>(
        &self,
        script: &Script,
        keys: &[String],
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        let (command, started) = (&self.command(script, keys, arguments), Instant::now());
        let key = &self.prefixed(keys.first().map_or("", String::as_str));
        self.finish(started, self.durable_link.run(script, command, key).await)
    }
}
