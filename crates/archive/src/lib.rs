//! Rekindle's own copies of conversations. Agents do not sync their transcripts, and delete old ones.
//!
//! A conversation has a directory, `AGENT/ID`, with a copy of each file that the agent needs for
//! it, or of its rows in the agent's database. Every call blocks, so the server makes them on the
//! [`Archivist`]'s thread. This is the only crate that writes to an agent's transcripts.
//!
//! The [`index`] of all that was said has a file and a thread of its own.

mod answers;
mod archivist;
mod copies;
mod database;
mod disk;
pub mod index;
mod log;
mod relocate;
mod source;

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::escaped::{from_os, to_path};

pub use answers::{Answers, Expected};
pub use archivist::Archivist;
pub use copies::{Copies, Progress};
pub use source::Source;

#[derive(Clone, Debug)]
pub struct Archive(pub PathBuf);

impl Archive {
    /// `conversation` is a valid id of the agent's, and so a safe file name.
    pub fn of(&self, agent: &str, conversation: &str) -> Copies {
        Copies { directory: self.0.join(to_path(agent)).join(to_path(conversation)) }
    }

    /// Deletes the copies of each conversation that is not wanted, given its agent and its id.
    pub fn retain(&self, is_wanted: impl Fn(&str, &str) -> bool) -> io::Result<()> {
        let name = |path: &Path| from_os(path.file_name().unwrap_or_default());
        for agent in disk::entries(&self.0)? {
            for copies in disk::entries(&agent)?.into_iter().map(|directory| Copies { directory }) {
                if !is_wanted(&name(&agent), &name(&copies.directory)) && !copies.has_new_prompt() {
                    copies.delete()?;
                }
            }
        }
        Ok(())
    }
}
