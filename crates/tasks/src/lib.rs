//! Tasks, diffs and checkpoints, through the user's own `git` and `gh`. Every call blocks.
//!
//! A [`Checkout`] is where a task is made, and a [`Worktree`] is all that is done with it after.
//! A [`Removal`] is what is kept of it in the end. A [`WorkingTree`] is the files of any checkout, and
//! [`Checkpoints`] are what a pane's turns did to those.

use std::path::Path;

mod branch;
mod checkout;
mod checkpoints;
mod diff;
mod git;
mod github;
mod head;
mod process;
mod removal;
mod scratch;
mod settings;
mod snapshot;
mod working_tree;
mod worktree;

pub use branch::Branch;
pub use checkout::{Base, Checkout};
pub use checkpoints::{Checkpoints, Reverted, Turn};
pub use diff::{Detail, Listing};
pub use head::Head;
pub use process::Asker;
pub use removal::{Planned, Removal, Removals};
pub use settings::Settings;
pub use working_tree::{Survey, WorkingTree};
pub use worktree::{Assessment, MergedInto, Stamps, Worktree};

type Result<T> = std::result::Result<T, rekindle_protocol::Error>;

fn checksum(directory: &Path, file: &str) -> Option<u32> {
    std::fs::read(git::file_in(directory, file)).ok().map(|it| crc32fast::hash(&it))
}

/// Joins a list as git reads it with `-z`.
fn nul_ended(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("{}\0", item.as_ref())).collect()
}

/// The first few, for a message.
fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let shown = names[..names.len().min(SHOWN)].join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
