//! Finds the conversations in an agent's home.

mod summary;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rekindle_agents::Kind;
use rekindle_protocol::methods::ConversationView;
use serde_json::Value;

use crate::{opencode, uncompressed};

pub(crate) const MOST_FORKS: usize = 64;

#[derive(Clone)]
pub struct Found {
    /// Its agent and its pane are for the caller to fill in.
    pub view: ConversationView,
    pub file: PathBuf,
}

/// Remembers what it has read, so that only a file that has changed is read again.
#[derive(Default)]
pub struct Index {
    known: HashMap<PathBuf, (SystemTime, Option<ConversationView>)>,
}

impl Index {
    pub fn scan(&mut self, kind: Kind, home: &Path) -> Vec<Found> {
        if kind == Kind::OpenCode {
            let file = opencode::database(home);
            let all = opencode::conversations(&file).unwrap_or_default();
            return all.into_iter().map(|view| Found { view, file: file.clone() }).collect();
        }
        self.known.retain(|file, _| !file.starts_with(home) || file.exists());
        let mut found: Vec<_> =
            files(kind, home).into_iter().filter_map(|it| self.look_at(kind, it)).collect();
        summary::complete(kind, home, &mut found);
        found
    }

    fn look_at(&mut self, kind: Kind, file: PathBuf) -> Option<Found> {
        let modified = fs::metadata(&file).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        if self.known.get(&file).is_none_or(|known| known.0 != modified) {
            self.known.insert(file.clone(), (modified, summary::of(kind, &file)));
        }
        let time = modified.duration_since(UNIX_EPOCH).ok()?.as_secs().cast_signed();
        Some(Found { view: ConversationView { time, ..self.known.get(&file)?.1.clone()? }, file })
    }
}

/// The directories above its transcripts; `*` is any. A subagent's are deeper.
fn patterns(kind: Kind) -> &'static [&'static [&'static str]] {
    match kind {
        Kind::Claude => &[&["projects", "*"]],
        Kind::Codex => &[&["sessions", "*", "*", "*"]],
        Kind::Gemini => &[&["tmp", "*", "chats"]],
        Kind::Pi => &[&["sessions", "*"]],
        Kind::Cursor => {
            &[&["projects", "*", "agent-transcripts"], &["projects", "*", "agent-transcripts", "*"]]
        }
        Kind::OpenCode | Kind::Generic => &[],
    }
}

fn files(kind: Kind, home: &Path) -> Vec<PathBuf> {
    let descend = |directories: Vec<PathBuf>, part: &&str| match *part {
        "*" => directories.iter().flat_map(|it| entries(it)).collect(),
        name => directories.iter().map(|it| it.join(name)).collect(),
    };
    let all = patterns(kind)
        .iter()
        .flat_map(|parts| parts.iter().chain(&["*"]).fold(vec![home.to_owned()], descend));
    // Codex takes the plain file where it has both.
    let counts = |file: &PathBuf| {
        let plain = uncompressed(file);
        plain.extension().is_some_and(|it| it == "jsonl") && (plain == *file || !plain.exists())
    };
    all.filter(counts).collect()
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Gemini CLI may leave an all but empty file beside the real one, so the largest counts.
pub(crate) fn file_of(kind: Kind, id: &str, home: &Path) -> Option<PathBuf> {
    let ending = format!("{}.jsonl", if kind == Kind::Gemini { id.get(..8)? } else { id });
    let is_it = |file: &PathBuf| {
        uncompressed(file).as_os_str().as_encoded_bytes().ends_with(ending.as_bytes())
    };
    files(kind, home)
        .into_iter()
        .filter(|file| is_it(file) && file.is_file())
        .max_by_key(|file| file.metadata().map_or(0, |it| it.len()))
}

/// After a rewind, Codex goes on in a file whose name has a second id after the conversation's.
pub(crate) fn rewound(id: &str, home: &Path) -> Option<PathBuf> {
    let part = format!("-{id}_");
    files(Kind::Codex, home).into_iter().filter(|it| it.to_string_lossy().contains(&part)).max()
}

pub fn first_row(file: &Path) -> Option<Value> {
    summary::head(file, 1 << 20).next()
}

/// The files that a Codex transcript goes on from, nearest first.
pub fn ancestors(file: &Path) -> Vec<PathBuf> {
    std::iter::successors(parent_of(file), |it| parent_of(it)).take(MOST_FORKS).collect()
}

/// It is looked for beside the file too, which is where the archive keeps it.
pub(crate) fn parent_of(file: &Path) -> Option<PathBuf> {
    let header = first_row(file)?;
    let id = header["payload"]["history_base"]["thread_id"].as_str()?;
    let ending = format!("{id}.jsonl");
    let beside = entries(file.parent()?).find(|it| it.to_string_lossy().ends_with(&ending));
    beside.or_else(|| file_of(Kind::Codex, id, file.ancestors().nth(5)?)).filter(|it| it != file)
}
