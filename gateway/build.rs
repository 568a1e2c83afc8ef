//! Gets the one npm package that the served browser client imports, so that cargo alone can build the gateway.

use std::{env, error::Error, fs, path::PathBuf};

use npm_utils::{download, extract, integrity, registry::Registry};

const VALIDATOR: &str = "@cfworker/json-schema";
const LOCK_FILE: &str = "../package-lock.json";

type Failure = Box<dyn Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    // `include_dir!` notices a changed file, but not a new one.
    for path in ["assets", "../kit/client", LOCK_FILE] {
        println!("cargo::rerun-if-changed={path}");
    }
    let lock: serde_json::Value = serde_json::from_slice(&fs::read(LOCK_FILE)?)?;
    let locked = &lock["packages"][format!("node_modules/{VALIDATOR}")];
    let (Some(version), Some(hash)) = (locked["version"].as_str(), locked["integrity"].as_str()) else {
        return Err(format!("{LOCK_FILE} does not pin {VALIDATOR}").into());
    };

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let tarball_path = env::var_os("LAPGATE_VALIDATOR_TARBALL")
        .map_or(out.join(format!("validator-{version}.tgz")), PathBuf::from);
    if !tarball_path.exists() {
        let tarball = download::fetch(&Registry::npm().tarball_url(VALIDATOR, version)).map_err(|error| {
            format!(
                "cannot download {VALIDATOR} ({error}). Run `npm pack {VALIDATOR}@{version}` where npm can be \
                 reached, and give the file's absolute path in LAPGATE_VALIDATOR_TARBALL"
            )
        })?;
        fs::write(&tarball_path, tarball)?;
    }
    let tarball = fs::read(&tarball_path)?;
    integrity::verify(VALIDATOR, &tarball, hash)?;
    extract::tar_gz(&tarball, &out.join("validator"), Some("package/"), extract::Select::All)?;
    Ok(())
}
