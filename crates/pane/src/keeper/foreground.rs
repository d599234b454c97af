//! Follows what a pane's shell or agent is doing: where it is, and which job has the terminal.

use std::path::PathBuf;
use std::time::Instant;

use rekindle_agents::environment::Variables;
use rekindle_model::{Record, ending};
use rekindle_os::directory;
use rekindle_os::process::{self, Stat};
use rekindle_terminal::Switches;

use super::Keeper;
use crate::shell;

#[derive(Default)]
pub(super) struct Foreground {
    /// Where the agent or the shell was last seen to be.
    pub(super) directory: Option<PathBuf>,
    /// The process group that was last examined as a job, and how many commands it had started.
    job: (Option<i32>, usize),
    /// The journal has a job that runs.
    is_recorded: bool,
    /// When to record that the job has ended, unless a shutdown shows that it was cut off.
    job_over: Option<Instant>,
    /// The user has typed something since their last Enter.
    pub(super) is_in_line: bool,
    pub(super) last_key: Option<Instant>,
}

impl Foreground {
    /// A client's reports of focus and the mouse start with an escape, and put nothing in a line.
    pub(super) fn input(&mut self, bytes: &[u8]) {
        let is_report =
            [&b"\x1b[I"[..], b"\x1b[O", b"\x1b[<"].iter().any(|it| bytes.starts_with(it));
        if !is_report {
            self.last_key = Some(Instant::now());
            self.is_in_line = !matches!(bytes.last(), Some(b'\r' | b'\n' | b'\x03'));
        }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.job_over
    }
}

impl Keeper {
    /// The pane's child, or the shell that its start-up files have led to.
    pub(super) fn top(&self) -> Option<Stat> {
        self.inner_shell().or_else(|| process::stat(self.child.as_ref()?.id() as i32))
    }

    fn inner_shell(&self) -> Option<Stat> {
        let child = self.child.as_ref().filter(|_| !self.tracker.is_agent_pane)?;
        shell::inner_shell(&self.tracker.files(), child.id() as i32)
    }

    /// `worker` is the agent, or else the shell. The variables of its `job` may know the directory
    /// by a better name.
    pub(super) fn follow_directory(&mut self, worker: i32, job: Option<i32>) {
        let moved = process::directory_of(worker)
            .filter(|it| Some(it) != self.foreground.directory.as_ref());
        let Some((real, pane)) = moved.and_then(|real| Some((real, self.tracker.pane()?))) else {
            return;
        };
        let variables = job.and_then(process::variables_of);
        let named = variables.as_ref().and_then(|it| it.path("PWD"));
        let names = named.into_iter().chain([pane.cwd.clone(), pane.launch.cwd.clone()]);
        let cwd = directory::by_name(&real, names);
        self.foreground.directory = Some(real);
        if cwd != pane.cwd {
            self.reporter.record(Record::Moved { cwd });
        }
    }

    /// `job` is the group that has the terminal, unless that is the shell's own or an agent's.
    pub(super) fn follow_job(&mut self, top: &Stat, job: Option<i32>) {
        let commands = job.map_or(Vec::new(), |_| shell::job_commands(top));
        let (examined, started) = self.foreground.job;
        if job == examined && commands.len() <= started {
            return;
        }
        self.foreground.job = (job, commands.len());
        // A program that the start-up files run is not one of the user's jobs.
        let has_prompted = self.tracker.files().prompt_file().exists();
        let pane = job.filter(|_| has_prompted).and_then(|_| self.tracker.pane());
        let launch = pane.and_then(|it| shell::describe_job(&self.tracker.state, &it, commands));
        let foreground = &mut self.foreground;
        if launch.is_some() {
            (foreground.is_recorded, foreground.job_over) = (true, None);
            self.reporter.record(Record::Job { launch });
        } else if std::mem::take(&mut foreground.is_recorded) {
            foreground.job_over = Some(Instant::now() + ending::GRACE);
        }
    }

    pub(super) fn record_job_end(&mut self, now: Instant) {
        if self.foreground.job_over.take_if(|due| now >= *due).is_some() && !self.shutting_down {
            self.reporter.record(Record::Job { launch: None });
        }
    }

    /// An inner shell can be given our hook only by typing. Bracketed paste shows that its line
    /// editor waits, and not a question from the start-up files.
    pub(super) fn hook_inner_shell(&mut self) {
        let is_editing = self.terminal.modes().switches.contains(Switches::BRACKETED_PASTE);
        let inner =
            (is_editing && !self.foreground.is_in_line).then(|| self.inner_shell()).flatten();
        let idle = inner.filter(|it| it.foreground == it.group);
        if let Some(line) = idle.and_then(|it| shell::line_for_hook(&self.tracker.files(), &it)) {
            self.input.extend(line.bytes());
            self.write_input();
        }
    }
}
