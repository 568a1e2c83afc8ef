use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const ADMIN: &str = "lapgate/admin/v1/admin.proto";
const RELAY: &str = "lapgate/relay/v1/relay.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=protos");
    let admin = protox::compile([ADMIN], ["protos"])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("admin.bin"), admin.encode_to_vec())?;
    let mut builder = tonic_prost_build::configure();
    // These were released with both traits, which prost derives for no message that holds a map.
    for message in ["Quota", "Tier", "RealmQuota", "SetQuotaRequest", "Usage"] {
        builder = builder.type_attribute(format!(".lapgate.admin.v1.{message}"), "#[derive(Eq, Hash)]");
    }
    // A script that lists the keys which an override sets would take an empty map for one.
    for field in ["actions", "tiers"] {
        let only_if_set = "#[serde(skip_serializing_if = \"std::collections::BTreeMap::is_empty\")]";
        builder = builder.field_attribute(format!(".lapgate.admin.v1.Quota.{field}"), only_if_set);
    }
    builder
        // So that a new call breaks no server that was written against a release.
        .generate_default_stubs(true)
        .btree_map(".")
        .type_attribute(".", "#[derive(serde::Serialize)] #[serde(rename_all = \"camelCase\")]")
        .compile_fds(admin)?;
    tonic_prost_build::configure().compile_fds(protox::compile([RELAY], ["protos"])?)?;
    Ok(())
}
