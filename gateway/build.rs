//! Gets the npm packages that the served browser client imports, so that cargo alone can build the gateway.

use std::{env, error::Error, fs, path::PathBuf};

use npm_utils::{download, extract, integrity, registry::Registry};

struct Package {
    name: &'static str,
    /// Where it is served, under `/agent/client`. It also names the variable that gives a tarball.
    folder: &'static str,
    /// How the paths of its ES modules begin and end.
    modules: (&'static str, &'static str),
}

const PACKAGES: [Package; 2] = [
    Package { name: "@cfworker/json-schema", folder: "validator", modules: ("dist/esm/", ".js") },
    Package { name: "dom-accessibility-api", folder: "accessibility", modules: ("dist/", ".mjs") },
];
const LOCK_FILE: &str = "../package-lock.json";
const STACK_BYTES: usize = 8 << 20;

type Failure = Box<dyn Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    // `include_dir!` notices a changed file, but not a new one.
    for path in ["assets", "../kit/client", LOCK_FILE] {
        println!("cargo::rerun-if-changed={path}");
    }
    // A replica runs on the main thread, to which Windows gives less stack than Unix's 8 MiB.
    match (env::var("CARGO_CFG_TARGET_OS")?.as_str(), env::var("CARGO_CFG_TARGET_ENV")?.as_str()) {
        ("windows", "msvc") => println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}"),
        ("windows", _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}"),
        _ => {}
    }
    let lock: serde_json::Value = serde_json::from_slice(&fs::read(LOCK_FILE)?)?;
    PACKAGES.iter().try_for_each(|package| unpack(&lock, package))
}

fn unpack(lock: &serde_json::Value, package: &Package) -> Result<(), Failure> {
    let &Package { name: package, folder, modules: (start, end) } = package;
    let locked = &lock["packages"][format!("node_modules/{package}")];
    let (Some(version), Some(hash)) = (locked["version"].as_str(), locked["integrity"].as_str()) else {
        return Err(format!("{LOCK_FILE} does not pin {package}").into());
    };

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let variable = format!("LAPGATE_{}_TARBALL", folder.to_uppercase());
    let tarball_path =
        env::var_os(&variable).map_or(out.join(format!("{folder}-{version}.tgz")), PathBuf::from);
    if !tarball_path.exists() {
        let tarball = download::fetch(&Registry::npm().tarball_url(package, version)).map_err(|error| {
            format!(
                "cannot download {package} ({error}). Run `npm pack {package}@{version}` where npm can be \
                 reached, and give the file's absolute path in {variable}"
            )
        })?;
        fs::write(&tarball_path, tarball)?;
    }
    let tarball = fs::read(&tarball_path)?;
    integrity::verify(package, &tarball, hash)?;
    let served = |path: &str| match path {
        "LICENSE.md" => Some(path.to_owned()),
        _ => path.strip_prefix(start).filter(|module| module.ends_with(end)).map(str::to_owned),
    };
    let destination = out.join("packages").join(folder);
    extract::tar_gz(&tarball, &destination, Some("package/"), extract::Select::Matching(&served))?;
    Ok(())
}
