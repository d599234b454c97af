//! `task.remove`.

use rekindle_model::PaneId;
use rekindle_protocol::methods::{RemoveTask, Removed};
use rekindle_tasks::Worktree;

use super::Handle;
use crate::api::{Answer, panes, to_the_end};
use crate::server::Shared;
use crate::supervise;

pub(in crate::api) async fn remove(server: Shared, params: RemoveTask) -> Answer<Removed> {
    let RemoveTask { task, force, delete_branch, env } = params;
    to_the_end(async move {
        let _alone = server.tasking.lock().await;
        let handle = Handle::find(&server, &task, env)?;
        if !force {
            handle.git(Worktree::require_saved).await?;
        }
        let (panes, mut keeping) = (handle.panes_within(), Vec::new());
        for &pane in &panes {
            keeping.push(server.keeping(pane).await?);
        }
        supervise::stop_keepers(&server, &panes).await?;

        let (name, branch) = (handle.task.name().to_owned(), handle.task.branch.clone());
        let removed = handle.git(move |worktree| {
            // The agent may have written more before it stopped.
            let unsaved = if force {
                worktree.unsaved()
            } else {
                worktree.require_saved().map(|()| Vec::new())?
            };
            let mut warnings: Vec<_> =
                unsaved.iter().map(|work| format!("it had {work}")).collect();
            let commit = worktree.branch_tip();
            let rescued = worktree.rescue()?;
            warnings.extend(rescued.map(|it| format!("its commits on no branch are now on {it}")));
            worktree.remove()?;
            let deleted = (delete_branch && commit.is_some()).then(|| worktree.delete_branch());
            let branch_deleted = deleted == Some(Ok(()));
            warnings.extend(deleted.and_then(Result::err).map(|error| error.message));
            Ok(Removed { name, branch, commit, branch_deleted, warnings })
        });
        let removed = removed.await?;
        for (pane, keeping) in panes.into_iter().zip(keeping) {
            panes::close_pane(&server, pane, keeping).await?;
        }
        handle.forget().map(|()| removed)
    })
    .await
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
