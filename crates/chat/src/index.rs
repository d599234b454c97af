//! Lists the conversations in an agent's home.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rekindle_agents::Adapter;
use rekindle_protocol::methods::ConversationView;

use crate::reader;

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
    pub fn scan(&mut self, agent: &Adapter, home: &Path) -> Vec<Found> {
        self.known.retain(|file, _| !file.starts_with(home) || file.exists());
        reader::of(agent.format()).map_or_else(Vec::new, |reader| reader.list(agent, home, self))
    }

    pub(crate) fn look_at(
        &mut self,
        file: &Path,
        summarise: impl FnOnce() -> Option<ConversationView>,
    ) -> Option<Found> {
        let modified = fs::metadata(file).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        if self.known.get(file).is_none_or(|known| known.0 != modified) {
            self.known.insert(file.to_owned(), (modified, summarise()));
        }
        let time = modified.duration_since(UNIX_EPOCH).ok()?.as_secs().cast_signed();
        let view = ConversationView { time, ..self.known.get(file)?.1.clone()? };
        Some(Found { view, file: file.to_owned() })
    }
}
