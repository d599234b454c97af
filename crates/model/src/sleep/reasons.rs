//! What keeps an agent awake: all that its sleep would lose.

use std::fmt;

use rekindle_agents::composer::InputBox;
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::typing::Look;
use crate::{LaunchPrompt, Lifecycle, Pane, ProcessId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum WhyAwake {
    NotRunning,
    NoLauncher,
    OldKeeper,
    Suspended,
    Request,
    Turn,
    /// The turn is over, and the screen has yet to show that.
    StillDrawing,
    Unreported,
    Prompt,
    Draft,
    Menu,
    Background {
        work: String,
    },
    /// A process that the agent has not told of. Agents run some of their own for a moment.
    Command {
        name: String,
        process: ProcessId,
    },
    Scheduled {
        work: String,
    },
    Listens {
        flag: String,
    },
    Resume {
        obstacle: String,
    },
    /// A key was typed too recently. That is over in this many milliseconds.
    InUse {
        for_ms: u64,
    },
    /// A later keeper has a reason that this version does not know.
    #[serde(other)]
    Other,
}

/// Completes "It stays awake, because".
impl fmt::Display for WhyAwake {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRunning => write!(out, "no agent runs in it"),
            Self::NoLauncher => write!(
                out,
                "its agent passed no shim, so its shell would go on with the command line"
            ),
            Self::OldKeeper => write!(out, "an earlier version of Rekindle has started it"),
            Self::Suspended => write!(out, "its agent is a job in the background of its shell"),
            Self::Request => write!(out, "it waits for an answer"),
            Self::Turn => write!(out, "it has a turn under way"),
            Self::StillDrawing => write!(out, "its screen shows it at work"),
            Self::Unreported => write!(out, "nothing has shown yet that it is idle"),
            Self::Prompt => write!(out, "a prompt waits for it"),
            Self::Draft => write!(out, "its input box holds a draft"),
            Self::Menu => write!(out, "it shows a menu"),
            Self::Background { work } | Self::Command { name: work, .. } => {
                write!(out, "it runs `{work}` in the background")
            }
            Self::Scheduled { work } => write!(out, "it has scheduled work: {work}"),
            Self::Listens { flag } => write!(out, "it takes messages from elsewhere, by {flag}"),
            Self::Resume { obstacle } => write!(out, "it would not resume by itself: {obstacle}"),
            Self::InUse { .. } => write!(out, "someone has just typed in it"),
            Self::Other => write!(out, "its keeper says so"),
        }
    }
}

impl WhyAwake {
    /// As far as the pane's journal tells.
    pub fn of_pane(pane: &Pane) -> Option<Self> {
        let agent = pane.shown_agent().filter(|it| it.process.is_some() && pane.is_agent_running());
        let (Some(agent), status) = (agent, &pane.status) else { return Some(Self::NotRunning) };
        let has_prompt = status.launch_prompt == LaunchPrompt::Due
            || pane.holds_keys
            || pane.continues_by_itself();
        match pane.lifecycle() {
            _ if agent.runs_unlaunched() => Some(Self::NoLauncher),
            _ if !status.possible_decisions().is_empty() => Some(Self::Request),
            Lifecycle::Working | Lifecycle::Blocked => Some(Self::Turn),
            _ if has_prompt => Some(Self::Prompt),
            Lifecycle::Unknown => Some(Self::Unreported),
            _ if let Some(work) = status.background().pop() => Some(Self::Background { work }),
            _ => status.scheduled.first().map(|work| Self::Scheduled { work: work.clone() }),
        }
    }

    /// Where the screen does not show the input box, any key since the last Enter may be in it.
    pub fn of_screen(look: &Look, has_keys_since_enter: bool) -> Option<Self> {
        match look.input {
            _ if look.shows_work => Some(Self::StillDrawing),
            InputBox::Menu(_) => Some(Self::Menu),
            InputBox::Draft(_) | InputBox::Mode(_) => Some(Self::Draft),
            InputBox::Hidden | InputBox::Unknown if has_keys_since_enter => Some(Self::Draft),
            InputBox::Hidden | InputBox::Unknown | InputBox::Empty => None,
        }
    }
}

/// Whether `plan` brings the pane's agent back as it is: in its conversation if it has one, and with
/// no prompt to work on a second time.
pub fn is_exact(plan: &Plan, pane: &Pane) -> bool {
    let own = pane.agent.as_ref().and_then(|agent| agent.conversation()).filter(|it| it.has_past);
    let resumed = plan.conversation.as_ref().map(|it| &it.id);
    let is_unprompted =
        plan.agent.as_ref().is_some_and(|it| !it.read(&plan.command.argv).has_prompt());
    is_unprompted && own.is_none_or(|own| resumed == Some(&own.id))
}
