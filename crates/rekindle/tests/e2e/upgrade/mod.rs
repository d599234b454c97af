//! What each format's release left behind, which every later one must open.
//!
//! A fixture is never made again. A new format gets a new one, from the ignored tests here.

mod keeper;
mod state;

use std::path::PathBuf;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}
