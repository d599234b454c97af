//! Lets a pane's shell resume its agent, or run its cut job again, once.
//!
//! The shell runs the agent's bare resume command with the ticket in a variable. A launcher that
//! honours it continues the stored launch, with its executable, flags, directory and variables.

use std::fs;
use std::io;
use std::path::PathBuf;

use rekindle_agents::Adapter;
use rekindle_model::plan::Wish;
use rekindle_model::{Agent, Launch};
use serde::{Deserialize, Serialize};

use super::{PaneDir, replace_file};

pub const TICKET_VARIABLE: &str = "REKINDLE_TICKET";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub nonce: String,
    agent: String,
    conversation: Option<String>,
    pub(crate) wish: Wish,
    /// The command that the shell is to run with the ticket.
    pub argv: Vec<String>,
}

impl Ticket {
    /// Replaces the pane's earlier ticket, if any.
    pub fn issue(pane: &PaneDir, agent: &Agent, wish: Wish) -> io::Result<Self> {
        let profile = &agent.profile;
        let conversation = wish.conversation(agent).map(str::to_owned);
        // The id stands in for the transcript's path here, since the launcher builds the real
        // command.
        let resume = profile.resume.fill(
            conversation.as_deref().unwrap_or_default(),
            conversation.as_ref().map(AsRef::as_ref),
        );
        let program =
            [Some(&profile.binary), resume.first(), Some(&profile.id)].into_iter().flatten();
        let arguments = resume.iter().skip(1).filter(|_| conversation.is_some());
        let argv = program.filter(|it| !it.is_empty()).take(1).chain(arguments).cloned().collect();
        Self { nonce: nonce(), agent: profile.id.clone(), conversation, wish, argv }.store(pane)
    }

    /// Replaces the pane's earlier ticket, if any. The launcher has the job's arguments.
    pub fn issue_for_job(pane: &PaneDir, job: &Launch) -> io::Result<Self> {
        let (agent, argv) = (String::new(), vec![job.program_name()]);
        Self { nonce: nonce(), agent, conversation: None, wish: Wish::Job, argv }.store(pane)
    }

    fn store(self, pane: &PaneDir) -> io::Result<Self> {
        replace_file(&file(pane), &serde_json::to_vec(&self)?).map(|()| self)
    }

    pub fn waiting(pane: &PaneDir) -> Option<Self> {
        serde_json::from_slice(&fs::read(file(pane)).ok()?).ok()
    }

    /// If several processes present the ticket, only the one that deletes its file gets it.
    pub(crate) fn take(pane: &PaneDir, nonce: &str) -> Option<Self> {
        Self::waiting(pane).filter(|ticket| ticket.nonce == nonce && Self::void(pane))
    }

    /// Deletes the pane's ticket, and returns whether there was one.
    pub fn void(pane: &PaneDir) -> bool {
        fs::remove_file(file(pane)).is_ok()
    }

    /// Whether `argv` runs its agent, in its conversation.
    pub(crate) fn is_for(&self, agent: Option<&Adapter>, argv: &[String]) -> bool {
        let resumes_it = |agent: &Adapter| {
            let resumed = agent.resumed_by(argv);
            agent.id == self.agent && resumed.is_some() && resumed == self.conversation
        };
        argv == self.argv || agent.is_some_and(resumes_it)
    }
}

/// Hexadecimal digits that cannot be guessed.
fn nonce() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

fn file(pane: &PaneDir) -> PathBuf {
    pane.0.join("ticket.json")
}
