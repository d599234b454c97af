//! Answers a decision by key. The screen is checked and the key is sent in one step, because in
//! any other dialog, or in the input box, the same key would mean something else.

use std::time::{Duration, Instant};

use rekindle_agents::Choice;
use rekindle_model::DecisionId;
use rekindle_protocol::stream::{Refusal, Typing};

use super::Keeper;

/// Claude Code ignores a key in a dialog that has just opened, and any agent may have yet to act
/// on the last one.
const UNTOUCHED_FOR: Duration = Duration::from_millis(800);

impl Keeper {
    pub(super) fn answer(&mut self, id: DecisionId, choice: &Choice) -> Result<(), Refusal> {
        self.read_output();
        let (screen, now) = (self.terminal.screen(), Instant::now());
        if self.terminal.is_drawing() {
            return Err(Refusal::NotShown);
        }
        self.reporter.said(self.observer.look(&screen, now, UNTOUCHED_FOR));
        let pane = self.tracker.pane().ok_or(Refusal::NotShown)?;
        let decisions = pane.status.decisions();
        decisions.iter().find(|it| it.id == id).ok_or(Refusal::Stale)?;
        if self.is_agent_in_background() {
            return Err(Refusal::InBackground);
        }
        let dialog = self.observer.dialog(&screen, now, UNTOUCHED_FOR).ok_or(Refusal::NotShown)?;
        let fitting = decisions.iter().filter(|it| {
            let is_about = it.command.as_ref().is_none_or(|command| dialog.may_be_about(command));
            is_about && dialog.is_permission() == it.is_permission
        });
        // Agents queue dialogs in an order of their own, so one that may be another's is not touched.
        if !fitting.map(|it| it.id).eq([id]) {
            return Err(Refusal::NotShown);
        }
        let keys = dialog.keys_for(choice).ok_or(Refusal::NoKey)?;
        self.type_input(&Typing::Keys(keys), false)
    }
}
