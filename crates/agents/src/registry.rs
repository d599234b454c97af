//! The built-in agents, one for each folder in `builtin`. The build script lists them.

use std::sync::{Arc, OnceLock};

use crate::Kind;
use crate::hook::Dialect;
use crate::manifest::Manifest;

include!(concat!(env!("OUT_DIR"), "/registry.rs"));

pub(crate) struct Folder {
    pub(crate) name: &'static str,
    /// The manifest's programs, which can so be recognised without parsing it.
    pub(crate) binaries: &'static [&'static str],
    json: &'static str,
    /// Its `results.toml`, as JSON.
    pub(crate) results: &'static str,
    /// The hook dialect that the folder's `dialect.rs` defines.
    pub(crate) dialect: Option<&'static Dialect>,
    /// The folder has a `transcript.rs`, which the `chat` crate compiles.
    pub(crate) has_format: bool,
}

impl Folder {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        FOLDERS.iter().find(|folder| folder.name.eq_ignore_ascii_case(name))
    }

    pub(crate) fn kind(&self) -> Kind {
        Kind::BuiltIn(self.name)
    }
}

/// A manifest is parsed when it is first needed: a hook needs one, and the keeper of a shell none.
pub(crate) fn manifest(name: &str) -> Option<&'static Arc<Manifest>> {
    static PARSED: [OnceLock<Arc<Manifest>>; FOLDERS.len()] =
        [const { OnceLock::new() }; FOLDERS.len()];
    let (folder, parsed) = FOLDERS.iter().zip(&PARSED).find(|(folder, _)| folder.name == name)?;
    let parse = || serde_json::from_str(folder.json).expect("a built-in manifest is valid");
    Some(parsed.get_or_init(|| Arc::new(parse())))
}
