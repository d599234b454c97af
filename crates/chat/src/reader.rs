//! What a transcript format provides, and the formats that there are.
//!
//! A format has the name of the built-in agent whose folder defines it, in `transcript.rs`. Most
//! are logs, and need only implement [`Format`](crate::format::Format).

use std::io;
use std::path::{Path, PathBuf};

use rekindle_agents::Adapter;
use rekindle_protocol::methods::Role;

use crate::{Found, Listing, Page, Transcript, Wanted, files};

include!(concat!(env!("OUT_DIR"), "/readers.rs"));

pub(crate) trait Reader {
    /// The file that holds conversation `id`. `named` is where a hook said that it is.
    fn find(
        &self,
        agent: &Adapter,
        home: &Path,
        id: &str,
        named: Option<&Path>,
    ) -> Option<PathBuf> {
        files::find_file(agent.transcripts(), home, id, named)
    }

    /// The conversations in `home`, but not those of subagents, nor those in which nothing was said.
    fn list(&self, agent: &Adapter, home: &Path, listing: &mut Listing) -> Vec<Found>;

    fn page(&self, transcript: &Transcript, wanted: &Wanted) -> io::Result<Page>;

    /// The agent has dropped every turn from it, and refuses to open it.
    fn is_emptied(&self, _transcript: &Transcript) -> bool {
        false
    }

    /// A format that can be read from its start has a shorter way than through all its pages.
    fn first_prompt(&self, transcript: &Transcript) -> Option<String> {
        let (mut wanted, mut first) = (Wanted { count: usize::MAX, ..Wanted::default() }, None);
        loop {
            let Page { messages, more } = self.page(transcript, &wanted).ok()?;
            first = messages.into_iter().find(|it| it.role == Role::User).or(first);
            if more.is_none() {
                return first.map(|message| message.text);
            }
            wanted.before = more;
        }
    }

    /// The file that has the history from before `file` was forked from it.
    fn parent_of(&self, _file: &Path) -> Option<PathBuf> {
        None
    }
}

pub(crate) fn of(format: Option<&str>) -> Option<&'static dyn Reader> {
    READERS.iter().find(|(name, _)| Some(*name) == format).map(|&(_, reader)| reader)
}
