//! Tasks, and the set-up commands that are trusted.

use std::path::Path;

use rekindle_agents::escaped::from_os;
use rekindle_model::Task;
use rusqlite::OptionalExtension;

use super::{Db, DbResult, Reviewed, Writer, json};

impl Db {
    /// By name.
    pub(crate) fn tasks(&self) -> DbResult<Vec<Task>> {
        let mut select = self.connection.prepare_cached("SELECT state FROM tasks ORDER BY name")?;
        Ok(select.query_map([], |row| json(row, 0))?.collect::<Result<_, _>>()?)
    }

    pub(crate) fn task(&self, name: &str) -> DbResult<Option<Task>> {
        let mut select =
            self.connection.prepare_cached("SELECT state FROM tasks WHERE name = ?")?;
        Ok(select.query_row([name], |row| json(row, 0)).optional()?)
    }

    pub(crate) fn is_trusted(&self, repository: &Path, command: &str) -> DbResult<bool> {
        let sql = "SELECT 1 FROM trusted WHERE repository = ? AND command = ?";
        Ok(self.connection.prepare_cached(sql)?.exists([&*from_os(repository), command])?)
    }
}

impl Writer<'_> {
    pub(crate) fn save_task(&self, task: &Task) -> DbResult<()> {
        self.run("REPLACE INTO tasks VALUES (?, ?)", [task.name(), &serde_json::to_string(task)?])?;
        self.tasks_event()
    }

    pub(crate) fn delete_task(&self, name: &str) -> DbResult<()> {
        self.run("DELETE FROM tasks WHERE name = ?", [name])?;
        self.delete_review(&Reviewed::Task(name.to_owned()))?;
        self.tasks_event()
    }

    pub(crate) fn trust(&self, repository: &Path, command: &str) -> DbResult<()> {
        self.run("REPLACE INTO trusted VALUES (?, ?)", [&*from_os(repository), command])
    }

    pub(crate) fn distrust(&self, repository: &Path) -> DbResult<()> {
        self.run("DELETE FROM trusted WHERE repository = ?", [&*from_os(repository)])
    }
}
