//! Lists what the folders of the built-in agents have: a transcript format in `transcript.rs`, and
//! its record of tokens in `usage.rs`.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const FOLDERS: &str = "../agents/builtin";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDERS}");
    register("transcript.rs", "Reader")?;
    register("usage.rs", "Ledger")
}

/// For the trait `Reader`, `readers.rs` has each such file as a module, and `READERS` its `READER`.
fn register(file: &str, kind: &str) -> Result<(), Box<dyn Error>> {
    let (mut modules, mut rows, constant) = (String::new(), String::new(), kind.to_uppercase());
    for entry in fs::read_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(FOLDERS))? {
        let entry = entry?;
        let (name, code) = (entry.file_name(), entry.path().join(file));
        if code.exists() {
            let module = name.to_string_lossy().replace('-', "_");
            writeln!(modules, "#[path = {code:?}] mod {module};")?;
            writeln!(rows, "({name:?}, {module}::{constant}),")?;
        }
    }
    let registry = format!("{modules}const {constant}S: &[(&str, &dyn {kind})] = &[{rows}];");
    let target = Path::new(&env::var("OUT_DIR")?).join(format!("{}s.rs", kind.to_lowercase()));
    Ok(fs::write(target, registry)?)
}
