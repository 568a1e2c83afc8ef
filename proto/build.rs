use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const ADMIN: &str = "lapgate/admin/v1/admin.proto";
const RELAY: &str = "lapgate/relay/v1/relay.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=protos");
    let admin = protox::compile([ADMIN], ["protos"])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("admin.bin"), admin.encode_to_vec())?;
    tonic_prost_build::configure()
        // So that a new call breaks no server that was written against a release.
        .generate_default_stubs(true)
        .type_attribute(".", "#[derive(serde::Serialize)] #[serde(rename_all = \"camelCase\")]")
        .compile_fds(admin)?;
    tonic_prost_build::configure().compile_fds(protox::compile([RELAY], ["protos"])?)?;
    Ok(())
}
