//! Records about the life of a pane's processes.

use rekindle_agents::Kind;

use crate::{
    Attention, Effect, Exit, Hold, HoldKind, Lifecycle, Notice, NoticeKind, Pane, Phase, ProcessId,
    Program,
};

impl Pane {
    pub(super) fn child_started(&mut self, child: ProcessId, is_launcher: bool) {
        self.child = Some(child);
        if !is_launcher {
            self.go_live();
        }
    }

    pub(super) fn replaced(&mut self) {
        self.agent = None;
        self.forget_status();
        self.go_live();
    }

    pub(super) fn launching(
        &mut self,
        kind: Kind,
        conversation: Option<String>,
        armed: bool,
        prompted: bool,
    ) {
        self.agent_of(kind).launching(conversation, armed);
        self.forget_status();
        self.status.prompt_is_due = prompted;
        (self.warning, self.last_words) = (None, None);
        if matches!(self.phase, Phase::Held(_)) {
            self.phase = Phase::Restoring;
        }
    }

    pub(super) fn launched(&mut self, process: ProcessId, resume: Vec<String>) -> Vec<Effect> {
        if let Some(agent) = &mut self.agent {
            agent.launched(process, resume, &self.launch);
        }
        self.go_live();
        // If it has reported already, there was then no process to ask.
        self.status.has_reports().then_some(Effect::Inspect).into_iter().collect()
    }

    /// A request that ends with its program was never answered, so its notification stays unread.
    fn forget_status(&mut self) {
        if self.status.decision.is_some() {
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
            Phase::Live if self.launch.agent().is_none() => self.end_program(Phase::Exited(exit)),
            Phase::New | Phase::Restoring | Phase::Live => self.end_program(Phase::Restoring),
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
        self.was_ended = exit.is_from_outside();
        self.agent_gone(quit);
    }

    fn agent_gone(&mut self, quit: bool) {
        self.forget_status();
        if let Some(agent) = &mut self.agent {
            agent.ended();
            if quit {
                agent.user_quit();
            }
        }
    }

    pub(super) fn hold(&mut self, mut hold: Hold) -> Vec<Effect> {
        let is_new = self.phase == Phase::New;
        if let Some(words) =
            self.last_words.take().filter(|_| hold.kind == HoldKind::Crash && !self.was_ended)
        {
            hold.reason = format!("{}: {words}", hold.reason);
        }
        self.agent_gone(hold.kind == HoldKind::Quit);
        let label = self.label();
        let notice = match hold.kind {
            HoldKind::Quit | HoldKind::Ask => None,
            HoldKind::Unsure => {
                Some((NoticeKind::Message, Attention::Warning, format!("{label} waits for you")))
            }
            HoldKind::Crash | HoldKind::Failed => {
                self.status.reset(Lifecycle::Failed);
                Some((NoticeKind::Failed, Attention::Error, format!("{label} is not running")))
            }
        };
        // `new` itself reports a first launch that failed.
        let notice = notice.filter(|_| !is_new);
        let notify = notice
            .map(|(kind, attention, title)| Notice::new(kind, attention, &title, &hold.reason));
        self.phase = Phase::Held(hold);
        notify.into_iter().map(Effect::Notify).collect()
    }
}
