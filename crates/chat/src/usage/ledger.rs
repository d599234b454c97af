//! Where each transcript format records its tokens. That is in `usage.rs`, in its agent's folder.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use super::Book;
use crate::Transcript;

include!(concat!(env!("OUT_DIR"), "/ledgers.rs"));

pub(super) trait Ledger {
    /// Enters what one of a conversation's files has gained. To enter a request again does no harm.
    fn read(&self, source: &Transcript, book: &mut Book<'_>) -> io::Result<()>;

    /// The further files that hold its requests. `subagents` are those that were named in a book.
    fn other_files(&self, _transcript: &Transcript, _subagents: &BTreeSet<String>) -> Vec<PathBuf> {
        Vec::new()
    }
}

pub(super) fn of(format: Option<&str>) -> Option<&'static dyn Ledger> {
    LEDGERS.iter().find(|(name, _)| Some(*name) == format).map(|&(_, ledger)| ledger)
}
