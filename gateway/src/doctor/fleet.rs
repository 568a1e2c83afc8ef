//! The steps that go through the admin API.

use anyhow::{Result, bail, ensure};
use lapgate_proto::admin::{revoke_request::Target, *};

use super::page::Pairing;
use crate::{admin::Client, config::DEFAULT_REALM, hosts::name_in};

pub async fn check(client: &mut Client) -> Result<String> {
    let FleetReport { replica, store_problem, peers } =
        client.check_fleet(CheckFleetRequest {}).await?.into_inner();
    ensure!(store_problem.is_empty(), "{store_problem}");
    if let Some(peer) = peers.iter().find(|peer| !peer.problem.is_empty()) {
        bail!("replica {replica} has the peer {}, but {}", peer.replica, peer.problem);
    }
    Ok(match peers.len() {
        0 => "the store takes writes, and this is the only replica".into(),
        count => format!(
            "the store takes writes, and the replica that was asked relays to each of its peers ({count})"
        ),
    })
}

/// `host` if a realm takes it, and else that of the first realm.
pub async fn host_to_try(client: &mut Client, host: &str) -> Result<String> {
    let realms = client.list_realms(ListRealmsRequest {}).await?.into_inner().realms;
    if realms.iter().any(|realm| realm.name == DEFAULT_REALM || realm.hosts.contains(&name_in(host))) {
        return Ok(host.into());
    }
    Ok(realms.into_iter().flat_map(|realm| realm.hosts).next().unwrap_or(host.into()))
}

pub async fn mint(client: &mut Client, host: &str) -> Result<(Pairing, String)> {
    let Probe { realm, tid, token, lap_base_path, mcp_path } =
        client.mint_probe(MintProbeRequest { host: host.into() }).await?.into_inner();
    let found = format!("the admin API gives a pairing in realm {realm}; no origin or identity was tried");
    Ok((Pairing { realm, tid, token, lap_base_path, mcp_path, public_url: None }, found))
}

pub async fn revoke(client: &mut Client, pairing: &Pairing) -> Result<String> {
    let target = Some(Target::Tid(pairing.tid.clone()));
    client.revoke(RevokeRequest { realm: pairing.realm.clone(), target }).await?;
    Ok("the pairing has ended".into())
}
