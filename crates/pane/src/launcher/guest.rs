//! An agent as a job of the user's shell. The launcher records how it ended, and then ends in the
//! same way at once: the keeper sees whether a shutdown follows.

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::time::Duration;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::{Adapter, Catalog, Choices};
use rekindle_model::plan::{Plan, Wish};
use rekindle_model::text::printable;
use rekindle_model::{Absence, Exit, Guest, Hold, HoldKind, Pane, Record};
use rekindle_os::{self as os, Relay, TtyModes, process};
use rekindle_protocol::methods::Redeem;
use rekindle_protocol::{Client, Error, Paths};
use rekindle_terminal::AGENT_ENDED;

use super::checks::{prepare, spawn_failed, trace_hold};
use super::sleep;
use super::start::{Start, named_in};
use crate::store::{StateDir, Ticket};

const HINT: &str = "`rekindle resume .` resumes it";
/// The server only lends credentials, so it is not waited for long.
const SERVER_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Host {
    pub(super) state: StateDir,
    pub(super) pane: Pane,
}

enum Outcome {
    Ended(Exit),
    FellAsleep,
}

impl Host {
    /// Runs a command that the user has typed. Returns only if it could not be started and
    /// recorded.
    pub(super) fn launch(
        &self,
        adapter: &Adapter,
        argv: &[String],
        guest: Guest,
        environment: Environment,
    ) {
        let launch = &guest.launch.clone();
        let start = || {
            Ok(Start {
                state: &self.state,
                pane: &self.pane,
                adapter,
                launch,
                executable: launch.executable.clone(),
                argv,
                environment: environment.clone(),
                conversation: named_in(&self.state, adapter, argv, launch),
                repeats: None,
                choices: Choices::default(),
                guest: Some(guest.clone()),
            })
        };
        match self.run_to_end(start) {
            Ok(Outcome::Ended(exit)) => os::end_like(exit),
            Ok(Outcome::FellAsleep) => self.sleep_in_turns(&environment),
            Err(_) => {}
        }
        self.record(&Record::GuestExited {
            process: None,
            exit: Exit::Code(126),
            was_signalled: false,
        });
    }

    /// Resumes the stored launch, with its variables over the environment that the shell's own
    /// files have made.
    pub(super) fn resume(&self, agents: &Catalog, ticket: &Ticket, shell: Environment) -> ! {
        let (launch, adapter) =
            (self.pane.agent_launch(), self.pane.agent.as_ref().map(|it| agents.of(&it.profile)));
        let offered = self.offered_credentials(ticket).unwrap_or_default();
        let environment = if launch.is_agent() {
            launch.environment.restore(adapter.as_ref(), &shell, &offered)
        } else {
            shell
        };
        if self.pane.sleep.is_none() || !ticket.wish.is_unasked() {
            self.resume_until_sleep(agents, &ticket.wish, &environment);
        }
        self.sleep_in_turns(&environment)
    }

    /// Resumes the agent whenever it is woken. To the shell, it is one job all the while.
    fn sleep_in_turns(&self, environment: &Environment) -> ! {
        let (state, id) = (&self.state, self.pane.id);
        while Relay::await_nudge(|| sleep::announce(state, id))
            && let Ok(pane) = state.pane(id).journal().replay()
        {
            let host = Self { state: state.clone(), pane };
            host.resume_until_sleep(&state.agents(), &Wish::Restore, environment);
        }
        os::end_like(Exit::Signal(process::Signal::HUP.as_raw()))
    }

    /// Ends this process as the agent ends, unless that falls asleep.
    fn resume_until_sleep(&self, agents: &Catalog, wish: &Wish, environment: &Environment) {
        let outcome =
            prepare(&self.state, &self.pane, agents, wish, environment).and_then(|plan| {
                let adapter = plan
                    .agent
                    .as_ref()
                    .ok_or(Hold::new(HoldKind::Quit, "there is no agent to resume"))?;
                self.run_to_end(|| {
                    Start::following(&self.state, &self.pane, &plan, adapter, environment.clone())
                })
            });
        os::end_like(match outcome {
            Ok(Outcome::FellAsleep) => return,
            // zsh would take a death by SIGINT for its own Ctrl-C, and skip the rest of its hook.
            Ok(Outcome::Ended(exit)) if exit == Exit::Signal(process::Signal::INT.as_raw()) => {
                Exit::Code(exit.shell_status())
            }
            Ok(Outcome::Ended(exit)) => exit,
            Err(hold) => {
                trace_hold(&self.state, self.pane.id, &hold);
                say(&hold);
                self.record(&Record::GuestHeld { hold });
                Exit::Code(1)
            }
        })
    }

    /// Becomes the job that was cut, with its directory and variables. Returns only if that fails.
    pub(super) fn rerun_job(&self, agents: &Catalog, shell: &Environment) -> ExitCode {
        let environment = self
            .pane
            .jobs
            .cut
            .as_ref()
            .map(|job| job.environment.restore(None, shell, &Environment::new()));
        let Some(mut environment) = environment else { return ExitCode::FAILURE };
        let hold = match prepare(&self.state, &self.pane, agents, &Wish::Job, &environment) {
            Ok(Plan { launch, .. }) => {
                _ = writeln!(io::stdout(), "\x1b[2m{}\x1b[m", launch.command_line());
                let missing = launch.environment.others_missing_from(&environment).join(", ");
                if !missing.is_empty() {
                    _ = writeln!(
                        io::stdout(),
                        "\x1b[1mit runs without {}, of which only names are stored\x1b[m",
                        printable(&missing)
                    );
                }
                self.record(&Record::JobRerun);
                environment.set("PWD", &launch.cwd);
                let mut command = os::command(&launch.executable, &launch.argv);
                os::set_environment(command.current_dir(&launch.cwd), &environment);
                spawn_failed(&launch.executable, &command.exec())
            }
            Err(hold) => hold,
        };
        _ = writeln!(io::stderr(), "{}", printable(&hold.with_command()));
        ExitCode::FAILURE
    }

    /// The credentials that the caller of `resume` offered. They are never on disk.
    fn offered_credentials(&self, ticket: &Ticket) -> Option<Environment> {
        if ticket.wish.is_unasked() || self.pane.agent_launch().environment.secrets.is_empty() {
            return None;
        }
        let mut server = Client::connect(&Paths::from_env().ok()?).ok()?;
        server.check_every(SERVER_TIMEOUT, || Err(Error::lost("it is silent")));
        server.call(&Redeem { pane: self.pane.id.to_string() }).ok()
    }

    fn run_to_end<'a>(&self, start: impl Fn() -> Result<Start<'a>, Hold>) -> Result<Outcome, Hold> {
        let modes = TtyModes::save().ok().map(ManuallyDrop::new);
        let (relay, trial) =
            start()?.run(|command| Relay::start(command).map(|it| (it.process.clone(), it)))?;
        let (exit, was_signalled) = relay.wait().unwrap_or((Exit::Code(1), false));
        let replay = || self.state.pane(self.pane.id).journal().replay().ok();
        let sleeps = replay().is_some_and(|pane| pane.sleep.is_some());
        // An agent that was cut off has not restored the terminal's modes.
        let is_untidy = (sleeps || exit != Exit::SUCCESS) && os::has_terminal();
        if is_untidy {
            drop(modes.map(ManuallyDrop::into_inner));
            _ = write!(io::stdout(), "{AGENT_ENDED}").and_then(|()| io::stdout().flush());
        }
        if sleeps && !was_signalled {
            return Ok(Outcome::FellAsleep);
        }
        let left = is_untidy.then(replay).flatten();
        self.record(&Record::GuestExited { process: Some(relay.process), exit, was_signalled });
        if !was_signalled && trial.was_refused(left.as_ref(), exit) {
            return self.run_to_end(start);
        }
        if is_untidy && !was_signalled && self.pane.is_shell() {
            self.pending_hold().iter().for_each(say);
        }
        Ok(Outcome::Ended(exit))
    }

    /// What the pane will wait for, unless a shutdown follows.
    fn pending_hold(&self) -> Option<Hold> {
        match self.state.pane(self.pane.id).journal().replay().ok()?.agent?.absence? {
            Absence::Leaving(_, hold) => Some(hold),
            Absence::Due | Absence::Held(_) => None,
        }
    }

    fn record(&self, record: &Record) {
        _ = self.state.pane(self.pane.id).journal().append(record);
        crate::keeper::nudge(&self.pane);
    }
}

fn say(hold: &Hold) {
    if hold.kind != HoldKind::Quit {
        _ = writeln!(io::stdout(), "\x1b[1m{}\x1b[m", printable(&hold.with_command()));
        if !hold.leaves_only_fresh() {
            _ = writeln!(io::stdout(), "{HINT}");
        }
    }
}
