//! Turns the built-in manifests into JSON, because every hook parses one and TOML is slower.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=manifests");
    let output = env::var("OUT_DIR")?;
    for entry in fs::read_dir("manifests")? {
        let entry = entry?;
        if entry.path().extension().is_none_or(|ending| ending != "toml") {
            continue;
        }
        let manifest: toml::Table = fs::read_to_string(entry.path())?.parse()?;
        let target = Path::new(&output).join(entry.file_name()).with_extension("json");
        fs::write(target, serde_json::to_vec(&manifest)?)?;
    }
    Ok(())
}
