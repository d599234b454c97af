//! Keeps what clients see of a pane's prompts in step with the database.

use rekindle_model::PaneId;

use super::State;
use crate::Answer;
use crate::db::{DbResult, Durability, Writer};

impl State {
    pub(crate) fn change_prompts(
        &mut self,
        id: PaneId,
        durability: Durability,
        change: impl FnOnce(&Writer<'_>) -> DbResult<()>,
    ) -> Answer<()> {
        self.entry(id)?;
        self.commit(durability, change)?;
        let listed = self.db.queue(id)?;
        crate::background::log(self.find_out(id, |it| (it.queue, it.drafts) = listed));
        Ok(())
    }
}
