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
        self.write(&newest.join("\n"))
    }

    /// The sentences that `prompt` does not carry already.
    pub(crate) fn missing_from(&self, prompt: &str) -> Option<String> {
        Some(without(&self.read()?, prompt)).filter(|it| !it.is_empty())
    }

    /// Forgets the sentences that are in a text which the agent has got.
    pub fn was_told(&self, text: &str) {
        let Some(note) = self.read() else { return };
        // If this fails, the agent is only told again.
        _ = match without(&note, text) {
            rest if rest == note => Ok(()),
            rest => self.write(&rest),
        };
    }

    /// An empty note has no file, which is how a plugin sees that it need not ask for one.
    fn write(&self, note: &str) -> io::Result<()> {
        match note {
            "" => fs::remove_file(&self.0),
            _ => file::replace(&self.0, note.as_bytes(), Durability::Synced),
        }
    }
}

fn without(note: &str, text: &str) -> String {
    Vec::from_iter(note.lines().filter(|sentence| !text.contains(sentence))).join("\n")
}
