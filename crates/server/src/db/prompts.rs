//! What became of each prompt, so that none is typed twice, and the prompts and drafts that wait.

use rekindle_model::PaneId;
use rekindle_model::typing::{Attempt, Prompt, Sender};
use rekindle_protocol::Error;
use rekindle_protocol::methods::{Submitted, TakenBack};
use rekindle_protocol::view::Queued;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{Db, DbResult, Writer, json};

const KEPT: i64 = 1000;
/// How many drafts a pane keeps, and how many prompts and drafts that were taken back.
const KEPT_ASIDE: i64 = 5;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PromptState {
    Begun(Attempt),
    Over(Result<Submitted, Error>),
}

impl Db {
    pub(crate) fn prompt(&self, pane: PaneId, key: &str) -> DbResult<Option<PromptState>> {
        let sql = "SELECT state FROM prompts WHERE pane = ? AND key = ?";
        let mut select = self.connection.prepare_cached(sql)?;
        Ok(select.query_row((pane.number, key), |row| json(row, 0)).optional()?)
    }

    /// The prompts that the agent has yet to take, and the drafts, as clients see them.
    pub(crate) fn queue(&self, pane: PaneId) -> DbResult<(Vec<Queued>, Vec<Queued>)> {
        let sql = "SELECT view FROM queue LEFT JOIN prompts USING (pane, key)
            WHERE pane = ? AND (kind = 'draft') = ? AND kind != 'withdrawn'
                AND state ->> '$.begun.reached' IS NOT 'turn'
            ORDER BY queue.id";
        let mut select = self.connection.prepare_cached(sql)?;
        let mut list = |are_drafts: bool| {
            select
                .query_map((pane.number, are_drafts), |row| json(row, 0))?
                .collect::<Result<_, _>>()
        };
        Ok((list(false)?, list(true)?))
    }

    /// The queued prompts that have neither failed nor been saved by the agent, oldest first.
    pub(crate) fn unfinished_prompts(&self, pane: PaneId) -> DbResult<Vec<Prompt>> {
        let sql = "SELECT key, text, kind = 'replacing', coalesce(state -> 'begun', 'null'), view
            FROM queue LEFT JOIN prompts USING (pane, key)
            WHERE pane = ? AND kind IN ('prompt', 'replacing') AND view ->> 'problem' IS NULL
            ORDER BY queue.id";
        let mut select = self.connection.prepare_cached(sql)?;
        let prompts = select.query_map([pane.number], |row| {
            let prompt = Prompt::new(row.get(0)?, row.get(1)?, Sender::Queue);
            let Queued { attachments, awaits, .. } = json(row, 4)?;
            Ok(Prompt {
                attachments,
                awaits,
                replaces_draft: row.get(2)?,
                attempt: json(row, 3)?,
                ..prompt
            })
        })?;
        Ok(prompts.collect::<Result<_, _>>()?)
    }

    /// A prompt or a draft that waits, or that was lately taken back.
    pub(crate) fn queued(&self, pane: PaneId, key: &str) -> DbResult<Option<TakenBack>> {
        let sql = "SELECT text, view FROM queue WHERE pane = ? AND key = ?";
        let mut select = self.connection.prepare_cached(sql)?;
        let found = select.query_row((pane.number, key), |row| {
            Ok(TakenBack { text: row.get(0)?, attachments: json::<Queued>(row, 1)?.attachments })
        });
        Ok(found.optional()?)
    }
}

impl Writer<'_> {
    pub(crate) fn enqueue(&self, pane: PaneId, view: &Queued, prompt: &Prompt) -> DbResult<()> {
        self.put(
            pane,
            view,
            &prompt.text,
            if prompt.replaces_draft { "replacing" } else { "prompt" },
        )
    }

    pub(crate) fn keep_draft(&self, pane: PaneId, view: &Queued, text: &str) -> DbResult<()> {
        self.put(pane, view, text, "draft")?;
        self.keep_latest(pane, "draft")
    }

    /// A prompt or a draft is kept out of sight, since the reply with its text may be lost.
    pub(crate) fn withdraw(&self, pane: PaneId, key: &str) -> DbResult<()> {
        let sql = "REPLACE INTO queue (pane, key, view, text, kind)
            SELECT pane, key, view, text, 'withdrawn' FROM queue WHERE pane = ? AND key = ?";
        self.run(sql, (pane.number, key))?;
        self.keep_latest(pane, "withdrawn")
    }

    fn keep_latest(&self, pane: PaneId, kind: &str) -> DbResult<()> {
        let sql = "DELETE FROM queue WHERE id IN
            (SELECT id FROM queue WHERE pane = ? AND kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        self.run(sql, (pane.number, kind, KEPT_ASIDE))
    }

    fn put(&self, pane: PaneId, view: &Queued, text: &str, kind: &str) -> DbResult<()> {
        let sql = "REPLACE INTO queue (pane, key, view, text, kind) VALUES (?, ?, ?, ?, ?)";
        self.run(sql, (pane.number, &view.key, serde_json::to_string(view)?, text, kind))
    }

    pub(crate) fn dequeue(&self, pane: PaneId, key: &str) -> DbResult<()> {
        self.run("DELETE FROM queue WHERE pane = ? AND key = ?", (pane.number, key))
    }

    /// The prompt stays in the queue, and is not tried again.
    pub(crate) fn note_problem(&self, pane: PaneId, key: &str, problem: &Error) -> DbResult<()> {
        let sql = "UPDATE queue SET view = json_set(view, '$.problem', json(?)) WHERE pane = ? AND key = ?";
        self.run(sql, (serde_json::to_string(problem)?, pane.number, key))
    }

    pub(crate) fn note_awaited(
        &self,
        pane: PaneId,
        key: &str,
        conversation: Option<&str>,
    ) -> DbResult<()> {
        let sql =
            "UPDATE queue SET view = json_set(view, '$.awaits', ?) WHERE pane = ? AND key = ?";
        self.run(sql, (conversation, pane.number, key))
    }

    /// With no state, the key is as if it had never been sent.
    pub(crate) fn save_prompt(
        &self,
        pane: PaneId,
        key: &str,
        state: Option<&PromptState>,
    ) -> DbResult<()> {
        let Some(state) = state else {
            return self.run("DELETE FROM prompts WHERE pane = ? AND key = ?", (pane.number, key));
        };
        let row = (pane.number, key, serde_json::to_string(state)?);
        self.run("REPLACE INTO prompts (pane, key, state) VALUES (?, ?, ?)", row)?;
        self.run("DELETE FROM prompts WHERE id <= ?", [self.0.last_insert_rowid() - KEPT])
    }

    /// Ends the callers' attempts that were to begin `turn`. A caller that came back after a crash
    /// would otherwise take another prompt's turn for its own.
    pub(crate) fn fail_attempts_at(&self, pane: PaneId, turn: u64, error: Error) -> DbResult<()> {
        let sql = "UPDATE prompts SET state = ?1 WHERE pane = ?2 AND state ->> '$.begun.turn' = ?3
            AND key NOT IN (SELECT key FROM queue WHERE pane = ?2)";
        let over = serde_json::to_string(&PromptState::Over(Err(error)))?;
        self.run(sql, (over, pane.number, turn.cast_signed()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::Durability;

    #[test]
    fn the_last_drafts_that_were_taken_back_are_unlisted_and_can_be_read_again() {
        let directory = tempfile::tempdir().unwrap();
        let mut db = Db::open(&directory.path().join("db")).unwrap();
        let pane = "p1".parse().unwrap();
        for key in (0..=KEPT_ASIDE).map(|it| it.to_string()) {
            let view = Queued { key: key.clone(), ..Queued::default() };
            db.write(Durability::Replayable, |it| {
                it.keep_draft(pane, &view, "words")?;
                it.withdraw(pane, &key)
            })
            .unwrap();
        }
        assert_eq!(db.queue(pane).unwrap(), (vec![], vec![]));
        let texts = ["0", "1"].map(|key| db.queued(pane, key).unwrap().map(|it| it.text));
        assert_eq!(texts, [None, Some("words".to_owned())]);
    }
}
