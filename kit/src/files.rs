//! File helpers that both tools use.

use std::path::Path;

/// Writes a file, making its folder if need be.
pub fn write(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(path, text)
}
