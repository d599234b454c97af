//! What is typed to an agent that sleeps or is waking, until it can be given to that agent.
//!
//! The keys are typed as a person would have: once the agent is ready, and each after it has drawn
//! the last. If anything else comes first, such as a dialog or a failure, the keyboard is the user's
//! again. What they had typed then becomes a draft, which no Enter of theirs submits.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rekindle_agents::composer::InputBox;
use rekindle_terminal::Modes;
use rekindle_terminal::input::{self, Input, Key, Reader};

use crate::Pane;
use crate::typing::{Look, Readiness, Ready};

/// A hook raises no event in the keeper, so the pane is looked at this often while its agent starts.
const RECHECK: Duration = Duration::from_millis(40);
/// The same, while a dialog or a turn has come before the keys.
const SLOW_RECHECK: Duration = Duration::from_secs(1);
/// An agent that is not ready by now may be at a dialog that nothing has recognised.
const LONGEST_START: Duration = Duration::from_secs(60);
/// Agents take an Enter that follows other keys sooner than this for a part of a paste.
const BEFORE_ENTER: Duration = Duration::from_millis(300);
const BETWEEN_KEYS: Duration = Duration::from_millis(20);
/// A key may change nothing on the screen, so no redraw is awaited for longer.
const SLOWEST_REDRAW: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyStep {
    /// Until this time, or else until an agent is launched.
    Wait(Option<Instant>),
    Type(Vec<u8>),
    /// The agent has them all.
    Over,
}

#[derive(Debug)]
pub struct HeldKeys {
    reader: Reader,
    inputs: VecDeque<Input>,
    /// How much memory has been taken up by what was added, and when the last was.
    added: (usize, Instant),
    since: Instant,
    /// The conversation that they were typed for, if it had begun.
    conversation: Option<String>,
    readiness: Readiness,
    last_typed: Option<Instant>,
    was_overtaken: bool,
}

impl HeldKeys {
    pub fn new(pane: &Pane, now: Instant) -> Self {
        let conversation = pane.agent.as_ref().and_then(|agent| agent.conversation());
        Self {
            reader: Reader::default(),
            inputs: VecDeque::new(),
            added: (0, now),
            since: now,
            conversation: conversation.filter(|it| it.has_past).map(|it| it.id.clone()),
            readiness: Readiness::default(),
            last_typed: None,
            was_overtaken: false,
        }
    }

    /// For what an earlier keeper had held when it was ended, as [`Self::into_draft`] gave it.
    pub fn left_over(draft: String, pane: &Pane, now: Instant) -> Self {
        let (added, inputs) = ((draft.len(), now), [Input::Paste(draft.into())].into());
        Self { inputs, added, was_overtaken: true, ..Self::new(pane, now) }
    }

    pub fn into_draft(mut self) -> String {
        as_draft(self.inputs.into_iter().chain(self.reader.flush()))
    }

    /// Whether these bytes are more than a terminal's reports of its focus, its mouse or itself.
    pub fn are_keys(bytes: &[u8]) -> bool {
        let mut reader = Reader::default();
        reader.feed(bytes).iter().any(is_typed) || reader.patience().is_some()
    }

    /// If not, new keys go to whatever the pane shows.
    pub fn takes_more(&self) -> bool {
        !self.was_overtaken
    }

    pub fn add(&mut self, bytes: &[u8], now: Instant) {
        let before = self.inputs.len();
        self.inputs.extend(self.reader.feed(bytes).into_iter().filter(is_typed));
        let weight = bytes.len() + (self.inputs.len() - before) * 2 * size_of::<Input>();
        self.added = (self.added.0 + weight, now);
    }

    pub fn weight(&self) -> usize {
        self.added.0
    }

    /// Nothing has been typed: something else than a key has woken the agent.
    pub fn is_unused(&self) -> bool {
        self.added.0 == 0
    }

    /// `look` is `None` while no agent runs.
    pub fn step(
        &mut self,
        pane: &Pane,
        look: Option<&Look>,
        modes: Modes,
        now: Instant,
    ) -> KeyStep {
        let is_asked = !pane.status.possible_decisions().is_empty();
        let has_menu = look.is_some_and(|it| matches!(it.input, InputBox::Menu(_)));
        let is_obstructed = is_asked || pane.needs_resume();
        if let (Some(typed), Some(look), false) = (self.last_typed, look, is_obstructed) {
            return self.type_next(typed, look, modes, now);
        }
        let is_late = self.last_typed.take().is_some() || now >= self.since + LONGEST_START;
        self.was_overtaken |= is_obstructed || is_late || pane.status.is_in_hooked_turn();
        let recheck = now + if self.was_overtaken { SLOW_RECHECK } else { RECHECK };
        match self.readiness.check(pane, look, now) {
            ready if self.is_unused() && (self.was_overtaken || ready == Ready::Yes) => {
                KeyStep::Over
            }
            Ready::NeedsFocus => KeyStep::Type(input::FOCUS_GAINED.into()),
            Ready::NotBefore(time) => KeyStep::Wait(Some(time.min(now + RECHECK))),
            Ready::No => KeyStep::Wait((look.is_some() || !self.was_overtaken).then_some(recheck)),
            Ready::Yes if has_menu => {
                self.was_overtaken = true;
                KeyStep::Wait(Some(now + SLOW_RECHECK))
            }
            Ready::Yes => self.begin(pane, modes, now),
        }
    }

    fn begin(&mut self, pane: &Pane, modes: Modes, now: Instant) -> KeyStep {
        let meant = self.conversation.as_deref();
        self.was_overtaken |= meant.is_some_and(|id| pane.conversation_id() != Some(id));
        if self.was_overtaken {
            self.inputs.extend(self.reader.flush());
            let draft = as_draft(self.inputs.drain(..));
            self.inputs.extend((!draft.is_empty()).then(|| Input::Paste(draft.into())));
        }
        self.last_typed = Some(now);
        self.next_piece(modes).map_or(KeyStep::Wait(Some(now)), KeyStep::Type)
    }

    fn type_next(&mut self, typed: Instant, look: &Look, modes: Modes, now: Instant) -> KeyStep {
        let is_enter = self.inputs.front().and_then(key_of).is_some_and(is_enter);
        let pause = if is_enter { look.enter_delay.max(BEFORE_ENTER) } else { BETWEEN_KEYS };
        let due = match look.drawn > typed {
            true => (look.drawn + pause).min(typed + pause + BEFORE_ENTER),
            false => typed + SLOWEST_REDRAW,
        };
        let rest_due = self.reader.patience().map(|patience| self.added.1 + patience);
        if let Some(due) = [Some(due), rest_due].into_iter().flatten().max().filter(|it| now < *it)
        {
            return KeyStep::Wait(Some(due.min(now + RECHECK)));
        }
        self.inputs.extend(self.reader.flush());
        self.last_typed = Some(now);
        self.next_piece(modes).map_or(KeyStep::Over, KeyStep::Type)
    }

    /// A run of characters, or else one key or paste.
    fn next_piece(&mut self, modes: Modes) -> Option<Vec<u8>> {
        let is_character = |it: &&Input| key_of(it).and_then(Key::text).is_some();
        let count = self.inputs.iter().take_while(is_character).count().max(1);
        let encode = |input| match input {
            Input::Key(stroke) => stroke.encode(modes),
            Input::Paste(bytes) => input::relay_paste(&bytes, modes),
            _ => Vec::new(),
        };
        self.inputs.front()?;
        Some(self.inputs.drain(..count).flat_map(encode).collect())
    }
}

fn is_typed(input: &Input) -> bool {
    key_of(input).is_some() || matches!(input, Input::Paste(_))
}

fn key_of(input: &Input) -> Option<Key> {
    if let Input::Key(stroke) = input { stroke.key } else { None }
}

fn is_enter(key: Key) -> bool {
    key.to_string() == "Enter"
}

/// The text that these keys would have left in an input box that submits nothing.
fn as_draft(inputs: impl Iterator<Item = Input>) -> String {
    let mut text = String::new();
    for input in inputs {
        match (key_of(&input), input) {
            (_, Input::Paste(bytes)) => text += &String::from_utf8_lossy(&bytes),
            (Some(key), _) if is_enter(key) => text.push('\n'),
            (Some(key), _) if key.to_string() == "Backspace" => _ = text.pop(),
            (key, _) => text.extend(key.and_then(Key::text)),
        }
    }
    input::paste(text.trim(), Modes::default())
}
