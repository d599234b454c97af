//! Keeps the diff and the comments current, each with a request that waits for its next version.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rekindle_protocol::Error;
use rekindle_protocol::methods::{DiffPane, ReadReview};

use super::DiffView;
use crate::app::{App, Interest};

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

#[derive(Default)]
enum Asking {
    #[default]
    Due,
    UnderWay {
        _interest: Interest,
    },
    Paused(Instant),
}

impl Asking {
    fn after<T>(reply: &Result<T, Error>) -> Self {
        if reply.is_ok() { Self::Due } else { Self::Paused(Instant::now() + AFTER_FAILURE) }
    }

    fn paused_until(&self) -> Option<Instant> {
        if let Self::Paused(until) = self { Some(*until) } else { None }
    }

    fn is_due(&self, now: Instant) -> bool {
        matches!(self, Self::Due) || self.paused_until().is_some_and(|until| until <= now)
    }
}

impl Following {
    pub(super) fn new(subject: String) -> Self {
        let (failure, is_painting, choice, diff, review) = Default::default();
        Self { subject, failure, is_painting, choice, diff, review }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        [&self.diff, &self.review].into_iter().filter_map(Asking::paused_until).min()
    }
}

impl DiffView {
    /// The requests hold the view only weakly, so closing it calls them off.
    pub(super) fn follow(&self, now: Instant, app: &mut App) {
        let state = &mut *self.0.borrow_mut();
        let (following, reader) = (&mut state.following, &state.reader);
        if following.diff.is_due(now) {
            let changed_since =
                Some(reader.diff.version.clone()).filter(|_| following.failure.is_none());
            let params = DiffPane { changed_since, ..request(following, reader.diff.turn) };
            let (view, choice) = (Rc::downgrade(&self.0), following.choice);
            let _interest = app.watch(params, move |_, reply| {
                let Some(view) = view.upgrade().filter(|it| it.borrow().following.choice == choice)
                else {
                    return;
                };
                let state = &mut *view.borrow_mut();
                state.following.diff = Asking::after(&reply);
                state.following.failure = reply.map(|diff| state.reader.show(diff)).err();
            });
            following.diff = Asking::UnderWay { _interest };
        }
        if following.review.is_due(now) {
            let (pane, changed_since) = (following.subject.clone(), Some(reader.review.version));
            let view = Rc::downgrade(&self.0);
            let _interest =
                app.watch(ReadReview { pane, changed_since, timeout_ms: None }, move |_, reply| {
                    let Some(view) = view.upgrade() else { return };
                    let state = &mut *view.borrow_mut();
                    state.following.review = Asking::after(&reply);
                    reply.into_iter().for_each(|review| state.reader.show_review(review));
                });
            following.review = Asking::UnderWay { _interest };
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
