//! When to run the command whose output the bar shows. Without one, nothing is ever due.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{App, Effect, Errand};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct StatusLine {
    /// Its output, or why it has none.
    pub(crate) outcome: Option<Result<String, String>>,
    /// What was last started, and where.
    last: Option<(Vec<String>, PathBuf)>,
    is_running: bool,
    pub(super) due: Option<Instant>,
}

impl App {
    /// It runs again when its time has come, or the command or the directory is another.
    pub(super) fn tend_status_line(&mut self, now: Instant) {
        let Some(command) = self.config.tui.status_command.as_ref().filter(|_| self.only.is_none())
        else {
            (self.status_line.outcome, self.status_line.last, self.status_line.due) =
                (None, None, None);
            return;
        };
        // It runs on this machine, which has none of a host's directories.
        let cwd = Some(self.directory()).filter(|it| it.is_absolute()).unwrap_or(&self.here.cwd);
        let wanted = (command.argv().into_iter().map(str::to_owned).collect(), cwd.clone());
        let line = &mut self.status_line;
        let is_stale =
            line.last.as_ref() != Some(&wanted) || line.due.is_some_and(|due| due <= now);
        if is_stale && !line.is_running {
            (line.last, line.is_running, line.due) = (Some(wanted.clone()), true, None);
            self.effects.push(Effect::Errand(Errand::RunStatusCommand(wanted.0, wanted.1)));
        }
    }

    pub(crate) fn status_command_ended(&mut self, outcome: Result<String, String>) {
        let (line, pause) = (&mut self.status_line, self.config.tui.status_every.0);
        (line.is_running, line.due) =
            (false, Instant::now().checked_add(pause.max(SHORTEST_PAUSE)));
        self.is_dirty |= line.outcome.replace(outcome.clone()) != Some(outcome);
    }
}
