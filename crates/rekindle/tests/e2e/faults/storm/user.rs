//! One agent's user, who knows nothing of the faults.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use rekindle_testkit::{Deed, Fake};

use super::Storm;

pub(super) struct Seat {
    pub(super) pane: String,
    pub(super) fake: Fake,
    experience: Mutex<Experience>,
}

#[derive(Default)]
pub(super) struct Experience {
    turns: usize,
    /// Since the last turn.
    has_typed_exit: bool,
    /// Why the pane has waited for its user, other than after a quit.
    pub(super) holds: Vec<String>,
}

impl Seat {
    pub(super) fn new(pane: &str, fake: Fake) -> Self {
        Self { pane: pane.to_owned(), fake, experience: Mutex::default() }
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
                sleep(Duration::from_millis(rng.u64(..1500)));
            } else {
                self.see_to(storm, &mut rng);
            }
        }
    }

    fn see_to(&self, storm: &Storm, rng: &mut Rng) {
        let (pane, pause) = (&self.pane, Duration::from_millis(rng.u64(..1500)));
        let Some(shown) = storm.look(&format!("show {pane}")) else { return };
        let why = shown["message"].as_str().unwrap_or_default();
        if shown["lifecycle"] == "blocked" {
            sleep(pause / 4);
            storm.attempt(&format!("answer {pane} allow"));
        } else if shown["process"] != "resumable" || why.contains("stopped by a shutdown") {
            // A pane may see a shutdown before the server does. It must return with no help.
            sleep(pause / 4);
        } else if why.contains("quit") && self.experience().has_typed_exit {
            self.fake.note(&Deed::Left);
            sleep(2 * pause);
            self.fake.note(&Deed::Recalled);
            storm.attempt(&format!("resume {pane} --fresh"));
        } else {
            self.experience().holds.push(why.to_owned());
            storm.attempt(&format!("resume {pane}"));
        }
    }
}
