//! Records about an agent that runs in the pane's shell or command, which outlasts it.

use rekindle_agents::Profile;

use crate::agent::Displaced;
use crate::ending::{self, Ending};
use crate::{
    Absence, Agent, Effect, Exit, Guest, Hold, HoldKind, Lifecycle, Pane, Phase, ProcessId,
};

impl Pane {
    pub(super) fn discovered(&mut self, profile: Profile, process: ProcessId, guest: Guest) {
        let is_known = self.agent.as_ref().is_some_and(|it| it.last_process() == Some(&process));
        if is_known || self.launch.is_agent() || self.phase != Phase::Live {
            return;
        }
        if self.agent.as_ref().is_some_and(|agent| agent.absence.is_some())
            && !self.status.is_observable()
        {
            self.forget_status();
        }
        self.status.expect_no_hooks();
        (self.news.warning, self.other_agents.displaced, self.sleep) = (None, None, None);
        self.cwd.clone_from(&guest.launch.cwd);
        self.agent_of(profile).discovered(process, guest);
    }

    pub(super) fn guest_due(&mut self) {
        if let Some(agent) = &mut self.agent {
            agent.absence = Some(Absence::Due);
        }
    }

    pub(super) fn guest_exited(
        &mut self,
        process: Option<ProcessId>,
        exit: Option<Exit>,
        was_signalled: bool,
    ) {
        let Some(agent) = self.agent.as_ref().filter(|agent| agent.process == process) else {
            return;
        };
        let ending = ending::judge_guest(agent, &self.status, exit, was_signalled);
        // A mistyped flag is the shell's business, and must not cost the pane its agent.
        let came_to_nothing = agent.conversation().is_none()
            && !(agent.was_quit() || agent.has_unnamed_past() || was_signalled)
            && matches!(exit, Some(Exit::Code(1..=127)));
        if let Some(displaced) =
            self.other_agents.displaced.take_if(|_| came_to_nothing || process.is_none())
        {
            return self.put_back(*displaced);
        }
        let (Some(process), Ending::Likely(hold) | Ending::Certain(hold)) = (process, &ending)
        else {
            return;
        };
        self.last_exit.was_from_outside = was_signalled || exit.is_none_or(Exit::is_from_outside);
        self.agent_gone(matches!(ending, Ending::Certain(Hold { kind: HoldKind::Quit, .. })));
        if let Some(agent) = self.agent.as_mut().filter(|agent| !agent.was_quit()) {
            agent.absence = Some(Absence::Leaving(process, hold.clone()));
        } else {
            self.return_to_suspended();
        }
    }

    /// After a quit, an agent that is still a job of the shell is the pane's again.
    fn return_to_suspended(&mut self) {
        let displaced = self.other_agents.displaced.take().and_then(|displaced| displaced.agent);
        if let Some(mut suspended) = displaced.filter(|agent| agent.process.is_some()) {
            let since = self.agent_of(suspended.profile.clone());
            suspended.earlier = std::mem::take(&mut since.earlier);
            let current = suspended.conversation_id().map(str::to_owned);
            suspended.earlier.retain(|earlier| Some(&earlier.id) != current.as_ref());
            *since = suspended;
        }
    }

    fn put_back(&mut self, Displaced { agent, former }: Displaced) {
        let hold = agent.as_ref().and_then(Agent::hold);
        let has_failed =
            hold.is_some_and(|it| matches!(it.kind, HoldKind::Crash | HoldKind::Failed));
        self.status.reset(if has_failed { Lifecycle::Failed } else { Lifecycle::Unknown });
        (self.agent, self.other_agents.former) = (agent, former);
    }

    pub(super) fn grace_over(&mut self, process: ProcessId) -> Vec<Effect> {
        if self.launch.is_agent() || !matches!(self.phase, Phase::Live | Phase::Exited(_)) {
            return Vec::new();
        }
        // A command that was the agent itself has left its exit status.
        let exit = if let Phase::Exited(exit) = self.phase { Some(exit) } else { None };
        self.guest_exited(Some(process.clone()), exit, false);
        // The keeper has by now read all that it said.
        if self.agent.as_ref().and_then(Agent::root).is_none() {
            self.status.expect_no_hooks();
        }
        match self.agent.as_ref().and_then(|agent| agent.absence.clone()) {
            Some(Absence::Leaving(ended, hold)) if ended == process => self.guest_held(hold),
            _ => Vec::new(),
        }
    }

    pub(super) fn guest_held(&mut self, hold: Hold) -> Vec<Effect> {
        let (hold, effects) = self.stop_for(hold);
        if let Some(agent) = self.agent.as_mut().filter(|_| hold.kind != HoldKind::Quit) {
            agent.absence = Some(Absence::Held(hold));
            self.other_agents.displaced = None;
        }
        self.return_to_suspended();
        effects
    }
}
