#![allow(clippy::unwrap_used)]

mod databases;
mod logs;

use std::fs;
use std::path::PathBuf;

use rekindle_agents::Catalog;
use rekindle_archive::{Archive, Copies, Progress, Source};
use tempfile::TempDir;

const ID: &str = "aaaaaaaa-0000-0000-0000-000000000000";

/// One conversation, in an agent's home and in an archive.
struct Place {
    root: TempDir,
    source: Source,
    /// The agent's own file.
    file: PathBuf,
}

impl Place {
    fn new(agent: &str, id: &str, file: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("home");
        let (adapter, file) = (Catalog::default().of_binary(agent).unwrap(), home.join(file));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let store = adapter.store().map(|_| file.clone());
        Self { source: Source { adapter, id: id.into(), home, store, named: None }, root, file }
    }

    fn archive(&self) -> Archive {
        Archive(self.root.path().join("archive"))
    }

    fn copies(&self) -> Copies {
        self.archive().of(&self.source.adapter.id, &self.source.id)
    }

    fn copy(&self) -> PathBuf {
        let directory = self.archive().0.join(&self.source.adapter.id).join(&self.source.id);
        directory.join(self.file.file_name().unwrap())
    }

    fn keep(&self) {
        while self.copies().keep(&self.source).unwrap() == Progress::Partial {}
    }

    fn put_back(&self) -> bool {
        self.copies().put_back(&self.source).unwrap()
    }
}

/// How many bytes this thread reads and writes for `work`.
fn traffic_of(work: impl FnOnce()) -> u64 {
    let so_far = || -> u64 {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
        let bytes = counts.lines().filter_map(|line| line.split_once("char: "));
        bytes.map(|(_, count)| count.parse::<u64>().unwrap()).sum()
    };
    let before = so_far();
    work();
    so_far() - before
}
