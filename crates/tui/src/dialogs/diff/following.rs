//! Keeps the diff and the comments current, each with a request that waits for its next version.

use std::time::{Duration, Instant};

use rekindle_protocol::methods::{DiffPane, ReadReview};
use rekindle_protocol::{Code, Error};

use super::DiffView;
use crate::app::App;

/// A request cannot be called off, so this is how long the server may watch files for nobody.
const WAIT_MS: u64 = 30_000;
const AFTER_FAILURE: Duration = Duration::from_secs(2);

pub(super) struct Following {
    /// A pane or a task.
    pub(super) subject: String,
    /// Why what is shown may be out of date.
    pub(super) failure: Option<Error>,
    pub(super) is_painting: bool,
    /// It grows when another turn is chosen, and a reply to an earlier choice is dropped.
    choice: u64,
    diff: Asking,
    review: Asking,
}

#[derive(Clone, Copy, Default)]
enum Asking {
    #[default]
    Due,
    UnderWay,
    Paused(Instant),
}

impl Asking {
    /// Returns whether a request is to be sent now.
    fn begin(&mut self, now: Instant) -> bool {
        let is_due = match *self {
            Self::Due => true,
            Self::UnderWay => false,
            Self::Paused(until) => until <= now,
        };
        if is_due {
            *self = Self::UnderWay;
        }
        is_due
    }

    /// A wait that has only run out gives neither a value nor an error.
    fn end<T>(&mut self, reply: Result<T, Error>) -> Result<Option<T>, Error> {
        let outcome =
            reply.map(Some).or_else(|it| if it.code == Code::Timeout { Ok(None) } else { Err(it) });
        *self =
            if outcome.is_ok() { Self::Due } else { Self::Paused(Instant::now() + AFTER_FAILURE) };
        outcome
    }
}

impl Following {
    pub(super) fn new(subject: String) -> Self {
        let (failure, is_painting, choice, diff, review) = Default::default();
        Self { subject, failure, is_painting, choice, diff, review }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        let until = |asking| if let Asking::Paused(until) = asking { Some(until) } else { None };
        [self.diff, self.review].into_iter().filter_map(until).min()
    }
}

impl DiffView {
    pub(super) fn follow(&self, now: Instant, app: &mut App) {
        let state = &mut *self.0.borrow_mut();
        let (following, reader, timeout_ms) = (&mut state.following, &state.reader, Some(WAIT_MS));
        if following.diff.begin(now) {
            let changed_since =
                Some(reader.diff.version.clone()).filter(|_| following.failure.is_none());
            let params =
                DiffPane { changed_since, timeout_ms, ..request(following, reader.diff.turn) };
            let (view, choice) = (self.clone(), following.choice);
            app.attempt(params, move |_, reply| {
                let state = &mut *view.0.borrow_mut();
                if state.following.choice == choice {
                    let outcome = state.following.diff.end(reply);
                    state.following.failure = outcome.as_ref().err().cloned();
                    outcome.into_iter().flatten().for_each(|diff| state.reader.show(diff));
                }
            });
        }
        if following.review.begin(now) {
            let (pane, changed_since) = (following.subject.clone(), Some(reader.review.version));
            let view = self.clone();
            app.attempt(ReadReview { pane, changed_since, timeout_ms }, move |_, reply| {
                let state = &mut *view.0.borrow_mut();
                if let Ok(Some(review)) = state.following.review.end(reply) {
                    state.reader.show_review(review);
                }
            });
        }
    }

    /// With no turn, the whole checkout.
    pub(super) fn turn_to(&self, turn: Option<u64>, app: &mut App) {
        let view = self.clone();
        app.ask_and_wait(request(&self.0.borrow().following, turn), move |_, diff| {
            let state = &mut *view.0.borrow_mut();
            state.following.choice += 1;
            (state.following.diff, state.following.failure) = (Asking::Due, None);
            state.reader.show(diff);
        });
    }
}

fn request(following: &Following, turn: Option<u64>) -> DiffPane {
    DiffPane { pane: following.subject.clone(), turn, lines: true, ..DiffPane::default() }
}
