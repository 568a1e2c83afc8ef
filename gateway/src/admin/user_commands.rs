//! The commands that look for a user in every realm, unless one is named.

use anyhow::Result;
use lapgate_proto::admin::{revoke_request::Target, *};
use tonic::Code;

use super::{client::Client, tables::Revoked};

pub const PAGE_SIZE: u32 = 1000;

/// `page` gives the items at a page token, and the next token.
pub async fn all_pages<T>(mut page: impl AsyncFnMut(String) -> Result<(Vec<T>, String)>) -> Result<Vec<T>> {
    let (mut all, mut token) = page(String::new()).await?;
    while !token.is_empty() {
        let (items, next) = page(token).await?;
        all.extend(items);
        token = next;
    }
    Ok(all)
}

pub async fn realms_to_search(client: &mut Client, named: Option<&String>) -> Result<Vec<String>> {
    if let Some(realm) = named {
        return Ok(vec![realm.clone()]);
    }
    // Unlike the list of realms, every release has this one.
    let quotas = client.list_quotas(ListQuotasRequest {}).await?.into_inner().quotas;
    Ok(quotas.into_iter().map(|quota| quota.realm).collect())
}

/// An empty `uid` stands for anyone.
pub async fn pairings(client: &mut Client, realms: &[String], uid: &str) -> Result<Vec<Pairing>> {
    let mut all = Vec::new();
    for realm in realms {
        let listed = all_pages(async |page_token| {
            let request =
                ListRequest { realm: realm.clone(), page_size: PAGE_SIZE, page_token, uid: uid.into() };
            let page = client.list_pairings(request).await?.into_inner();
            Ok((page.pairings, page.next_page_token))
        });
        // An older gateway neither filters nor names the realm.
        let theirs = listed.await?.into_iter().filter(|pairing| uid.is_empty() || pairing.uid == uid);
        all.extend(theirs.map(|pairing| Pairing { realm: realm.clone(), ..pairing }));
    }
    Ok(all)
}

pub async fn revoke_user(client: &mut Client, realms: &[String], uid: &str) -> Result<Revoked> {
    let (mut revoked, mut grants) = (0, 0);
    for realm in realms {
        let request = RevokeRequest { realm: realm.clone(), target: Some(Target::Uid(uid.into())) };
        revoked += client.revoke(request).await?.get_ref().revoked;
        let request = RevokeGrantsRequest { realm: realm.clone(), uid: uid.into(), id: String::new() };
        match client.revoke_grants(request).await {
            Ok(response) => grants += response.get_ref().revoked,
            // An older gateway has no grants.
            Err(status) if status.code() == Code::Unimplemented => {}
            Err(status) if status.code() == Code::FailedPrecondition => {
                eprintln!("No grant was ended in realm {realm}: {}.", status.message());
            }
            Err(status) => return Err(status.into()),
        }
    }
    Ok(Revoked { revoked, grants: Some(grants).filter(|count| *count > 0) })
}
