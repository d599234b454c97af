//! The launcher: the parent of every agent, and the first process of every restored pane.
//!
//! It carries out the steps of a [`LaunchLoop`]. All that it knows comes from the journal, so it
//! needs no server.

mod attempt;
mod chain;
mod checks;
mod describe;
mod guest;
mod job;
pub mod moved;
mod order;
mod prompt;
mod refusal;
mod shim;
mod sleep;
mod start;
mod worktree;

use std::io;
use std::time::{Duration, Instant};

use rekindle_agents::secret::{Secrets, Words};
use rekindle_model::plan::Wish;
use rekindle_model::relaunch::{Event, LaunchLoop, Step};
use rekindle_model::{Hold, PaneId, Record, ending};
use rekindle_os::Signals;
use rekindle_protocol::view::Topic;

pub(crate) use self::chain::called_for_no_session;
pub use self::checks::{home, look_up, prepare, spawn_failed};
pub(crate) use self::describe::describe_agent;
pub use self::describe::{Described, Unlaunchable, describe, find_executable};
pub use self::order::Order;
use self::prompt::Prompt;
pub(crate) use self::prompt::is_offer;
pub(crate) use self::refusal::NOTE as NEXT_TRY;
pub use self::shim::shim;
use crate::identify::agent_at;
use crate::store::{Journal, StateDir};

/// Returns when the user ends the pane, or with an error when a shutdown does.
pub fn run(order: Order) -> io::Result<()> {
    let (state, pane) =
        StateDir::own_pane().ok_or_else(|| io::Error::other("the launcher runs only in a pane"))?;
    let (journal, signals) = (state.pane(pane).journal(), Signals::for_parent()?);
    let at_start = journal.replay()?;
    let (own_argv, secrets, wish) = match order {
        Order::Start(argv) => {
            let agent = agent_at(&at_start.launch.executable, &state.agents());
            let (words, secrets) = argv.with_stand_ins(agent.as_ref());
            (Some(words), secrets, Wish::Restore)
        }
        Order::Follow(wish) => (None, Secrets::default(), wish),
    };
    let mut machine = LaunchLoop::new(&at_start, wish);
    let is_first = own_argv.is_some();
    let mut launcher = Launcher { state, pane, journal, signals, own_argv, secrets, is_first };
    loop {
        let event = match machine.step() {
            Step::Launch(wish) => launcher.attempt(wish)?,
            Step::Pause { crash, delay } => launcher.pause(&machine, crash, *delay),
            Step::Offer { hold, is_certain, .. } => launcher.offer(&machine, hold, *is_certain)?,
            Step::Sleep => launcher.sleep()?,
            Step::EndPane => return Ok(()),
            Step::ShutDown => {
                launcher.journal.append(&Record::Shutdown)?;
                return Err(io::ErrorKind::Interrupted.into());
            }
        };
        machine.advance(event);
    }
}

struct Launcher {
    state: StateDir,
    pane: PaneId,
    journal: Journal,
    signals: Signals,
    /// The user's own command. Plans and messages see only the words that stand for its secrets.
    own_argv: Option<Words>,
    secrets: Secrets,
    /// The user's own command has yet to run as it was given.
    is_first: bool,
}

impl Launcher {
    fn pause(&self, machine: &LaunchLoop, crash: &Hold, delay: Duration) -> Event {
        let deadline = Instant::now() + delay;
        let why = format!("{}; restarting in {:.0} s", crash.reason, delay.as_secs_f32());
        let prompt = Prompt::show(&why, machine.choices(), &self.signals);
        let note = format!("crashed; restarting in {} ms", delay.as_millis());
        self.state.trace(Topic::Restore, Some(self.pane), note);
        _ = self.journal.append(&Record::Preparing { why });
        prompt.answer(Some(deadline))
    }

    /// The keys are offered at once, but the hold is recorded only when no shutdown can overtake it.
    fn offer(&self, machine: &LaunchLoop, hold: &Hold, is_certain: bool) -> io::Result<Event> {
        let prompt = Prompt::show(&hold.with_command(), machine.choices(), &self.signals);
        let early = match is_certain {
            true => Event::TimeUp,
            false => prompt.answer(Some(Instant::now() + ending::GRACE)),
        };
        if early != Event::ToldToEnd {
            checks::trace_hold(&self.state, self.pane, hold);
            self.journal.append(&Record::Held { hold: hold.clone() })?;
        }
        Ok(if early == Event::TimeUp { prompt.answer(None) } else { early })
    }
}
