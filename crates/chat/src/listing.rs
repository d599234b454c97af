//! Lists the conversations in an agent's home.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_protocol::methods::ConversationView;

use crate::reader;

const SECOND: i64 = 1_000_000_000;

#[derive(Clone)]
pub struct Found {
    /// Its agent and its pane are for the caller to fill in.
    pub view: ConversationView,
    pub file: PathBuf,
}

/// What tells that a file has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub length: u64,
    /// In nanoseconds since 1970.
    pub modified: i64,
}

impl Stamp {
    pub fn of(file: &Path) -> Option<Self> {
        let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        let modified = metadata.mtime().checked_mul(SECOND)?.checked_add(metadata.mtime_nsec())?;
        Some(Self { length: metadata.len(), modified })
    }

    pub fn seconds(self) -> i64 {
        self.modified / SECOND
    }
}

/// Remembers what it has read, so that only a file that has changed is read again.
#[derive(Default)]
pub struct Listing {
    known: HashMap<PathBuf, Known>,
}

struct Known {
    stamp: Stamp,
    view: Option<ConversationView>,
    /// The scan that is under way has come to it.
    is_seen: bool,
}

impl Listing {
    pub fn scan(&mut self, agent: &Adapter, home: &Path) -> Vec<Found> {
        let reader = reader::of(agent.format());
        let found = reader.map_or_else(Vec::new, |reader| reader.list(agent, home, self));
        self.known.retain(|file, known| {
            std::mem::take(&mut known.is_seen) || !file.starts_with(home) || file.exists()
        });
        found
    }

    /// Takes what an earlier scan found, so that the next need not read that file.
    pub fn remember(&mut self, Found { view, file }: Found, stamp: Stamp) {
        self.known.insert(file, Known { stamp, view: Some(view), is_seen: false });
    }

    /// What the file's stamp was at the last scan. A database has none.
    pub fn stamp_of(&self, file: &Path) -> Option<Stamp> {
        Some(self.known.get(file)?.stamp)
    }

    pub(crate) fn look_at(
        &mut self,
        file: &Path,
        summarise: impl FnOnce() -> Option<ConversationView>,
    ) -> Option<Found> {
        let stamp = Stamp::of(file)?;
        let view = match self.known.get_mut(file) {
            Some(known) if known.stamp == stamp => {
                known.is_seen = true;
                known.view.clone()
            }
            _ => {
                let view = summarise();
                let known = Known { stamp, view: view.clone(), is_seen: true };
                self.known.insert(file.to_owned(), known);
                view
            }
        };
        let view = ConversationView { time: stamp.seconds(), ..view? };
        Some(Found { view, file: file.to_owned() })
    }
}
