//! Lists the transcript formats: one for each folder of a built-in agent that has a `transcript.rs`.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const FOLDERS: &str = "../agents/builtin";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDERS}");
    let (mut modules, mut rows) = (String::new(), String::new());
    for entry in fs::read_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(FOLDERS))? {
        let entry = entry?;
        let (name, code) = (entry.file_name(), entry.path().join("transcript.rs"));
        if code.exists() {
            let module = name.to_string_lossy().replace('-', "_");
            writeln!(modules, "#[path = {code:?}] mod {module};")?;
            writeln!(rows, "({name:?}, {module}::READER),")?;
        }
    }
    let registry = format!("{modules}const READERS: &[(&str, &dyn Reader)] = &[{rows}];");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("readers.rs"), registry)?)
}
