//! A turn that a crash or a shutdown cut short. The agent resumes idle, and runs nothing again.

use rekindle_terminal::State;
use serde::{Deserialize, Serialize};

use crate::{
    Agent, Attention, Effect, LaunchPrompt, Notice, NoticeKind, Outcome, Pane, ProcessId, Record,
    Remedy,
};

/// What an agent is told, to take such a turn up again.
pub const CONTINUE: &str = "You were interrupted by a restart. Continue where you left off.";
/// A task whose turn is cut more often than this may be bringing it on itself.
const MOST_CONTINUED: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Interruption {
    /// The conversation and the number of the turn that was cut, until another begins.
    cut: Option<(String, u64)>,
    /// The agent whose turn it was. It closes the turn a moment before it ends.
    #[serde(default)]
    process: Option<ProcessId>,
    pub(super) is_announced: bool,
    /// How many were cut since one last ended by itself.
    in_a_row: u32,
}

impl Interruption {
    /// The user has been told of it, and has yet to give the agent another turn.
    pub(crate) fn awaits_user(&self) -> bool {
        self.cut.is_some() && self.is_announced
    }
}

impl Record {
    /// An agent that is told to end closes its turn first, so each early sign counts.
    pub(super) fn cuts_turn(&self) -> bool {
        match self {
            Self::Status { report } => report.state == State::Clear && report.id.is_none(),
            Self::Shutdown
            | Self::AgentExited { .. }
            | Self::GuestExited { .. }
            | Self::GraceOver { .. }
            | Self::ChildExited { .. }
            | Self::KeeperGone
            | Self::Restoring => true,
            _ => false,
        }
    }
}

impl Pane {
    pub fn is_interrupted(&self) -> bool {
        self.interruption.cut.is_some()
    }

    /// As soon as its agent is back. A turn that had met a limit goes by that instead.
    pub fn continues_by_itself(&self) -> bool {
        let is_allowed = self.task.is_some() && self.interruption.in_a_row <= MOST_CONTINUED;
        self.is_interrupted() && is_allowed && self.limit().is_none()
    }

    pub fn interruption_notice(&self) -> Notice {
        let title = format!("{} was interrupted", self.label());
        Notice {
            remedy: Some(Remedy::Continue { pane: self.id }),
            ..Notice::new(NoticeKind::Message, Attention::Warning, &title, Self::INTERRUPTED)
        }
    }

    pub(crate) const INTERRUPTED: &str = "its turn was interrupted";

    pub(super) fn cut_turn(&mut self) -> Vec<Effect> {
        let ended = self.status.end_if_finished();
        let conversation = self.conversation_id();
        if let Some(id) =
            conversation.filter(|_| self.status.is_in_own_turn() && !self.is_interrupted())
        {
            self.interruption = Interruption {
                cut: Some((id.to_owned(), self.status.turns)),
                process: self.agent_process().cloned(),
                is_announced: false,
                in_a_row: self.interruption.in_a_row + 1,
            };
        }
        self.announce(Vec::from_iter(ended))
    }

    /// The mark goes with the next turn, with the conversation, or if the turn ends after all.
    pub(super) fn follow_interruption(&mut self) {
        let (turns, conversation) =
            (self.status.turns, self.agent.as_ref().and_then(Agent::conversation_id));
        let has_ended = matches!(self.status.last_ended(),
            Some((turn, Outcome::Done | Outcome::Failed)) if turn == turns);
        if has_ended || conversation.is_none() {
            self.interruption = Interruption::default();
        }
        // A hook or a report from the agent's last moment can be recorded after its end. The turn
        // that it seems to begin is the one that was cut.
        if self.agent.as_ref().and_then(Agent::root).is_none() {
            self.interruption.cut.iter_mut().for_each(|(_, turn)| *turn = turns);
        }
        self.interruption.cut.take_if(|(id, turn)| Some(&**id) != conversation || *turn != turns);
    }

    /// For an agent that is back, and does not go on by itself.
    pub(super) fn announce_interruption(&self) -> Option<Effect> {
        let is_news =
            self.is_interrupted() && !self.interruption.is_announced && self.limit().is_none();
        (is_news && !self.continues_by_itself()).then(|| Effect::Notify(self.interruption_notice()))
    }

    /// Whether [`CONTINUE`] is to be typed now. Most agents have had it on their command line.
    pub(crate) fn is_due_to_continue(&self) -> bool {
        let is_back =
            self.is_agent_running() && self.interruption.process.as_ref() != self.agent_process();
        self.continues_by_itself() && is_back && self.status.launch_prompt == LaunchPrompt::None
    }
}
