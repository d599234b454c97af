//! Reads what the agents keep of their conversations, and never writes there. Every call blocks.
//!
//! A transcript is read backwards, so that its last page costs the same however long it is. Each
//! format is in the folder of the built-in agent that it is named after.

mod backwards;
mod compression;
mod database;
mod edits;
mod files;
mod format;
mod listing;
mod log;
mod message;
mod pager;
mod reader;
mod tool;
mod turn;
pub mod usage;

use std::path::{Path, PathBuf};
use std::{fs, io, iter};

pub use backwards::rows_from_end;
pub use compression::{compressed, open, uncompressed};
pub use files::{find_file, is_database, write_ahead_log};
pub use listing::{Found, Listing, Stamp};
pub use log::first_row;
pub use message::user as prompt;
use rekindle_agents::Adapter;
use rekindle_protocol::methods::Message;
pub use turn::{OpenTurn, end_calls_outside};

const MOST_FORKS: usize = 64;

/// Where a conversation is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    /// Without a format, the file can be copied but has no messages.
    pub format: Option<&'static str>,
    pub id: String,
    /// A log, or a database that holds other conversations too.
    pub file: PathBuf,
}

/// Which messages to read.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub count: usize,
    pub before: Option<String>,
    pub back_to: Option<String>,
}

#[derive(Debug, Default)]
pub struct Page {
    /// Oldest first.
    pub messages: Vec<Message>,
    pub more: Option<String>,
}

impl Transcript {
    pub fn at(agent: &Adapter, id: &str, file: PathBuf) -> Self {
        Self { format: agent.format(), id: id.to_owned(), file }
    }

    /// `None` if the agent's `home` has no such conversation. `named` is where a hook said it is.
    pub fn find(agent: &Adapter, home: &Path, id: &str, named: Option<&Path>) -> Option<Self> {
        let file = reader::of(agent.format())?.find(agent, home, id, named)?;
        file.is_file().then(|| Self::at(agent, id, file))
    }

    /// A cursor that is not this transcript's is `InvalidInput`.
    pub fn page(&self, wanted: &Wanted) -> io::Result<Page> {
        reader::of(self.format).map_or(Ok(Page::default()), |reader| reader.page(self, wanted))
    }

    /// The agent has dropped every turn from it, and refuses to open it. Its chat still has them.
    pub fn is_emptied(&self) -> bool {
        reader::of(self.format).is_some_and(|reader| reader.is_emptied(self))
    }

    /// What its user said first, or the start of that.
    pub fn first_prompt(&self) -> Option<String> {
        reader::of(self.format)?.first_prompt(self)
    }

    /// The files that hold its history from before it was forked, nearest first.
    pub fn ancestors(&self) -> Vec<PathBuf> {
        let parent_of = |file: &PathBuf| reader::of(self.format)?.parent_of(file);
        iter::successors(parent_of(&self.file), parent_of).take(MOST_FORKS).collect()
    }

    /// The files that are written to when it changes.
    pub fn files(&self) -> Vec<PathBuf> {
        // A database that the user has named may have any ending.
        let log = Some(write_ahead_log(&self.file));
        let log = log.filter(|log| is_database(&self.file) || log.exists());
        [self.file.clone()].into_iter().chain(log).collect()
    }

    /// It changes whenever the transcript does.
    pub fn version(&self) -> String {
        let stamp = |file| {
            let metadata = fs::metadata(file).ok()?;
            Some(format!(
                "{}.{}",
                metadata.len(),
                metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos()
            ))
        };
        self.files().into_iter().filter_map(stamp).collect::<Vec<_>>().join("+")
    }
}

impl Wanted {
    /// Whether these, newest first, are enough.
    fn is_met_by(&self, messages: &[Message], bytes: usize) -> bool {
        const MOST_MESSAGES: usize = 1000;
        const MOST_BYTES: usize = 4 << 20;
        let has_anchor =
            || self.back_to.as_ref().is_none_or(|id| messages.iter().any(|it| it.id == *id));
        messages.len() >= MOST_MESSAGES
            || bytes > MOST_BYTES
            || (messages.len() >= self.count && has_anchor())
    }
}

fn foreign_cursor<T>(_: T) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "that page is not one of this conversation")
}
