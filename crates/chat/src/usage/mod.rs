//! What a conversation has spent, as its agent has recorded it.
//!
//! The chat shows one branch of a conversation, but every request was paid for. So a transcript is
//! read forwards here, from where the last reading ended, and so are those of its subagents. One
//! request may be recorded many times and in several conversations, always under the same key.

mod added;
mod book;
mod ledger;
mod tally;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::PathBuf;

use rekindle_agents::escaped::{from_os, to_path};
use rekindle_protocol::usage::{Money, Quota, Spent};
use serde::{Deserialize, Serialize};

use self::book::{Book, Notes};
pub use self::tally::Tally;
use crate::Transcript;

/// One record of a request to a model, or a running total where the agent keeps only that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expense {
    /// The same for each record of the request.
    pub key: i64,
    /// In seconds since 1970.
    pub time: i64,
    /// It is empty if the agent has not said.
    pub model: String,
    pub spent: Spent,
    /// It was copied from the conversation that this one was forked from.
    pub is_inherited: bool,
}

impl Expense {
    /// Whether this is the better of two records of a request. Counts grow while a reply is streamed,
    /// and a copy may have lost them, or have a later time.
    pub fn outranks(&self, other: &Self) -> bool {
        let merit = |it: &Self| -> (u64, Option<Money>, bool) {
            (it.spent.tokens(), it.spent.cost_usd, !it.is_inherited)
        };
        (merit(self), other.time) > (merit(other), self.time)
    }
}

/// Whether an agent with that transcript format records its tokens.
pub fn is_recorded_in(format: Option<&str>) -> bool {
    ledger::of(format).is_some()
}

/// How far one conversation has been read. It can be stored, to go on later.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Meter {
    own: Notes,
    /// Those of its other files, by their paths.
    others: BTreeMap<String, Notes>,
    /// The ids of the subagents that any of its files has named.
    subagents: BTreeSet<String>,
}

impl Meter {
    /// Hands on what was recorded since the last call. A file that cannot be read adds nothing.
    pub fn read(&mut self, transcript: &Transcript, mut add: impl FnMut(Expense)) {
        let Some(ledger) = ledger::of(transcript.format) else { return };
        let mut read = |file: PathBuf, notes: &mut Notes, subagents: &mut BTreeSet<String>| {
            let source = Transcript { file, ..transcript.clone() };
            let mut book = Book::new(&source, mem::take(notes), subagents, &mut add);
            _ = ledger.read(&source, &mut book);
            *notes = book.notes;
        };
        read(transcript.file.clone(), &mut self.own, &mut self.subagents);
        // A subagent may name further ones.
        loop {
            let named = self.subagents.len();
            for file in ledger.other_files(transcript, &self.subagents) {
                let notes = self.others.entry(from_os(&file)).or_default();
                // A fork may have been given copies of these files too.
                notes.began = self.own.began;
                read(file, notes, &mut self.subagents);
            }
            if self.subagents.len() == named {
                break;
            }
        }
    }

    /// The files beside its transcript that it has read.
    pub fn other_files(&self) -> impl Iterator<Item = PathBuf> {
        self.others.keys().map(to_path)
    }

    /// Its account's limits, and when the agent last heard of them.
    pub fn quotas(&self) -> (&[Quota], i64) {
        (&self.own.quotas, self.own.quota_time)
    }
}

#[cfg(test)]
mod tests;
