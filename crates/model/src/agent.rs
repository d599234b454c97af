//! Which conversation a pane holds. Identity comes from evidence, never from a guess.

use rekindle_agents::{HookPayload, Kind, Meaning, Start, resume};
use serde::{Deserialize, Serialize};

use crate::{Launch, ProcessId};

const MOST_EARLIER: usize = 50;
const MOST_ELSEWHERE: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// We started the agent with this id.
    Launch,
    Hook,
    /// The agent's process registered it, or holds it open.
    Process,
    /// `report-session` named it.
    Report,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub origin: Origin,
    /// The command that returns to it, before the launch's flags are added.
    pub resume: Vec<String>,
    pub transcript: Option<String>,
    /// Where the agent said that it takes place.
    pub directory: Option<String>,
    /// Something was said in it, so a missing transcript is a loss.
    pub has_past: bool,
}

impl Conversation {
    pub fn new(kind: Kind, id: &str, origin: Origin, launch: &Launch) -> Self {
        Self {
            id: id.to_owned(),
            origin,
            resume: resume::keep_executable(&launch.exact_argv(), &kind.adapter().resume_argv(id)),
            transcript: None,
            directory: None,
            has_past: matches!(origin, Origin::Launch | Origin::Report),
        }
    }
}

/// What is known of one launch. The next starts blank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Run {
    /// The conversation that we asked for, until the agent confirms it.
    expected: Option<String>,
    /// The agent, or someone on its behalf, has named the conversation.
    identified: bool,
    heard_hook: bool,
    /// The terminal's conversation was closed, so the next one to start is the terminal's.
    left: bool,
    /// It has been at work, so the user may have moved it to another conversation.
    used: bool,
    /// The conversation that the agent opened instead of the expected one.
    strayed_to: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    pub kind: Kind,
    pub process: Option<ProcessId>,
    pub conversation: Option<Conversation>,
    /// Oldest first.
    pub earlier: Vec<Conversation>,
    pub armed: bool,
    /// The user quit it. Nothing runs again until they ask.
    pub quit: bool,
    /// It took a turn in a conversation that nothing has named.
    pub has_unnamed_past: bool,
    /// Conversations that run in the background with this pane's hooks. They can outlast a launch.
    elsewhere: Vec<String>,
    run: Run,
}

/// Where a hook's event belongs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Placed {
    Here,
    /// Here, but the resume that we started was never confirmed.
    Instead(String),
    /// The agent opened the wrong conversation.
    Strayed,
    Elsewhere,
}

impl Agent {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            process: None,
            conversation: None,
            earlier: Vec::new(),
            armed: false,
            quit: false,
            has_unnamed_past: false,
            elsewhere: Vec::new(),
            run: Run::default(),
        }
    }

    pub fn conversation_id(&self) -> Option<&str> {
        self.conversation.as_ref().map(|conversation| conversation.id.as_str())
    }

    pub fn heard_hook(&self) -> bool {
        self.run.heard_hook
    }

    /// Whether its process, showing this conversation, would tell us anything. A hook knows better.
    pub fn would_learn_from_process(&self, id: &str) -> bool {
        let is_settled = |known: &Conversation| known.id == id || known.origin == Origin::Report;
        let is_known = self.run.identified && self.conversation.as_ref().is_none_or(is_settled);
        !(is_known || self.run.heard_hook || self.run.strayed_to.is_some())
    }

    pub(crate) fn set_to_work(&mut self) {
        self.run.used = true;
    }

    pub fn strayed_to(&self) -> Option<&str> {
        self.run.strayed_to.as_deref()
    }

    pub(crate) fn launching(&mut self, expected: Option<String>, armed: bool) {
        self.elsewhere.retain(|other| Some(other) != expected.as_ref());
        self.run = Run { expected, ..Run::default() };
        self.armed = armed;
    }

    /// The spawn succeeded: only now does the launch change the pane's conversation.
    pub(crate) fn launched(&mut self, process: ProcessId, resume: Vec<String>, launch: &Launch) {
        self.process = Some(process);
        // A quick agent has spoken already, and what it said stands.
        if self.run.identified {
            return;
        }
        self.quit = false;
        self.has_unnamed_past = false;
        match self.run.expected.clone() {
            Some(id) => self.enter(&id, Origin::Launch, launch).resume = resume,
            None => self.leave(),
        }
    }

    pub(crate) fn ended(&mut self) {
        (self.process, self.armed) = (None, false);
    }

    pub(crate) fn user_quit(&mut self) {
        self.quit = true;
        self.leave();
    }

    pub(crate) fn took_turn(&mut self) {
        match &mut self.conversation {
            Some(conversation) => conversation.has_past = true,
            None => self.has_unnamed_past = true,
        }
    }

    /// Evidence from the agent's process, or from `report-session`.
    pub(crate) fn identify(&mut self, id: &str, origin: Origin, launch: &Launch) -> Placed {
        if origin == Origin::Process && !self.would_learn_from_process(id) {
            return Placed::Elsewhere;
        }
        match self.run.expected.take() {
            Some(expected) if origin == Origin::Process && expected == id => {}
            Some(expected) if origin == Origin::Process && !self.run.used => {
                return self.stray(expected, id);
            }
            _ => _ = self.enter(id, origin, launch),
        }
        self.run.identified = true;
        Placed::Here
    }

    pub(crate) fn place(
        &mut self,
        meaning: Meaning,
        payload: &HookPayload,
        launch: &Launch,
    ) -> Placed {
        if self.run.strayed_to.is_some() {
            return Placed::Elsewhere;
        }
        let adapter = self.kind.adapter();
        let id = payload.conversation.as_deref().filter(|id| adapter.is_conversation_id(id));
        let placed = match id {
            Some(id) if !payload.from_subagent => self.follow(id, meaning, payload, launch),
            Some(id) if self.is_elsewhere(id) => Placed::Elsewhere,
            _ => Placed::Here,
        };
        if matches!(placed, Placed::Here | Placed::Instead(_)) {
            (self.run.heard_hook, self.armed) = (true, true);
        }
        placed
    }

    fn follow(
        &mut self,
        id: &str,
        meaning: Meaning,
        payload: &HookPayload,
        launch: &Launch,
    ) -> Placed {
        let is_current = self.conversation_id() == Some(id);
        if matches!(meaning, Meaning::Left | Meaning::Quit) {
            self.run.left |= is_current;
            return if is_current || self.conversation.is_none() {
                Placed::Here
            } else {
                Placed::Elsewhere
            };
        }
        if !is_current
            && (self.run.heard_hook || self.is_elsewhere(id))
            && !self.moves_to(id, meaning)
        {
            return Placed::Elsewhere;
        }
        let placed = match self.run.expected.take().filter(|expected| expected != id) {
            Some(expected)
                if self.kind.adapter().announces_itself
                    && meaning == Meaning::Started(Start::Blank) =>
            {
                return self.stray(expected, id);
            }
            Some(expected) => Placed::Instead(expected),
            None => Placed::Here,
        };
        (self.run.identified, self.run.left) = (true, false);
        let conversation = self.enter(id, Origin::Hook, launch);
        conversation.transcript = payload.transcript.clone().or(conversation.transcript.take());
        conversation.directory = conversation.directory.take().or(payload.directory.clone());
        conversation.has_past |= meaning == Meaning::Started(Start::Existing);
        placed
    }

    /// Whether an event from another conversation means that the terminal has moved there.
    fn moves_to(&mut self, id: &str, meaning: Meaning) -> bool {
        match meaning {
            Meaning::Started(_) if self.run.left => {
                self.elsewhere.retain(|other| other != id);
                true
            }
            _ if self.is_elsewhere(id) => false,
            Meaning::Started(Start::MaybeElsewhere) => {
                push_bounded(&mut self.elsewhere, id.to_owned(), MOST_ELSEWHERE);
                false
            }
            _ => matches!(meaning, Meaning::Started(_) | Meaning::Prompted),
        }
    }

    fn is_elsewhere(&self, id: &str) -> bool {
        self.elsewhere.iter().any(|other| other == id)
    }

    fn stray(&mut self, expected: String, opened: &str) -> Placed {
        self.run.expected = Some(expected);
        self.run.strayed_to = Some(opened.to_owned());
        Placed::Strayed
    }

    fn enter(&mut self, id: &str, origin: Origin, launch: &Launch) -> &mut Conversation {
        let mut entered = Conversation::new(self.kind, id, origin, launch);
        let unnamed_past = std::mem::take(&mut self.has_unnamed_past);
        let current = self.conversation.take_if(|current| current.id == id);
        self.leave();
        if let Some(known) =
            current.or(self.earlier.extract_if(.., |earlier| earlier.id == id).last())
        {
            (entered.transcript, entered.directory) = (known.transcript, known.directory);
            // We resume a conversation that has had no turn only because its file exists.
            entered.has_past = known.has_past;
        }
        entered.has_past |= unnamed_past;
        self.quit = false;
        self.conversation.insert(entered)
    }

    fn leave(&mut self) {
        if let Some(left) = self.conversation.take().filter(|left| left.has_past) {
            push_bounded(&mut self.earlier, left, MOST_EARLIER);
        }
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    if list.len() >= most {
        list.remove(0);
    }
    list.push(item);
}
