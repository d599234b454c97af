//! oh-my-pi: Pi's records, with those of its subagents in a directory beside the transcript.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use super::{Ledger, pi};
use crate::usage::book::Book;
use crate::{Transcript, files};

/// A subagent may have subagents.
const DEPTH: usize = 4;

pub(super) const LEDGER: &dyn Ledger = &Omp;

struct Omp;

impl Ledger for Omp {
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()> {
        pi::LEDGER.read(source, book)
    }

    fn other_files(&self, transcript: &Transcript, _: &BTreeSet<String>) -> Vec<PathBuf> {
        let all = files::below(&transcript.file.with_extension(""), DEPTH);
        all.filter(|it| it.extension().is_some_and(|it| it == "jsonl")).collect()
    }
}
