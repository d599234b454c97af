//! Queued prompts against a simulated agent, with a crash at every step.

use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;

use super::*;

/// The same text twice must not pass for having arrived.
const TEXTS: [&str; 4] = ["one", "again", "again", "last"];

#[derive(Clone, Copy, Debug)]
enum Move {
    /// The driver carries out one action, or observes the pane.
    Drive,
    /// The agent reads a key, saves its prompt, or ends its turn.
    Agent,
    /// A subagent's dialog opens or is answered.
    Dialog,
    LoseEnter,
    Pass(u64),
}

#[derive(Clone, Copy, Debug)]
enum Crash {
    Server,
    Agent,
    Power,
    /// The action under way fails, as with a full disk, or has no reply.
    Outage,
}

#[derive(Clone, Default)]
struct Database {
    attempts: BTreeMap<String, Attempt>,
    outcomes: BTreeMap<String, Result<Given, Failure>>,
}

#[derive(Default)]
struct FakeAgent {
    unread: VecDeque<Input>,
    input: String,
    /// The prompt that it works on, while that is not in its transcript.
    unsaved: Option<String>,
    is_working: bool,
    has_dialog: bool,
    loses_enter: bool,
}

struct Machine {
    story: Story,
    now: Instant,
    agent: FakeAgent,
    transcript: Vec<String>,
    typist: Typist,
    due: VecDeque<Action>,
    database: Database,
    synced: Database,
}

impl Machine {
    fn new() -> Self {
        let (agent, transcript, typist, due, database, synced) = Default::default();
        let (story, now) = (at_rest(), Instant::now());
        let mut machine = Self { story, now, agent, transcript, typist, due, database, synced };
        machine.start_server();
        machine
    }

    fn start_server(&mut self) {
        (self.typist, self.due) = Default::default();
        for (key, text) in TEXTS.iter().enumerate().map(|(key, text)| (key.to_string(), text)) {
            if !self.database.outcomes.contains_key(&key) {
                let attempt = self.database.attempts.get(&key).cloned();
                let prompt =
                    Prompt { attempt, ..Prompt::new(key, text.to_string(), Sender::Queue) };
                self.tell(Event::Asked(prompt.into()));
            }
        }
    }

    fn tell(&mut self, event: Event<'_>) {
        self.due = self.typist.step(event, self.now).into();
    }

    fn crash(&mut self, crash: Crash) {
        if matches!(crash, Crash::Agent | Crash::Power) {
            let process = ProcessId { pid: 8, ..process() };
            self.story.apply(Record::AgentExited { exit: Exit::Signal(9), quit: false });
            self.story.launching(Some(A)).apply(Record::Launched { process, resume: Vec::new() });
            self.story.play("idle");
            self.agent = FakeAgent::default();
        }
        match crash {
            Crash::Server => self.start_server(),
            Crash::Power => {
                self.database = self.synced.clone();
                self.start_server();
            }
            // What was on its way to the old agent's terminal is lost with it.
            Crash::Agent => self.due.retain(|action| !matches!(action, Action::Type(_))),
            Crash::Outage if matches!(self.due.front(), Some(Action::Finish(..))) => {}
            Crash::Outage => self.tell(Event::Failed(Fault::Outage)),
        }
    }

    fn make(&mut self, step: Move) {
        match step {
            Move::Drive => self.drive(),
            Move::Agent => self.run_agent(),
            Move::Dialog if self.agent.unread.is_empty() => {
                self.agent.has_dialog ^= true;
                self.story.play(if self.agent.has_dialog {
                    "blocked:id=sub"
                } else {
                    "clear:id=sub"
                });
            }
            Move::Dialog => {}
            Move::LoseEnter => {
                self.agent.loses_enter =
                    self.transcript.len() % 2 == 1 && self.agent.input.is_empty()
            }
            // The agent may be slow, but reads each key within a moment.
            Move::Pass(_) if !self.agent.unread.is_empty() => self.run_agent(),
            Move::Pass(ms) => self.now += Duration::from_millis(ms),
        }
    }

    fn drive(&mut self) {
        match self.due.pop_front() {
            None => {
                let input = if self.agent.input.is_empty() {
                    InputBox::Empty
                } else {
                    draft(&self.agent.input)
                };
                let (pane, look) = (self.story.pane.clone(), look(input, self.now - SECOND));
                let look = Some(&look).filter(|_| self.typist.wants_screen(&pane, self.now));
                self.tell(Event::Observed(&pane, look));
                let types = self.due.iter().any(|action| matches!(action, Action::Type(_)));
                assert!(!(types && self.agent.has_dialog), "typed into a dialog: {:?}", self.due);
            }
            // A dialog that has opened since then is the keeper's to notice.
            Some(Action::Type(_)) if self.agent.has_dialog => {
                self.tell(Event::Failed(Fault::NotNow))
            }
            Some(Action::Type(input)) => self.agent.unread.push_back(input),
            Some(Action::NoteLaunchPrompt) => unreachable!("no launch has a prompt here"),
            Some(Action::NoteLimitedTurn) => unreachable!("no turn meets a limit here"),
            Some(Action::Store(key, None)) => _ = self.database.attempts.remove(&key),
            Some(Action::Store(key, Some(attempt))) => {
                let is_synced = attempt.reached == Reached::Paste;
                self.database.attempts.insert(key, attempt);
                if is_synced {
                    self.synced = self.database.clone();
                }
            }
            Some(Action::ReadTranscript(_)) => {
                let said =
                    |(id, text): (usize, &String)| Said { id: id.to_string(), text: text.clone() };
                self.tell(Event::Read(Some(
                    self.transcript.iter().enumerate().map(said).collect(),
                )));
            }
            Some(Action::Finish(prompt, outcome)) => {
                self.database.outcomes.insert(prompt.key, outcome);
                self.synced = self.database.clone();
            }
            Some(Action::Await(..)) => unreachable!("no agent is quit here"),
            Some(Action::Wake) => panic!("it was never asleep"),
            Some(Action::KeepDraft(text)) => panic!("{text:?} was taken for a draft"),
        }
    }

    fn run_agent(&mut self) {
        let agent = &mut self.agent;
        match agent.unread.pop_front() {
            Some(Input::Paste(text)) => agent.input += &text,
            Some(Input::Enter)
                if agent.input.is_empty() || std::mem::take(&mut agent.loses_enter) => {}
            Some(Input::Enter) => {
                assert!(!agent.is_working, "a prompt was submitted in mid-turn");
                (agent.unsaved, agent.is_working) = (Some(std::mem::take(&mut agent.input)), true);
                self.story.play("working UserPromptSubmit");
            }
            Some(other) => panic!("{other:?} was typed"),
            None if agent.unsaved.is_some() => self.transcript.extend(agent.unsaved.take()),
            None if std::mem::take(&mut agent.is_working) => _ = self.story.play("Stop done"),
            None => {}
        }
    }
}

/// The moves that were drawn, over and over, and then orderly ones until all is done.
fn run(moves: &[Move], crash: Option<(usize, Crash)>) -> usize {
    let mut machine = Machine::new();
    let orderly = [Move::Drive, Move::Agent, Move::Drive, Move::Pass(300)].into_iter().cycle();
    let drawn = moves.iter().copied().cycle().take(3 * moves.len());
    for (step, next) in drawn.chain(orderly).enumerate().take(2000) {
        if machine.database.outcomes.len() == TEXTS.len() {
            let outcomes = &machine.database.outcomes;
            assert!(outcomes.values().all(Result::is_ok), "{outcomes:?} after {crash:?}");
            assert_eq!(machine.transcript, TEXTS, "after {crash:?}");
            return step;
        }
        if step >= 3 * moves.len() && machine.agent.has_dialog {
            machine.make(Move::Dialog);
        }
        crash.into_iter().filter(|(at, _)| *at == step).for_each(|(_, it)| machine.crash(it));
        machine.make(next);
    }
    panic!("stuck at {:?} after {crash:?}", machine.typist);
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        12 => Just(Move::Drive),
        4 => Just(Move::Agent),
        1 => Just(Move::Dialog),
        1 => Just(Move::LoseEnter),
        4 => (0..3000_u64).prop_map(Move::Pass),
    ];
    prop::collection::vec(one, 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn each_prompt_arrives_exactly_once_in_order_and_never_in_a_dialog(moves in moves()) {
        for step in 0..run(&moves, None) {
            for crash in [Crash::Server, Crash::Agent, Crash::Power, Crash::Outage] {
                run(&moves, Some((step, crash)));
            }
        }
    }
}
