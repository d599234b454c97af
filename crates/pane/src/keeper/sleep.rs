//! A keeper's part in its agent's sleep. It keeps the screen as the agent last showed it, ends the
//! agent's processes, and has the launcher start it again.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rekindle_agents::wrapper;
use rekindle_model::sleep::{Descendant, WhyAwake, work_among};
use rekindle_model::text::one_line;
use rekindle_model::typing::Look;
use rekindle_model::{Pane, ProcessId, Record};
use rekindle_os::LOOK_AGAIN;
use rekindle_os::process::{self, Signal};
use rekindle_terminal::{AGENT_ENDED, Size, Switches};
use rustix::event::{PollFd, PollFlags};

use super::{Held, Keeper, saving};
use crate::shell;

/// How long an agent's processes get to end after a hang-up, before they are killed.
pub(crate) const FALLING_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) enum Sleep {
    #[default]
    Awake,
    /// What the agent prints as it ends is dropped.
    Falling {
        processes: Vec<ProcessId>,
        deadline: Option<Instant>,
    },
    Asleep {
        launcher: ProcessId,
        handle: OwnedFd,
    },
}

impl Sleep {
    pub(super) fn is_awake(&self) -> bool {
        matches!(self, Self::Awake)
    }

    pub(super) fn is_falling(&self) -> bool {
        matches!(self, Self::Falling { .. })
    }

    pub(super) fn interest(&self) -> Option<PollFd<'_>> {
        let Self::Asleep { handle, .. } = self else { return None };
        Some(PollFd::new(handle, PollFlags::IN))
    }

    pub(super) fn due(&self) -> Option<Instant> {
        if let Self::Falling { deadline, .. } = self { *deadline } else { None }
    }
}

impl Keeper {
    /// Checks and acts in one step, so that no key and no turn can come in between. `quiet` is how
    /// long ago the last key must have been.
    pub(super) fn fall_asleep(
        &mut self,
        quiet: Duration,
        is_dry_run: bool,
    ) -> Result<(), WhyAwake> {
        self.read_output();
        let pane = self.tracker.pane().ok_or(WhyAwake::NotRunning)?;
        let processes = self.idle_processes(&pane)?;
        let rest = self.foreground.last_key.map(|it| quiet.saturating_sub(it.elapsed()));
        if let Some(rest) = rest.filter(|rest| !rest.is_zero()) {
            return Err(WhyAwake::InUse {
                for_ms: rest.as_millis().try_into().unwrap_or(u64::MAX),
            });
        } else if is_dry_run {
            return Ok(());
        }
        self.stop_expecting_keys();
        self.settle();
        let record = Record::FellAsleep { processes: processes.clone() };
        self.tracker.files().journal().append(&record).map_err(|cause| WhyAwake::Resume {
            obstacle: format!("its journal cannot be written: {cause}"),
        })?;
        processes.iter().for_each(|it| process::signal(it, Signal::HUP));
        self.sleep = Sleep::Falling { processes, deadline: Some(Instant::now() + FALLING_TIMEOUT) };
        self.changed();
        Ok(())
    }

    /// The agent's processes, if ending them would lose nothing.
    fn idle_processes(&self, pane: &Pane) -> Result<Vec<ProcessId>, WhyAwake> {
        WhyAwake::of_pane(pane).map_or(Ok(()), Err)?;
        let running = pane.agent_process().zip(self.observer.agent());
        let (agent, adapter) =
            running.filter(|_| !self.shutting_down).ok_or(WhyAwake::NotRunning)?;
        if self.is_agent_in_background() {
            return Err(WhyAwake::Suspended);
        } else if self.observer.is_working() || self.observer.is_blocked() {
            return Err(WhyAwake::Turn);
        }
        let screen = self.terminal.screen();
        // The agent's own timer would end with it, which does no harm if we go on in its place.
        if let Some(work) = adapter.notice(&screen).filter(|_| pane.continues_at().is_none()) {
            return Err(WhyAwake::Scheduled { work: work.to_owned() });
        }
        let look = Look::at(&screen, adapter, Instant::now());
        WhyAwake::of_screen(&look, self.foreground.is_in_line).map_or(Ok(()), Err)?;

        let (all, terminal) = (process::descendants(agent.pid), self.pty.device().unwrap_or(0));
        let described = Vec::from_iter(all.iter().skip(1).map(|it| Descendant {
            pid: it.pid,
            parent: it.parent,
            input: process::feed_of(it.pid, terminal),
            is_shell: wrapper::is_shell(&shell::name_of(it.pid)),
        }));
        let mut work = work_among(&described);
        work.sort_by_key(|it| it.is_shell);
        match work.iter().find_map(|it| process::identify(it.pid).ok()) {
            Some(process) => {
                Err(WhyAwake::Command { name: one_line(&shell::name_of(process.pid)), process })
            }
            None => Ok(all.iter().filter_map(|it| process::identify(it.pid).ok()).collect()),
        }
    }

    /// Brings the keeper in step with what the journal says of the pane's sleep.
    pub(super) fn follow_sleep(&mut self, pane: &Pane) {
        self.may_start_asleep &= pane.is_asleep() && pane.waiting_launcher().is_none();
        let Some(launcher) = pane.waiting_launcher().filter(|it| self.woken.as_ref() != Some(it))
        else {
            if pane.sleep.is_none() {
                self.woken = None;
                self.leave_sleep();
            }
            return;
        };
        if self.sleep.is_falling() {
            self.read_output();
        }
        match process::handle(launcher) {
            Ok(Some(handle)) => self.sleep = Sleep::Asleep { launcher: launcher.clone(), handle },
            _ => return self.lose_launcher(launcher.clone()),
        }
        self.changed();
        if pane.is_waking() {
            self.leave_sleep();
            saving::divide(&mut self.terminal, saving::WOKEN);
            self.held.get_or_insert_with(|| Held::new(pane));
            // A second signal would be passed on to the agent.
            self.woken = Some(launcher.clone());
            process::signal(launcher, LOOK_AGAIN);
        }
    }

    pub(super) fn handle_launcher_exit(&mut self) {
        if let Sleep::Asleep { launcher, .. } = &self.sleep
            && !process::is_alive(launcher)
        {
            self.lose_launcher(launcher.clone());
        }
    }

    fn lose_launcher(&mut self, launcher: ProcessId) {
        self.leave_sleep();
        self.tracker.begin_grace(launcher);
    }

    /// The terminal still has the modes of the agent that was ended. At a shutdown, it keeps its screen.
    fn leave_sleep(&mut self) {
        if !std::mem::take(&mut self.sleep).is_awake() && !self.shutting_down {
            self.terminal.feed(AGENT_ENDED.as_bytes());
            self.terminal.take_events();
            self.fit();
            self.changed();
        }
    }

    /// A full screen is cut and not rewrapped, and a sleeping agent cannot draw it again. So its
    /// terminal does not shrink until it wakes.
    pub(super) fn size_in_sleep(&self, wanted: Size) -> Size {
        let is_full = self.terminal.modes().switches.contains(Switches::ALTERNATE_SCREEN);
        let Size { cols, rows } = self.terminal.size();
        match is_full && !self.sleep.is_awake() {
            true => Size { cols: cols.max(wanted.cols), rows: rows.max(wanted.rows) },
            false => wanted,
        }
    }

    pub(super) fn run_sleep_timers(&mut self, now: Instant) {
        let Sleep::Falling { processes, deadline } = &mut self.sleep else { return };
        if deadline.take_if(|deadline| now >= *deadline).is_none() {
            return;
        }
        processes.iter().for_each(|it| process::signal(it, Signal::KILL));
        // A launcher that is ended before it has announced itself raises no event here.
        match self.tracker.pane().and_then(|pane| pane.sleep?.launcher) {
            Some(launcher) if !process::is_alive(&launcher) => self.lose_launcher(launcher),
            _ => *deadline = Some(now + FALLING_TIMEOUT),
        }
    }
}
