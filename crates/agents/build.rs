//! Writes the registry of the folders in `builtin`.
//!
//! Each manifest becomes JSON, because every hook parses one and TOML is slower.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=builtin");
    let entries = fs::read_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("builtin"))?;
    let mut folders =
        Vec::from_iter(entries.flatten().map(|it| it.path()).filter(|it| it.is_dir()));
    folders.sort();

    let (mut modules, mut rows) = (String::new(), String::new());
    for folder in folders {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let manifest = manifest(&folder, &name).map_err(|cause| format!("{name}: {cause}"))?;
        let (code, module) = (folder.join("dialect.rs"), name.replace('-', "_"));
        let results = fs::read_to_string(folder.join("results.toml")).unwrap_or_default();
        let mut dialect = "None".to_owned();
        if code.exists() {
            writeln!(modules, "#[path = {code:?}] mod {module};")?;
            dialect = format!("Some(&{module}::DIALECT)");
        }
        writeln!(
            rows,
            "Folder {{ name: {name:?}, binaries: &{}, json: {:?}, results: {:?}, dialect: {dialect}, has_format: {} }},",
            manifest["agent"]["binaries"],
            manifest.to_string(),
            toml::from_str::<Value>(&results)?.to_string(),
            folder.join("transcript.rs").exists(),
        )?;
    }
    let count = rows.lines().count();
    let registry = format!("{modules}pub(crate) static FOLDERS: [Folder; {count}] = [{rows}];");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("registry.rs"), registry)?)
}

fn manifest(folder: &Path, name: &str) -> Result<Value, Box<dyn Error>> {
    let manifest: Value = toml::from_str(&fs::read_to_string(folder.join("agent.toml"))?)?;
    if manifest["agent"]["kind"] != name || !manifest["agent"]["binaries"][0].is_string() {
        return Err(
            "agent.toml must have the folder's name as its `kind`, and list `binaries`".into()
        );
    }
    Ok(manifest)
}
