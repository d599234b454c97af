//! A task's menu, which shows where it stands and offers what the server says can be done.

pub(crate) mod list;
mod removal;
mod steps;

use std::time::Instant;

use rekindle_model::text::word;
use rekindle_protocol::Code;
use rekindle_protocol::methods::{ShowTask, TaskOffer, TaskStep, TaskView};
use rekindle_terminal::input::Key;

use super::{Dialog, Flow, Menu, diff};
use crate::app::{App, callback};
use crate::view::{Canvas, counted};

/// The menu leaves room for its choices on a small screen.
const MOST_CHECKS: usize = 4;

pub(crate) fn open(app: &mut App, name: String) {
    let params = ShowTask { task: name.clone(), env: Some(app.here.environment.clone()) };
    app.attempt_and_wait(params, move |app, reply, is_awaited| {
        let listed = app.world.tasks.iter().find(|it| it.name == name).cloned();
        let task = match (reply, listed) {
            (Ok(task), _) => task,
            // Its host runs an earlier version.
            (Err(error), Some(task)) if error.code == Code::UnknownMethod => task,
            (Err(error), _) => return app.fail(&error),
        };
        if is_awaited {
            let menu = menu(&task);
            app.open(TaskMenu { task, menu });
        }
    });
}

/// Opens the list of all tasks if the pane has none.
pub(crate) fn open_focused(app: &mut App) {
    match app.focused().and_then(|pane| pane.task.clone()) {
        Some(name) => open(app, name),
        None => list::open(app),
    }
}

struct TaskMenu {
    task: TaskView,
    menu: Menu,
}

impl Dialog for TaskMenu {
    /// What `gh` says comes after the menu has opened. Each step keeps its key.
    fn tend(&mut self, _: Instant, app: &mut App) {
        let listed = app.world.tasks.iter().find(|it| it.name == self.task.name);
        if let Some(news) = listed.and_then(|it| it.pull_request.as_ref())
            && self.task.pull_request.as_ref() != Some(news)
        {
            self.task =
                TaskView { pull_request: Some(news.clone()), ..self.task.clone() }.derived();
            self.menu = menu(&self.task);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        self.menu.draw(canvas, app);
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        self.menu.key(key, app)
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        self.menu.click(item, app)
    }

    fn hover(&mut self, item: usize) -> Flow {
        self.menu.hover(item)
    }
}

fn menu(task: &TaskView) -> Menu {
    let mut menu = Menu::question(format!("Task {}", task.name), summary(task));
    for &TaskOffer { step, ref label } in &task.offers {
        let task = task.clone();
        menu = menu.with(key_of(step), label, callback(move |app| steps::take(app, &task, step)));
    }
    if task.standing.is_some() {
        let name = task.name.clone();
        menu = menu.with("d", "Read its diff", callback(move |app| diff::open(app, name.clone())));
    }
    menu.with_cancel()
}

fn key_of(step: TaskStep) -> &'static str {
    match step {
        TaskStep::FixConflict => "a",
        TaskStep::FixChecks => "f",
        TaskStep::FixComments => "c",
        TaskStep::Merge => "y",
        TaskStep::Squash => "s",
        TaskStep::Pr => "p",
        TaskStep::Sync => "b",
        TaskStep::Reopen => "o",
        TaskStep::Reset => "r",
        TaskStep::Remove => "x",
    }
}

fn badges(task: &TaskView) -> String {
    Vec::from_iter(task.badges.iter().map(|badge| badge.words.as_str())).join(" · ")
}

fn summary(task: &TaskView) -> String {
    let mut lines = vec![badges(task)];
    lines.extend(task.standing.map(|it| {
        let (commits, files) =
            (counted(it.commits, "unmerged commit"), counted(it.changed, "uncommitted file"));
        format!("It has {commits} and {files}.")
    }));
    lines.extend(task.warnings.iter().cloned());
    if let Some(found) = &task.pull_request {
        lines.push(found.url.clone());
        let shown = found.checks.iter().take(MOST_CHECKS);
        lines.extend(shown.map(|check| format!("{}: {}", word(check.state), check.name)));
        let more = found.checks.len().saturating_sub(MOST_CHECKS);
        lines.extend((more > 0).then(|| format!("and {}", counted(more, "more check"))));
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}
