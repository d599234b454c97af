//! What a pane's agent is to be told with its next prompt, one sentence on each line.

use std::path::PathBuf;
use std::{fs, io};

use rekindle_os::file::{self, Durability};

/// Older sentences give way to newer ones.
const MOST_SENTENCES: usize = 20;

pub struct Note(pub(super) PathBuf);

impl Note {
    pub fn read(&self) -> Option<String> {
        fs::read_to_string(&self.0).ok().filter(|it| !it.is_empty())
    }

    /// If a sentence that starts with `opposite` is still untold, that goes instead, and nothing is added.
    pub fn add(&self, sentence: &str, opposite: &str) -> io::Result<()> {
        let note = self.read().unwrap_or_default();
        let (cancelled, mut sentences): (Vec<_>, _) =
            note.lines().partition(|it| it.starts_with(opposite));
        sentences.extend(cancelled.is_empty().then_some(sentence));
        let newest = &sentences[sentences.len().saturating_sub(MOST_SENTENCES)..];
        file::replace(&self.0, newest.join("\n").as_bytes(), Durability::Synced)
    }

    /// Forgets the note if the agent has got a text that ends with it.
    pub fn was_told(&self, text: &str) {
        if self.read().is_some_and(|note| text.ends_with(&note)) {
            // If this fails, the agent is only told again.
            _ = fs::remove_file(&self.0);
        }
    }
}
