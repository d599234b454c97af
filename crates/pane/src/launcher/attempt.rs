//! One launch of the pane's own program, from its plan to its ending.

use std::convert::Infallible;
use std::io::{self, Write};
use std::process::Command;
use std::time::Instant;

use rekindle_agents::environment::{Environment, Variables};
use rekindle_agents::{Adapter, Catalog, resume};
use rekindle_model::ending::{self, Ending};
use rekindle_model::plan::{self, Plan, Wish};
use rekindle_model::relaunch::{Event, Run};
use rekindle_model::{Agent, Hold, HoldKind, Pane, Program, Record};
use rekindle_os as os;
use rekindle_protocol::view::Topic;

use super::Launcher;
use super::checks::{self, prepare, spawn_failed};
use super::job::Job;
use super::refusal::Trial;
use super::start::{self, Start};
use crate::shell;
use crate::store::{StateDir, Ticket};

impl Launcher {
    pub(super) fn attempt(&mut self, wish: &Wish) -> io::Result<Event> {
        let mut pane = self.journal.replay()?;
        if let Some(argv) = &self.own_argv {
            pane.launch.argv.clone_from(argv);
        }
        if let Err(ending) = self.prepare_worktree(&pane) {
            return Ok(Event::NotStarted(ending));
        }
        let event = match self.launch(&pane, wish) {
            Ok((agent, job)) => self.wait_for_ending(&pane, agent, job)?,
            Err(hold) => Event::NotStarted(Ending::Certain(hold)),
        };
        self.is_first &= event == Event::Refused;
        Ok(event)
    }

    /// A shell, or a command that does not restart, takes the place of this process.
    fn launch(&self, pane: &Pane, wish: &Wish) -> Result<(Option<(Adapter, Trial)>, Job), Hold> {
        let (agents, environment) = (self.state.agents(), os::environment());
        let plan = if self.is_first && *wish != Wish::Fresh {
            first_plan(&self.state, pane, &agents)
        } else if pane.is_shell() {
            // The shell always comes back, and sees to its guest itself.
            checks::check(pane, plan::own_program(pane, &Wish::Fresh)?, &environment)?
        } else {
            prepare(&self.state, pane, &agents, wish, &environment)?
        };
        let failed = |cause| spawn_failed(&pane.launch.executable, &cause);
        Ok(match &plan.agent {
            Some(adapter) => {
                let (job, trial) = self.start_agent(pane, &plan, adapter, environment)?;
                (Some((adapter.clone(), trial)), job)
            }
            None if pane.restarts && pane.launch.program == Program::Command => {
                (None, self.start_command(pane, &plan, environment).map_err(failed)?)
            }
            None => match self.become_program(pane, &plan, wish, environment).map_err(failed)? {},
        })
    }

    fn start_agent(
        &self,
        pane: &Pane,
        plan: &Plan,
        adapter: &Adapter,
        mut environment: Environment,
    ) -> Result<(Job, Trial), Hold> {
        if pane.agent.as_ref().is_some_and(|agent| agent.guest.is_some()) {
            environment =
                plan.launch.environment.restore(Some(adapter), &environment, &environment);
        }
        let mut start = Start::following(&self.state, pane, plan, adapter, environment)?;
        let argv = self.secrets.fill(start.argv);
        start.argv = argv.expose();
        if self.is_first {
            start.executable = pane.launch.executable.clone();
        }
        start.run(|command| Job::start(command).map(|job| (job.process.clone(), job)))
    }

    fn start_command(&self, pane: &Pane, plan: &Plan, environment: Environment) -> io::Result<Job> {
        let job = Job::start(self.own_command(pane, plan, &plan.command.argv, environment))?;
        _ = self.journal.append(&Record::CommandStarted { process: job.process.clone() });
        crate::keeper::nudge(pane);
        Ok(job)
    }

    fn become_program(
        &self,
        pane: &Pane,
        plan: &Plan,
        wish: &Wish,
        mut environment: Environment,
    ) -> io::Result<Infallible> {
        let (files, mut argv) = (self.state.pane(pane.id), plan.command.argv.clone());
        Ticket::void(&files);
        [files.prompt_file(), files.inner_shell_file()]
            .iter()
            .for_each(|it| _ = std::fs::remove_file(it));
        let guest =
            pane.agent.as_ref().filter(|_| pane.is_shell() && plan::wants_guest(pane, wish));
        let job = pane.jobs.cut.as_ref().filter(|_| *wish == Wish::Job);
        if pane.is_shell() && (files.shims().exists() || guest.is_some() || job.is_some()) {
            argv = shell::integrate(&self.state, &argv, &mut environment)?;
        }
        if let Some(agent) = guest {
            Ticket::issue(&files, agent, wish.clone())?;
            self.journal.append(&Record::GuestDue)?;
            let note = format!("the shell has a ticket for {}", agent.profile.id);
            self.state.trace(Topic::Restore, Some(pane.id), note);
        }
        if let Some(job) = job {
            Ticket::issue_for_job(&files, job)?;
        } else if let Some((job, message)) = pane.job_to_rerun().zip(pane.cut_job_message()) {
            let can_rerun = !rekindle_agents::secret::was_redacted(&job.argv);
            let offer = if can_rerun { "; `rekindle resume .` runs it again" } else { "" };
            _ = writeln!(io::stdout(), "\x1b[1m{message}{offer}\x1b[m");
        }
        self.journal.append(&Record::Replaced)?;
        crate::keeper::nudge(pane);
        Err(os::in_place(&mut self.own_command(pane, plan, &argv, environment)))
    }

    fn own_command(
        &self,
        pane: &Pane,
        plan: &Plan,
        argv: &[String],
        mut environment: Environment,
    ) -> Command {
        let mut command = os::command(&pane.launch.executable, self.secrets.fill(argv).expose());
        let cwd = checks::directory(pane, plan);
        environment.set("PWD", &cwd);
        os::set_environment(command.current_dir(cwd), &environment);
        command
    }

    fn wait_for_ending(
        &self,
        before: &Pane,
        agent: Option<(Adapter, Trial)>,
        job: Job,
    ) -> io::Result<Event> {
        let since = Instant::now();
        let (exit, told_to_end) = job.wait(&self.signals)?;
        // A much newer server may have written what we cannot read. The exit alone must then do.
        let pane = self.journal.replay().ok();
        if !told_to_end && pane.as_ref().is_some_and(|pane| pane.sleep.is_some()) {
            return Ok(Event::FellAsleep);
        }
        let progress = pane.as_ref().map(|pane| pane.status.progress).unwrap_or_default();
        let (adapter, trial) = agent.unzip();
        if !told_to_end && trial.is_some_and(|it| it.was_refused(pane.as_ref(), exit)) {
            self.journal.append(&Record::AgentExited { exit, quit: false })?;
            return Ok(Event::Refused);
        }
        let ending = match adapter {
            Some(adapter) => {
                let agent = pane.and_then(|pane| pane.agent);
                ending::judge(
                    &agent.unwrap_or_else(|| Agent::new(adapter.profile())),
                    exit,
                    told_to_end,
                )
            }
            None => ending::judge_command(&before.launch.program_name(), exit, told_to_end),
        };
        let quit = matches!(ending, Ending::Certain(Hold { kind: HoldKind::Quit, .. }));
        self.journal.append(&Record::AgentExited { exit, quit })?;
        Ok(Event::Ended(Run { exit, ending, lasted: since.elapsed(), progress }))
    }
}

/// The user's command as it is. If it resumes a conversation by id, the pane carries that one.
fn first_plan(state: &StateDir, pane: &Pane, agents: &Catalog) -> Plan {
    let (launch, mut argv) = (pane.launch.clone(), pane.launch.argv.to_vec());
    let agent = pane.agent.as_ref().map(|agent| agents.of(&agent.profile));
    let conversation =
        agent.as_ref().and_then(|agent| start::named_in(state, agent, &argv, &launch));
    if let Some(agent) = &agent {
        argv = plan::briefed(pane, agent, argv);
    }
    let command = resume::Command { argv, ..resume::Command::default() };
    Plan { conversation, ..Plan::new(command, launch, agent) }
}
