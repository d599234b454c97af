//! A pane: what it runs, and how that is going.

mod news;
mod parts;

use std::path::PathBuf;

use rekindle_agents::{Profile, secret};
use rekindle_terminal::Size;
use serde::{Deserialize, Serialize};

pub use self::news::News;
pub(crate) use self::parts::LastExit;
pub use self::parts::{Child, Jobs, OtherAgents, Place, Processes};
use crate::Escaped;
use crate::reduce::{Interruption, Setbacks};
use crate::sleep::Sleep;
use crate::{
    Agent, Assignment, Attention, Exit, Hold, HoldKind, Launch, LaunchPrompt, Lifecycle, PaneId,
    ProcessId, Program, Progress, Remedy, Status, UnsavedTurn, WorkspaceId,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Being started for the first time.
    New,
    Restoring,
    /// The launcher waits after a crash, or runs a task's set-up. The text says which.
    Preparing(String),
    Live,
    Held(Hold),
    /// Ended by a shutdown.
    Stopped,
    Exited(Exit),
}

/// Its parts are stored side by side in one object, as the first release's keepers expect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    pub id: PaneId,
    #[serde(flatten)]
    pub place: Place,

    pub launch: Launch,
    /// Its agent or command is started again after a crash; a command also after a reboot.
    pub restarts: bool,
    pub task: Option<Assignment>,
    /// The task's set-up command, until it has succeeded.
    pub setup: Option<String>,

    pub phase: Phase,
    /// Where the program is now; a shell moves.
    #[serde(with = "Escaped")]
    pub cwd: PathBuf,
    #[serde(flatten)]
    pub processes: Processes,
    #[serde(flatten)]
    pub jobs: Jobs,
    #[serde(flatten)]
    pub(crate) last_exit: LastExit,

    pub agent: Option<Agent>,
    #[serde(flatten)]
    pub other_agents: OtherAgents,
    pub status: Status,
    /// Oldest first. The pane counts as working until there are none.
    #[serde(default)]
    pub unsaved: Vec<UnsavedTurn>,
    pub(crate) interruption: Interruption,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sleep: Option<Sleep>,
    /// Its keeper has keys that were typed to the sleeping agent, and go before any prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_keys: bool,
    #[serde(default, skip_serializing_if = "Setbacks::is_empty")]
    pub(crate) setbacks: Setbacks,
    #[serde(flatten)]
    pub news: News,
}

impl Pane {
    pub fn new(
        id: PaneId,
        workspace: WorkspaceId,
        launch: Launch,
        agent: Option<Profile>,
        size: Size,
    ) -> Self {
        Self {
            id,
            place: Place { name: None, key: None, workspace, size },
            cwd: launch.cwd.clone(),
            restarts: launch.is_agent(),
            launch,
            task: None,
            setup: None,
            phase: Phase::New,
            processes: Processes::default(),
            jobs: Jobs::default(),
            last_exit: LastExit::default(),
            agent: agent.map(Agent::new),
            other_agents: OtherAgents::default(),
            status: Status::default(),
            unsaved: Vec::new(),
            interruption: Interruption::default(),
            sleep: None,
            holds_keys: false,
            setbacks: Setbacks::default(),
            news: News::default(),
        }
    }

    /// Its agents, the present one first.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.agent.iter().chain(&self.other_agents.former)
    }

    /// Sets a new pane up to go on with one of this pane's conversations.
    pub fn hand_down(&self, conversation: &str, successor: &mut Self) {
        successor.agent = self.agents().find_map(|agent| agent.left_in(conversation));
        successor.restarts = self.restarts;
    }

    /// What to call the pane in a message.
    pub fn label(&self) -> String {
        let agent = self.shown_agent().map(|agent| agent.profile.name.as_str());
        let program = agent.map_or_else(|| self.launch.program_name(), str::to_owned);
        self.place.name.clone().unwrap_or_else(|| format!("{program} ({})", self.id))
    }

    /// A guest that has been quit is only remembered.
    pub fn shown_agent(&self) -> Option<&Agent> {
        self.agent
            .as_ref()
            .filter(|it| self.launch.is_agent() || !it.was_quit() || it.root().is_some())
    }

    pub fn conversation_id(&self) -> Option<&str> {
        self.agent.as_ref()?.conversation_id()
    }

    /// How the pane's agent was started, as far as that is known.
    pub fn agent_launch(&self) -> Launch {
        let agent = self.agent.as_ref();
        let directory = agent.and_then(|agent| agent.conversation()?.directory.as_ref());
        match agent.and_then(|agent| agent.guest.as_ref()) {
            Some(guest) => guest.launch.clone(),
            None if self.is_shell() => Launch {
                argv: secret::Words::default(),
                cwd: directory.unwrap_or(&self.cwd).clone(),
                ..self.launch.clone()
            },
            None => self.launch.clone(),
        }
    }

    /// Whether the pane's turn with this number has ended, and is yet to be announced.
    pub fn is_saving(&self, turn: u64) -> bool {
        self.unsaved.iter().any(|it| it.number == turn)
    }

    pub fn is_shell(&self) -> bool {
        self.launch.program == Program::Shell
    }

    /// An agent may report before its launch is recorded. It stays unknown until it has a pid.
    pub fn lifecycle(&self) -> Lifecycle {
        match self.status.lifecycle() {
            _ if self.is_starting() || self.awaits_guest() => Lifecycle::Unknown,
            _ if let Some(sleep) = self.slumber().filter(|it| !it.is_woken) => sleep.lifecycle,
            _ if self.status.awaits_launch_prompt() => Lifecycle::Unknown,
            Lifecycle::Idle | Lifecycle::Done | Lifecycle::Failed if !self.unsaved.is_empty() => {
                Lifecycle::Working
            }
            lifecycle => lifecycle,
        }
    }

    pub fn attention(&self) -> Attention {
        // A dialog about a limit needs no answer, since `continue` gets past it.
        let asked = self.status.decisions().iter().filter(|it| !it.is_about_limit);
        let asked = asked.map(|it| it.attention);
        let stranded = self.is_stranded().then_some(Attention::Warning);
        asked.chain(stranded).fold(self.news.attention(), Ord::max)
    }

    /// Its agent was cut off or held back, and only the user can set it going again. A look at the
    /// pane does not change that.
    fn is_stranded(&self) -> bool {
        let is_held = self.current_hold().is_some_and(|hold| hold.kind != HoldKind::Quit);
        self.shown_agent().is_some() && (is_held || self.interruption.awaits_user())
    }

    pub fn message(&self) -> Option<String> {
        match &self.phase {
            Phase::Held(hold) => Some(hold.reason.clone()),
            Phase::Stopped => {
                Some("stopped by a shutdown; it returns when the server next starts".to_owned())
            }
            Phase::Exited(exit) => Some(exit.to_string()),
            Phase::New | Phase::Restoring => None,
            Phase::Preparing(why) => Some(why.clone()),
            Phase::Live => self.live_message().or_else(|| {
                Some(format!("no hooks: {}", self.agent.as_ref()?.hooks.why_unarmed()?))
            }),
        }
    }

    fn live_message(&self) -> Option<String> {
        let asked = self.status.decisions().iter().find(|it| !it.is_about_limit);
        let asked = asked.map(|decision| &decision.prompt);
        let held = self.guest_hold().map(|hold| &hold.reason);
        let waits = self.is_interrupted() && !self.continues_by_itself();
        let cut = waits.then(|| Self::INTERRUPTED.to_owned());
        let cut = cut.or_else(|| self.cut_job_message());
        let setback = self.setback_message();
        let wanted = asked.or(held).or(setback.as_ref());
        let wanted = wanted.or(self.news.warning.as_ref()).or(cut.as_ref());
        let said = wanted.or(self.last_said()).cloned();
        let lacks = self.agent.as_ref().and_then(Agent::lacking_variables);
        let both = lacks.filter(|_| asked.is_none()).into_iter().chain(said);
        both.reduce(|lacks, said| format!("{lacks} · {said}"))
    }

    /// The next step that goes with [`Self::message`].
    pub fn remedy(&self) -> Option<&Remedy> {
        match self.current_hold() {
            Some(hold) => hold.remedy.as_ref(),
            None => self
                .shown_agent()?
                .hooks
                .remedy()
                .filter(|_| self.phase == Phase::Live && self.live_message().is_none()),
        }
    }

    /// The job that `resume` would run again. An agent that waits or runs comes first.
    pub fn job_to_rerun(&self) -> Option<&Launch> {
        self.jobs.cut.as_ref().filter(|_| self.shown_agent().is_none())
    }

    pub fn cut_job_message(&self) -> Option<String> {
        let job = self.job_to_rerun()?;
        let has_secret = secret::was_redacted(&job.argv);
        let advice = if has_secret { "; it held a secret, so type it again" } else { "" };
        Some(format!("`{}` was cut off{advice}", job.command_line()))
    }

    /// An agent that has been resumed says nothing, so its conversation's last result stands in.
    fn last_said(&self) -> Option<&String> {
        let conversation = self.agent.as_ref().and_then(|agent| agent.conversation());
        let result = conversation.filter(|_| !self.status.is_in_turn());
        let result = result.and_then(|conversation| conversation.result.as_ref());
        self.status.message.as_ref().or(result).filter(|_| self.unsaved.is_empty())
    }

    /// Why its guest waits for the user, while its own program runs.
    pub fn guest_hold(&self) -> Option<&Hold> {
        self.agent.as_ref()?.hold().filter(|_| self.phase == Phase::Live)
    }

    /// Why it waits, or its guest does.
    pub fn current_hold(&self) -> Option<&Hold> {
        if let Phase::Held(hold) = &self.phase { Some(hold) } else { self.guest_hold() }
    }

    /// Its own program runs, and an agent is about to run in that.
    pub fn awaits_guest(&self) -> bool {
        let is_coming = |it: &Agent| it.is_due() || (it.root().is_some() && it.process.is_none());
        self.phase == Phase::Live && self.agent.as_ref().is_some_and(is_coming)
    }

    pub fn is_starting(&self) -> bool {
        matches!(self.phase, Phase::New | Phase::Restoring)
    }

    /// Why the last launch never got as far as running, if it did not.
    pub fn failed_launch(&self) -> Option<&str> {
        match &self.phase {
            Phase::Held(Hold { kind: HoldKind::Failed, reason, .. }) => Some(reason),
            _ => None,
        }
    }

    /// Its agent has neither said anything nor been found to have failed.
    pub fn is_coming_up(&self) -> bool {
        let has_guest = self.agent.as_ref().is_some_and(Agent::is_about) || self.is_waking();
        let has_agent = self.launch.is_agent() || has_guest;
        match self.phase {
            Phase::Restoring | Phase::Preparing(_) => self.processes.keeper.is_some(),
            Phase::Live => has_agent && self.lifecycle() == Lifecycle::Unknown,
            Phase::New | Phase::Held(_) | Phase::Stopped | Phase::Exited(_) => false,
        }
    }

    /// Whether its agent, which has just ended in this way, failed before it had done anything.
    pub fn failed_at_once(&self, exit: Exit) -> bool {
        let is_silent = self.status.progress == Progress::Started && !self.status.is_observable();
        is_silent
            && matches!(exit, Exit::Code(1..=127))
            && self.agent.as_ref().is_some_and(|agent| !agent.heard_hook())
    }

    /// Whether its agent can be ended and started afresh, with nothing lost and nothing done twice.
    pub fn can_start_over(&self) -> bool {
        let is_unused = |agent: &Agent| {
            let is_blank = agent.started_fresh && agent.conversation().is_none();
            is_blank && !agent.runs_unlaunched() && !agent.was_used()
        };
        self.agent.as_ref().is_some_and(is_unused)
            && self.is_agent_running()
            && self.status.is_yet_to_work()
            && self.status.launch_prompt == LaunchPrompt::None
            && !secret::was_redacted(&self.agent_launch().argv)
    }

    /// The processes that may outlive its keeper, innermost first.
    pub fn programs(&self) -> impl Iterator<Item = &ProcessId> {
        self.agent_process()
            .into_iter()
            .chain(self.processes.command())
            .chain(&self.processes.child)
    }

    /// The last agent that was launched and has not been seen to end. It may have died since.
    pub fn agent_process(&self) -> Option<&ProcessId> {
        self.agent.as_ref()?.process.as_ref()
    }

    /// Whether the program itself runs, and not just the launcher that outlasts it.
    pub fn is_running(&self) -> bool {
        let has_program = self.agent_process().is_some() || self.processes.role != Child::Launcher;
        self.phase == Phase::Live && has_program
    }

    /// Whether text that is typed reaches the pane's agent, if it has one, and not its shell.
    pub fn is_agent_running(&self) -> bool {
        let is_absent = self.agent.as_ref().is_some_and(|agent| agent.absence.is_some());
        self.is_running() && !is_absent && !self.awaits_guest() && self.slumber().is_none()
    }

    /// Whether a server that starts and finds no keeper should bring the pane back.
    pub fn returns_at_start(&self) -> bool {
        // Something that was killed may have been the first victim of a shutdown.
        !matches!(self.phase, Phase::Exited(Exit::Code(_)))
    }
}
