//! Each operation's script, keys and arguments. The scripts' headers state the contracts.

use std::time::Instant;

use ::redis::{FromRedisValue, ToRedisArgs, Value};
use async_trait::async_trait;
use lapgate_proto::{policy::Policy, quota::Rate};

use super::{
    RedisStore, keys,
    marks::Write,
    replies::{self, parse},
    scripts::{LUA, Script},
};
use crate::*;

/// How long the ledger of a realm that no replica serves any more is kept: 30 days.
pub(super) const ABANDONED_LEDGER_TTL_MS: u64 = 2_592_000_000;

type Array = Vec<Value>;

fn limits_json(Limits { quota, revision }: &Limits) -> String {
    serde_json::json!({
        "revision": revision,
        "maxSessions": quota.max_sessions,
        "maxAnonymous": quota.max_unauthenticated_sessions,
        "maxPerIdentity": quota.max_sessions_per_identity,
        "maxDropped": quota.max_resurrectable_sessions,
        "lifetimeMs": quota.unauthenticated_max_lifetime_ms,
        "idleMs": quota.idle_ttl_ms,
    })
    .to_string()
}

fn bearer_arguments(bearer: Option<Bearer>) -> (String, String) {
    bearer.map(|bearer| (bearer.tid.to_string(), bearer.token.to_string())).unwrap_or_default()
}

impl RedisStore {
    pub(super) async fn run_on_ledger<T: FromRedisValue>(
        &self,
        script: &Script,
        ledger: Ledger<'_>,
        extra_key: Option<String>,
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        self.run(script, &keys::ledger(ledger.realm, extra_key), (limits_json(ledger.limits), arguments))
            .await
    }
}

#[async_trait]
impl Store for RedisStore {
    async fn index_secret(&self, key: PairingKey<'_>, secret: Digest, ttl_ms: u64) -> Result<()> {
        self.run(&LUA.index_secret, &[keys::secret(key.realm, secret)], (key.tid.to_string(), ttl_ms)).await
    }

    async fn locate_secret(&self, realm: &str, secret: Digest) -> Result<Option<Tid>> {
        let tid: Option<String> =
            self.run(&LUA.locate_secret, &[keys::secret(realm, secret)], None::<u8>).await?;
        tid.as_deref().map(parse).transpose()
    }

    async fn forget_secret(&self, realm: &str, secret: Digest) -> Result<()> {
        self.run(&LUA.forget_secret, &[keys::secret(realm, secret)], None::<u8>).await
    }

    async fn spend_allocation(
        &self,
        realm: &str,
        caller: Digest,
        rate: Rate,
        charge: ChargeId,
    ) -> Result<Option<u64>> {
        let arguments = (rate.count(), rate.window_ms(), &charge.0);
        let wait: u64 = self.run(&LUA.spend_allocation, &[keys::bucket(realm, caller)], arguments).await?;
        Ok(Some(wait).filter(|wait| *wait > 0))
    }

    async fn reserve_pairing(
        &self,
        key: PairingKey<'_>,
        roster: Roster,
        ttl_ms: u64,
        limits: Option<&Limits>,
    ) -> Result<Reservation> {
        let mut keys = vec![keys::roster(key.realm, roster)];
        if roster == Roster::Realm {
            keys.push(keys::in_ledger(key.realm, keys::QUOTA));
        }
        let ceiling = limits.map(|limits| (limits.ceiling_of(roster), &limits.revision));
        let verdict: String =
            self.run(&LUA.reserve_pairing, &keys, (key.tid.to_string(), ttl_ms, ceiling)).await?;
        Ok(match verdict.as_str() {
            "reserved" => Reservation::Reserved,
            "stale" => Reservation::StaleLimits,
            _ => Reservation::Full,
        })
    }

    async fn release_pairing(&self, key: PairingKey<'_>, roster: Roster) -> Result<()> {
        self.run(&LUA.release_pairing, &[keys::roster(key.realm, roster)], key.tid.to_string()).await
    }

    async fn list_roster(
        &self,
        realm: &str,
        roster: Roster,
        after: Option<RosterEntry>,
        size: usize,
    ) -> Result<Vec<RosterEntry>> {
        let after = after.map(|after| (after.expires_at, after.tid.to_string())).unwrap_or_default();
        let page: Vec<(u64, String)> =
            self.run(&LUA.list_roster, &[keys::roster(realm, roster)], (after, size)).await?;
        page.into_iter().map(|(expires_at, tid)| Ok(RosterEntry { expires_at, tid: parse(&tid)? })).collect()
    }

    async fn create_pairing(&self, key: PairingKey<'_>, new: &NewPairing<'_>) -> Result<u64> {
        let arguments =
            (new.token, new.token_ttl_ms, UNPAIRED_TTL_MS, new.origin, new.uid.unwrap_or(""), new.owner_only);
        self.run(&LUA.create_pairing, &keys::whole_pairing(key), arguments).await
    }

    async fn read_pairing(&self, key: PairingKey<'_>) -> Result<Option<Pairing>> {
        let found: Option<Array> = self.run(&LUA.read_pairing, &[keys::pairing(key)], None::<u8>).await?;
        found.map(|items| replies::pairing(items.into())).transpose()
    }

    async fn gate_call(
        &self,
        key: PairingKey<'_>,
        secret: Secret,
        rules: CallRules,
        charge: Option<ChargeId>,
    ) -> Result<Gate> {
        Ok(self.gate_reader(key, secret, None, rules, charge).await?.0)
    }

    async fn attach_tab(
        &self,
        key: PairingKey<'_>,
        token: Digest,
        sliding_ms: u64,
        owner: &Owner,
    ) -> Result<Option<Attached>> {
        let arguments = (token, sliding_ms, &owner.replica, owner.socket.to_string());
        let attached: Option<Array> =
            self.run(&LUA.attach_tab, &[keys::pairing(key), keys::log(key)], arguments).await?;
        attached.map(|items| replies::attached(items.into())).transpose()
    }

    async fn detach_tab(&self, key: PairingKey<'_>, socket: SocketId, grace: Grace) -> Result<bool> {
        self.detach_tab_holding_calls(key, socket, grace, 0).await
    }

    async fn detach_tab_holding_calls(
        &self,
        key: PairingKey<'_>,
        socket: SocketId,
        grace: Grace,
        hold_ms: u64,
    ) -> Result<bool> {
        let arguments = (socket.to_string(), grace.ms, grace.moving, hold_ms);
        self.run(&LUA.detach_tab, &[keys::pairing(key), keys::log(key)], arguments).await
    }

    async fn activate(&self, key: PairingKey<'_>, socket: SocketId) -> Result<bool> {
        self.run(&LUA.activate, &[keys::pairing(key)], socket.to_string()).await
    }

    async fn rotate_token(&self, key: PairingKey<'_>, rotation: Rotation) -> Result<Option<Rotated>> {
        let arguments = (rotation.old, rotation.new, rotation.token_ttl_ms, rotation.socket_due_ms);
        let rotated: Option<(u64, Vec<String>)> =
            self.run_durably(&LUA.rotate_token, &keys::whole_pairing(key), arguments).await?;
        rotated
            .map(|(expires_at, handles)| {
                Ok(Rotated { expires_at, ended_handles: replies::digests(handles)? })
            })
            .transpose()
    }

    async fn revoke_pairing(&self, key: PairingKey<'_>) -> Result<Vec<Digest>> {
        replies::digests(
            self.run_durably(&LUA.revoke_pairing, &keys::whole_pairing(key), REVOKED_TTL_MS).await?,
        )
    }

    async fn add_handle(&self, realm: &str, binding: &Binding, cap: u64) -> Result<Option<Vec<Digest>>> {
        let key = keys::pairing(PairingKey { realm, tid: binding.bearer.tid });
        let arguments = (binding.bearer.token, binding.handle, &binding.schema, cap);
        self.run::<Option<Vec<String>>>(&LUA.add_handle, &[key], arguments)
            .await?
            .map(replies::digests)
            .transpose()
    }

    async fn drop_handle(&self, key: PairingKey<'_>, handle: Digest) -> Result<()> {
        self.run(&LUA.drop_handle, &[keys::pairing(key)], handle).await
    }

    async fn note_handle_schema(&self, key: PairingKey<'_>, handle: Digest, schema: &str) -> Result<()> {
        self.run(&LUA.note_handle_schema, &[keys::pairing(key)], (handle, schema)).await
    }

    async fn append_log(&self, key: PairingKey<'_>, batch: &LogBatch) -> Result<()> {
        self.append_and_weigh_log(key, batch).await.map(drop)
    }

    async fn read_log(&self, key: PairingKey<'_>) -> Result<Vec<LogBatch>> {
        let stored: Vec<Vec<u8>> =
            self.run(&LUA.read_log, &[keys::pairing(key), keys::log(key)], None::<u8>).await?;
        Ok(stored.into_iter().filter_map(replies::log_batch).collect())
    }

    async fn put_confirm(
        &self,
        key: PairingKey<'_>,
        id: Digest,
        confirm: &Confirm,
    ) -> Result<Option<Confirm>> {
        let kind = if matches!(confirm, Confirm::Decided(_)) { b"d" } else { b"p" };
        let keys = [keys::pairing(key), keys::confirms(key), keys::confirm_expiries(key)];
        let arguments =
            (id, [kind, confirm.sealed()].concat(), confirm.ttl_ms(), CONFIRM_ENTRIES, CONFIRM_BYTES);
        let before: Option<Vec<u8>> = self.run(&LUA.put_confirm, &keys, arguments).await?;
        Ok(before.and_then(replies::confirm))
    }

    async fn get_confirm(&self, key: PairingKey<'_>, id: Digest) -> Result<Option<Confirm>> {
        let keys = [keys::pairing(key), keys::confirms(key), keys::confirm_expiries(key)];
        let stored: Option<Vec<u8>> = self.run(&LUA.get_confirm, &keys, id).await?;
        Ok(stored.and_then(replies::confirm))
    }

    async fn admit_session(
        &self,
        ledger: Ledger<'_>,
        id: Digest,
        bearer: Option<Bearer>,
    ) -> Result<Admission> {
        let admit = async {
            let arguments = (id, bearer_arguments(bearer));
            replies::admission(
                self.run_on_ledger::<Array>(&LUA.admit_session, ledger, None, arguments).await?.into(),
            )
        };
        match bearer {
            Some(bearer) => {
                Ok(self.place_on(PairingKey { realm: ledger.realm, tid: bearer.tid }, id, admit).await?.0)
            }
            // It can only displace anonymous sessions, which have no marks.
            None => admit.await,
        }
    }

    async fn resurrect_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Admission> {
        replies::admission(
            self.run_on_ledger::<Array>(&LUA.resurrect_session, ledger, None, id).await?.into(),
        )
    }

    async fn bind_session(&self, ledger: Ledger<'_>, id: Digest, binding: &Binding) -> Result<Admission> {
        let arguments = (id, bearer_arguments(Some(binding.bearer)), binding.handle, &binding.schema);
        let marker = Some(keys::deleted(ledger.realm, id));
        let bind = async {
            replies::admission(
                self.run_on_ledger::<Array>(&LUA.bind_session, ledger, marker, arguments).await?.into(),
            )
        };
        let pairing = PairingKey { realm: ledger.realm, tid: binding.bearer.tid };
        let (admission, start) = self.place_on(pairing, id, bind).await?;
        if matches!(admission, Admission::Placed { .. }) {
            self.write_mark(ledger, id, binding, &start).await;
        }
        Ok(admission)
    }

    async fn unbind_session(&self, ledger: Ledger<'_>, id: Digest, handle: Digest) -> Result<u64> {
        let evicted = self.run_on_ledger(&LUA.unbind_session, ledger, None, (id, handle)).await?;
        self.settle_endings(ledger.realm, id, Write::Plain).await?;
        Ok(evicted)
    }

    async fn demote_sessions(&self, ledger: Ledger<'_>, token: Bearer) -> Result<u64> {
        let evicted =
            self.run_on_ledger(&LUA.demote_sessions, ledger, None, bearer_arguments(Some(token))).await?;
        self.settle_endings(ledger.realm, token.tid, Write::Plain).await?;
        Ok(evicted)
    }

    async fn touch_session(&self, Ledger { realm, limits }: Ledger<'_>, id: Digest) -> Result<Presence> {
        let keys = [
            keys::in_ledger(realm, keys::SESSIONS),
            keys::in_ledger(realm, keys::AUTHENTICATED),
            keys::in_ledger(realm, keys::ANONYMOUS),
            keys::in_ledger(realm, keys::DROPPED),
            keys::in_ledger(realm, keys::DROPPED_CREATED),
            keys::deleted(realm, id),
        ];
        let quota = &limits.quota;
        let arguments =
            (id, quota.idle_ttl_ms, quota.unauthenticated_max_lifetime_ms, quota.max_resurrectable_sessions);
        replies::presence(self.run::<Array>(&LUA.touch_session, &keys, arguments).await?.into())
    }

    async fn note_session_schema(&self, realm: &str, id: Digest, handle: Digest, schema: &str) -> Result<()> {
        let key = [keys::in_ledger(realm, keys::SESSIONS)];
        match self.run::<Option<String>>(&LUA.note_session_schema, &key, (id, handle, schema)).await? {
            Some(tid) => self.end_marks(PairingKey { realm, tid: parse(&tid)? }, Write::Plain).await,
            None => Ok(()),
        }
    }

    async fn delete_session(
        &self,
        Ledger { realm, limits }: Ledger<'_>,
        id: Digest,
        deletion: Deletion,
    ) -> Result<bool> {
        let Deletion { rescue_until, signed, request } = deletion;
        let arguments = (limits_json(limits), id, rescue_until, signed, &request.0, DELETED_TTL_MS);
        let keys = keys::ledger(realm, Some(keys::deleted(realm, id)));
        let was_there = self.run_durably(&LUA.delete_session, &keys, arguments).await?;
        self.settle_endings(realm, id, Write::Durable).await?;
        Ok(was_there)
    }

    async fn evict_session(&self, ledger: Ledger<'_>, id: Digest) -> Result<Option<Session>> {
        let record: Option<String> = self.run_on_ledger(&LUA.evict_session, ledger, None, id).await?;
        self.settle_endings(ledger.realm, id, Write::Plain).await?;
        record.as_deref().map(replies::session).transpose()
    }

    async fn list_sessions(&self, realm: &str, after: &str, size: usize) -> Result<Vec<ListedSession>> {
        let keys = [keys::SESSIONS, keys::AUTHENTICATED, keys::ANONYMOUS, keys::MEMBERS]
            .map(|name| keys::in_ledger(realm, name));
        let page: Vec<(String, String, u64)> = self.run(&LUA.list_sessions, &keys, (after, size)).await?;
        let listed = |(id, record, seen): (String, String, u64)| {
            Ok(ListedSession {
                id: parse(&id)?,
                session: replies::session(&record)?,
                last_seen_at: seen / 1000,
            })
        };
        page.into_iter().map(listed).collect()
    }

    async fn tend_ledger(&self, ledger: Ledger<'_>) -> Result<LedgerReport> {
        Ok(self.tend_with_policy(ledger).await?.0)
    }

    async fn write_quota(&self, realm: &str, write: &QuotaWrite) -> Result<QuotaWritten> {
        self.write_with_policy(realm, write, &Policy::default()).await
    }

    async fn renew_lease(&self, replica: &str, ttl_ms: u64) -> Result<bool> {
        let sent_at = Instant::now();
        let reply: Result<(bool, bool)> =
            self.run(&LUA.renew_lease, &[keys::leases()], (replica, ttl_ms, REPLICA_PREFIX)).await;
        // A failure counts too: an older replica may be ready through an outage that ends its lease.
        self.trust.note_renewal(sent_at, ttl_ms > 0 && matches!(reply, Ok((_, true))));
        reply.map(|(was_good, _)| was_good)
    }

    async fn list_replicas(&self) -> Result<Vec<String>> {
        self.run(&LUA.list_replicas, &[keys::leases()], None::<u8>).await
    }
}
