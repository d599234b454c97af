//! Keeps the whole of a dialog, and answers it by key. The screen is checked and the key is sent in
//! one step, because in any other dialog, or in the input box, the same key would mean something else.

use std::time::{Duration, Instant};

use rekindle_agents::request::{AccountId, Request, Step, Subject};
use rekindle_model::answering::shown_in;
use rekindle_model::{DecisionId, Lifecycle, Record};
use rekindle_protocol::stream::{Refusal, Typing};

use super::Keeper;
use crate::evidence::transcript_tail;

/// Claude Code ignores a key in a dialog that has just opened, and any agent may have yet to act
/// on the last one.
const UNTOUCHED_FOR: Duration = Duration::from_millis(800);

impl Keeper {
    /// Journals what the observer has seen. Of a dialog, the journal gets only a redacted line.
    pub(super) fn record_seen(&mut self, mut records: Vec<Record>) {
        for record in &mut records {
            if let Record::Sighted { sighting, .. } = record
                && sighting.lifecycle == Lifecycle::Blocked
            {
                sighting.account = self.keep_dialog();
            }
        }
        self.reporter.said(super::setbacks::with_limits(self.observer.agent(), records));
    }

    fn keep_dialog(&self) -> Option<AccountId> {
        let mut account = self.observer.account()?.clone();
        if let Some(markdown) = self.plan_in_question() {
            account.request = Some(Request::Plan { markdown });
        }
        self.tracker.files().accounts().keep(account).ok().map(|(id, _)| id)
    }

    fn plan_in_question(&self) -> Option<String> {
        let (agent, screen) = (self.observer.agent()?, self.terminal.screen());
        agent.dialog(&screen, &screen.lines).filter(|it| it.is_about_plan())?;
        let pane = self.tracker.pane()?;
        agent.plan_in(&transcript_tail(pane.agent.as_ref()?.conversation()?.transcript.as_ref()?)?)
    }

    /// `question` is the one of several that must be on the screen.
    pub(super) fn answer(
        &mut self,
        id: DecisionId,
        question: Option<&str>,
        step: &Step,
    ) -> Result<(), Refusal> {
        self.read_output();
        let (screen, now) = (self.terminal.screen(), Instant::now());
        if self.terminal.is_drawing() {
            return Err(Refusal::NotShown);
        }
        let seen = self.observer.look(&screen, now, UNTOUCHED_FOR);
        // Whoever answers has yet to read what has only now been recorded.
        let is_news = !seen.is_empty();
        self.record_seen(seen);
        let pane = self.tracker.pane().ok_or(Refusal::NotShown)?;
        let decisions = pane.status.possible_decisions();
        decisions.iter().find(|it| it.id == id).ok_or(Refusal::Stale)?;
        if self.is_agent_in_background() {
            return Err(Refusal::InBackground);
        }
        let dialog = self.observer.dialog(&screen, now, UNTOUCHED_FOR).filter(|dialog| {
            let is_its_own = shown_in(dialog, decisions).is_some_and(|it| it.id == id);
            !is_news && is_its_own && question.is_none_or(|it| dialog.quotes(Subject(it)))
        });
        let press = dialog.ok_or(Refusal::NotShown)?.press_for(step).ok_or(Refusal::NoKey)?;
        let keys = (!press.keys.is_empty()).then_some(Typing::Keys(press.keys));
        for input in keys.into_iter().chain(press.text.map(Typing::Paste)) {
            self.type_input(&input, false)?;
        }
        if press.only_prepares { Err(Refusal::Prepared) } else { Ok(()) }
    }
}
