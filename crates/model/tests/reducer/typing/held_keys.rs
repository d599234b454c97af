//! Prompts and keys for an agent that sleeps.

use rekindle_model::sleep::{HeldKeys, KeyStep, WhyAwake};
use rekindle_terminal::{Modes, Switches};

use super::*;

/// A keeper's held keys, and an agent that redraws as soon as it is typed to.
struct Bedside {
    story: Story,
    keys: HeldKeys,
    look: Look,
    start: Instant,
    now: Instant,
}

impl Bedside {
    fn after(typed: &str) -> Self {
        let (mut story, now) = (Story::after_a_turn(), Instant::now());
        let mut keys = HeldKeys::new(&story.sleeps().apply(Record::Woken).pane, now);
        keys.add(typed.as_bytes(), now);
        Self { story, keys, look: look(InputBox::Empty, now), start: now, now }
    }

    /// What is typed within so many seconds, each piece after its time in milliseconds.
    fn within(&mut self, seconds: u32) -> String {
        let modes = Modes { switches: Switches::BRACKETED_PASTE, ..Modes::default() };
        let (end, mut told) = (self.now + seconds * SECOND, Vec::new());
        self.start = self.now;
        while self.now < end {
            match self.keys.step(&self.story.pane, Some(&self.look), modes, self.now) {
                KeyStep::Wait(until) => self.now = until.unwrap_or(end),
                KeyStep::Type(bytes) => {
                    let time = (self.now - self.start).as_millis();
                    told.push(format!("{time} {}", bytes.escape_ascii()));
                    self.now += SECOND / 100;
                    self.look.drawn = self.now;
                }
                KeyStep::Over => return told.join(", ") + ", over",
            }
        }
        told.join(", ")
    }
}

#[test]
fn a_prompt_wakes_the_agent_and_follows_the_keys_that_were_typed_before_it() {
    let mut desk = Desk::new(Story::after_a_turn());
    desk.story.sleeps();
    assert_eq!(desk.ask("hi").next(), "0 s: wake");
    desk.story.apply(Record::Woken).apply(Record::HoldsKeys { holds: true });
    assert_eq!(desk.next(), "waits");
    desk.story.comes_back();
    assert_eq!(desk.next(), "waits");
    desk.story.apply(Record::HoldsKeys { holds: false });
    assert_eq!(desk.next(), "0 s: Paste(hi)");
}

#[test]
fn keys_wait_for_the_agent_and_enter_comes_apart_from_its_text() {
    let mut bedside = Bedside::after("\x1b[Ifix itt\x7f\x1b[<0;1;1M\x1b[200~a\rb\x1b[201~\r");
    assert_eq!(bedside.within(30), "");
    bedside.story.comes_back();
    assert_eq!(bedside.within(5), r"0 fix itt, 30 \x7f, 60 \x1b[200~a\rb\x1b[201~, 370 \r, over");
}

#[test]
fn after_a_dialog_or_in_another_conversation_they_become_a_draft() {
    let draft = r"0 \x1b[200~yes\nno\x1b[201~, over";
    let mut asked = Bedside::after("yes\rnot\x7f\r");
    asked.story.comes_back().play("blocked");
    assert_eq!((&*asked.within(5), asked.keys.takes_more()), ("", false));
    asked.story.play("idle");
    assert_eq!(asked.within(5), draft);

    let mut moved = Bedside::after("yes\rnot\x7f\r");
    moved.story.comes_back().hook("SessionEnd", A, json!({ "reason": "clear" })).start(B, "clear");
    assert_eq!(moved.within(5), draft);
}

#[test]
fn the_keyboard_is_the_users_again_when_the_agent_fails_or_is_never_ready() {
    let mut failed = Bedside::after("x");
    failed.story.apply(Record::Held { hold: Hold::failed("it is gone") });
    assert_eq!((&*failed.within(1), failed.keys.takes_more()), ("", false));

    let mut stuck = Bedside::after("x");
    assert_eq!((&*stuck.within(59), stuck.keys.takes_more()), ("", true));
    assert_eq!((&*stuck.within(2), stuck.keys.takes_more()), ("", false));
}

#[test]
fn a_wake_with_no_key_holds_input_only_until_the_agent_is_ready() {
    let mut bedside = Bedside::after("");
    assert_eq!((&*bedside.within(5), bedside.keys.takes_more()), ("", true));
    bedside.story.comes_back();
    assert_eq!(bedside.within(1), ", over");
}

#[test]
fn keys_that_a_turn_has_overtaken_are_looked_at_again_with_no_new_output() {
    let mut bedside = Bedside::after("x");
    bedside.story.comes_back().play("working UserPromptSubmit");
    let (pane, now) = (&bedside.story.pane, bedside.now);
    let step = bedside.keys.step(pane, Some(&bedside.look), Modes::default(), now);
    assert_eq!((step, bedside.keys.takes_more()), (KeyStep::Wait(Some(now + SECOND)), false));
}

#[test]
fn a_terminals_reports_are_no_keys() {
    let are_keys = |text: &str| HeldKeys::are_keys(text.as_bytes());
    assert!(!["\x1b[I", "\x1b[O", "\x1b[<64;5;1M", ""].into_iter().any(are_keys));
    assert!(["a", "\r", "\x1b", "\x1b[A", "\x1b[200~half a paste"].into_iter().all(are_keys));
}

#[test]
fn a_box_that_cannot_be_read_holds_a_draft_if_a_key_came_after_the_last_enter() {
    let why = |input, has_keys| WhyAwake::of_screen(&look(input, Instant::now()), has_keys);
    assert_eq!(why(InputBox::Empty, true), None);
    assert_eq!(why(draft("half"), false), Some(WhyAwake::Draft));
    assert_eq!(
        [why(InputBox::Unknown, true), why(InputBox::Hidden, false)],
        [Some(WhyAwake::Draft), None]
    );
}
