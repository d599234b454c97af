//! Plays the recordings in every built-in agent's folder, and compares the outcome with the text
//! file beside them. `UPDATE_EXPECT=1` writes those files anew.
#![allow(clippy::unwrap_used)]

mod boxes;
mod chats;
mod hooks;
mod names;
mod screens;
mod usage;

use std::path::{Path, PathBuf};

use rekindle_agents::{Adapter, Catalog, Source};
use rekindle_terminal::Size;

fn folder(agent: &Adapter) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("builtin").join(&agent.id)
}

/// The recordings that were picked by hand, and those that `scripts/agents` renews.
fn recordings(agent: &Adapter) -> [PathBuf; 2] {
    ["recordings", "recordings/run"].map(|name| folder(agent).join(name))
}

fn files_below(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().flatten();
    entries.map(|it| it.into_path()).filter(|it| it.is_file())
}

/// A recording's name starts with the size of its terminal.
fn size_of(file: &Path) -> Size {
    let name = file.file_name().unwrap().to_str().unwrap();
    let (cols, rows) = name.split('-').next().unwrap().split_once('x').unwrap();
    Size { cols: cols.parse().unwrap(), rows: rows.parse().unwrap() }
}

/// Expects of each file in each agent's `recordings/KIND` what `NAME.txt` beside it holds.
fn play_each(kind: &str, play: fn(&Adapter, &Path) -> String) {
    let mut played = 0;
    for agent in Catalog::default().all() {
        let files = recordings(&agent).into_iter().flat_map(|it| files_below(&it.join(kind)));
        for file in files.filter(|it| it.extension().is_none_or(|it| it != "txt")) {
            let expected = file.with_file_name(file.file_prefix().unwrap()).with_extension("txt");
            expect_test::expect_file![expected].assert_eq(&play(&agent, &file));
            played += 1;
        }
    }
    assert!(played > 0, "no agent has recordings of {kind}");
}

#[test]
fn each_folder_is_an_agent_with_a_valid_manifest_and_programs_of_its_own() {
    let catalog = Catalog::default();
    let manifests = files_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("builtin"));
    assert_eq!(manifests.filter(|it| it.ends_with("agent.toml")).count(), catalog.all().len());
    for agent in catalog.all() {
        let text = std::fs::read_to_string(folder(&agent).join("agent.toml")).unwrap();
        assert_eq!(Source { name: "copy".to_owned(), text }.check(), Ok(agent.id.clone()));
        assert_eq!((&agent.binaries()[0], agent.listed_by()), (&agent.binary, None));
        for binary in agent.binaries() {
            assert_eq!(catalog.of_binary(binary).unwrap().id, agent.id);
        }
        let resume = agent.profile().resume.fill("id", None);
        assert!(resume.first().is_none_or(|program| *program == agent.binary));
    }
}
