//! State as clients see it. Fields may be added, and none may change.

use std::path::PathBuf;

pub use rekindle_agents::composer::Attachment;
use rekindle_agents::{Kind, secret};
use rekindle_model::sleep::WhyAwake;
pub use rekindle_model::text::word;
use rekindle_model::{
    Agent, Attention, Escaped, Exit, Host, Lack, Launch, Lifecycle, Notice, NotificationId, Origin,
    Pane, PaneId, Phase, Remedy, WorkspaceId,
};
use rekindle_terminal::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use crate::decision::{DecisionView, Question, QuestionOption, Request, WholeDecision};
use crate::methods::LayoutView;
pub use crate::setback::{Setback, SetbackView};
pub use crate::status::{Status, StatusView, Tone};
use crate::usage::PaneUsage;
use crate::{Error, Qualify};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Process {
    Live,
    Restoring,
    /// Waits for the user.
    Resumable,
    Exited,
    /// Running, but not answering.
    Unreachable,
}

// With `remote`, the derived code becomes plain functions, which the impls below call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self")]
#[schemars(rename = "PaneView")]
pub struct PaneView {
    pub id: PaneId,
    /// The machine that it is on, if that is another. Its ids, task and paths then start `HOST:`.
    pub host: Option<Host>,
    pub name: Option<String>,
    /// The start of its agent's first prompt, without secrets. Only a pane that has no name has it.
    #[serde(default)]
    pub first_prompt: Option<String>,
    /// The one that `pane.new` or `task.new` was given.
    pub key: Option<String>,
    pub workspace: WorkspaceId,
    /// The name of its task.
    pub task: Option<String>,
    /// That task is in the middle of a conflict.
    #[serde(default)]
    pub in_conflict: bool,
    #[serde(with = "Escaped")]
    pub cwd: PathBuf,
    /// The checkout that `cwd` is in.
    pub git: Option<GitView>,
    pub argv: Vec<String>,
    /// The pane was started with no command.
    pub shell: bool,
    /// What that shell runs in the foreground.
    pub job: Option<String>,
    /// The job that a reboot cut, which `pane.resume` runs again.
    #[serde(default)]
    pub cut_job: Option<String>,
    /// A crash is followed by a restart.
    pub restart: bool,
    pub size: Size,
    /// The keeper's child.
    pub pid: Option<i32>,
    pub keeper_pid: Option<i32>,
    pub process: Process,
    /// Its agent has no process, and is resumed by a prompt, a key or `pane.wake`. Meanwhile
    /// `process` is `live`, and `lifecycle` stays as it was.
    #[serde(default)]
    pub asleep: bool,
    /// Its agent runs and is idle. Only `pane.sleep` can tell whether anything else keeps it awake.
    #[serde(default)]
    pub could_sleep: bool,
    /// The bytes that its programs hold, as last measured. `pane.show` measures anew.
    #[serde(default)]
    pub memory: Option<u64>,
    pub exit: Option<Exit>,
    pub lifecycle: Lifecycle,
    /// When `lifecycle` or `process` last changed, in seconds since 1970.
    pub since: i64,
    pub attention: Attention,
    #[serde(skip_deserializing)]
    #[schemars(with = "StatusView")]
    pub status: Status,
    pub message: Option<String>,
    /// What takes it up again if it waits or was cut short, or else what gives its agent hooks.
    #[serde(default, deserialize_with = "Remedy::read_if_known")]
    pub remedy: Option<Remedy>,
    /// A crash or a shutdown cut its last turn short.
    pub interrupted: bool,
    #[serde(flatten)]
    pub turn: SetbackView,
    /// Its executable or its directory is missing, and `pane.resume` can be told where that is now.
    #[serde(default)]
    pub missing: Option<Missing>,
    pub agent: Option<AgentView>,
    /// The agent that was typed in its shell and quit. Its chat can be read, `pane.queue` takes
    /// prompts for it, and `pane.resume` brings it back.
    #[serde(default)]
    pub quit_agent: Option<AgentView>,
    pub decisions: Vec<DecisionView>,
    /// The prompts that wait for its agent, oldest first.
    pub queue: Vec<Queued>,
    /// What was erased from its input box to make room for a prompt, oldest first.
    #[serde(default)]
    pub drafts: Vec<Queued>,
    /// Work that goes on apart from the turn, such as a dev server or a subagent.
    pub background: Vec<String>,
    /// It is `null` until its agent has recorded any.
    #[serde(default)]
    pub usage: Option<PaneUsage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GitView {
    /// Or the start of the commit's id, while it is detached.
    pub branch: String,
    /// The main checkout, also for one of its worktrees.
    #[serde(with = "Escaped")]
    pub repository: PathBuf,
    /// What that has checked out, in the form of `branch`.
    #[serde(default)]
    pub base: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Queued {
    pub key: String,
    /// Its start, as one line.
    pub text: String,
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    pub sender: Option<String>,
    /// The conversation that has to be resumed before it is given.
    pub awaits: Option<String>,
    /// Why it could not be given. It is not tried again.
    pub problem: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Missing {
    /// `program` or `directory`.
    pub what: Lack,
    #[serde(with = "Escaped")]
    pub path: PathBuf,
    /// Where it probably is now.
    #[serde(default, with = "Escaped")]
    #[schemars(!default, with = "Option<String>")]
    pub likely: Option<PathBuf>,
}

impl Missing {
    pub fn relocation(&self, pane: PaneId) -> Remedy {
        let likely = self.likely.as_ref().and_then(|path| Some(path.to_str()?.to_owned()));
        Remedy::Relocate { pane, what: self.what, likely }
    }
}

/// What a server knows of a pane, beside what its journal says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// Why its processes cannot be reached.
    pub unreachable: Option<String>,
    pub queue: Vec<Queued>,
    pub drafts: Vec<Queued>,
    pub git: Option<GitView>,
    pub in_conflict: bool,
    pub missing: Option<Missing>,
    pub first_prompt: Option<String>,
    pub usage: Option<PaneUsage>,
    pub memory: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AgentView {
    pub kind: Kind,
    /// What hooks and commands call it: its kind, or a generic manifest's name.
    pub id: String,
    /// That, unless a manifest gives it a display name.
    pub name: String,
    /// How it was started, which in a shell is not how the pane was.
    pub argv: Vec<String>,
    pub pid: Option<i32>,
    pub conversation: Option<String>,
    pub origin: Option<Origin>,
    pub armed: bool,
    /// Whether its conversation can be read. Where this is `null`, only a generic agent has no chat.
    pub has_chat: Option<bool>,
    /// On its screen, a path or an address may go on in the next row after any punctuation.
    #[serde(default)]
    pub wraps_at_marks: bool,
    /// Why it has no hooks, if it runs and that is known.
    pub unarmed: Option<String>,
    /// The stored resume command, before the launch's flags are added.
    pub resume: Option<Vec<String>>,
    #[serde(default, with = "Escaped")]
    #[schemars(!default, with = "Option<String>")]
    pub transcript: Option<PathBuf>,
    /// The pane's earlier conversations, newest first.
    pub earlier: Vec<String>,
}

impl PaneView {
    pub fn of(pane: &Pane, findings: &Findings) -> Self {
        let Findings { unreachable, queue, drafts, git, missing, first_prompt, usage, .. } =
            findings;
        let (process, exit) = match pane.phase {
            _ if unreachable.is_some() => (Process::Unreachable, None),
            Phase::New | Phase::Restoring | Phase::Preparing(_) => (Process::Restoring, None),
            Phase::Live if pane.awaits_guest() || pane.is_waking() => (Process::Restoring, None),
            Phase::Live if pane.guest_hold().is_some() => (Process::Resumable, None),
            Phase::Live => (Process::Live, None),
            Phase::Held(_) | Phase::Stopped => (Process::Resumable, None),
            Phase::Exited(exit) => (Process::Exited, Some(exit)),
        };
        let lack = pane.current_hold().and_then(|hold| hold.lack);
        let missing = missing.clone().filter(|it| Some(it.what) == lack);
        let likely = missing.as_ref().and_then(|it| it.likely.as_ref());
        let likely =
            likely.map(|path| format!("; it may be at {} now", path.display())).unwrap_or_default();
        // Until a new keeper has started its child, the pane still has that of the last boot.
        let child = pane.processes.child.as_ref().zip(pane.processes.keeper.as_ref());
        let child = child
            .filter(|(child, keeper)| child.boot == keeper.boot && child.started >= keeper.started);
        let mut view = Self {
            id: pane.id,
            host: None,
            name: pane.place.name.clone(),
            first_prompt: first_prompt.clone().filter(|_| pane.place.name.is_none()),
            key: pane.place.key.clone(),
            workspace: pane.place.workspace,
            task: pane.task.as_ref().map(|task| task.name.clone()),
            in_conflict: findings.in_conflict,
            cwd: pane.cwd.clone(),
            git: git.clone(),
            job: pane
                .jobs
                .foreground
                .clone()
                .filter(|_| pane.is_shell() && pane.phase == Phase::Live),
            cut_job: pane.job_to_rerun().map(Launch::command_line),
            since: pane.news.since,
            argv: pane.launch.argv.to_vec(),
            shell: pane.is_shell(),
            restart: pane.restarts,
            size: pane.place.size,
            pid: child.map(|(child, _)| child.pid),
            keeper_pid: pane.processes.keeper.as_ref().map(|keeper| keeper.pid),
            process,
            asleep: pane.is_asleep(),
            could_sleep: WhyAwake::of_pane(pane).is_none()
                && (pane.holds_queue() || queue.iter().all(|it| it.problem.is_some())),
            memory: findings
                .memory
                .filter(|_| pane.processes.keeper.is_some() && !pane.is_asleep()),
            exit,
            lifecycle: pane.lifecycle(),
            attention: pane.attention(),
            status: Status::default(),
            message: unreachable.clone().or_else(|| Some(pane.message()? + &likely)),
            remedy: pane.remedy().cloned(),
            missing,
            interrupted: pane.is_interrupted(),
            turn: SetbackView::of(pane),
            agent: pane.shown_agent().map(|agent| AgentView::of(agent, pane)),
            quit_agent: pane.quit_guest().map(|agent| AgentView::of(agent, pane)),
            decisions: pane.status.decisions().iter().map(DecisionView::of).collect(),
            queue: queue.clone(),
            drafts: drafts.clone(),
            background: pane.status.background(),
            usage: usage.clone().filter(|_| pane.shown_agent().or(pane.quit_guest()).is_some()),
        };
        view.derive();
        view
    }

    /// Changes the view, and keeps its `status` and `remedy` in step.
    pub fn change(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        self.derive();
    }

    /// Whether `pane.resume`, `pane.continue` or `pane.arm` has anything to do.
    pub fn offers_step(&self) -> bool {
        let is_for_command_line = matches!(self.remedy, None | Some(Remedy::Command { .. }));
        self.process == Process::Resumable || !is_for_command_line
    }

    /// The name that a command takes for it, which on another machine starts `HOST:`.
    pub fn full_name(&self) -> Option<String> {
        Some(self.host.map(|host| format!("{host}:")).unwrap_or_default() + self.name.as_ref()?)
    }

    pub fn needs_you(&self) -> bool {
        self.attention > Attention::None
    }

    fn derive(&mut self) {
        let pane = self.id;
        // A secret was never stored, so a job that held one cannot be run again.
        let words = |line: &String| Vec::from_iter(line.split([' ', '\'', '"']).map(str::to_owned));
        let can_rerun = self.cut_job.as_ref().is_some_and(|it| !secret::was_redacted(&words(it)));
        // A shell that is busy takes no agent, and one with a job that was cut resumes that.
        let can_resume = self.quit_agent.is_some() && self.job.is_none() && self.cut_job.is_none();
        self.status = Status::of(self);
        // Only the pane's own server can know of these.
        let is_given =
            |it: &Remedy| matches!(it, Remedy::Command { .. } | Remedy::InstallHooks { .. });
        let given = self.remedy.take().filter(is_given);
        self.remedy = match (self.process, &self.missing) {
            (Process::Restoring | Process::Unreachable, _) => None,
            (_, Some(missing)) => Some(missing.relocation(pane)),
            (Process::Resumable, _) if given.is_some() => given,
            (Process::Resumable | Process::Exited, _) => Some(Remedy::Resume { pane }),
            (Process::Live, _) if self.interrupted || self.turn.has_stopped_turn() => {
                Some(Remedy::Continue { pane })
            }
            (Process::Live, _) if can_resume => Some(Remedy::Resume { pane }),
            (Process::Live, _) => can_rerun.then_some(Remedy::Rerun { pane }).or(given),
        };
    }
}

impl Serialize for PaneView {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

/// `status` and `remedy` are derived anew, because a view that another version has sent or stored
/// may lack them, or rank them differently.
impl<'de> Deserialize<'de> for PaneView {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut view = Self::deserialize(from)?;
        view.derive();
        Ok(view)
    }
}

impl Qualify for PaneView {
    fn qualify(&mut self, host: Host) {
        self.host = Some(host);
        self.id.qualify(host);
        self.workspace.qualify(host);
        self.task.qualify(host);
        self.cwd.qualify(host);
        self.git.iter_mut().for_each(|git| git.repository.qualify(host));
        self.queue.iter_mut().for_each(|queued| queued.problem.qualify(host));
        self.remedy.iter_mut().for_each(|remedy| remedy.qualify(host));
        self.derive();
    }

    fn is_second_hand(&self) -> bool {
        self.id.is_second_hand()
    }
}

/// What an event has of a command line. Each would otherwise repeat a first prompt of any length.
const LONGEST_EVENT_ARGV: usize = 1000;

impl PaneView {
    /// As an event carries it.
    pub fn abridged(mut self) -> Self {
        abridge(&mut self.argv);
        self.agent
            .iter_mut()
            .chain(&mut self.quit_agent)
            .for_each(|agent| abridge(&mut agent.argv));
        self
    }
}

fn abridge(argv: &mut Vec<String>) {
    let mut room = LONGEST_EVENT_ARGV;
    let mut is_too_much =
        |word: &String| room.checked_sub(word.len() + 1).map(|left| room = left).is_none();
    if let Some(last) = argv.iter().position(&mut is_too_much) {
        argv.truncate(last + 1);
        let cut = argv[last].floor_char_boundary(room);
        argv[last].replace_range(cut.., "…");
    }
}

impl AgentView {
    fn of(agent: &Agent, pane: &Pane) -> Self {
        let conversation = agent.conversation();
        let runs = pane.processes.keeper.is_some()
            && matches!(pane.phase, Phase::Live | Phase::Stopped)
            && pane.sleep.is_none();
        Self {
            kind: agent.profile.kind,
            id: agent.profile.id.clone(),
            name: agent.profile.name.clone(),
            argv: pane.agent_launch().argv.to_vec(),
            unarmed: agent.hooks.why_unarmed().map(str::to_owned),
            pid: agent.process.as_ref().filter(|_| runs).map(|process| process.pid),
            conversation: conversation.map(|it| it.id.clone()),
            origin: conversation.map(|it| it.origin),
            armed: agent.is_armed(),
            has_chat: Some(agent.profile.has_chat()),
            wraps_at_marks: agent.profile.wraps_at_marks,
            resume: conversation.map(|it| it.resume.clone()),
            transcript: conversation.and_then(|it| it.transcript.clone()),
            earlier: agent.earlier.iter().rev().map(|it| it.id.clone()).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notification {
    pub id: NotificationId,
    pub pane: Option<PaneId>,
    #[serde(flatten)]
    pub notice: Notice,
    pub read: bool,
    /// Seconds since 1970.
    pub time: i64,
    /// What became of it outside the inbox.
    pub delivery: Vec<Delivery>,
}

impl Qualify for Notification {
    fn qualify(&mut self, host: Host) {
        self.id.qualify(host);
        self.pane.qualify(host);
        self.notice.remedy.iter_mut().for_each(|remedy| remedy.qualify(host));
    }

    fn is_second_hand(&self) -> bool {
        self.id.is_second_hand() || self.pane.is_second_hand()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// `desktop`, `terminal` or `command`; where they are set up, `phone`, `ntfy` or `webhook`.
    pub channel: String,
    pub sent: bool,
    /// Why it was held back, or failed.
    pub reason: Option<String>,
}

impl Delivery {
    pub fn new(channel: &str, outcome: Result<(), impl ToString>) -> Self {
        let reason = outcome.err().map(|it| it.to_string());
        Self { channel: channel.to_owned(), sent: reason.is_none(), reason }
    }

    /// In one line, with as much of each reason as `cut` leaves.
    pub fn summary(all: &[Self], cut: fn(&str) -> &str) -> String {
        let describe = |alike: &[Self]| {
            let channels: Vec<_> = alike.iter().map(|it| it.channel.as_str()).collect();
            match alike[0].reason.as_deref().map(cut) {
                Some(reason) if alike.len() == all.len() => format!("held back, because {reason}"),
                Some(reason) => format!("not to the {} ({reason})", channels.join(" or ")),
                None => format!("sent to the {}", channels.join(" and ")),
            }
        };
        all.chunk_by(|a, b| a.reason == b.reason).map(describe).collect::<Vec<_>>().join("; ")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Restore,
    Routing,
    Delivery,
}

/// One line of `doctor --log`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    /// Seconds since 1970.
    pub time: i64,
    pub topic: Topic,
    pub pane: Option<PaneId>,
    pub what: String,
}

/// The type of the event that asks clients to show a pane.
pub const PANE_FOCUSED: &str = "pane.focused";
pub const PANE_CREATED: &str = "pane.created";
pub const PANE_UPDATED: &str = "pane.updated";
pub const PANE_CLOSED: &str = "pane.closed";
pub const LAYOUT_UPDATED: &str = "layout.updated";
/// Notifications have been read, answered or reworded.
pub const INBOX_UPDATED: &str = "inbox.updated";
/// A task has been made, changed or removed.
pub const TASKS_UPDATED: &str = "tasks.updated";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Opaque; give it to `events.follow` to continue after this event.
    pub cursor: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub pane: Option<PaneId>,
    /// The pane, for `pane.*` events. Each `argv` in it is cut short after 1,000 bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<PaneView>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notification: Option<Notification>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<LayoutView>,
}

impl Qualify for Event {
    fn qualify(&mut self, host: Host) {
        self.pane.qualify(host);
        self.state.qualify(host);
        self.notification.qualify(host);
        self.layout.qualify(host);
    }

    fn is_second_hand(&self) -> bool {
        self.pane.is_second_hand()
    }
}

/// The variant that [`word`] gives `text` for.
pub fn from_word<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_value(text.into()).ok()
}
