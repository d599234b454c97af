//! Records about an agent's sleep.

use crate::sleep::Sleep;
use crate::{Effect, Hold, HoldKind, Pane, ProcessId, Record};

impl Pane {
    /// An agent that is ended for its sleep may say that it was interrupted or quit, and neither is so.
    pub(super) fn is_said_in_sleep(&self, record: &Record) -> bool {
        let Some(sleep) = self.slumber() else { return false };
        match record {
            Record::GraceOver { process } => sleep.launcher.as_ref() != Some(process),
            Record::Hook(_)
            | Record::Status { .. }
            | Record::Sighted { .. }
            | Record::Chose { .. }
            | Record::Retrying { .. }
            | Record::LimitTold { .. }
            | Record::StillWorking
            | Record::StillAfterEscape
            | Record::LooksReady
            | Record::LastWords { .. }
            | Record::GuestExited { .. } => true,
            _ => false,
        }
    }

    pub(super) fn fell_asleep(&mut self, ending: Vec<ProcessId>) {
        let launcher = self.agent.as_ref().and_then(|agent| agent.root()).cloned();
        self.sleep = Some(Sleep { lifecycle: self.lifecycle(), launcher, ending, is_woken: false });
        self.forget_status();
    }

    pub(super) fn awaits_wake(&mut self, launcher: ProcessId) {
        if let Some((sleep, agent)) = self.sleep.as_mut().zip(self.agent.as_mut()) {
            (sleep.launcher, sleep.ending, agent.absence) = (Some(launcher), Vec::new(), None);
            agent.ended();
            self.go_live();
        }
    }

    pub(super) fn woken(&mut self) -> Vec<Effect> {
        self.sleep.iter_mut().for_each(|sleep| sleep.is_woken = true);
        Vec::from_iter(self.is_waking().then_some(Effect::Wake))
    }

    /// A new keeper has neither the last one's launcher nor its keys.
    pub(super) fn forget_sleeping_processes(&mut self) {
        self.sleep.iter_mut().for_each(|it| (it.launcher, it.ending) = (None, Vec::new()));
        self.holds_keys = false;
    }

    /// Someone has ended the launcher of a guest that slept, so the shell has its terminal back.
    pub(super) fn lost_in_sleep(&mut self) -> Vec<Effect> {
        self.sleep = None;
        let name = self.agent.as_ref().map(|it| it.profile.to_string()).unwrap_or_default();
        self.guest_held(Hold::new(HoldKind::Ask, format!("{name} was ended in its sleep")))
    }
}
