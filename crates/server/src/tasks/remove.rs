//! `task.remove` and `task.remove_merged`.

use rekindle_model::{PaneId, Unfinished};
use rekindle_os::clock;
use rekindle_protocol::methods::{RemoveMergedTasks, RemoveTask, Removed, RemovedTasks};
use rekindle_tasks::{MergedInto, Planned, Worktree};
use tokio::sync::OwnedMutexGuard;

use super::Handle;
use crate::Answer;
use crate::background::{log, to_the_end};
use crate::db::Db;
use crate::panes::Owner;
use crate::server::Shared;

pub(crate) async fn remove(server: Shared, mut params: RemoveTask) -> Answer<Removed> {
    let (handle, alone) = Handle::lock(&server, &params.task, params.env.take()).await?;
    remove_locked(handle, alone, params).await
}

pub(crate) async fn remove_merged(
    server: Shared,
    params: RemoveMergedTasks,
) -> Answer<RemovedTasks> {
    let mut tasks = server.store.read(Db::tasks).await?;
    tasks.retain(|task| {
        params.only.as_ref().is_none_or(|only| only.iter().any(|it| it == task.name()))
    });
    // Whoever holds the lock of a task that is being made may do so for long.
    tasks.retain(|task| task.unfinished.is_none());
    let mut outcome = RemovedTasks::default();
    for task in tasks {
        let removed = async {
            let (mut handle, alone) =
                Handle::lock(&server, task.name(), params.env.clone()).await?;
            if !handle.assess().await.is_ok_and(|it| it.standing.merged) {
                return Ok(None);
            }
            let later = format!("remove {} when that has ended", task.name());
            handle.require_rest(false).map_err(|error| error.with_hint(later))?;
            let one = RemoveTask { delete_branch: params.delete_branch, ..RemoveTask::default() };
            remove_locked(handle, alone, one).await.map(Some)
        };
        match removed.await {
            Ok(removed) => outcome.removed.extend(removed),
            Err(refusal) => outcome.refusals.push(refusal),
        }
    }
    Ok(outcome)
}

async fn remove_locked(
    mut handle: Handle,
    alone: OwnedMutexGuard<()>,
    params: RemoveTask,
) -> Answer<Removed> {
    handle.check_removal(&params).await?;
    to_the_end(async move {
        let (mut suspended, _alone) = (Vec::new(), alone);
        for pane in handle.panes_within() {
            suspended.push(Owner::of(&handle.server, pane)?.suspend().await?);
        }
        let removed = match handle.dismantle(params).await {
            Ok(removed) => removed,
            Err(error) => {
                log(handle.mend().await);
                return Err(error);
            }
        };
        for pane in suspended {
            pane.close().await?;
        }
        handle.forget().await.map(|()| removed)
    })
    .await
}

impl Handle {
    async fn check_removal(&self, params: &RemoveTask) -> Answer<Planned> {
        let (params, removals) = (params.clone(), self.server.removals());
        self.git(move |worktree| {
            worktree.require_removable(&params)?;
            worktree.plan_removal(&removals, clock::now(), params.force)
        })
        .await
    }

    async fn dismantle(&mut self, params: RemoveTask) -> Answer<Removed> {
        // The agent may have written more before it stopped.
        let mut planned = self.check_removal(&params).await?;
        // They may still know its branch by an earlier name, which only that branch leads from.
        for mut other in self.others_in_repository().await? {
            other.follow().await;
        }
        let moving = Unfinished::Moving(planned.id());
        self.update(|task| task.unfinished = Some(moving)).await?;
        let task = self.task.clone();
        let dismantled = self.git(move |worktree| {
            let had = worktree.unsaved(params.delete_branch).into_iter();
            let mut warnings = Vec::from_iter(had.map(|work| format!("it had {work}")));
            warnings.extend(
                worktree.rescue()?.map(|it| format!("its commits on no branch are now on {it}")),
            );
            warnings.append(&mut planned.warnings);
            let (commit, merged) = (worktree.branch_tip(), worktree.merged());
            let kept = Some(worktree.move_aside(planned)?.view());
            let deleted =
                (params.delete_branch && commit.is_some()).then(|| worktree.delete_branch());
            let branch_deleted = deleted == Some(Ok(()));
            warnings.extend(deleted.and_then(|it| Some(it.err()?.message)));
            let (name, branch) = (task.assignment.name, task.branch);
            Ok((Removed { name, branch, commit, branch_deleted, kept, warnings }, merged))
        });
        let (mut removed, merged) = dismantled.await?;
        if let Some(merged) = merged {
            removed.warnings.extend(self.move_dependants(merged).await?);
        }
        Ok(removed)
    }

    /// The tasks that rest on its branch go on from what that was merged into.
    async fn move_dependants(&self, merged: MergedInto) -> Answer<Vec<String>> {
        let (mut others, mut moved) = (self.others_in_repository().await?, Vec::new());
        others.retain(|it| it.task.rests_on(&self.task.branch) && it.task.branch != merged.target);
        for mut other in others {
            let asked = merged.clone();
            let share = other.git(move |it: &Worktree| Ok(it.share_of(&asked))).await?;
            let (from, to) = (self.task.branch.clone(), merged.target.clone());
            other
                .update(move |task| {
                    task.move_from(&from, &to);
                    share.into_iter().for_each(|squash| task.add_squash(squash));
                })
                .await?;
            moved.push(format!("task {} is now based on {}", other.task.name(), merged.target));
        }
        Ok(moved)
    }

    async fn others_in_repository(&self) -> Answer<Vec<Self>> {
        let mut tasks = self.server.store.read(Db::tasks).await?;
        tasks.retain(|it| it.repository == self.task.repository && it.name() != self.task.name());
        Ok(tasks
            .into_iter()
            .map(|it| Self::new(&self.server, it, Some(self.caller.clone())))
            .collect())
    }

    /// Those that were started in its worktree, and are still there.
    fn panes_within(&self) -> Vec<PaneId> {
        let world = self.server.world();
        let within = world.panes().filter(|it| {
            self.task.holds(&it.launch.cwd) && (it.task.is_some() || self.task.holds(&it.cwd))
        });
        within.map(|pane| pane.id).collect()
    }
}
