#![allow(clippy::unwrap_used)]

mod changes;
mod finding;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use rekindle_agents::Catalog;
use rekindle_archive::Archive;
use rekindle_archive::index::{Indexer, Matching, Query, Scope, Shelf, search};
use serde_json::{Value, json};
use tempfile::TempDir;

/// An agent's home, and an index of it.
struct Library {
    root: TempDir,
    shelf: Shelf,
    indexer: Indexer,
}

impl Library {
    fn of(agent: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let (agent, home) =
            (Catalog::default().of_binary(agent).unwrap(), root.path().join("home"));
        let shelf = Shelf { agent, home, is_own: true, held: Default::default() };
        Self { indexer: indexer_in(root.path()), root, shelf }
    }

    /// As a new server would have it.
    fn restart(&mut self) {
        self.settle();
        self.indexer = indexer_in(self.root.path());
    }

    fn index_file(&self) -> PathBuf {
        self.root.path().join("index/index.db")
    }

    /// That of a conversation of Claude Code's.
    fn transcript(&self, number: u32) -> PathBuf {
        self.shelf.home.join(format!("projects/p/{}.jsonl", id(number)))
    }

    fn append(&self, number: u32, rows: impl IntoIterator<Item = Value>) {
        let path = self.transcript(number);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let text = String::from_iter(rows.into_iter().map(|row| format!("{row}\n")));
        let mut file = File::options().append(true).create(true).open(path).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// Each message has its text for its id.
    fn say(&self, number: u32, texts: &[&str]) {
        self.append(number, texts.iter().map(|text| prompt(text, text)));
    }

    fn update(&self) {
        let (sender, result) = mpsc::channel();
        self.indexer.update(vec![self.shelf.clone()], Box::new(move |it| sender.send(it).unwrap()));
        result.recv().unwrap().unwrap();
    }

    /// An update is answered before its last writes, which a second one has to wait for.
    fn settle(&self) {
        self.update();
        self.update();
    }

    fn search(&self, words: &str) -> Vec<Matching> {
        self.update();
        let (query, admits) = (Query::parse(words).unwrap(), &|it: &_| self.shelf.shows(it));
        let scope = Scope { admits, times: 0..i64::MAX, most_conversations: 100, most_hits: 100 };
        self.indexer.read(|db| search(db, &query, &scope)).unwrap().unwrap()
    }

    /// The ids of the messages that are found.
    fn find(&self, words: &str) -> Vec<String> {
        self.search(words).into_iter().flat_map(|it| it.hits).map(|it| it.message).collect()
    }

    /// Whether any of the index's files has these bytes.
    fn has_on_disk(&self, text: &str) -> bool {
        let files = fs::read_dir(self.root.path().join("index")).unwrap().flatten();
        let mut contents = files.filter_map(|it| fs::read(it.path()).ok());
        contents.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }
}

fn indexer_in(root: &Path) -> Indexer {
    Indexer::new(root.join("index/index.db"), Archive(root.join("archive")))
}

fn id(number: u32) -> String {
    format!("{number:08}-0000-0000-0000-000000000000")
}

fn prompt(id: &str, text: &str) -> Value {
    json!({ "uuid": id, "type": "user", "message": { "content": text } })
}
