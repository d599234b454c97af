//! A task, for the length of one request.

use std::io::PipeWriter;

use rekindle_agents::environment::Environment;
use rekindle_model::{Pane, PaneId, Task, text};
use rekindle_os as os;
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_tasks::{Asker, Worktree};
use tokio::sync::OwnedMutexGuard;

use crate::Answer;
use crate::background::{blocking, log};
use crate::db::{Db, Durability};
use crate::server::Shared;

#[derive(Clone)]
pub(super) struct Handle {
    pub(super) server: Shared,
    pub(super) task: Task,
    pub(super) caller: Environment,
    asker: Option<Asker>,
}

/// The request holds the second value. It is dropped when its client leaves, which ends a hook or
/// a filter that hangs.
pub(super) fn presence() -> Answer<(Asker, PipeWriter)> {
    Asker::new().map_err(|cause| Error::failed("run git", cause))
}

/// So that a worktree that is deleted can be made again from the branch that it had.
pub(crate) async fn note_branch(server: &Shared, pane: &Pane, checked_out: String) {
    if let Some(task) = &pane.task
        && let Ok(mut handle) = Handle::find(server, &task.name, None).await
        && handle.task.holds(&pane.cwd)
    {
        log(handle.update(move |task| task.saw(&checked_out)).await);
    }
}

impl Handle {
    pub(super) fn new(server: &Shared, task: Task, caller: Option<Environment>) -> Self {
        let caller = caller.unwrap_or_else(os::environment);
        Self { server: server.clone(), task, caller, asker: None }
    }

    pub(super) fn asked_by(self, asker: Asker) -> Self {
        Self { asker: Some(asker), ..self }
    }

    /// By its name, or by a pane that is its own or works in its worktree.
    pub(super) async fn find(
        server: &Shared,
        wanted: &str,
        caller: Option<Environment>,
    ) -> Answer<Self> {
        let tasks = server.store.read(Db::tasks).await?;
        let pane = server.find(wanted).and_then(|id| server.pane(id)).ok();
        let by_pane =
            || tasks.iter().find(|task| pane.as_ref().is_some_and(|it| task.holds(&it.cwd)));
        let task = tasks.iter().find(|task| task.name() == wanted).or_else(by_pane);
        Ok(Self::new(server, task.ok_or_else(|| unknown(wanted))?.clone(), caller))
    }

    /// Like [`Self::find`], once no other request is at it, and with its branches as they are then.
    pub(super) async fn lock(
        server: &Shared,
        wanted: &str,
        caller: Option<Environment>,
    ) -> Answer<(Self, OwnedMutexGuard<()>)> {
        let caller = server.environment_or_login(caller).await;
        let mut handle = Self::find(server, wanted, Some(caller)).await?;
        let alone = server.task_locks.lock(handle.task.name()).await;
        handle.update(|_| {}).await?;
        if handle.task.unfinished.is_some() {
            // An earlier try has failed, and its cause may have been put right since.
            log(handle.mend().await);
            handle.update(|_| {}).await?;
        }
        handle.follow().await;
        Ok((handle, alone))
    }

    /// Takes up what has become of its branches. If git cannot say, the next command of it says why.
    pub(super) async fn follow(&mut self) {
        let Ok(found) = self.git(Worktree::follow).await else { return };
        let before = self.task.clone();
        // Another request may have changed it meanwhile, and then knows better.
        log(self
            .update(move |task| {
                if *task == before {
                    *task = found;
                }
            })
            .await);
    }

    pub(super) fn pane(&self) -> Option<PaneId> {
        let is_own =
            |pane: &&Pane| pane.task.as_ref().is_some_and(|it| it.name == self.task.name());
        self.server.world().panes().find(is_own).map(|pane| pane.id)
    }

    pub(super) async fn save(&self) -> Answer<()> {
        let task = self.task.clone();
        self.server.store.commit(Durability::Copied, move |db| db.save_task(&task)).await?;
        self.server.standings.outdated.notify_one();
        Ok(())
    }

    /// Changes the task as it is stored now, which another request may have done too.
    pub(super) async fn update(
        &mut self,
        change: impl FnOnce(&mut Task) + Send + 'static,
    ) -> Answer<()> {
        let name = self.task.name().to_owned();
        let update = self.server.store.run(move |state| {
            let stored = state.db.task(&name)?.ok_or_else(|| unknown(&name))?;
            let mut task = stored.clone();
            change(&mut task);
            if task != stored {
                state.commit(Durability::Copied, |db| db.save_task(&task))?;
            }
            Ok(task)
        });
        let task = update.await?;
        if std::mem::replace(&mut self.task, task) != self.task {
            self.server.standings.outdated.notify_one();
        }
        Ok(())
    }

    pub(super) async fn forget(&self) -> Answer<()> {
        let name = self.task.name().to_owned();
        self.server.store.commit(Durability::Copied, move |db| db.delete_task(&name)).await?;
        self.server.standings.forget(self.task.name());
        Ok(())
    }

    pub(super) fn worktree(&self) -> Worktree {
        Worktree::of(&self.task, &self.caller, self.asker.clone())
    }

    pub(super) async fn git<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Worktree) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let worktree = self.worktree();
        blocking(move || work(&worktree)).await?
    }
}

fn unknown(name: &str) -> Error {
    let message = format!("there is no task {:?}", text::one_line(name));
    Error::new(Code::UnknownTask, message, Remedy::command("task ls", "lists the tasks"))
}
