//! Input that has to wait for the server.
//!
//! What is typed after asking for a pane or a dialog is meant for that. It waits for it, and is
//! dropped if that does not come: anywhere else, its Enter could approve something.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rekindle_protocol::{Error, Method};
use rekindle_terminal::input::{Gesture, Input};

use super::App;
use crate::view;

/// After this long the wait is shown, and Esc ends it.
const NOTICEABLE: Duration = Duration::from_millis(400);
const MOST_HELD: usize = 4096;
/// The number of the wait for the first connection.
pub(super) const OPENING: u64 = 0;

pub(crate) struct Waiting {
    last: u64,
    /// The number of the wait that is on.
    current: Option<u64>,
    /// When to show it, if it is not shown yet.
    pub(super) due: Option<Instant>,
    held: VecDeque<Input>,
}

impl Default for Waiting {
    fn default() -> Self {
        Self {
            last: OPENING,
            current: Some(OPENING),
            due: Some(Instant::now() + NOTICEABLE),
            held: VecDeque::new(),
        }
    }
}

impl Waiting {
    pub(crate) fn is_on(&self) -> bool {
        self.current.is_some()
    }

    pub(crate) fn is_shown(&self) -> bool {
        self.is_on() && self.due.is_none()
    }

    fn begin(&mut self) -> u64 {
        self.last += 1;
        (self.current, self.due) = (Some(self.last), Some(Instant::now() + NOTICEABLE));
        self.last
    }

    /// Returns whether it was still on.
    pub(super) fn end(&mut self, wait: u64) -> bool {
        let was_on = self.current.take_if(|current| *current == wait).is_some();
        self.due.take_if(|_| was_on);
        was_on
    }
}

impl App {
    /// `then` runs only if the user still waits. A failure is shown either way.
    pub(crate) fn ask_and_wait<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, M::Reply) + 'static,
    ) {
        self.attempt_and_wait(params, |app, reply, is_awaited| match reply {
            Ok(reply) if is_awaited => then(app, reply),
            Ok(_) => {}
            Err(error) => app.fail(&error),
        });
    }

    /// `then` is also told whether the user still waits.
    pub(crate) fn attempt_and_wait<M: Method>(
        &mut self,
        params: M,
        then: impl FnOnce(&mut Self, Result<M::Reply, Error>, bool) + 'static,
    ) {
        let wait = self.waiting.begin();
        self.attempt(params, move |app, reply| {
            let is_awaited = app.waiting.end(wait);
            if is_awaited && reply.is_err() {
                app.drop_held_input();
            }
            then(app, reply, is_awaited);
        });
    }

    /// Holds input back until the requests that are in order have been answered.
    pub(super) fn wait_for_earlier(&mut self, last: impl Method) {
        let wait = self.waiting.begin();
        self.in_order(last, move |app, _| _ = app.waiting.end(wait));
    }

    /// Drops the held keys and pastes, when a wait fails or a question appears unexpectedly.
    pub(crate) fn drop_held_input(&mut self) {
        let has_keys =
            self.waiting.held.iter().any(|input| matches!(input, Input::Key(_) | Input::Paste(_)));
        self.waiting.held.retain(|input| matches!(input, Input::Focus(_)));
        if has_keys {
            self.say("What you typed meanwhile was dropped");
        }
    }

    pub(crate) fn input(&mut self, input: Input) {
        let name = |input: &Input| {
            if let Input::Key(stroke) = input { stroke.key.map(|it| it.to_string()) } else { None }
        };
        if self.waiting.is_shown() && matches!(name(&input).as_deref(), Some("Esc" | "C-c")) {
            (self.waiting.current, self.awaited_task, self.is_dirty) = (None, None, true);
            return self.drop_held_input();
        }
        if self.waiting.held.len() < MOST_HELD {
            self.waiting.held.push_back(input);
        }
        self.take_held_input();
    }

    pub(super) fn take_held_input(&mut self) {
        while !self.waiting.is_on() && self.farewell.is_none() {
            let Some(input) = self.waiting.held.pop_front() else { return };
            // The last input may have changed what is shown, and so what a click is on.
            let is_click =
                matches!(input, Input::Mouse(it) if matches!(it.gesture(), Gesture::Press(_)));
            if self.is_dirty {
                self.tend_windows();
            }
            if self.is_dirty && is_click {
                view::draw(self, 0);
            }
            self.take(input);
        }
    }
}
