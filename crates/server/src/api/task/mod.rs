//! `task.*`. The server keeps the tasks and their panes, and leaves git to [`rekindle_tasks`].

mod new;
mod remove;
mod reset;
mod setup;

use rekindle_agents::environment::Environment;
use rekindle_model::{PaneId, Task, text};
use rekindle_pane::os;
use rekindle_protocol::methods::{
    Diff, DiffTask, ListTasks, MergeTask, Merged, OpenPullRequest, PullRequest, TaskView,
};
use rekindle_protocol::{Code, Error};
use rekindle_tasks::Worktree;

pub(super) use self::new::new_task;
pub(super) use self::remove::remove;
pub(super) use self::reset::reset;
pub(super) use self::setup::trust;
use super::{Answer, to_the_end};
use crate::background::blocking;
use crate::db::Durability;
use crate::server::Shared;

pub(super) async fn list(server: Shared, params: ListTasks) -> Answer<Vec<TaskView>> {
    let (tasks, mut views) = (server.state().db.tasks()?, Vec::new());
    for task in tasks {
        views.push(Handle::new(&server, task, params.env.clone()).view().await);
    }
    if params.hosts {
        let mut abroad = crate::hosts::ask_all(&server, ListTasks::default()).await.concat();
        abroad.sort_by(|a, b| a.name.cmp(&b.name));
        views.extend(abroad);
    }
    Ok(views)
}

pub(super) async fn diff(server: Shared, params: DiffTask) -> Answer<Diff> {
    Handle::find(&server, &params.task, params.env)?.git(move |it| it.diff(!params.stat)).await
}

pub(super) async fn merge(server: Shared, mut params: MergeTask) -> Answer<Merged> {
    to_the_end(async move {
        let _alone = server.tasking.lock().await;
        let mut handle = Handle::find(&server, &params.task, params.env.take())?;
        let merged = handle.git(move |worktree| worktree.merge(&params)).await?;
        // From now on, what that branch has counts as merged.
        if handle.task.target.replace(merged.target.clone()).as_ref() != Some(&merged.target) {
            handle.save()?;
        }
        Ok(merged)
    })
    .await
}

pub(super) async fn pull_request(
    server: Shared,
    mut params: OpenPullRequest,
) -> Answer<PullRequest> {
    let handle = Handle::find(&server, &params.task, params.env.take())?;
    handle.git(move |worktree| worktree.pull_request(&params)).await
}

/// A task, for the length of one request.
struct Handle {
    server: Shared,
    task: Task,
    caller: Environment,
}

impl Handle {
    fn new(server: &Shared, task: Task, caller: Option<Environment>) -> Self {
        Self { server: server.clone(), task, caller: caller.unwrap_or_else(os::environment) }
    }

    /// By its name, or by a pane that is its own or works in its worktree.
    fn find(server: &Shared, wanted: &str, caller: Option<Environment>) -> Answer<Self> {
        let tasks = server.state().db.tasks()?;
        let pane = server.find(wanted).and_then(|id| server.pane(id)).ok();
        let by_pane =
            || tasks.iter().find(|task| pane.as_ref().is_some_and(|it| task.holds(&it.cwd)));
        let task =
            tasks.iter().find(|task| task.name() == wanted).or_else(by_pane).ok_or_else(|| {
                let message = format!("there is no task {:?}", text::one_line(wanted));
                Error::new(Code::UnknownTask, message, "`rekindle task ls` lists the tasks")
            })?;
        Ok(Self::new(server, task.clone(), caller))
    }

    fn pane(&self) -> Option<PaneId> {
        let state = self.server.state();
        let mut panes = state.slots.values().map(|slot| &slot.pane);
        let own =
            panes.find(|pane| pane.task.as_ref().is_some_and(|it| it.name == self.task.name()));
        own.map(|pane| pane.id)
    }

    fn save(&self) -> Answer<()> {
        self.server.state().commit(Durability::Copied, |db| db.save_task(&self.task))
    }

    fn forget(&self) -> Answer<()> {
        self.server.state().commit(Durability::Copied, |db| db.delete_task(self.task.name()))
    }

    async fn git<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Worktree) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let worktree = Worktree::of(&self.task, &self.caller);
        blocking(move || work(&worktree)).await?
    }

    async fn view(&self) -> TaskView {
        let standing = self.git(Worktree::standing).await;
        let (task, pane) =
            (self.task.clone(), self.pane().and_then(|id| self.server.view(id).ok()));
        let base = ["refs/heads/", "refs/remotes/", "refs/tags/"]
            .iter()
            .find_map(|prefix| task.base.strip_prefix(prefix));
        TaskView {
            name: task.assignment.name,
            pane: pane.as_ref().map(|pane| pane.id),
            process: pane.as_ref().map(|pane| pane.process),
            lifecycle: pane.as_ref().map(|pane| pane.lifecycle),
            argv: task.launch.argv,
            repository: task.repository,
            worktree: task.launch.cwd,
            branch: task.branch,
            base: base.unwrap_or(&task.base).to_owned(),
            target: task.target,
            standing: standing.as_ref().ok().copied(),
            warnings: Vec::from_iter(standing.err().map(|error| error.message)),
        }
    }
}
