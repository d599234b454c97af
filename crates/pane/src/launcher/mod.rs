//! The launcher: the parent of every agent, and the first process of every restored pane.
//!
//! It starts what [`rekindle_model::plan`] allows, judges how that ended, and otherwise holds the
//! pane and waits for a key. All that it knows comes from the journal, so it needs no server.

mod checks;
mod describe;
mod job;
mod prompt;

use std::io;
use std::time::Instant;

use rekindle_agents::resume::Command;
use rekindle_agents::{HookSetup, Kind};
use rekindle_model::ending::{self, Ending};
use rekindle_model::plan::{Plan, Wish};
use rekindle_model::text::{from_os, to_path};
use rekindle_model::{Agent, Conversation, Hold, HoldKind, Origin, Pane, PaneId, Record};
use rekindle_protocol::make_private_dir;

pub use self::checks::{prepare, spawn_failed};
pub use self::describe::{Unlaunchable, describe};
use self::job::Job;
pub(crate) use self::prompt::LAST_OFFER;
use self::prompt::{Answer, Prompt};
use crate::os::{self, Signals};
use crate::store::{Claim, Journal, StateDir, replace_file};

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
            (Ok((kind, job)), _) => (self.see_out(kind, job)?, Wish::Resume(None)),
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
        let prompt = Prompt::show(&hold, next, pane.launch.agent().is_some(), &self.signals);
        let early = grace.and_then(|_| prompt.answer(grace));
        if early != Some(Answer::Shutdown) {
            self.journal.append(&Record::Held { hold })?;
        }
        Ok(early.or_else(|| prompt.answer(None)).unwrap_or(Answer::Shutdown))
    }

    fn launch(&self, pane: &Pane, order: &Order) -> Result<(Kind, Job), Hold> {
        let plan = match order {
            Order::Start(argv) => first_plan(pane, argv),
            Order::Follow(wish) => prepare(pane, wish, &os::environment())?,
        };
        let kind = plan.agent.ok_or_else(|| self.become_program(pane, &plan))?;
        Ok((kind, self.start_agent(pane, kind, &plan, matches!(order, Order::Start(_)))?))
    }

    /// Returns only if the shell or command cannot be run.
    fn become_program(&self, pane: &Pane, plan: &Plan) -> Hold {
        let mut command = os::command(&pane.launch.executable, &plan.command.argv);
        let cwd = checks::directory(pane, plan);
        command.current_dir(&cwd).env("PWD", &cwd);
        let cause = self
            .journal
            .append(&Record::Replaced)
            .err()
            .unwrap_or_else(|| os::in_place(&mut command));
        spawn_failed(&pane.launch.executable, &cause)
    }

    fn start_agent(
        &self,
        pane: &Pane,
        kind: Kind,
        plan: &Plan,
        is_first: bool,
    ) -> Result<Job, Hold> {
        let argv = &plan.command.argv;
        let executable = if is_first { Some(&pane.launch.executable) } else { argv.first() };
        let executable = executable.ok_or_else(|| Hold::failed("the resume command is empty"))?;
        let failed = |cause| spawn_failed(executable, &cause);
        let conversation = plan.conversation.as_ref().map(|conversation| conversation.id.as_str());

        let claim = conversation.map(|id| Claim::new(&self.state, kind, id));
        let _until_recorded = claim.as_ref().map(Claim::lock).transpose().map_err(failed)?;
        checks::is_free(&self.state, pane, kind, conversation)?;

        let mut command = os::command(executable, &self.arm(kind, argv).map_err(failed)?);
        command.current_dir(to_path(&pane.launch.cwd)).env("PWD", to_path(&pane.launch.cwd));
        let invocation = kind.adapter().read(argv);
        let launching = Record::Launching {
            agent: kind,
            conversation: conversation.map(str::to_owned),
            armed: invocation.allows_hooks(),
            prompted: invocation.has_prompt(),
        };
        self.journal.append(&launching).map_err(failed)?;
        let job = Job::start(command).map_err(failed)?;

        // From here on the agent runs, whatever becomes of the disk.
        let stored =
            plan.conversation.as_ref().map_or(&[][..], |conversation| &conversation.resume);
        let resume = rekindle_agents::resume::keep_executable(&pane.launch.exact_argv(), stored);
        _ = self.journal.append(&Record::Launched { process: job.process.clone(), resume });
        _ = claim.map(|claim| claim.give_to(self.pane));
        Ok(job)
    }

    fn arm(&self, kind: Kind, argv: &[String]) -> io::Result<Vec<String>> {
        let directory = self.state.hook_files();
        let setup =
            HookSetup { program: &from_os(self.state.program()), directory: &from_os(&directory) };
        let arming = kind.adapter().arm(argv, &setup);
        for (name, contents) in arming.files {
            let path = directory.join(name);
            if !std::fs::read_to_string(&path).is_ok_and(|existing| existing == contents) {
                path.parent().map_or(Ok(()), make_private_dir)?;
                replace_file(&path, contents.as_bytes())?;
            }
        }
        Ok(arming.argv)
    }

    fn see_out(&self, kind: Kind, job: Job) -> io::Result<Ending> {
        let (exit, told_to_end) = job.wait(&self.signals)?;
        // A much newer server may have written what we cannot read. The exit alone must then do.
        let known = self.journal.replay().ok().and_then(|pane| pane.agent);
        let ending = ending::judge(&known.unwrap_or_else(|| Agent::new(kind)), exit, told_to_end);
        let quit = matches!(ending, Ending::Certain(Hold { kind: HoldKind::Quit, .. }));
        self.journal.append(&Record::AgentExited { exit, quit })?;
        Ok(ending)
    }
}

/// The user's command as it is. If it resumes a conversation by id, the pane carries that one.
fn first_plan(pane: &Pane, argv: &[String]) -> Plan {
    let agent = pane.launch.agent();
    let conversation = agent.and_then(|kind| {
        let invocation = kind.adapter().read(argv);
        let id = invocation.resumes().filter(|id| kind.adapter().is_conversation_id(id))?;
        Some(Conversation::new(kind, id, Origin::Launch, &pane.launch))
    });
    Plan { command: Command { argv: argv.to_vec(), ..Command::default() }, agent, conversation }
}
