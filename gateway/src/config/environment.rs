//! Secrets, which come from variables or files and never from flags.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, ensure};

pub fn read_secret_file(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
}

/// The variable `name`, or the content of the file that `name_FILE` names. Empty counts as unset.
pub fn secret(name: &str) -> Result<Option<String>> {
    let variable =
        |name: &str| env::var(name).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let file_variable = format!("{name}_FILE");
    let Some(path) = variable(&file_variable) else { return Ok(variable(name)) };
    ensure!(variable(name).is_none(), "set either {name} or {file_variable}, not both");
    let secret = read_secret_file(path.as_ref()).context(file_variable.clone())?;
    ensure!(!secret.is_empty(), "{file_variable}: {path} is empty");
    Ok(Some(secret))
}
