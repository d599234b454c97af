//! What the database keeps of a closed pane: how its conversations were started, and nothing that was said.

use rekindle_model::{Agent, Pane};
use rekindle_os::clock;

use super::{Db, DbResult, Writer, json};

const KEPT: i64 = 200;

impl Db {
    /// The last to be closed comes first.
    pub(crate) fn closed_panes(&self) -> DbResult<Vec<Pane>> {
        let mut select =
            self.connection.prepare_cached("SELECT state FROM closed ORDER BY id DESC")?;
        Ok(select.query_map([], |row| json(row, 0))?.collect::<Result<_, _>>()?)
    }
}

impl Writer<'_> {
    pub(crate) fn remember_closed(&self, pane: Pane) -> DbResult<()> {
        if pane.agents().all(|agent| agent.past().next().is_none()) {
            return Ok(());
        }
        let mut kept = Pane::new(pane.id, pane.place.workspace, pane.launch, None, pane.place.size);
        (kept.place.name, kept.agent, kept.other_agents.former) =
            (pane.place.name, pane.agent, pane.other_agents.former);
        kept.place.key = pane.place.key;
        kept.agent.iter_mut().flat_map(Agent::conversations_mut).for_each(|it| it.result = None);
        (kept.restarts, kept.task, kept.news.since) = (pane.restarts, pane.task, clock::now());
        self.run("INSERT INTO closed (state) VALUES (?)", [serde_json::to_string(&kept)?])?;
        self.run("DELETE FROM closed WHERE id <= ?", [self.0.last_insert_rowid() - KEPT])
    }
}
