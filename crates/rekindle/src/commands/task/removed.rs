//! The tasks that have been removed, and are still kept.

use rekindle_os::clock;
use rekindle_protocol::methods::{KeptTask, ListRemovedTasks, PurgeTask, RestoreTask};

use crate::commands::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, table};
use crate::session::Session;

const DAY: u64 = 24 * 60 * 60;

pub(super) fn list(session: &Session) -> Done {
    session.out.print(&session.ask(|| ListRemovedTasks {})?, |tasks| match tasks.as_slice() {
        [] => "No removed task is kept.\n".to_owned(),
        tasks => table(
            ["NAME", "ID", "DAYS LEFT", "SIZE", "REPOSITORY", "OWN FILES"],
            tasks.iter().map(row),
        ),
    });
    SUCCESS
}

fn row(task: &KeptTask) -> [Cell; 6] {
    [
        Cell::new(&task.name, BOLD),
        Cell::new(&task.id, DIM),
        Cell::plain(u64::try_from(task.until - clock::now()).unwrap_or(0).div_ceil(DAY)),
        Cell::plain(format!("{:.1} MiB", task.bytes as f64 / f64::from(1 << 20))),
        Cell::plain(task.repository.display()),
        if task.files.is_empty() { Cell::new("-", DIM) } else { Cell::plain(&task.files) },
    ]
}

pub(super) fn restore(session: &Session, task: String) -> Done {
    let task = session.call(&RestoreTask { task, env: Some(session.environment()) })?;
    session.out.print(&task, |task| {
        let worktree = rekindle_model::text::printable(&task.worktree.to_string_lossy());
        format!("Restored {} in {worktree}.\n", task.name)
    });
    session.out.warn_people(&task.warnings_with(|it| it.as_command(None)));
    SUCCESS
}

pub(super) fn purge(session: &Session, task: String) -> Done {
    session.out.quietly(&session.call(&PurgeTask { task, env: Some(session.environment()) })?);
    SUCCESS
}
