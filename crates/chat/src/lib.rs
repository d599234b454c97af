//! Reads what the agents keep of their conversations, and never writes there. Every call blocks.
//!
//! A transcript is read backwards, so that its last page costs the same however long it is. Each
//! of `formats` is a pure fold over records in that order.

mod backwards;
mod compression;
mod formats;
mod index;
mod message;
mod opencode;
mod pager;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use backwards::rows_from_end;
pub use compression::{compressed, open, uncompressed};
pub use index::{Found, Index, ancestors, first_row};
pub use message::user as prompt;
use rekindle_agents::Kind;
use rekindle_protocol::methods::Message;

use self::formats::{Claude, Codex, Cursor, Gemini, Pi};

pub fn can_read(kind: Kind) -> bool {
    kind != Kind::Generic
}

/// Where a conversation is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    pub kind: Kind,
    pub id: String,
    /// For OpenCode, its database.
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
    /// `None` if the agent's `home` has no such conversation. `named` is where a hook said it is.
    pub fn find(kind: Kind, id: &str, home: &Path, named: Option<&Path>) -> Option<Self> {
        let file = match kind {
            Kind::OpenCode => Some(opencode::database(home)).filter(|it| opencode::has(it, id)),
            Kind::Codex if let Some(file) = index::rewound(id, home) => Some(file),
            _ => named
                .filter(|it| it.is_file())
                .map(Path::to_owned)
                .or_else(|| index::file_of(kind, id, home)),
        };
        Some(Self { kind, id: id.to_owned(), file: file? })
    }

    /// A cursor that is not this transcript's is `InvalidInput`.
    pub fn page(&self, wanted: &Wanted) -> io::Result<Page> {
        match self.kind {
            Kind::Claude => pager::page::<Claude>(self, wanted),
            Kind::Codex => pager::page::<Codex>(self, wanted),
            Kind::Gemini => pager::page::<Gemini>(self, wanted),
            Kind::Pi => pager::page::<Pi>(self, wanted),
            Kind::Cursor => pager::page::<Cursor>(self, wanted),
            Kind::OpenCode => opencode::page(self, wanted),
            Kind::Generic => Ok(Page::default()),
        }
    }

    /// Those that are written to when it changes.
    pub fn files(&self) -> Vec<PathBuf> {
        let log = (self.kind == Kind::OpenCode).then(|| self.file.with_extension("db-wal"));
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
