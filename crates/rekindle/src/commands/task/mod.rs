//! `task`. NAME is a task's name, or a pane in its worktree.

mod checks;
mod diff;
mod finish;
mod new;
mod removed;
mod trust;

use rekindle_agents::base_name;
use rekindle_model::Lifecycle;
use rekindle_model::text::counted;
use rekindle_protocol::methods::{ListTasks, ReopenTask, ResetTask, TaskView};
use rekindle_protocol::view::Process;

use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, DIM, ERROR, table};
use crate::session::{Occasion, Session};

/// Work with tasks: agents with a prompt, each on its own branch and in its own git worktree
#[derive(clap::Subcommand)]
pub(crate) enum Task {
    New(new::New),
    /// List the tasks
    #[command(visible_alias = "list")]
    Ls {
        /// Those that have been removed, and can be restored
        #[arg(long)]
        removed: bool,
    },
    Diff(diff::Diff),
    Merge(finish::Merge),
    Sync(finish::Sync),
    Pr(finish::Pr),
    Checks(checks::Checks),
    Fix(checks::Fix),
    /// Give a task whose pane is closed a new one, with its last conversation, and print its id
    Reopen {
        #[arg(id = "task", value_name = "NAME")]
        name: String,
    },
    /// Start a fresh conversation, with the same role and prompt; the files stay as they are
    Reset {
        #[arg(id = "task", value_name = "NAME")]
        name: String,
    },
    Rm(finish::Rm),
    /// Bring a removed task back, with its files, its staged changes and its branch
    Restore {
        /// Or its id, as `task ls --removed` shows it
        name: String,
    },
    /// Delete for good what is kept of a removed task
    Purge {
        /// Or its id, as `task ls --removed` shows it
        name: String,
    },
    Trust(trust::Trust),
}

impl Task {
    pub(crate) fn run(self, session: &Session) -> Done {
        match self {
            Self::New(command) => command.run(session),
            Self::Ls { removed: false } => list(session),
            Self::Ls { removed: true } => removed::list(session),
            Self::Restore { name } => removed::restore(session, name),
            Self::Purge { name } => removed::purge(session, name),
            Self::Diff(command) => command.run(session),
            Self::Merge(command) => command.run(session),
            Self::Sync(command) => command.run(session),
            Self::Pr(command) => command.run(session),
            Self::Checks(command) => command.run(session),
            Self::Fix(command) => command.run(session),
            Self::Reopen { name } => reopen(session, &name),
            Self::Reset { name } => reset(session, &name),
            Self::Rm(command) => command.run(session),
            Self::Trust(command) => command.run(session),
        }
    }
}

fn list(session: &Session) -> Done {
    let tasks = session.ask(|| ListTasks {
        hosts: true,
        cached: false,
        env: Some(session.environment()),
    })?;
    let headings = [
        "NAME",
        "PANE",
        "AGENT",
        "STATE",
        "BASE",
        "UNMERGED",
        "UNCOMMITTED",
        "STANDING",
        "WORKTREE",
    ];
    session.out.print(&tasks, |tasks| match tasks.as_slice() {
        [] => "No tasks. `rekindle task new NAME --agent claude --prompt TEXT` makes one.\n"
            .to_owned(),
        tasks => table(headings, tasks.iter().map(row)),
    });
    SUCCESS
}

fn row(task: &TaskView) -> [Cell; 9] {
    let count = |count: Option<usize>, noun: &str| match count {
        None | Some(0) => Cell::new("-", DIM),
        Some(count) => Cell::plain(counted(count, noun)),
    };
    let state = match task.process.zip(task.lifecycle) {
        Some((Process::Live, lifecycle) | (_, lifecycle @ Lifecycle::Failed)) => {
            Cell::state(lifecycle)
        }
        Some((process, _)) => Cell::state(process),
        None => Cell::new("closed", DIM),
    };
    let is_commit = task.base.len() >= 40 && task.base.bytes().all(|it| it.is_ascii_hexdigit());
    [
        Cell::new(&task.name, BOLD),
        task.pane.map_or(Cell::new("-", DIM), Cell::plain),
        Cell::plain(task.argv.first().map_or("", |program| base_name(program))),
        state,
        Cell::plain(if is_commit { short(&task.base) } else { &task.base }),
        count(task.standing.map(|it| it.commits), "commit"),
        count(task.standing.map(|it| it.changed), "file"),
        standing(task),
        task.warnings
            .first()
            .map_or(Cell::plain(task.worktree.display()), |it| Cell::new(it, ERROR)),
    ]
}

/// In the colour of the most important badge.
fn standing(task: &TaskView) -> Cell {
    let words = Vec::from_iter(task.badges.iter().map(|badge| badge.words.as_str())).join(", ");
    task.badges.first().map_or(Cell::new("-", DIM), |first| Cell::toned(words, first.tone))
}

fn reopen(session: &Session, name: &str) -> Done {
    let params = ReopenTask { task: session.pane(name)?, env: Some(session.environment()) };
    let task = session.start(Occasion::Needed)?.call(&params)?;
    session.out.print(&task, |task| task.pane.map(|id| format!("{id}\n")).unwrap_or_default());
    session.out.warn_people(&task.warnings_with(|it| it.as_command(None)));
    SUCCESS
}

fn reset(session: &Session, name: &str) -> Done {
    let params = ResetTask { task: session.pane(name)?, env: Some(session.environment()) };
    let task = session.start(Occasion::Needed)?.call(&params)?;
    session.out.quietly(&task);
    session.out.warn_people(&task.warnings_with(|it| it.as_command(None)));
    SUCCESS
}

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
