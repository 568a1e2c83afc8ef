use lapgate_proto::{policy::Policy, quota::QuotaSpec};
use lapgate_store::*;

use crate::rig::*;

crate::contract!(
    the_catalog_changes_only_from_the_revision_that_was_read,
    a_policy_comes_and_goes_with_its_override,
    an_absence_is_kept_only_while_there_is_no_socket
);

fn catalog(revision: &str, entries: &[(&str, &str)]) -> StoredCatalog {
    let entries = entries.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
    StoredCatalog { revision: revision.into(), entries }
}

async fn the_catalog_changes_only_from_the_revision_that_was_read(rig: Rig) {
    let store = &rig.store;
    assert_eq!(store.read_catalog("").await, Ok(None));
    assert_eq!(store.read_catalog("lost").await, Ok(Some(StoredCatalog::default())));

    let first = catalog("1", &[("revision", "a"), ("b", "b\n")]);
    for _repeat in 0..2 {
        assert_eq!(store.write_catalog("", &first).await, Ok(true));
    }
    assert_eq!(store.write_catalog("", &catalog("2", &[("b", "late")])).await, Ok(false));
    assert_eq!(store.read_catalog("").await, Ok(Some(first)));
    assert_eq!(store.read_catalog("1").await, Ok(None));

    assert_eq!(store.write_catalog("1", &catalog("2", &[("b", "")])).await, Ok(true));
    assert_eq!(store.read_catalog("1").await, Ok(Some(catalog("2", &[("revision", "a")]))));
}

async fn a_policy_comes_and_goes_with_its_override(rig: Rig) {
    let policy: Policy =
        serde_json::from_str(r#"{"mode":"readOnly","actions":{"a":{"deny":true}}}"#).unwrap();
    let write = QuotaWrite { spec: Some(QuotaSpec::default()), owner: String::new(), force: false };
    let (store, limits) = (&rig.store, limits("{}"));
    let stored = async || store.tend_with_policy(Ledger { realm: REALM, limits: &limits }).await.unwrap().1;

    for written in [QuotaWritten::Changed, QuotaWritten::Unchanged] {
        assert_eq!(store.write_with_policy(REALM, &write, &policy).await, Ok(written));
        assert_eq!(stored().await, policy);
    }
    assert_eq!(store.write_quota(REALM, &write).await, Ok(QuotaWritten::Changed));
    assert_eq!(stored().await, Policy::default());

    store.write_with_policy(REALM, &write, &policy).await.unwrap();
    store.write_with_policy(REALM, &QuotaWrite { spec: None, ..write }, &policy).await.unwrap();
    assert_eq!(stored().await, Policy::default());
}

async fn an_absence_is_kept_only_while_there_is_no_socket(rig: Rig) {
    let store = &rig.store;
    let write_both = async |text| {
        store.write_remark(key(1), Remark::Tier, text).await.unwrap();
        store.write_remark(key(1), Remark::Absence, text).await.unwrap();
        let PairingRemarks { tier, absence, .. } = store.read_remarks(key(1)).await.unwrap();
        [tier, absence]
    };
    assert_eq!(write_both("unminted").await, ["", ""]);
    mint(&rig).await;
    assert_eq!(write_both("minted").await, ["minted", "minted"]);
    store.attach_tab(key(1), bearer(1).token, 0, &owner(1)).await.unwrap();
    assert_eq!(write_both("attached").await, ["attached", ""]);
    store.revoke_pairing(key(1)).await.unwrap();
    assert_eq!(write_both("revoked").await, ["attached", ""]);
}
