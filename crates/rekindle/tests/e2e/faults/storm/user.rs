//! One agent's user, who knows nothing of the faults.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use rekindle_testkit::{Fake, LogEntry};

use super::Storm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    New,
    Typed,
    Task,
}

pub(super) struct Seat {
    pub(super) start: Start,
    pub(super) pane: String,
    pub(super) fake: Fake,
    experience: Mutex<Experience>,
}

#[derive(Default)]
pub(super) struct Experience {
    turns: usize,
    pub(super) sleeps: usize,
    pub(super) woke_unasked: usize,
    /// Since the last turn.
    has_typed_exit: bool,
    /// Why the pane has waited for its user, other than after a quit.
    pub(super) holds: Vec<String>,
    /// The prompts that the queue has accepted, in order.
    pub(super) queued: Vec<String>,
}

impl Seat {
    pub(super) fn new(pane: &str, fake: Fake, start: Start) -> Self {
        Self { start, pane: pane.to_owned(), fake, experience: Mutex::default() }
    }

    pub(super) fn experience(&self) -> MutexGuard<'_, Experience> {
        self.experience.lock().unwrap()
    }

    pub(super) fn turns(&self) -> usize {
        self.experience().turns
    }

    pub(super) fn work(&self, storm: &Storm, mut rng: Rng) {
        let pane = &self.pane;
        for number in (0..).take_while(|_| !storm.is_over.load(Ordering::SeqCst)) {
            if self.start == Start::Typed && !self.has_agent(storm, &mut rng) {
                continue;
            }
            if rng.u8(..100) < 10 {
                let text = format!("@work {} {pane}-queued-{number}", rng.u64(..600));
                let is_taken =
                    storm.attempt(&format!("prompt {pane} '{text}' --queue")).status == 0;
                self.experience().queued.extend(is_taken.then_some(text));
            }
            let text = match rng.u8(..100) {
                ..4 => "/exit".to_owned(),
                4..16 => "/clear".to_owned(),
                16..36 => format!("@ask {pane}-{number}"),
                36.. => format!("@work {} {pane}-{number}", rng.u64(..600)),
            };
            self.experience().has_typed_exit |= text == "/exit";
            let status =
                storm.attempt(&format!("prompt {pane} '{text}' --wait --timeout 20")).status;
            if status == 0 && text.starts_with('@') {
                let mut experience = self.experience();
                (experience.turns, experience.has_typed_exit) = (experience.turns + 1, false);
                drop(experience);
                self.rest(storm, &mut rng);
            } else {
                self.see_to(storm, &mut rng);
            }
        }
    }

    /// Between turns, the agent may be put to sleep. Unless `wake` does, the next prompt wakes it.
    fn rest(&self, storm: &Storm, rng: &mut Rng) {
        let succeeds = |verb| storm.attempt(&format!("{verb} {}", self.pane)).status == 0;
        let sleeps = rng.u8(..100) < 25 && succeeds("sleep");
        self.experience().sleeps += usize::from(sleeps);
        sleep(Duration::from_millis(rng.u64(..1500)));
        if sleeps {
            // Only the faults have had the time to change it.
            let shown = storm.look(&format!("show {}", self.pane));
            let has_woken = shown.is_some_and(|it| it["agent"]["pid"].is_number());
            self.experience().woke_unasked += usize::from(has_woken);
            _ = rng.bool() && succeeds("wake");
        }
    }

    /// Types the agent's name if the shell has the pane.
    fn has_agent(&self, storm: &Storm, rng: &mut Rng) -> bool {
        let (pane, pause) = (&self.pane, Duration::from_millis(rng.u64(500..1500)));
        let Some(shown) = storm.look(&format!("show {pane}")) else { return false };
        if shown["agent"].is_object() || shown["process"] != "live" {
            return true;
        }
        if std::mem::take(&mut self.experience().has_typed_exit) {
            self.fake.note(&LogEntry::Left);
            sleep(pause);
            self.fake.note(&LogEntry::Recalled);
        }
        let name = self.fake.path.file_name().unwrap().display();
        storm.attempt(&format!("send {pane} '\x15{name}\r'"));
        storm.attempt(&format!("wait {pane} --until idle,resumable --timeout 10"));
        false
    }

    fn see_to(&self, storm: &Storm, rng: &mut Rng) {
        let (pane, pause) = (&self.pane, Duration::from_millis(rng.u64(..1500)));
        let Some(shown) = storm.look(&format!("show {pane}")) else { return };
        let why = shown["message"].as_str().unwrap_or_default();
        if shown["lifecycle"] == "blocked" {
            sleep(pause / 4);
            storm.attempt(&format!("answer {pane} allow"));
        } else if shown["process"] == "exited" {
            // Its shell was killed.
            storm.attempt(&format!("resume {pane}"));
        } else if shown["process"] != "resumable" || why.contains("stopped by a shutdown") {
            // A pane may see a shutdown before the server does. It must return with no help.
            sleep(pause / 4);
        } else if why.contains("quit") && self.experience().has_typed_exit {
            self.fake.note(&LogEntry::Left);
            sleep(2 * pause);
            self.fake.note(&LogEntry::Recalled);
            storm.attempt(&format!("resume {pane} --fresh"));
        } else {
            self.experience().holds.push(why.to_owned());
            storm.attempt(&format!("resume {pane}"));
        }
    }
}
