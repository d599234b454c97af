//! What can be done about an entry, and what each of those things does.

use rekindle_protocol::methods::{Answer, Prompt};

use super::card::{self, Asked, Card, Fetch, Purpose};
use super::entry::{Entry, Id};
use crate::app::App;

/// The letters are those that have no other use in the inbox.
const OPTION_KEYS: &str = "123456789ABCDEFHIJKLMOPQ";
const PROMPT_TIMEOUT_MS: u64 = 30_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Sends this choice.
    Choose(String),
    Pick {
        question: usize,
        option: usize,
    },
    Write(Purpose),
    /// Turns to the question with this index.
    Turn(usize),
    /// Sends the answers to all questions.
    Submit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Offer {
    pub(super) key: Option<String>,
    /// An option has none, because it is drawn with the request.
    pub(super) button: Option<&'static str>,
    pub(super) step: Step,
}

pub(super) fn option_key(index: usize) -> Option<String> {
    OPTION_KEYS.chars().nth(index).map(String::from)
}

fn button(key: &str, words: &'static str, step: Step) -> Offer {
    Offer { key: Some(key.to_owned()), button: Some(words), step }
}

impl Asked {
    /// The options of a request that is not typed as questions.
    pub(super) fn plain_options(&self) -> impl Iterator<Item = &String> {
        self.options.iter().filter(|it| !matches!(it.as_str(), "allow" | "always" | "deny"))
    }
}

/// A request has none until all of its latest revision is here.
pub(super) fn offers(entry: &Entry, card: &Card) -> Vec<Offer> {
    let asked = match &card.asked {
        _ if card.is_sending => return Vec::new(),
        _ if entry.takes_prompt => return vec![button("t", "reply", Step::Write(Purpose::Prompt))],
        Some(asked) if card.fetch == Fetch::Done => asked,
        _ => return Vec::new(),
    };
    let (whole, asks_questions) = (&asked.whole, !card.questions().is_empty());
    let mut offers = match whole.obstacle {
        Some(_) => Vec::new(),
        None if asks_questions => answers(card),
        None => consents(asked),
    };
    let [deny, explain] = if asks_questions {
        ["dismiss", "dismiss with a reason"]
    } else {
        ["deny", "deny with a reason"]
    };
    offers.extend(whole.takes_deny.then(|| button("n", deny, Step::Choose("deny".to_owned()))));
    let takes_reason = whole.takes_deny && whole.takes_reason;
    offers.extend(takes_reason.then(|| button("N", explain, Step::Write(Purpose::Reason))));
    offers
}

fn consents(asked: &Asked) -> Vec<Offer> {
    let choice = |key, word: &'static str| button(key, word, Step::Choose(word.to_owned()));
    let allow = asked.options.iter().any(|it| it == "allow").then(|| choice("y", "allow"));
    let always = asked.whole.always.is_some().then(|| choice("a", "always"));
    let options = asked.plain_options().enumerate().map(|(index, label)| Offer {
        key: option_key(index),
        button: None,
        step: Step::Choose(label.clone()),
    });
    allow.into_iter().chain(always).chain(options).collect()
}

fn answers(card: &Card) -> Vec<Offer> {
    let (questions, current) = (card.questions(), card.question);
    let picks = questions.iter().enumerate().flat_map(|(question, it)| {
        (0..it.options.len()).map(move |option| Offer {
            key: option_key(option).filter(|_| question == current),
            button: None,
            step: Step::Pick { question, option },
        })
    });
    let own_words = Step::Write(Purpose::Answer(current));
    let buttons = [
        (card.is_complete() && !card.takes_one_step()).then(|| button("s", "send", Step::Submit)),
        questions[current].takes_text.then(|| button("t", "own words", own_words)),
        current.checked_sub(1).map(|earlier| button("←", "back", Step::Turn(earlier))),
        (current + 1 < questions.len()).then(|| button("→", "next", Step::Turn(current + 1))),
    ];
    picks.chain(buttons.into_iter().flatten()).collect()
}

/// `step` is one that is offered. For [`Step::Write`], the words have been typed.
pub(super) fn carry_out(app: &mut App, entry: &Entry, step: Step) {
    let (card, pane) = (app.cards.of(entry.id), entry.pane.map(String::from).unwrap_or_default());
    let decision = if let Id::Decision(_, decision) = entry.id { Some(decision) } else { None };
    let digest = card.asked.as_ref().and_then(|it| it.whole.digest.clone());
    let answer = Answer { pane: pane.clone(), decision, digest, ..Answer::default() };
    let is_submit = step == Step::Submit;
    match step {
        Step::Choose(choice) => return card::send(app, entry.id, Answer { choice, ..answer }),
        Step::Write(Purpose::Reason) => {
            let (choice, reason) = ("deny".to_owned(), card.text(Purpose::Reason));
            return card::send(app, entry.id, Answer { choice, reason, ..answer });
        }
        Step::Write(Purpose::Prompt) => {
            let Some(text) = card.text(Purpose::Prompt) else { return };
            let timeout_ms = Some(PROMPT_TIMEOUT_MS);
            return card::send(
                app,
                entry.id,
                Prompt { pane, text, timeout_ms, ..Prompt::default() },
            );
        }
        Step::Write(Purpose::Answer(question)) => card.take_words(question),
        Step::Pick { question, option } => card.pick(question, option),
        Step::Turn(question) => return card.question = question,
        Step::Submit => {}
    }
    if card.is_complete() && (card.takes_one_step() || is_submit) {
        let answers = card.answers.clone();
        card::send(app, entry.id, Answer { answers, ..answer });
    }
}
