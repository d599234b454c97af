//! What the server does about a pane unasked: it brings the pane back when its keeper has gone, and
//! lifts a hold once what the pane lacks has turned up. The pane's owner only carries it out.

use std::time::{Duration, Instant};

use crate::{Hold, Lack, Pane, Phase, ProcessId, Record, ending};

/// How long to wait before something that could not be written is tried again.
pub const RETRY: Duration = Duration::from_secs(2);
/// A keeper that ends sooner than this has failed quickly. After so many in a row, the pane is left
/// to its user.
const QUICK: Duration = Duration::from_secs(5);
const MOST_QUICK_FAULTS: u32 = 5;
/// No event tells of a disk that is mounted or a keyring that is unlocked, so the pane looks again,
/// ever less often.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// A pane that is held again after each lift is left to its user after so many.
const MOST_LIFTS: u32 = 3;
/// How long an agent may report `idle` before it takes up the prompt that it was launched with.
const LAUNCH_PROMPT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Until the pane changes or its keeper ends, or until this time.
    Wait(Option<Instant>),
    Record(Box<Record>),
    /// Starts a new keeper, whose launcher brings the pane back.
    Restore,
    /// Looks for where the missing executable or directory is now, to tell the user.
    Locate(Lack),
    /// Starts the pane, if what it lacks is there now.
    Lift,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    KeeperEnded(ProcessId),
    /// The pane was ended on purpose, and is to come back as after a shutdown.
    BringBack,
    /// The last step could not be carried out.
    Failed,
    Lifted,
    /// The server is stopping, and must start nothing more.
    Halt,
}

#[derive(Debug, Default)]
pub struct Supervisor {
    mode: Mode,
    keeper: Option<Keeper>,
    quick_faults: u32,
    paused_until: Option<Instant>,
    search: Option<Search>,
    /// Since when the agent has been idle with its launch prompt still due.
    idle_since: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    /// A keeper that ends while the pane's program runs has failed, and is replaced.
    #[default]
    Watching,
    /// Once no keeper runs, the pane comes back unless its program had exited by itself.
    Returning,
    Halted,
}

#[derive(Debug)]
struct Keeper {
    process: ProcessId,
    since: Instant,
    has_ended: bool,
}

#[derive(Debug)]
struct Search {
    lack: Option<Lack>,
    since: Instant,
    next_look: Instant,
    lifts: u32,
}

impl Supervisor {
    /// For a pane that an earlier server left. Its keeper is adopted if that still runs, and is not
    /// on its way out of a shutdown.
    pub fn taking_over(pane: &Pane, is_keeper_alive: bool, now: Instant) -> Self {
        let keeper = |process| Keeper { process, since: now, has_ended: !is_keeper_alive };
        let is_adopted = is_keeper_alive && pane.phase != Phase::Stopped;
        let mode = if is_adopted { Mode::Watching } else { Mode::Returning };
        Self { mode, keeper: pane.processes.keeper.clone().map(keeper), ..Self::default() }
    }

    pub fn tell(&mut self, event: Event, now: Instant) {
        match event {
            Event::KeeperEnded(process) => {
                let keeper = self.keeper.iter_mut().filter(|it| it.process == process);
                keeper.for_each(|it| it.has_ended = true);
            }
            Event::BringBack if self.mode == Mode::Halted => {}
            Event::BringBack => (self.mode, self.quick_faults) = (Mode::Returning, 0),
            Event::Failed => self.paused_until = Some(now + RETRY),
            Event::Lifted => self.search.iter_mut().for_each(|search| search.lifts += 1),
            Event::Halt => self.mode = Mode::Halted,
        }
    }

    pub fn is_halted(&self) -> bool {
        self.mode == Mode::Halted
    }

    /// The keeper whose exit the owner must report to [`Self::tell`].
    pub fn watched(&self) -> Option<&ProcessId> {
        let is_active = !self.is_halted() && self.paused_until.is_none();
        self.keeper.as_ref().filter(|it| !it.has_ended && is_active).map(|it| &it.process)
    }

    pub fn step(&mut self, pane: &Pane, now: Instant) -> Step {
        let last = self.keeper.take_if(|it| Some(&it.process) != pane.processes.keeper.as_ref());
        if let (None, Some(process)) = (&self.keeper, pane.processes.keeper.clone()) {
            self.keeper = Some(Keeper { process, since: now, has_ended: false });
            // A user's resume has overtaken whatever was planned.
            self.paused_until = None;
            self.mode = if self.is_halted() { Mode::Halted } else { Mode::Watching };
        }
        let has_failed = self.mode == Mode::Watching && is_cut_off(pane);
        if let Some(failed) = last.filter(|it| it.has_ended && has_failed) {
            let is_quick = now.duration_since(failed.since) < QUICK;
            self.quick_faults = if is_quick { self.quick_faults + 1 } else { 0 };
            // If the machine is going down, the server is next, and must not start anything.
            self.paused_until =
                (self.quick_faults < MOST_QUICK_FAULTS).then(|| now + ending::GRACE);
        }

        let record = |record| Step::Record(Box::new(record));
        self.paused_until.take_if(|until| *until <= now);
        match (self.mode, &self.keeper) {
            (Mode::Halted, _) => Step::Wait(None),
            _ if self.paused_until.is_some() => Step::Wait(self.paused_until),
            (_, Some(keeper)) if keeper.has_ended => record(Record::KeeperGone),
            (Mode::Returning, Some(_)) if pane.phase == Phase::Stopped => record(Record::Restoring),
            (Mode::Returning, Some(_)) => Step::Wait(None),
            (Mode::Returning, None) if pane.returns_at_start() && !is_cut_off(pane) => {
                record(Record::Restoring)
            }
            (Mode::Watching, _) if is_cut_off(pane) && self.quick_faults >= MOST_QUICK_FAULTS => {
                record(Record::Held {
                    hold: Hold::failed("its keeper keeps dying; see server.log"),
                })
            }
            _ => {
                self.mode = Mode::Watching;
                if is_cut_off(pane) { Step::Restore } else { self.look_after(pane, now) }
            }
        }
    }

    /// For a pane that needs no new keeper.
    fn look_after(&mut self, pane: &Pane, now: Instant) -> Step {
        if let Some(lack) = pane.current_hold().and_then(|hold| hold.lack) {
            return self.look_for(lack, now);
        }
        // A pane that is coming up may be held again, so its search keeps its back-off until then.
        self.search.take_if(|_| !pane.is_coming_up());
        self.idle_since =
            pane.status.awaits_launch_prompt().then(|| self.idle_since.unwrap_or(now));
        match self.idle_since.map(|since| since + LAUNCH_PROMPT) {
            Some(deadline) if deadline <= now => Step::Record(Box::new(Record::LaunchPromptLate)),
            deadline => Step::Wait(deadline),
        }
    }

    fn look_for(&mut self, lack: Lack, now: Instant) -> Step {
        let search = Search { lack: None, since: now, next_look: now, lifts: 0 };
        let search = self.search.get_or_insert(search);
        let step = match search.lack.replace(lack) {
            last if last != Some(lack) => Step::Locate(lack),
            _ if search.lifts >= MOST_LIFTS => return Step::Wait(None),
            _ if now < search.next_look => return Step::Wait(Some(search.next_look)),
            _ => Step::Lift,
        };
        let pause = now.duration_since(search.since) / 4;
        search.next_look = now + pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        step
    }
}

fn is_cut_off(pane: &Pane) -> bool {
    pane.phase == Phase::Restoring && pane.processes.keeper.is_none()
}
