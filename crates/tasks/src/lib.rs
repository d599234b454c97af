//! A task's branch and worktree, through the user's own `git` and `gh`. Every call blocks.
//!
//! A [`Checkout`] is where a task is made, and a [`Worktree`] is all that is done with it after.

mod checkout;
mod git;
mod head;
mod settings;
mod worktree;

pub use checkout::{Base, Checkout};
pub use head::Head;
use rekindle_model::text::to_path;
pub use settings::Settings;
pub use worktree::Worktree;

type Result<T> = std::result::Result<T, rekindle_protocol::Error>;

fn checksum(directory: &str, file: &str) -> Option<u32> {
    std::fs::read(to_path(directory).join(to_path(file))).ok().map(|it| crc32fast::hash(&it))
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
