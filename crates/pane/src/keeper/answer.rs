//! Answers a decision by key. The screen is checked and the key is sent in one step, because in
//! any other dialog, or in the input box, the same key would mean something else.

use std::time::{Duration, Instant};

use rekindle_agents::Choice;
use rekindle_model::DecisionId;
use rekindle_protocol::stream::{Refusal, Typing};

use super::Keeper;

/// Claude Code ignores a key in a dialog that has just opened, and any agent may have yet to act
/// on the last one.
const CALM: Duration = Duration::from_millis(800);

impl Keeper {
    pub(super) fn answer(&mut self, id: DecisionId, choice: &Choice) -> Result<(), Refusal> {
        self.read_output();
        let (screen, now) = (self.terminal.screen(), Instant::now());
        if self.terminal.is_drawing() {
            return Err(Refusal::NotShown);
        }
        self.reporter.said(self.observer.look(&screen, now, CALM));
        let pane = self.tenant.pane().ok_or(Refusal::NotShown)?;
        let decisions = pane.status.decisions();
        let place = decisions.iter().position(|it| it.id == id).ok_or(Refusal::Stale)?;
        if self.is_agent_in_background() {
            return Err(Refusal::InBackground);
        }
        let decision = &decisions[place];
        let dialog = self.observer.dialog(&screen, now, CALM).filter(|dialog| {
            let is_about = decision.command.as_ref().is_none_or(|it| dialog.may_be_about(it));
            place == 0 && is_about && dialog.is_permission() == decision.is_permission
        });
        let keys = dialog.ok_or(Refusal::NotShown)?.keys_for(choice).ok_or(Refusal::NoKey)?;
        self.type_input(&Typing::Keys(keys), false)
    }
}
