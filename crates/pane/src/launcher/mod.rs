//! The launcher: the parent of every agent, and the first process of every restored pane.
//!
//! It starts what [`rekindle_model::plan`] allows, judges how that ended, and otherwise holds the
//! pane and waits for a key. All that it knows comes from the journal, so it needs no server.

mod chain;
mod checks;
mod describe;
mod guest;
mod job;
mod prompt;
mod shim;
mod start;

use std::convert::Infallible;
use std::io;
use std::time::Instant;

use rekindle_agents::resume::Command;
use rekindle_agents::{Adapter, Catalog};
use rekindle_model::ending::{self, Ending};
use rekindle_model::plan::{self, Plan, Wish};
use rekindle_model::text::from_os;
use rekindle_model::{Agent, Hold, HoldKind, Pane, PaneId, Record};
use rekindle_protocol::view::Topic;

pub use self::checks::{home, prepare, spawn_failed};
pub(crate) use self::describe::describe_agent;
pub use self::describe::{Described, Unlaunchable, describe, find_executable};
use self::job::Job;
pub(crate) use self::prompt::LAST_OFFER;
use self::prompt::{Answer, Prompt};
pub use self::shim::shim;
use self::start::Start;
use crate::os::{self, LOOK_AGAIN, Signals, process};
use crate::shell;
use crate::store::{Journal, StateDir, Ticket};

/// What a launcher is to do first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    /// The user's own command, which may hold secrets that the journal does not.
    Start(Vec<String>),
    Follow(Wish),
}

impl Order {
    /// As the launcher's command line.
    pub fn to_words(&self) -> Vec<String> {
        let (verb, rest) = match self {
            Self::Start(argv) => ("start", argv.as_slice()),
            Self::Follow(Wish::Restore) => ("restore", &[][..]),
            Self::Follow(Wish::Ask) => ("ask", &[][..]),
            Self::Follow(Wish::Fresh) => ("fresh", &[][..]),
            Self::Follow(Wish::Resume(id)) => ("resume", id.as_slice()),
        };
        [verb.to_owned()].into_iter().chain(rest.iter().cloned()).collect()
    }

    pub fn from_words(words: &[String]) -> Option<Self> {
        let (verb, rest) = words.split_first()?;
        Some(match verb.as_str() {
            "start" => Self::Start(rest.to_vec()),
            "restore" => Self::Follow(Wish::Restore),
            "ask" => Self::Follow(Wish::Ask),
            "fresh" => Self::Follow(Wish::Fresh),
            "resume" => Self::Follow(Wish::Resume(rest.first().cloned())),
            _ => return None,
        })
    }
}

/// Returns when the user ends the pane, or with an error when a shutdown does.
pub fn run(mut order: Order) -> io::Result<()> {
    let (state, pane) =
        StateDir::own_pane().ok_or_else(|| io::Error::other("the launcher runs only in a pane"))?;
    let journal = state.pane(pane).journal();
    let first_argv = if let Order::Start(argv) = &order { Some(argv.clone()) } else { None };
    let launcher = Launcher { state, pane, journal, signals: Signals::for_parent()?, first_argv };
    loop {
        match launcher.carry_out(&order)? {
            Answer::Run(wish) => order = Order::Follow(wish),
            Answer::EndPane => return Ok(()),
            Answer::Shutdown => {
                launcher.journal.append(&Record::Shutdown)?;
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
    }
}

struct Launcher {
    state: StateDir,
    pane: PaneId,
    journal: Journal,
    signals: Signals,
    first_argv: Option<Vec<String>>,
}

impl Launcher {
    /// Launches, and once that has ended or failed, asks the user what comes next.
    fn carry_out(&self, order: &Order) -> io::Result<Answer> {
        let mut pane = self.journal.replay()?;
        if let Some(argv) = &self.first_argv {
            pane.launch.argv.clone_from(argv);
        }
        let (ending, next) = match (self.launch(&pane, order), order) {
            (Ok((adapter, job)), _) => (self.see_out(&adapter, job)?, Wish::Resume(None)),
            // Trying again means what the user asked for, and nothing else.
            (Err(hold), Order::Follow(wish @ (Wish::Fresh | Wish::Resume(_)))) => {
                (Ending::Certain(hold), wish.clone())
            }
            (Err(hold), _) => (Ending::Certain(hold), Wish::Resume(None)),
        };
        let (hold, grace) = match ending {
            Ending::Shutdown => return Ok(Answer::Shutdown),
            Ending::Certain(hold) => (hold, None),
            Ending::Likely(hold) => (hold, Some(Instant::now() + ending::GRACE)),
        };

        // The key is offered at once, but the hold is recorded only when no shutdown can overtake it.
        let prompt = Prompt::show(&hold, next, pane.launch.is_agent(), &self.signals);
        let early = grace.and_then(|_| prompt.answer(grace));
        if early != Some(Answer::Shutdown) {
            checks::trace_hold(&self.state, self.pane, &hold);
            self.journal.append(&Record::Held { hold })?;
        }
        Ok(early.or_else(|| prompt.answer(None)).unwrap_or(Answer::Shutdown))
    }

    /// For a shell or a command this process is replaced, so it returns only an agent or a hold.
    fn launch(&self, pane: &Pane, order: &Order) -> Result<(Adapter, Job), Hold> {
        let (agents, mut environment) = (self.state.agents(), os::environment());
        let plan = match order {
            Order::Start(argv) => first_plan(pane, &agents, argv),
            // The shell always comes back, and sees to its guest itself.
            Order::Follow(_) if pane.is_shell() => {
                checks::check(pane, plan::own_program(pane, &Wish::Fresh)?, &environment)?
            }
            Order::Follow(wish) => prepare(pane, &agents, wish, &environment)?,
        };
        let Some(adapter) = &plan.agent else {
            let Err(cause) = self.become_program(pane, &plan, order);
            return Err(spawn_failed(&pane.launch.executable, &cause));
        };
        if pane.agent.as_ref().is_some_and(|agent| agent.guest.is_some()) {
            environment =
                plan.launch.environment.restore(Some(adapter), &environment, &environment);
        }
        let mut start = Start::following(&self.state, pane, &plan, adapter, environment)?;
        if let Order::Start(_) = order {
            start.executable = &pane.launch.executable;
        }
        Ok((adapter.clone(), start.run(|it| Job::start(it).map(|job| (job.process.clone(), job)))?))
    }

    fn become_program(&self, pane: &Pane, plan: &Plan, order: &Order) -> io::Result<Infallible> {
        let (files, cwd) = (self.state.pane(pane.id), checks::directory(pane, plan));
        let (mut argv, mut environment) = (plan.command.argv.clone(), os::environment());
        environment.insert("PWD".to_owned(), from_os(&cwd));
        Ticket::void(&files);
        _ = std::fs::remove_file(files.prompt_file());
        let guest = match (order, &pane.agent) {
            (Order::Follow(wish), Some(agent))
                if pane.is_shell() && plan::wants_guest(pane, wish) =>
            {
                Some((agent, wish))
            }
            _ => None,
        };
        if pane.is_shell() && (files.shims().exists() || guest.is_some()) {
            argv = shell::integrate(&self.state, &argv, &mut environment)?;
        }
        if let Some((agent, wish)) = guest {
            Ticket::issue(&files, agent, wish.clone())?;
            self.journal.append(&Record::GuestDue)?;
            let note = format!("the shell has a ticket for {}", agent.profile.id);
            self.state.trace(Topic::Restore, Some(pane.id), note);
        }
        self.journal.append(&Record::Replaced)?;
        pane.keeper.iter().for_each(|keeper| process::nudge(keeper, LOOK_AGAIN));
        let mut command = os::command(&pane.launch.executable, &argv);
        os::set_environment(command.current_dir(cwd), &environment);
        Err(os::in_place(&mut command))
    }

    fn see_out(&self, adapter: &Adapter, job: Job) -> io::Result<Ending> {
        let (exit, told_to_end) = job.wait(&self.signals)?;
        // A much newer server may have written what we cannot read. The exit alone must then do.
        let known = self.journal.replay().ok().and_then(|pane| pane.agent);
        let ending = ending::judge(
            &known.unwrap_or_else(|| Agent::new(adapter.profile())),
            exit,
            told_to_end,
        );
        let quit = matches!(ending, Ending::Certain(Hold { kind: HoldKind::Quit, .. }));
        self.journal.append(&Record::AgentExited { exit, quit })?;
        Ok(ending)
    }
}

/// The user's command as it is. If it resumes a conversation by id, the pane carries that one.
fn first_plan(pane: &Pane, agents: &Catalog, argv: &[String]) -> Plan {
    let agent = pane.agent.as_ref().map(|agent| agents.of(&agent.profile));
    Plan {
        command: Command { argv: argv.to_vec(), ..Command::default() },
        launch: pane.launch.clone(),
        conversation: agent.as_ref().and_then(|agent| start::named_in(agent, argv, &pane.launch)),
        agent,
    }
}
