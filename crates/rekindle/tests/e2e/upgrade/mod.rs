//! What each format's release left behind, which every later one must open.
//!
//! A fixture is never made again. A new format gets a new one, from the ignored tests here.

mod keeper;
mod secrets;
mod state;

use std::path::PathBuf;
use std::process::Command;

use rekindle_testkit::Instance;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn tar(instance: &Instance, words: &str, name: &str) {
    let mut tar = Command::new("tar");
    tar.arg("--directory").arg(instance.path("")).args(["--gzip", "--file"]).arg(fixture(name));
    assert!(tar.args(words.split(' ')).status().unwrap().success());
}
