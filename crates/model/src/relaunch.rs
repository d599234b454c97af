//! The launch loop: what follows each ending, refusal and key. The launcher only carries it out.

use std::time::Duration;

use crate::ending::Ending;
use crate::plan::Wish;
use crate::{Exit, Hold, HoldKind, Pane, Progress};

/// The first is as long as it can be, for a shutdown to show itself, within a second's downtime.
const DELAYS: [Duration; MOST_QUICK_FAILURES] =
    [Duration::from_millis(650), Duration::from_secs(2), Duration::from_secs(5)];
const MOST_QUICK_FAILURES: usize = 3;
/// A run that is shorter, and finishes no turn, is a quick failure.
const QUICK: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Launch(Wish),
    /// Launches when the time is up.
    Pause {
        crash: Hold,
        delay: Duration,
    },
    /// Waits for a key. If the hold is only likely, a shutdown may yet overtake it.
    Offer {
        hold: Hold,
        is_certain: bool,
        on_enter: Wish,
    },
    /// Waits until the keeper says that the agent is wanted again.
    Sleep,
    EndPane,
    ShutDown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The launch never got as far as the program.
    NotStarted(Ending),
    /// The agent would not take what was added to its launch, and there is another way to try.
    Refused,
    Ended(Run),
    /// The agent was ended for its sleep.
    FellAsleep,
    Woken,
    Pressed(Key),
    TimeUp,
    ToldToEnd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub exit: Exit,
    pub ending: Ending,
    pub lasted: Duration,
    pub progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Enter,
    Fresh,
    Stop,
    EndOfInput,
}

pub struct LaunchLoop {
    step: Step,
    restarts: bool,
    has_agent: bool,
    /// Since the last run that went well, or the last key.
    streak: Option<Streak>,
}

struct Streak {
    last_crash: Hold,
    restarts: usize,
    quick_failures: usize,
}

impl LaunchLoop {
    pub fn new(pane: &Pane, wish: Wish) -> Self {
        let (restarts, has_agent) = (pane.restarts, pane.shown_agent().is_some());
        // A shell comes back at once, and its guest's launcher sleeps in it.
        let sleeps = pane.sleep.is_some() && wish.is_unasked() && !pane.is_shell();
        let step = if sleeps { Step::Sleep } else { Step::Launch(wish) };
        Self { step, restarts, has_agent, streak: None }
    }

    pub fn step(&self) -> &Step {
        &self.step
    }

    /// The keys that do something now, and what.
    pub fn choices(&self) -> Vec<(Key, &'static str)> {
        let Step::Offer { hold, on_enter, .. } = &self.step else {
            return vec![(Key::Enter, "now"), (Key::Stop, "stop")];
        };
        let enter = match hold.kind {
            _ if hold.leaves_only_fresh() => "start fresh",
            HoldKind::Failed => "try again",
            _ if !self.has_agent => "run again",
            HoldKind::Quit => "relaunch fresh",
            _ if *on_enter == Wish::Fresh => "try again",
            HoldKind::Ask | HoldKind::Unsure | HoldKind::Crash => "resume",
        };
        let fresh = (*on_enter != Wish::Fresh).then_some((Key::Fresh, "start fresh"));
        let end = (Key::EndOfInput, "end the pane");
        [(Key::Enter, enter)].into_iter().chain(fresh).chain([end]).collect()
    }

    pub fn advance(&mut self, event: Event) {
        self.step = match (self.step.clone(), event) {
            (_, Event::ToldToEnd) => Step::ShutDown,
            (Step::Launch(wish), Event::NotStarted(ending)) => self.not_started(wish, ending),
            (again @ Step::Launch(_), Event::Refused) => again,
            (Step::Launch(_), Event::Ended(run)) => self.ended(run),
            (Step::Launch(_), Event::FellAsleep) => {
                self.streak = None;
                Step::Sleep
            }
            (Step::Sleep, Event::Woken) => Step::Launch(Wish::Restore),
            // Nobody has asked, so only what is certain may run.
            (Step::Pause { .. }, Event::TimeUp | Event::Pressed(Key::Enter)) => {
                Step::Launch(Wish::Restore)
            }
            (Step::Pause { crash, .. }, Event::Pressed(Key::Stop)) => {
                self.offer(Ending::Certain(crash), Wish::Resume(None))
            }
            (Step::Offer { on_enter, .. }, Event::Pressed(Key::Enter)) => Step::Launch(on_enter),
            (Step::Offer { .. }, Event::Pressed(Key::Fresh)) => Step::Launch(Wish::Fresh),
            (Step::Offer { .. }, Event::Pressed(Key::EndOfInput)) => Step::EndPane,
            (step, _) => step,
        };
    }

    fn ended(&mut self, Run { exit, ending, lasted, progress }: Run) -> Step {
        // An agent that was told not to trust its folder would only ask again.
        let was_turned_down = progress == Progress::Asked && matches!(exit, Exit::Code(_));
        match ending {
            Ending::Likely(crash @ Hold { kind: HoldKind::Crash, .. })
                if self.restarts && !was_turned_down =>
            {
                self.crashed(crash, lasted < QUICK && progress != Progress::Finished)
            }
            ending => self.offer(ending, Wish::Resume(None)),
        }
    }

    fn crashed(&mut self, crash: Hold, is_quick: bool) -> Step {
        let before = self.streak.take().filter(|_| is_quick);
        let (restarts, earlier) = before.map_or((0, 0), |it| (it.restarts, it.quick_failures));
        let quick_failures = earlier + usize::from(is_quick);
        match DELAYS.get(restarts).filter(|_| quick_failures < MOST_QUICK_FAILURES) {
            Some(&delay) => {
                let (last_crash, restarts) = (crash.clone(), restarts + 1);
                self.streak = Some(Streak { last_crash, restarts, quick_failures });
                Step::Pause { crash, delay }
            }
            None => {
                let reason = format!("after {quick_failures} quick failures, {}", crash.reason);
                self.offer(Ending::Likely(Hold { reason, ..crash }), Wish::Resume(None))
            }
        }
    }

    fn not_started(&mut self, wish: Wish, ending: Ending) -> Step {
        let (Some(streak), Ending::Certain(refusal)) = (&self.streak, &ending) else {
            // Trying again means what the user asked for, and nothing else.
            return self.offer(ending, if wish.is_unasked() { Wish::Resume(None) } else { wish });
        };
        let crash = streak.last_crash.clone();
        // An upgrade takes the executable away for a moment.
        if refusal.kind == HoldKind::Failed
            && let pause @ Step::Pause { .. } = self.crashed(crash.clone(), true)
        {
            return pause;
        }
        let reason = format!("not restarted, because {}; {}", refusal.reason, crash.reason);
        self.offer(
            Ending::Certain(Hold {
                reason,
                lack: refusal.lack,
                remedy: refusal.remedy.clone(),
                ..crash
            }),
            Wish::Resume(None),
        )
    }

    fn offer(&mut self, ending: Ending, again: Wish) -> Step {
        self.streak = None;
        let (hold, is_certain) = match ending {
            Ending::Shutdown => return Step::ShutDown,
            Ending::Certain(hold) => (hold, true),
            Ending::Likely(hold) => (hold, false),
        };
        let is_over = hold.kind == HoldKind::Quit || hold.leaves_only_fresh() || !self.has_agent;
        Step::Offer { hold, is_certain, on_enter: if is_over { Wish::Fresh } else { again } }
    }
}
