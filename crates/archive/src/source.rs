//! Where an agent keeps one conversation.

use std::path::PathBuf;

use rekindle_agents::{Adapter, Table};
use rekindle_chat::{Transcript, is_database, write_ahead_log};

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
        self.log()
            .map(|it| it.file)
            .into_iter()
            .chain(database)
            .filter(|file| file.exists())
            .collect()
    }

    /// What the chat is read from.
    pub(crate) fn transcript(&self) -> Option<Transcript> {
        // Searching the agent's home would cost more with each conversation that it has.
        match self.store.iter().chain(&self.named).find(|it| it.is_file() && !is_database(it)) {
            Some(file) => Some(Transcript::at(&self.adapter, &self.id, file.clone())),
            None => Transcript::find(&self.adapter, &self.home, &self.id, None),
        }
    }

    /// Its transcript, unless that is in a database.
    pub(crate) fn log(&self) -> Option<Transcript> {
        self.transcript().filter(|_| self.adapter.database().is_none())
    }

    /// Its database, with the tables that hold it. There are none where the whole database is its own.
    pub(crate) fn database(&self) -> Option<(PathBuf, &[Table])> {
        match self.adapter.database() {
            Some(shared) => {
                // An agent may have several, and its format knows which has the conversation.
                let found = self.transcript().map(|it| it.file);
                let found = found.filter(|file| is_database(file) || *file == self.home);
                Some((found.unwrap_or_else(|| self.home.join(&shared.file)), &shared.tables))
            }
            None => Some((self.store.clone().filter(|file| is_database(file))?, &[])),
        }
    }
}
