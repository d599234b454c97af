//! Records about the life of a pane's processes.

use crate::agent::Displaced;
use crate::{
    Agent, Attention, Effect, Exit, Hold, HoldKind, Launch, Launching, Lifecycle, Notice,
    NoticeKind, Pane, Phase, ProcessId, Program,
};

impl Pane {
    /// A quick launcher is replaced before the keeper has recorded its start.
    pub(super) fn keeper_started(&mut self, keeper: ProcessId) -> Vec<Effect> {
        (self.keeper, self.has_launcher, self.command) = (Some(keeper.clone()), true, None);
        self.job = None;
        self.cut_job = self.job_launch.take().or(self.cut_job.take());
        vec![Effect::WatchKeeper(keeper)]
    }

    pub(super) fn child_started(&mut self, child: ProcessId, is_launcher: bool) {
        self.child = Some(child);
        if !is_launcher {
            self.has_launcher = false;
            self.go_live();
        }
    }

    pub(super) fn replaced(&mut self) {
        self.has_launcher = false;
        self.own_program_started();
    }

    pub(super) fn command_started(&mut self, process: ProcessId) {
        (self.command, self.was_quit, self.last_words) = (Some(process), false, None);
        self.own_program_started();
    }

    pub(super) fn preparing(&mut self, why: String) {
        if self.phase != Phase::Stopped {
            self.end_program(Phase::Preparing(why));
        }
    }

    pub(super) fn set_up(&mut self) {
        (self.setup, self.last_words) = (None, None);
        self.leave_waiting();
    }

    fn leave_waiting(&mut self) {
        if matches!(self.phase, Phase::Held(_) | Phase::Preparing(_)) {
            self.phase = Phase::Restoring;
        }
    }

    fn own_program_started(&mut self) {
        self.agent.take_if(|_| self.launch.program != Program::Shell);
        self.agent.iter_mut().for_each(Agent::ended);
        self.displaced = None;
        self.forget_status();
        self.status.expect_no_hooks();
        self.go_live();
    }

    pub(super) fn launching(&mut self, launching: Launching) {
        let displaced =
            || Displaced { agent: self.agent.clone(), former: self.former.clone() }.into();
        self.displaced = launching.guest.is_some().then(displaced);
        self.cut_job.take_if(|_| launching.guest.is_some());
        self.forget_status();
        self.status.prompt_is_due = launching.prompted;
        if launching.unarmed.is_some() || launching.guest.is_some() {
            self.status.expect_no_hooks();
        }
        let is_where_it_was = launching.conversation.is_some() && launching.guest.is_none();
        self.agent_of(launching.agent.clone()).launching(launching);
        if !is_where_it_was {
            self.cwd = self.agent_launch().cwd;
        }
        (self.warning, self.last_words) = (None, None);
        self.leave_waiting();
    }

    pub(super) fn launched(&mut self, process: ProcessId, resume: Vec<String>) {
        let launch = self.agent_launch();
        if let Some(agent) = &mut self.agent {
            agent.launched(process, resume, &launch);
        }
        self.go_live();
    }

    pub(super) fn waive(&mut self, secrets: &[String]) {
        self.agent_launch_mut().environment.secrets.retain(|name| !secrets.contains(name));
    }

    pub(super) fn agent_launch_mut(&mut self) -> &mut Launch {
        let guest = self.agent.as_mut().and_then(|agent| agent.guest.as_mut());
        guest.map_or(&mut self.launch, |guest| &mut guest.launch)
    }

    /// A request that ends with its program was never answered, so its notification stays unread.
    pub(super) fn forget_status(&mut self) {
        if !self.status.decisions().is_empty() {
            self.unseen = self.unseen.max(Attention::Unread);
        }
        self.status.reset(Lifecycle::Unknown);
    }

    fn go_live(&mut self) {
        if self.phase != Phase::Stopped {
            self.phase = Phase::Live;
        }
    }

    pub(super) fn end_program(&mut self, phase: Phase) {
        self.forget_status();
        self.phase = phase;
    }

    pub(super) fn keeper_gone(&mut self) {
        self.keeper = None;
        // A keeper that ends in good order sees its child out first.
        if self.child.is_some() || self.phase == Phase::New {
            self.end_program(Phase::Restoring);
        }
    }

    pub(super) fn child_exited(&mut self, exit: Exit) {
        self.child = None;
        match self.phase {
            // The launcher succeeds only when the user ends the pane at its prompt.
            Phase::Held(_) if exit == Exit::SUCCESS => self.end_program(Phase::Exited(exit)),
            Phase::Live if !self.has_launcher => self.end_program(Phase::Exited(exit)),
            Phase::New | Phase::Restoring | Phase::Preparing(_) | Phase::Live => {
                self.end_program(Phase::Restoring)
            }
            Phase::Held(_) | Phase::Stopped | Phase::Exited(_) => {}
        }
    }

    /// The signals of a shutdown come in any order, so this may follow the program's exit.
    pub(super) fn shut_down(&mut self) {
        let finished =
            self.phase == Phase::Exited(Exit::SUCCESS) && self.launch.program != Program::Shell;
        // With the keeper gone, the hang-up came from its fault and not from a shutdown.
        if self.keeper.is_some() && !finished && !matches!(self.phase, Phase::Held(_)) {
            self.phase = Phase::Stopped;
        }
    }

    pub(super) fn agent_exited(&mut self, exit: Exit, quit: bool) {
        (self.was_ended, self.command, self.was_quit) = (exit.is_from_outside(), None, quit);
        self.agent_gone(quit);
    }

    pub(super) fn agent_gone(&mut self, quit: bool) {
        self.forget_status();
        if let Some(agent) = &mut self.agent {
            agent.ended();
            if quit {
                agent.user_quit();
            }
        }
    }

    pub(super) fn hold(&mut self, hold: Hold) -> Vec<Effect> {
        let (hold, effects) = self.stop_for(hold);
        self.was_quit |= hold.kind == HoldKind::Quit;
        // `new` itself reports a first launch that failed.
        let is_new = std::mem::replace(&mut self.phase, Phase::Held(hold)) == Phase::New;
        if is_new { Vec::new() } else { effects }
    }

    /// Takes the agent for gone. Returns the hold with the agent's last words, and who to tell.
    pub(super) fn stop_for(&mut self, mut hold: Hold) -> (Hold, Vec<Effect>) {
        let has_words = (hold.kind == HoldKind::Crash && !self.was_ended) || self.setup.is_some();
        if let Some(words) = self.last_words.take().filter(|_| has_words) {
            hold.reason = format!("{}: {words}", hold.reason);
        }
        self.agent_gone(hold.kind == HoldKind::Quit);
        let (kind, attention, verb) = match hold.kind {
            HoldKind::Quit | HoldKind::Ask => return (hold, Vec::new()),
            HoldKind::Unsure => (NoticeKind::Message, Attention::Warning, "waits for you"),
            HoldKind::Crash | HoldKind::Failed => {
                self.status.reset(Lifecycle::Failed);
                (NoticeKind::Failed, Attention::Error, "is not running")
            }
        };
        let notice =
            Notice::new(kind, attention, &format!("{} {verb}", self.label()), &hold.reason);
        let awaited = hold.lack.map(|_| Effect::AwaitLack);
        (hold, [Effect::Notify(notice)].into_iter().chain(awaited).collect())
    }
}
