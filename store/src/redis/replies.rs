//! From what the scripts return to the store's types. A later release may have written the data, so what
//! this one does not know is passed over wherever the rest still has a meaning.

use ::redis::{FromRedisValue, Value};
use lapgate_proto::policy::Policy;

use crate::{stored_quota::StoredQuota, *};

pub fn unreadable(what: &str) -> StoreError {
    StoreError::new(Cause::Other, format!("Redis holds a {what} that this release cannot read"))
}

/// The items of a script's array, taken in order.
pub struct Items(std::vec::IntoIter<Value>);

impl From<Vec<Value>> for Items {
    fn from(items: Vec<Value>) -> Self {
        Self(items.into_iter())
    }
}

impl Items {
    pub fn take<T: FromRedisValue>(&mut self) -> Result<T> {
        T::from_redis_value(self.0.next().unwrap_or_default()).map_err(|_| unreadable("value"))
    }

    fn owner(&mut self) -> Result<Option<Owner>> {
        let (replica, socket): (Option<String>, Option<String>) = (self.take()?, self.take()?);
        let owner = |(replica, socket): (String, String)| Ok(Owner { replica, socket: parse(&socket)? });
        replica.zip(socket).map(owner).transpose()
    }
}

pub fn parse<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| unreadable("name"))
}

/// Sorted, as the order of a Lua table's keys is not defined.
pub fn digests(texts: Vec<String>) -> Result<Vec<Digest>> {
    let mut digests = texts.iter().map(|text| parse(text)).collect::<Result<Vec<Digest>>>()?;
    digests.sort_unstable();
    Ok(digests)
}

pub fn pairing(mut items: Items) -> Result<Pairing> {
    let (now, created_at, expires_at, last_seen_at, resume_until) = items.take()?;
    let status: String = items.take()?;
    let mut pairing = Pairing {
        now,
        created_at,
        expires_at,
        last_seen_at,
        resume_until,
        status: Status::AwaitingWs,
        token: items.take::<Option<String>>()?.as_deref().map(parse).transpose()?,
        uid: items.take()?,
        owner_only: items.take()?,
        origin: items.take()?,
        label: items.take()?,
        owner: items.owner()?,
    };
    pairing.status = Status::parse(&status).unwrap_or_else(|| nearest_status(&pairing));
    Ok(pairing)
}

/// What the other fields say of a pairing whose status is unknown to this release.
fn nearest_status(pairing: &Pairing) -> Status {
    match pairing {
        Pairing { token: None, .. } => Status::Revoked,
        Pairing { owner: Some(_), .. } => Status::Active,
        Pairing { resume_until: Some(_), .. } => Status::PendingResume,
        _ => Status::AwaitingWs,
    }
}

pub fn gate_and_notes(items: &mut Items) -> Result<(Gate, String)> {
    let gate = match items.take::<String>()?.as_str() {
        "open" => Gate::Open {
            owner: items.owner()?.ok_or_else(|| unreadable("socket"))?,
            first: items.take::<String>()? == Status::AwaitingClaude.as_str(),
            schema: items.take()?,
        },
        "denied" => Gate::Denied,
        "limited" => Gate::Limited { retry_ms: items.take()? },
        "unpaired" => Gate::Unpaired,
        "away" => Gate::Away { grace_left_ms: items.take()? },
        "moving" => Gate::Moving { grace_left_ms: items.take()? },
        _ => return Err(unreadable("gate")),
    };
    Ok((gate, items.take::<Option<String>>()?.unwrap_or_default()))
}

pub fn attached(mut items: Items) -> Result<Attached> {
    Ok(Attached { resumed: items.take()?, replaced: items.owner()? })
}

pub fn admission(mut items: Items) -> Result<Admission> {
    Ok(match items.take::<String>()?.as_str() {
        "placed" => Admission::Placed { evicted: items.take()? },
        "live" => Admission::AlreadyLive,
        "gone" => Admission::Gone,
        "full" => Admission::Full,
        "stale" => Admission::StaleLimits,
        _ => return Err(unreadable("verdict")),
    })
}

pub fn presence(mut items: Items) -> Result<Presence> {
    Ok(match items.take::<String>()?.as_str() {
        "live" => Presence::Live(Box::new(session(&items.take::<String>()?)?)),
        "dropped" => Presence::Dormant { stamp: items.take()? },
        "deleted" => Presence::Deleted,
        "unknown" => Presence::Unknown,
        _ => return Err(unreadable("verdict")),
    })
}

pub fn session(record: &str) -> Result<Session> {
    let fields: Vec<&str> = record.splitn(8, ' ').collect();
    let [created_at, bearer_tid, bearer_token, tid, token, handle, dead, schema] = fields[..] else {
        return Err(unreadable("session"));
    };
    let bearer = |tid: &str, token: &str| match tid {
        "" => Ok(None),
        _ => Ok(Some(Bearer { tid: parse(tid)?, token: parse(token)? })),
    };
    let binding = |bearer| Ok(Binding { bearer, handle: parse(handle)?, schema: schema.to_owned() });
    Ok(Session {
        created_at: parse(created_at)?,
        admitted: bearer(bearer_tid, bearer_token)?,
        binding: bearer(tid, token)?.map(binding).transpose()?,
        binding_dead: dead == "1",
    })
}

pub fn report(mut items: Items) -> Result<(LedgerReport, Policy)> {
    let (sessions, provisional, resurrectable, pairings) = items.take()?;
    let usage = Usage { sessions, provisional, resurrectable, pairings };
    let mut report = LedgerReport { usage, more_expired: items.take()?, quota: None };
    let Some(first_keys) = items.take()? else { return Ok((report, Policy::default())) };
    let keys =
        StoredQuota { first_keys, later_keys: items.take()? }.read().ok_or_else(|| unreadable("quota"))?;
    report.quota = Some(Override { spec: keys.budgets, owner: items.take()?, revision: items.take()? });
    Ok((report, keys.policy))
}

pub fn log_batch(stored: Vec<u8>) -> Option<LogBatch> {
    let (&entries, sealed) = stored.split_first()?;
    Some(LogBatch { entries, sealed: sealed.to_vec() })
}

pub fn confirm(stored: Vec<u8>) -> Option<Confirm> {
    match stored.split_first() {
        Some((b'p', sealed)) => Some(Confirm::Proposed(sealed.to_vec())),
        Some((b'd', sealed)) => Some(Confirm::Decided(sealed.to_vec())),
        _ => None,
    }
}
