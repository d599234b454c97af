//! Records about the life of a pane's processes.

use crate::agent::Displaced;
use crate::{
    Agent, Attention, Child, Effect, Exit, Hold, HoldKind, Launch, LaunchPrompt, Launching,
    Lifecycle, Notice, NoticeKind, Pane, Phase, ProcessId, Program, Remedy,
};

impl Pane {
    /// The child is taken for a launcher now, because `Replaced` can come before `ChildStarted`.
    pub(super) fn keeper_started(&mut self, keeper: ProcessId) {
        (self.processes.keeper, self.processes.role) = (Some(keeper), Child::Launcher);
        self.forget_sleeping_processes();
        self.jobs.foreground = None;
        self.jobs.cut = self.jobs.launch.take().or(self.jobs.cut.take());
    }

    pub(super) fn child_started(&mut self, child: ProcessId, is_launcher: bool) {
        self.processes.child = Some(child);
        if !is_launcher {
            self.processes.role = Child::Program;
            self.go_live();
        }
    }

    pub(super) fn replaced(&mut self) {
        self.processes.role = Child::Program;
        self.own_program_started();
    }

    pub(super) fn command_started(&mut self, process: ProcessId) {
        self.processes.role = Child::LauncherOf(process);
        (self.last_exit.was_quit, self.last_exit.last_words) = (false, None);
        self.own_program_started();
    }

    pub(super) fn preparing(&mut self, why: String) {
        if self.phase != Phase::Stopped {
            self.end_program(Phase::Preparing(why));
        }
    }

    pub(super) fn set_up(&mut self) {
        (self.setup, self.last_exit.last_words) = (None, None);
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
        self.other_agents.displaced = None;
        self.forget_status();
        self.status.expect_no_hooks();
        self.go_live();
    }

    pub(super) fn launching(&mut self, launching: Launching) {
        let displaced = || {
            Displaced { agent: self.agent.clone(), former: self.other_agents.former.clone() }.into()
        };
        self.other_agents.displaced = launching.guest.is_some().then(displaced);
        self.jobs.cut.take_if(|_| launching.guest.is_some());
        self.sleep = None;
        self.forget_status();
        self.status.launch_prompt =
            if launching.prompted { LaunchPrompt::Due } else { LaunchPrompt::None };
        if launching.unarmed.is_some() || launching.guest.is_some() {
            self.status.expect_no_hooks();
        }
        let is_where_it_was = launching.conversation.is_some() && launching.guest.is_none();
        self.agent_of(launching.agent.clone()).launching(launching);
        if !is_where_it_was {
            self.cwd = self.agent_launch().cwd;
        }
        (self.news.warning, self.last_exit.last_words) = (None, None);
        self.leave_waiting();
    }

    pub(super) fn launch_prompt_late(&mut self) {
        if self.status.launch_prompt == LaunchPrompt::Due {
            self.status.launch_prompt = LaunchPrompt::Late;
        }
    }

    pub(super) fn launch_prompt_typed(&mut self) {
        self.status.launch_prompt = LaunchPrompt::None;
        self.entered();
    }

    /// Without hooks a turn may go unseen, and a restart must not pass over it all the same.
    pub(super) fn entered(&mut self) {
        for agent in self.agent.iter_mut().filter(|it| !it.is_armed()) {
            agent.set_to_work();
            agent.took_turn(true);
        }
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

    pub(super) fn forget_status(&mut self) {
        self.status.reset(Lifecycle::Unknown);
    }

    pub(super) fn go_live(&mut self) {
        if self.phase != Phase::Stopped {
            self.phase = Phase::Live;
        }
    }

    pub(super) fn end_program(&mut self, phase: Phase) {
        self.forget_status();
        self.phase = phase;
    }

    pub(super) fn keeper_gone(&mut self) {
        self.processes.keeper = None;
        // A keeper that ends normally records its child's exit first, so this one has crashed.
        if self.processes.child.is_some() || self.phase == Phase::New {
            self.end_program(Phase::Restoring);
        }
    }

    pub(super) fn child_exited(&mut self, exit: Exit) {
        self.processes.child = None;
        match self.phase {
            // The launcher succeeds only when the user ends the pane at its prompt.
            Phase::Held(_) if exit == Exit::SUCCESS => self.end_program(Phase::Exited(exit)),
            Phase::Live if self.processes.role == Child::Program => {
                self.end_program(Phase::Exited(exit))
            }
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
        if self.processes.keeper.is_some() && !finished && !matches!(self.phase, Phase::Held(_)) {
            self.phase = Phase::Stopped;
        }
    }

    pub(super) fn agent_exited(&mut self, exit: Exit, quit: bool) {
        (self.last_exit.was_from_outside, self.last_exit.was_quit) = (exit.is_from_outside(), quit);
        if self.processes.command().is_some() {
            self.processes.role = Child::Launcher;
        }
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
        self.last_exit.was_quit |= hold.kind == HoldKind::Quit;
        // `new` itself reports a first launch that failed.
        let is_new = std::mem::replace(&mut self.phase, Phase::Held(hold)) == Phase::New;
        if is_new { Vec::new() } else { effects }
    }

    /// Takes the agent for gone. Returns the hold with the agent's last words, and who to tell.
    pub(super) fn stop_for(&mut self, mut hold: Hold) -> (Hold, Vec<Effect>) {
        let has_words = (hold.kind == HoldKind::Crash && !self.last_exit.was_from_outside)
            || self.setup.is_some();
        if let Some(words) = self.last_exit.last_words.take().filter(|_| has_words) {
            hold.reason = format!("{}: {words}", hold.reason);
        }
        self.agent_gone(hold.kind == HoldKind::Quit);
        // An agent whose shell is only slow to start goes back to its sleep.
        self.sleep.take_if(|sleep| sleep.is_woken);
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
        let remedy = hold.remedy.clone().or(Some(Remedy::Resume { pane: self.id }));
        (hold, vec![Effect::Notify(Notice { remedy, ..notice })])
    }
}
