//! Follows the pane's agent as a process: finds one that passed no launcher, reads the
//! conversation that it holds, and sees it end.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rekindle_model::{
    Agent, Hold, HoldKind, Launch, Origin, Pane, PaneId, ProcessId, Record, ending,
};
use rekindle_os::process;
use rekindle_protocol::view::Topic;
use rustix::event::{PollFd, PollFlags};

use super::Keeper;
use crate::discover::Running;
use crate::evidence::AgentHome;
use crate::store::{PaneDir, StateDir};

/// A job may start an agent and draw nothing, which raises no event. So while one runs, it is looked
/// at again after this long, and then after ever longer.
const FIRST_RECHECK: Duration = Duration::from_secs(2);
/// For how long after an Enter a shell that draws nothing is expected to start a job.
const SLOWEST_JOB_START: Duration = Duration::from_secs(10);
/// How long a shell may take to reach its prompt before the pane says that its agent waits.
const LONGEST_START_UP: Duration = Duration::from_secs(8);

pub(super) struct AgentTracker {
    pub(super) state: StateDir,
    pane: PaneId,
    /// The pane's own program is an agent, so no other agent can take the pane.
    pub(super) is_agent_pane: bool,
    agent: Option<TrackedAgent>,
    /// A guest that has ended, and when to say that no shutdown followed.
    grace: Option<(Instant, ProcessId)>,
    /// When to give up waiting for the shell to resume its guest.
    overdue: Option<Instant>,
    /// The foreground job when it was last examined, as pids and command lines.
    examined: Vec<(i32, Vec<String>)>,
    /// When to examine that job again, and how long the pause before that is.
    next_recheck: Option<(Instant, Duration)>,
    /// When the shell was last given a line.
    entered: Option<Instant>,
}

struct TrackedAgent {
    process: ProcessId,
    handle: OwnedFd,
    launch: Launch,
    was_discovered: bool,
    /// The conversations that its process last held.
    conversations: Vec<String>,
}

impl AgentTracker {
    pub(super) fn new(state: StateDir, pane: PaneId, is_agent_pane: bool) -> Self {
        Self {
            state,
            pane,
            is_agent_pane,
            agent: None,
            grace: None,
            overdue: None,
            examined: Vec::new(),
            next_recheck: Some((Instant::now() + FIRST_RECHECK, FIRST_RECHECK)),
            entered: None,
        }
    }

    pub(super) fn expect_job(&mut self, now: Instant) {
        self.entered = (!self.is_agent_pane).then_some(now);
    }

    pub(super) fn files(&self) -> PaneDir {
        self.state.pane(self.pane)
    }

    pub(super) fn pane(&self) -> Option<Pane> {
        self.files().journal().replay().ok()
    }

    pub(super) fn interest(&self) -> Option<PollFd<'_>> {
        Some(PollFd::new(&self.agent.as_ref()?.handle, PollFlags::IN))
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let grace = self.grace.as_ref().map(|&(due, _)| due);
        [grace, self.overdue, self.next_recheck.map(|(due, _)| due)].into_iter().flatten().min()
    }

    pub(super) fn begin_grace(&mut self, process: ProcessId) {
        if !self.is_agent_pane && self.grace.as_ref().is_none_or(|(_, other)| *other != process) {
            self.grace = Some((Instant::now() + ending::GRACE, process));
        }
    }
}

impl Keeper {
    /// Learns from the journal which agent the pane has now.
    pub(super) fn reload_agent(&mut self) {
        self.tracker.examined.clear();
        let Some(pane) = self.tracker.pane() else { return };
        self.follow_sleep(&pane);
        let (now, tracker) = (Instant::now(), &mut self.tracker);
        let agent = pane.agent.as_ref();
        tracker.overdue = agent
            .filter(|it| it.is_due())
            .map(|_| tracker.overdue.unwrap_or(now + LONGEST_START_UP));
        let (process, before) = (agent.and_then(|it| it.last_process()), tracker.agent.take());
        if before.as_ref().is_some_and(|before| Some(&before.process) != process) {
            self.observer.agent_ended();
        }
        // An agent's process may stay where it was started while it works elsewhere, so only a move
        // from that directory counts.
        if process.is_some() && before.as_ref().map(|it| &it.process) != process {
            self.foreground.directory = pane.agent_launch().cwd.canonicalize().ok();
        }
        if let Some(process) = process.cloned() {
            match process::handle(&process) {
                Ok(Some(handle)) => {
                    tracker.agent = Some(TrackedAgent {
                        conversations: before
                            .filter(|it| it.process == process)
                            .map_or(Vec::new(), |it| it.conversations),
                        was_discovered: agent.is_some_and(Agent::runs_unlaunched),
                        launch: pane.agent_launch(),
                        process,
                        handle,
                    })
                }
                Ok(None) | Err(_) => tracker.begin_grace(process),
            }
        }
        let running = agent.filter(|_| tracker.agent.is_some());
        self.observer.follow(running.map(|agent| tracker.state.agents().of(&agent.profile)), now);
        self.look_for_agent();
        self.look_for_conversation();
    }

    pub(super) fn handle_agent_exit(&mut self) {
        self.read_output();
        if let Some(agent) = self.tracker.agent.take_if(|agent| !process::is_alive(&agent.process))
        {
            self.tracker.begin_grace(agent.process);
            self.observer.agent_ended();
            self.observer.follow(None, Instant::now());
        }
    }

    /// Looks for an agent, a conversation, a job and a new directory, once output has paused.
    pub(super) fn examine(&mut self) {
        self.examine_and_repeat_after(FIRST_RECHECK);
    }

    fn examine_and_repeat_after(&mut self, pause: Duration) {
        // The launcher of a guest that sleeps would be taken for a job of its shell.
        if !self.sleep.is_awake() || self.woken.is_some() {
            return self.reporter.resized(self.own_size);
        }
        self.look_for_agent();
        self.look_for_conversation();
        let Some(top) = self.top() else { return self.reporter.settled(self.own_size, None) };
        let agent = self.tracker.agent.as_ref().filter(|_| !self.is_agent_in_background());
        let agent = agent.map(|it| it.process.pid);
        let job = Some(top.foreground)
            .filter(|&job| job > 0 && job != top.group && !self.tracker.is_agent_pane);
        let may_start_job = self.tracker.entered.is_some_and(|it| it.elapsed() < SLOWEST_JOB_START);
        let is_busy = job.is_some() || self.tracker.examined.len() > 1 || may_start_job;
        self.tracker.next_recheck = is_busy.then(|| (Instant::now() + pause, pause));
        self.reporter.settled(self.own_size, job.and_then(process::name));
        self.follow_job(&top, job.filter(|_| agent.is_none()));
        if let Some(worker) = agent.or((!self.tracker.is_agent_pane).then_some(top.pid)) {
            self.follow_directory(worker, job);
        }
    }

    pub(super) fn is_agent_in_background(&self) -> bool {
        let agent = self.tracker.agent.as_ref().filter(|_| !self.tracker.is_agent_pane);
        let group = agent.and_then(|agent| process::stat(agent.process.pid)).map(|it| it.group);
        // An agent may lend the terminal to a job of its own.
        let is_within = |job| process::lineage(job).any(|it| Some(it.group) == group);
        let job = group.and_then(|_| self.top()).map(|top| top.foreground).filter(|&job| job > 0);
        job.is_some_and(|job| Some(job) != group && !is_within(job))
    }

    /// Looks for an agent in the foreground job, through any shells. Finding none changes nothing.
    pub(super) fn look_for_agent(&mut self) {
        let is_taken = self.tracker.agent.is_some() && !self.is_agent_in_background();
        let Some(top) = (!self.tracker.is_agent_pane && !is_taken).then(|| self.top()).flatten()
        else {
            return;
        };
        let mut job = process::family(top.pid);
        job.retain(|it| it.group == top.foreground);
        let examined: Vec<_> =
            job.iter().map(|it| (it.pid, process::command_line(it.pid))).collect();
        if examined == self.tracker.examined {
            return;
        }
        self.tracker.examined = examined;
        let (state, agents) = (&self.tracker.state, self.tracker.state.agents());
        if let Some(found) = job.iter().find_map(|it| Running::recognise(it, &agents))
            && let Some(pane) = self.tracker.pane().filter(|pane| found.is_session(pane, &agents))
            && let Some(record) = found.discovery(state, &pane)
        {
            let note = format!("found {} in the foreground, with no launcher", found.adapter.id);
            state.trace(Topic::Routing, Some(self.tracker.pane), note);
            self.reporter.record(record);
            let process = self.tracker.pane().and_then(|pane| pane.agent?.process);
            if process.is_some_and(|process| found.process.is(&process)) {
                self.reload_agent();
            }
        }
    }

    /// An agent that we launched may hold another conversation for a moment, until it has reported.
    pub(super) fn look_for_conversation(&mut self) {
        let Some((agent, adapter)) = self.tracker.agent.as_mut().zip(self.observer.agent()) else {
            return;
        };
        if !agent.was_discovered && !self.observer.has_reported() {
            return;
        }
        let home = AgentHome::of(adapter, &agent.launch);
        let held = home.conversations_of(&agent.process);
        // An agent may keep its previous conversation open for a while, so only a new one counts.
        let is_new = |id: &&String| !agent.conversations.contains(id) && home.is_terminals(id);
        let opened = held.iter().rfind(is_new).cloned();
        if !held.is_empty() {
            agent.conversations = held;
        }
        if let Some(conversation) = opened {
            let agent = adapter.id.clone();
            self.reporter.record(Record::Identified {
                agent,
                conversation,
                origin: Origin::Process,
            });
        }
    }

    pub(super) fn run_tracker_timers(&mut self, now: Instant) {
        if self.tracker.grace.as_ref().is_some_and(|&(due, _)| now >= due) {
            self.end_grace();
            // The pane may have gone back to an agent that was suspended.
            if self
                .tracker
                .pane()
                .is_some_and(|pane| pane.agent_process().is_some_and(process::is_alive))
            {
                self.reload_agent();
            }
        }
        if self.tracker.overdue.take_if(|due| now >= *due).is_some()
            && let Some(agent) =
                self.tracker.pane().and_then(|pane| pane.agent).filter(|it| it.is_due())
        {
            let reason =
                format!("the shell has not run Rekindle's prompt hook, so {} waits", agent.profile);
            self.tracker.state.trace(
                Topic::Restore,
                Some(self.tracker.pane),
                "the shell has not used its ticket",
            );
            self.reporter.record(Record::GuestHeld { hold: Hold::new(HoldKind::Unsure, reason) });
        }
        if let Some((_, pause)) = self.tracker.next_recheck.take_if(|(due, _)| now >= *due) {
            self.examine_and_repeat_after(2 * pause);
        }
    }

    pub(super) fn end_grace(&mut self) {
        if let Some((_, process)) = self.tracker.grace.take().filter(|_| !self.shutting_down) {
            self.reporter.record(Record::GraceOver { process });
        }
    }
}
