//! One lock for each conversation, so that none is ever started twice.
//!
//! The lock's file names the pane that last entered the conversation. Whether that pane still runs
//! it is asked of its journal and its process, so a claim needs no release and survives any crash.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use rekindle_model::PaneId;

use super::{StateDir, private_file};
use crate::os::process;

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
        let file = self.open()?;
        file.lock()?;
        Ok(file)
    }

    pub fn give_to(&self, pane: PaneId) -> io::Result<()> {
        self.open()?.write_all_at(format!("{:<12}", pane.to_string()).as_bytes(), 0)
    }

    /// The pane, other than `asking`, whose agent is running in this conversation.
    pub fn running_outside(&self, asking: Option<PaneId>) -> Option<PaneId> {
        let pane = self.owner().filter(|&pane| Some(pane) != asking)?;
        let agent = self.state.pane(pane).journal().replay().ok()?.agent?;
        let runs_it = agent.conversation_id() == Some(self.conversation)
            && process::is_alive(agent.process.as_ref()?);
        runs_it.then_some(pane)
    }

    /// Tidies up after a pane that is being closed.
    pub fn forget(&self, pane: PaneId) {
        if self.owner() == Some(pane) {
            _ = fs::remove_file(self.path());
        }
    }

    fn owner(&self) -> Option<PaneId> {
        let mut text = String::new();
        File::open(self.path()).ok()?.read_to_string(&mut text).ok()?;
        text.trim().parse().ok()
    }

    fn open(&self) -> io::Result<File> {
        rekindle_protocol::make_private_dir(&self.state.0.join("claims"))?;
        private_file().open(self.path())
    }

    fn path(&self) -> PathBuf {
        self.state.0.join("claims").join(format!("{}-{}", self.agent, self.conversation))
    }
}
