//! Typing, with a given clock.

mod absence;
mod attachments;
mod crashes;
mod held_keys;
mod interrupt;
mod limits;
mod ready;
mod submit;

use std::time::{Duration, Instant};

use rekindle_agents::composer::{Draft, Extent, FileSigns, InputBox, Mode};
use rekindle_model::typing::*;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

fn at_rest() -> Story {
    let mut story = Story::new("claude");
    story.start(A, "startup").play("idle");
    story
}

fn draft(text: &str) -> InputBox {
    let (text, extent) = match text.strip_prefix('…') {
        Some(end) => (end, Extent::Part),
        None => (text, if text.starts_with('[') { Extent::Label } else { Extent::Whole }),
    };
    InputBox::Draft(Draft { text: text.to_owned(), extent })
}

fn mode(hides_turn: bool) -> InputBox {
    InputBox::Mode(Mode { name: "shell".into(), hides_turn, ..Mode::default() })
}

fn look(input: InputBox, drawn: Instant) -> Look {
    Look {
        input,
        files: FileSigns::default(),
        shows_work: false,
        shows_fading_state: false,
        has_loaded: true,
        is_ending_loading: false,
        can_show_idle: false,
        needs_hooks: false,
        wants_focus_events: false,
        can_shelve: true,
        suggests_shelving: false,
        enter_delay: Duration::ZERO,
        drawn,
    }
}

/// A typist, whose pane and screen change only when a test changes them.
struct Desk {
    story: Story,
    typist: Typist,
    look: Look,
    /// The screen is drawn twice a second.
    has_clock: bool,
    /// `None` while it cannot be read.
    transcript: Option<Vec<Said>>,
    start: Instant,
    now: Instant,
}

impl Desk {
    fn new(story: Story) -> Self {
        let now = Instant::now();
        let (typist, look) = (Typist::default(), look(InputBox::Empty, now));
        Self { story, typist, look, has_clock: false, transcript: None, start: now, now }
    }

    fn caller(&self, text: &str, timeout: Option<u32>) -> Prompt {
        let sender =
            Sender::Caller { asked: self.now, deadline: timeout.map(|it| self.now + it * SECOND) };
        Prompt::new(text.to_owned(), text.to_owned(), sender)
    }

    fn ask(&mut self, text: &str) -> &mut Self {
        self.send(self.caller(text, None))
    }

    fn queue(&mut self, text: &str) -> &mut Self {
        self.send(Prompt::new(text.to_owned(), text.to_owned(), Sender::Queue))
    }

    /// Times are told from the last prompt.
    fn send(&mut self, prompt: Prompt) -> &mut Self {
        self.start = self.now;
        self.typist.step(Event::Asked(prompt.into()), self.now);
        self
    }

    fn show(&mut self, input: InputBox) -> &mut Self {
        (self.look.input, self.look.drawn) = (input, self.now);
        self
    }

    fn play(&mut self, steps: &str) -> &mut Self {
        self.story.play(steps);
        self
    }

    /// Lets time pass until the typist types or finishes something, and tells what and when.
    fn next(&mut self) -> String {
        loop {
            let pane = &self.story.pane;
            let look = Some(&self.look).filter(|_| self.typist.wants_screen(pane, self.now));
            let mut actions = self.typist.step(Event::Observed(pane, look), self.now);
            if let [Action::ReadTranscript(_)] = actions[..] {
                actions = self.typist.step(Event::Read(self.transcript.clone()), self.now);
            }
            let told = Vec::from_iter(actions.iter().filter_map(|action| match action {
                Action::Type(input) => Some(format!("{input:?}")),
                Action::KeepDraft(text) => Some(format!("keep {text}")),
                Action::Finish(prompt, Ok(given)) => {
                    Some(format!("{}: turn {:?}", prompt.key, given.turn))
                }
                Action::Finish(prompt, Err(failure)) => {
                    Some(format!("{}: {failure:?}", prompt.key))
                }
                Action::NoteLaunchPrompt => {
                    self.story.apply(Record::LaunchPromptTyped);
                    None
                }
                Action::Wake => Some("wake".to_owned()),
                Action::NoteLimitedTurn => {
                    self.story.apply(Record::QueuedTurnLimited);
                    None
                }
                Action::Store(..) | Action::Await(..) | Action::ReadTranscript(_) => None,
            }));
            if !told.is_empty() {
                let time = (self.now - self.start).as_secs_f32();
                return format!("{time} s: {}", told.join(", ").replace('"', ""));
            }
            let Some(wake) = self.typist.wake() else { return "waits".to_owned() };
            self.now = if self.has_clock { wake.min(self.now + SECOND / 2) } else { wake };
            self.look.drawn = if self.has_clock { self.now } else { self.look.drawn };
        }
    }

    /// Gives the prompt, up to the start of its turn.
    fn submit(&mut self, text: &str) -> &mut Self {
        assert!(self.ask(text).next().contains("Paste") && self.next().contains("Enter"));
        assert!(self.play("working UserPromptSubmit").next().contains("turn Some"));
        self
    }
}
