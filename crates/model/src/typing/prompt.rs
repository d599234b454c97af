//! A prompt, how far it has got, and what became of it.

use std::time::Instant;

use rekindle_agents::composer::{self, Attachment, Draft};
use serde::{Deserialize, Serialize};

use crate::{Pane, ProcessId, continuing};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// Its sender's name for it. A key is typed once, however often it is sent.
    pub key: String,
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub sender: Sender,
    pub needs: Needs,
    /// The conversation that has to be resumed before it is given.
    pub awaits: Option<String>,
    /// Whatever is in the input box is kept for the user, and erased.
    pub replaces_draft: bool,
    /// `None` while it is certain that none of it has been typed.
    pub attempt: Option<Attempt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    /// Nobody waits for it, so it waits through dialogs, restarts and reboots, and for a resume.
    Queue,
    /// A caller waits for it, and is told as soon as anything stands in its way.
    Caller { asked: Instant, deadline: Option<Instant> },
    /// Rekindle itself, for a launch's first prompt or a task whose turn was interrupted.
    Task,
}

/// What the pane must have when the prompt's turn comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Terminal,
    /// If the agent has left, its shell would run the text as a command.
    Agent,
    /// One that was cut short, has failed or has met a limit.
    UnfinishedTurn,
}

/// Stored before anything is typed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    /// The process that is typed into.
    pub process: Option<ProcessId>,
    /// The turn that it is to begin.
    pub turn: u64,
    pub conversation: Option<String>,
    pub anchor: Anchor,
    pub reached: Reached,
}

/// Where in the transcript a prompt would be, since earlier ones may have the same text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Anchor {
    Start,
    /// After the user's message with this id.
    After(String),
    Unknown,
}

/// The last step that may have been taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reached {
    Paste,
    Enter,
    Turn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Given {
    /// A command may begin no turn, and a program that is no agent tells of none.
    pub turn: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    // Nothing was typed.
    NotRunning,
    /// Its agent was started again, but not in the conversation that the prompt awaited.
    OtherConversation,
    NothingToContinue,
    /// The agent asks this.
    Blocked(String),
    /// A menu with this footer is open.
    Menu(String),
    /// The input box holds this.
    Draft(String),
    /// The screen shows only this part of the draft, and it could not be moved to the agent's history.
    UnreadableDraft(String),
    /// The input box stays in this mode.
    Mode(String),
    NoInputBox,
    TimedOut,
    EarlierFailed,
    /// An action failed. The driver has its error.
    Fault,

    // Some or all of it was typed.
    /// Pressing Enter failed. The driver has its error.
    EnterFailed,
    /// The agent asked this before Enter could be pressed.
    BlockedAfterPaste(String),
    NoTurn {
        is_in_box: bool,
        is_late: bool,
    },
    /// The server or the agent ended, and nothing shows whether the prompt had arrived.
    CutShort,
}

impl Prompt {
    pub fn new(key: String, text: String, sender: Sender) -> Self {
        Self {
            key,
            text,
            attachments: Vec::new(),
            sender,
            needs: Needs::Agent,
            awaits: None,
            replaces_draft: false,
            attempt: None,
        }
    }

    pub fn is_queued(&self) -> bool {
        self.sender == Sender::Queue
    }

    /// Whether it takes up an unfinished turn. Of one that was stored, only the key tells.
    pub fn is_continuation(&self) -> bool {
        self.needs == Needs::UnfinishedTurn || self.key.starts_with(continuing::KEY)
    }

    /// Whether it waits in the queue until the pane's unfinished turn has been dealt with. A command
    /// does not, since one such as `/model` is the way past a limit.
    pub(super) fn is_held_by(&self, pane: &Pane) -> bool {
        let is_exempt = self.is_continuation() || self.text.starts_with('/');
        self.is_queued() && self.attempt.is_none() && !is_exempt && pane.holds_queue()
    }

    pub fn is_command(&self) -> bool {
        composer::is_command(&self.text)
    }

    /// Whether its attempt has to outlast a power cut as it is now. After one, the transcript tells
    /// how far a prompt got, so the first step is enough. A command may leave no trace there.
    pub fn needs_sync(&self) -> bool {
        self.is_command() || self.attempt.as_ref().is_some_and(|it| it.reached == Reached::Paste)
    }

    /// Whether the input box could look like this just after the prompt had been pasted.
    pub(super) fn may_show_as(&self, draft: &Draft) -> bool {
        match self.attachments.is_empty() {
            true => draft.may_be(&self.text),
            false => draft.may_start_with(&self.text),
        }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        if let Sender::Caller { deadline, .. } = self.sender { deadline } else { None }
    }
}
