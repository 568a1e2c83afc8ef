//! The admin API's lists: their pages, and the message for each thing in them.

use std::{fmt::Display, str::FromStr};

use lapgate_core::{fleet, pairings::Found, sign_in::ListedGrant};
use lapgate_proto::admin::{Grant, Pairing, Peer, Session};
use lapgate_store::{IndexedUser, ListedSession, PairingRemarks};
use tonic::Status;

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

pub fn page_size(asked: u32) -> usize {
    if asked == 0 { DEFAULT_PAGE } else { MAX_PAGE.min(asked as usize) }
}

/// The expiry and the name of the last entry of the page before.
pub fn parse_page_token<Name: FromStr>(token: &str) -> Result<Option<(u64, Name)>, Status> {
    if token.is_empty() {
        return Ok(None);
    }
    let parse = || {
        let (expires_at, name) = token.split_once('/')?;
        // Lua's numbers are exact only so far.
        Some((expires_at.parse::<u64>().ok().filter(|ms| *ms < 1 << 53)?, name.parse().ok()?))
    };
    parse().map(Some).ok_or(Status::invalid_argument("this is no page token of ours"))
}

pub fn page_token(last: Option<(u64, impl Display)>) -> String {
    last.map(|(expires_at, name)| format!("{expires_at}/{name}")).unwrap_or_default()
}

pub fn parse_user_token(token: &str) -> Result<Option<IndexedUser>, Status> {
    Ok(parse_page_token(token)?.map(|(expires_at, user)| IndexedUser { expires_at, user }))
}

pub fn user_token(last: Option<IndexedUser>) -> String {
    page_token(last.map(|last| (last.expires_at, last.user)))
}

pub fn pairing_message(realm: &str, Found { tid, pairing }: Found, remarks: PairingRemarks) -> Pairing {
    Pairing {
        tid: tid.to_string(),
        uid: pairing.uid.unwrap_or_default(),
        status: pairing.status.as_str().into(),
        label: pairing.label.unwrap_or_default(),
        origin: pairing.origin,
        created_at: pairing.created_at,
        last_seen_at: pairing.last_seen_at,
        expires_at: pairing.expires_at,
        replica: pairing.owner.map(|owner| owner.replica).unwrap_or_default(),
        realm: realm.into(),
        tier: remarks.tier,
        absence: remarks.absence,
    }
}

pub fn session_message(ListedSession { id, session, last_seen_at }: &ListedSession) -> Session {
    Session {
        r#ref: id.to_string(),
        authenticated: session.identity().is_some(),
        tid: session.identity().map(|tid| tid.to_string()).unwrap_or_default(),
        connected: session.binding.is_some() && !session.binding_dead,
        created_at: session.created_at,
        last_seen_at: *last_seen_at,
    }
}

pub fn peer_message(peer: fleet::Peer) -> Peer {
    Peer { problem: peer.problem().unwrap_or_default(), replica: peer.replica }
}

pub fn grant_message(ListedGrant { id, grant, expires_at }: ListedGrant) -> Grant {
    Grant {
        id,
        uid: grant.uid,
        client_id: grant.client.id,
        client_name: grant.client.name,
        scope: grant.scope.as_str().into(),
        created_at: grant.created_at,
        renewed_at: grant.renewed_at,
        expires_at,
    }
}
