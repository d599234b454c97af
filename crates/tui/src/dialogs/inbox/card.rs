//! What has been fetched, chosen and typed for each entry. It outlasts the dialog.

use std::collections::BTreeMap;

use rekindle_model::{DecisionId, PaneId};
use rekindle_protocol::methods::{QuestionAnswer, ShowPane};
use rekindle_protocol::view::{DecisionView, Process, Question, Request, WholeDecision};
use rekindle_protocol::{Code, Method};

use super::entry::Id;
use crate::app::{App, World};
use crate::dialogs::Field;

#[derive(Default)]
pub(crate) struct Cards {
    all: BTreeMap<Id, Card>,
    /// The one that the open inbox shows.
    pub(super) shown: Option<Id>,
}

#[derive(Default)]
pub(super) struct Card {
    pub(super) fetch: Fetch,
    /// The decision's revision, and the state of its pane, when it was last asked for.
    version: Option<(String, Process)>,
    /// It stays while a later revision is fetched.
    pub(super) asked: Option<Asked>,
    /// One for each question.
    pub(super) answers: Vec<QuestionAnswer>,
    /// The question that keys are for.
    pub(super) question: usize,
    pub(super) words: BTreeMap<Purpose, Field>,
    pub(super) is_sending: bool,
    /// The answer was taken, though the decision may be listed a moment longer.
    pub(super) is_answered: bool,
    /// Why what was last sent was not taken.
    pub(super) failure: Option<String>,
}

#[derive(Default, PartialEq, Eq)]
pub(super) enum Fetch {
    #[default]
    Awaited,
    Done,
    Failed(String),
}

#[derive(PartialEq, Eq)]
pub(super) struct Asked {
    pub(super) whole: WholeDecision,
    pub(super) options: Vec<String>,
}

/// What typed words are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Reason,
    /// The answer to the question with this index.
    Answer(usize),
    Prompt,
}

impl Cards {
    pub(super) fn get(&self, id: Id) -> Option<&Card> {
        self.all.get(&id)
    }

    pub(super) fn of(&mut self, id: Id) -> &mut Card {
        self.all.entry(id).or_default()
    }

    /// For when no inbox is open. A request is kept only while it is open.
    pub(crate) fn put_away(&mut self, world: &World) {
        self.shown = None;
        self.all.retain(|id, card| match *id {
            Id::Decision(pane, decision) => listed(world, pane, decision).is_some(),
            _ => card.is_sending || card.words.values().any(|it| !it.text().is_empty()),
        });
    }

    pub(crate) fn retry_fetches(&mut self) {
        let failed = self.all.values_mut().filter(|card| matches!(card.fetch, Fetch::Failed(_)));
        failed.for_each(|card| card.version = None);
    }
}

impl Card {
    pub(super) fn questions(&self) -> &[Question] {
        match self.asked.as_ref().map(|it| &it.whole.request) {
            Some(Request::Questions { questions }) => questions,
            _ => &[],
        }
    }

    /// One option, or one text, is all that is asked for.
    pub(super) fn takes_one_step(&self) -> bool {
        matches!(self.questions(), [only] if !only.takes_several)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.answers.iter().all(|it| !it.options.is_empty() || it.text.is_some())
    }

    pub(super) fn text(&self, purpose: Purpose) -> Option<String> {
        Some(self.words.get(&purpose)?.text().trim().to_owned()).filter(|it| !it.is_empty())
    }

    pub(super) fn pick(&mut self, question: usize, option: usize) {
        let Question { options, takes_several, .. } = &self.questions()[question];
        let (label, takes_several) = (options[option].label.clone(), *takes_several);
        let answer = &mut self.answers[question];
        if !takes_several {
            *answer = QuestionAnswer { options: vec![label], text: None };
        } else if answer.options.extract_if(.., |it| *it == label).count() == 0 {
            answer.options.push(label);
        }
        self.go_on_from(question);
    }

    /// Makes what was typed for a question its answer, or a part of that.
    pub(super) fn take_words(&mut self, question: usize) {
        let text = self.text(Purpose::Answer(question));
        if text.is_some() && !self.questions()[question].takes_several {
            self.answers[question].options.clear();
        }
        self.answers[question].text = text;
        self.go_on_from(question);
    }

    fn go_on_from(&mut self, question: usize) {
        let next = question + usize::from(!self.questions()[question].takes_several);
        self.question = next.min(self.answers.len() - 1);
    }

    fn take(&mut self, asked: Asked) {
        let before = self.asked.replace(asked).map(|it| it.whole.request);
        if before.as_ref() != self.asked.as_ref().map(|it| &it.whole.request) {
            self.answers = vec![QuestionAnswer::default(); self.questions().len()];
            self.question = 0;
        }
        self.fetch = Fetch::Done;
    }
}

fn listed(world: &World, pane: PaneId, decision: DecisionId) -> Option<(String, Process)> {
    let pane = world.panes.get(&pane)?;
    Some((pane.decisions.iter().find(|it| it.id == decision)?.revision.clone(), pane.process))
}

/// Asks for the whole request, unless that has been done since it last changed. Returns whether an
/// earlier one has been read, which no longer holds.
pub(super) fn fetch(app: &mut App, id: Id) -> bool {
    let Id::Decision(pane, decision) = id else { return false };
    let (version, card) = (listed(&app.world, pane, decision), app.cards.of(id));
    if version.is_none() || card.version == version {
        return false;
    }
    (card.version, card.fetch, card.is_answered) = (version.clone(), Fetch::Awaited, false);
    let is_outdated = card.asked.is_some();
    app.attempt(ShowPane { pane: pane.to_string() }, move |app, reply| {
        let Some(card) = app.cards.all.get_mut(&id).filter(|it| it.version == version) else {
            return;
        };
        match reply.map(|it| it.decisions.into_iter().find(|it| it.id == decision)) {
            Ok(Some(DecisionView { whole: Some(whole), options, .. })) => {
                card.take(Asked { whole, options })
            }
            Ok(_) => card.fetch = Fetch::Failed("the server does not have it".to_owned()),
            Err(error) => card.fetch = Fetch::Failed(error.message),
        }
    });
    is_outdated
}

/// A failure is shown on the card, or over the panes if the card is no longer in view.
pub(super) fn send(app: &mut App, id: Id, params: impl Method) {
    let card = app.cards.of(id);
    (card.is_sending, card.failure) = (true, None);
    app.attempt(params, move |app, reply| {
        let failure = reply.as_ref().err().map(|it| format!("{}; {}", it.message, app.hint(it)));
        let card = app.cards.of(id);
        (card.is_sending, card.failure) = (false, failure);
        // The request may have changed with no event to tell of it.
        card.version.take_if(|_| reply.as_ref().is_err_and(|it| it.code == Code::StaleDecision));
        match reply {
            Ok(_) => (card.words, card.is_answered) = (BTreeMap::new(), true),
            Err(error) if app.cards.shown != Some(id) => app.fail(&error),
            Err(_) => {}
        }
    });
}
