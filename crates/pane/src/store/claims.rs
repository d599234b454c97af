//! One lock for each conversation, so that none is ever started twice.
//!
//! The lock's file names the pane that last entered the conversation. Whether that pane still runs
//! it is asked of its journal and its process, so a claim needs no release and survives any crash.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rekindle_model::{Pane, PaneId};
use rekindle_os::process;

use super::{StateDir, private_file};

const DIRECTORY: &str = "claims";

pub struct Claim<'a> {
    state: &'a StateDir,
    agent: &'a str,
    conversation: &'a str,
}

impl<'a> Claim<'a> {
    /// `conversation` is a valid id of the agent's, and so a safe file name.
    pub fn new(state: &'a StateDir, agent: &'a str, conversation: &'a str) -> Self {
        Self { state, agent, conversation }
    }

    /// Keeps other launchers out until the file is closed.
    pub(crate) fn lock(&self) -> io::Result<File> {
        loop {
            let file = self.open()?;
            file.lock()?;
            // A sweep may have removed it meanwhile.
            if file.metadata()?.nlink() > 0 {
                return Ok(file);
            }
        }
    }

    pub fn give_to(&self, pane: PaneId) -> io::Result<()> {
        self.open()?.write_all_at(format!("{:<12}", pane.to_string()).as_bytes(), 0)
    }

    /// The pane, other than `asking`, whose agent is running in this conversation.
    pub fn running_outside(&self, asking: Option<PaneId>) -> Option<PaneId> {
        let pane = owner(&self.path()).filter(|&pane| Some(pane) != asking)?;
        let agent = self.state.pane(pane).journal().replay().ok()?.agent?;
        let runs_it = agent.conversation_id() == Some(self.conversation)
            && process::is_alive(agent.process.as_ref()?);
        runs_it.then_some(pane)
    }

    /// Removes the claims on conversations that their panes have left. `held` are the claims that
    /// the caller knows to stand, which spares reading those panes' journals.
    pub fn sweep(state: &StateDir, held: &[Claim<'_>]) {
        let held = HashSet::<_>::from_iter(held.iter().map(Claim::path));
        let files = fs::read_dir(state.0.join(DIRECTORY)).into_iter().flatten().flatten();
        for path in files.map(|it| it.path()).filter(|path| !held.contains(path)) {
            // A launcher has the lock until its journal names the conversation.
            let Some(_unused) = File::open(&path).ok().filter(|it| it.try_lock().is_ok()) else {
                continue;
            };
            let pane = owner(&path).and_then(|pane| state.pane(pane).journal().replay().ok());
            if pane.is_none_or(|pane| Claim::all_of(state, &pane).all(|it| it.path() != path)) {
                _ = fs::remove_file(path);
            }
        }
    }

    pub fn all_of(state: &'a StateDir, pane: &'a Pane) -> impl Iterator<Item = Self> {
        pane.agents().filter_map(|it| Some(Self::new(state, &it.profile.id, it.conversation_id()?)))
    }

    fn open(&self) -> io::Result<File> {
        rekindle_protocol::make_private_dir(&self.state.0.join(DIRECTORY))?;
        private_file().open(self.path())
    }

    fn path(&self) -> PathBuf {
        self.state.0.join(DIRECTORY).join(format!("{}-{}", self.agent, self.conversation))
    }
}

fn owner(claim: &Path) -> Option<PaneId> {
    fs::read_to_string(claim).ok()?.trim().parse().ok()
}
