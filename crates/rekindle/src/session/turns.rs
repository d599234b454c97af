//! Prompting and waiting, in ways that a restart of the server does not disturb.

use rekindle_protocol::Error;
use rekindle_protocol::methods::{
    Follow, PaneState, PaneText, Prompt, ReadHistory, Submitted, TurnEnd, WaitMatch, WaitTurn,
    WaitUntil,
};
use rekindle_protocol::view::PaneView;

use crate::commands::timeout::Timeout;
use crate::session::Session;

impl Session {
    /// It gives the prompt its key and its timeout.
    pub(crate) fn prompt(&self, prompt: Prompt, timeout: &Timeout) -> Result<Submitted, Error> {
        let key = Some(new_key());
        self.ask(|| Prompt { key: key.clone(), timeout_ms: timeout.left_ms(), ..prompt.clone() })
    }

    pub(crate) fn wait_turn(
        &self,
        pane: &str,
        turn: u64,
        answer: bool,
        timeout: &Timeout,
    ) -> Result<TurnEnd, Error> {
        self.ask(|| WaitTurn { pane: pane.to_owned(), turn, answer, timeout_ms: timeout.left_ms() })
    }

    pub(crate) fn wait_until(
        &self,
        pane: &str,
        states: &[PaneState],
        timeout: &Timeout,
    ) -> Result<PaneView, Error> {
        let since = Some(self.ask(Follow::default)?.cursor);
        self.ask(|| WaitUntil {
            pane: pane.to_owned(),
            until: states.to_vec(),
            since: since.clone(),
            timeout_ms: timeout.left_ms(),
        })
    }

    pub(crate) fn wait_match(
        &self,
        pane: &str,
        pattern: &str,
        timeout: &Timeout,
    ) -> Result<PaneText, Error> {
        let screen = self.ask(|| ReadHistory { pane: pane.to_owned(), before: None, count: 0 });
        let from_line = screen.ok().map(|it| it.more.unwrap_or(0));
        self.ask(|| WaitMatch {
            pane: pane.to_owned(),
            pattern: pattern.to_owned(),
            from_line,
            timeout_ms: timeout.left_ms(),
        })
    }
}

pub(crate) fn new_key() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
