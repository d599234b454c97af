//! The index of all that was said in conversations. It is a cache, and is built again if it is lost.
//!
//! A conversation is kept as passages, each a run of messages. FTS5 knows only which passages have
//! a word. Their text then says which message has it, and settles punctuation and phrases. So even
//! the commonest word has few rows, and the index needs no positions.
//!
//! | Module | Job |
//! |---|---|
//! | `worker` | The thread, which alone writes |
//! | `shelf`, `look` | Which conversations an agent's home has, and which of them have changed |
//! | `removals` | Notices that a transcript was deleted |
//! | `reading` | Reads what was added to one conversation |
//! | `passage`, `words` | What is stored of messages, and how text is cut into words |
//! | `query`, `search` | What a user's words mean, and where they are found |
//! | `usage` | What the conversations have spent |

mod db;
mod excerpt;
mod look;
mod passage;
mod query;
mod reading;
mod removals;
mod search;
mod shelf;
pub mod usage;
mod words;
mod worker;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};

use rekindle_protocol::methods::Indexing;
use rusqlite::{Connection, ErrorCode};

pub use self::db::Indexed;
pub use self::query::Query;
pub use self::search::{Matching, Scope, search};
pub use self::shelf::{Held, Shelf};
use self::worker::{Order, Task, Worker};
use crate::Archive;

/// The user's other programs need watches too, so no set of ours has more directories than this.
const MOST_WATCHES: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the index is damaged")]
    Damaged,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Whether building the index again would help.
    pub fn is_damage(&self) -> bool {
        use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, Unknown};
        match self {
            Self::Sqlite(cause) => cause.sqlite_error_code().is_none_or(|code| {
                matches!(code, DatabaseCorrupt | NotADatabase | ConstraintViolation | Unknown)
            }),
            Self::Io(_) => false,
            Self::Damaged => true,
        }
    }
}

/// Keeps the index, on a thread of low priority. Until it is asked, it has no thread and no file.
pub struct Indexer {
    file: PathBuf,
    archive: Archive,
    orders: Mutex<Option<Sender<Order>>>,
    progress: Arc<Mutex<Indexing>>,
}

/// It is called when the thread has nothing left to do, with the cause if it has failed.
pub type Done = Box<dyn FnOnce(std::result::Result<(), String>) + Send>;

impl Indexer {
    pub fn new(file: PathBuf, archive: Archive) -> Self {
        Self { file, archive, orders: Mutex::default(), progress: Arc::default() }
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// Reads what these shelves have gained, newest first, and forgets what they have lost.
    pub fn update(&self, shelves: Vec<Shelf>, done: Done) {
        self.give(Order { task: Task::Update(shelves), done });
    }

    /// Forgets the conversations whose files are gone, now and as they go. It reads nothing.
    pub fn sweep(&self, done: Done) {
        self.give(Order { task: Task::Sweep, done });
    }

    /// For damage that a reader has found. The next update begins from nothing.
    pub fn discard(&self) {
        self.give(Order { task: Task::Discard, done: Box::new(drop) });
    }

    /// How far the update has come that is under way.
    pub fn progress(&self) -> Indexing {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs queries on the caller's thread, which see the index as it is at one moment. An update
    /// need not have ended. There is no result until the first has made the file.
    pub fn read<T>(&self, queries: impl FnOnce(&Connection) -> Result<T>) -> Result<Option<T>> {
        let Some(mut connection) = db::open_to_read(&self.file)? else { return Ok(None) };
        queries(&*connection.transaction()?).map(Some)
    }

    fn give(&self, order: Order) {
        let mut orders = self.orders.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread that has panicked is replaced.
        let order = match orders.as_ref() {
            Some(sender) => sender.send(order).err().map(|refused| refused.0),
            None => Some(order),
        };
        let Some(order) = order else { return };
        let worker = Worker::new(self.file.clone(), self.archive.clone(), self.progress.clone());
        match worker.start() {
            Ok(sender) => _ = orders.insert(sender).send(order),
            Err(cause) => (order.done)(Err(cause.to_string())),
        }
    }
}
