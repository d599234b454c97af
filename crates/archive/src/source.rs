//! Where an agent keeps one conversation.

use std::path::{Path, PathBuf};

use rekindle_agents::{Adapter, Table};
use rekindle_chat::Transcript;

#[derive(Clone, Debug)]
pub struct Source {
    pub adapter: Adapter,
    pub id: String,
    pub home: PathBuf,
    /// The file that a resume needs, if it has been found.
    pub store: Option<PathBuf>,
    /// The transcript that a hook named.
    pub named: Option<PathBuf>,
}

impl Source {
    /// The files that the agent writes to when the conversation changes.
    pub fn written_files(&self) -> Vec<PathBuf> {
        let database = self.database().map(|(file, _)| write_ahead_log(&file));
        self.logs().into_iter().chain(database).filter(|file| file.exists()).collect()
    }

    /// What the chat is read from.
    pub(crate) fn transcript(&self) -> Option<Transcript> {
        let (kind, id) = (self.adapter.kind, self.id.clone());
        // Searching the agent's home would cost more with each conversation that it has.
        match self.store.iter().chain(&self.named).find(|it| it.is_file() && !is_database(it)) {
            Some(file) => Some(Transcript { kind, id, file: file.clone() }),
            None => Transcript::find(kind, &id, &self.home, None),
        }
    }

    /// Its files that are no databases.
    pub(crate) fn logs(&self) -> Vec<PathBuf> {
        let transcript = self.transcript().map(|it| it.file);
        Vec::from_iter(transcript.filter(|_| self.adapter.database().is_none()))
    }

    /// With the tables that hold it. There are none where the whole database is its own.
    pub(crate) fn database(&self) -> Option<(PathBuf, &[Table])> {
        match self.adapter.database() {
            Some(shared) => Some((self.home.join(&shared.file), &shared.tables)),
            None => Some((self.store.clone().filter(|file| is_database(file))?, &[])),
        }
    }
}

/// By its name, since a database that a power cut has emptied has no header.
pub(crate) fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|it| ["db", "sqlite", "sqlite3"].iter().any(|known| it == *known))
}

pub(crate) fn write_ahead_log(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}
