//! `task.remove`.

use rekindle_model::{PaneId, Task};
use rekindle_protocol::methods::{RemoveTask, Removed};
use rekindle_tasks::Worktree;

use super::Handle;
use crate::api::{Answer, panes, to_the_end};
use crate::background::log;
use crate::server::Shared;
use crate::supervise;

pub(in crate::api) async fn remove(server: Shared, mut params: RemoveTask) -> Answer<Removed> {
    to_the_end(async move {
        let _alone = server.tasking.lock().await;
        let (handle, asked) =
            (Handle::find(&server, &params.task, params.env.take())?, params.clone());
        handle.git(move |worktree| worktree.require_removable(&asked)).await?;
        let (panes, mut keeping) = (handle.panes_within(), Vec::new());
        for &pane in &panes {
            keeping.push(server.keeping(pane).await?);
        }
        supervise::stop_keepers(&server, &panes).await?;

        let task = handle.task.clone();
        let removed = handle.git(move |worktree| dismantle(worktree, &task, &params)).await;
        for (pane, keeping) in panes.into_iter().zip(keeping) {
            match removed {
                Ok(_) => panes::close_pane(&server, pane, keeping).await?,
                Err(_) => log(supervise::bring_back(&server, pane)),
            }
        }
        removed.and_then(|removed| handle.forget().map(|()| removed))
    })
    .await
}

fn dismantle(worktree: &Worktree, task: &Task, params: &RemoveTask) -> Answer<Removed> {
    // The agent may have written more before it stopped.
    worktree.require_removable(params)?;
    let lost = worktree.unsaved(params.delete_branch).into_iter().map(|it| format!("it had {it}"));
    let rescued = worktree.rescue()?.map(|it| format!("its commits on no branch are now on {it}"));
    let commit = worktree.branch_tip();
    worktree.remove()?;
    let deleted = (params.delete_branch && commit.is_some()).then(|| worktree.delete_branch());
    Ok(Removed {
        name: task.name().to_owned(),
        branch: task.branch.clone(),
        commit,
        branch_deleted: deleted == Some(Ok(())),
        warnings: lost
            .chain(rescued)
            .chain(deleted.and_then(|it| Some(it.err()?.message)))
            .collect(),
    })
}

impl Handle {
    /// Those that were started in its worktree, and are still there.
    fn panes_within(&self) -> Vec<PaneId> {
        let state = self.server.state();
        let panes = state.slots.values().map(|slot| &slot.pane);
        let within = panes.filter(|it| {
            self.task.holds(&it.launch.cwd) && (it.task.is_some() || self.task.holds(&it.cwd))
        });
        within.map(|pane| pane.id).collect()
    }
}
