//! Sees to the tasks that the last server left half made, half removed or half restored.

use rekindle_model::Unfinished;
use rekindle_tasks::Worktree;

use super::Handle;
use crate::Answer;
use crate::background::in_background;
use crate::db::Db;
use crate::server::Shared;

/// Each is locked before this returns, so that no agent starts in it meanwhile.
pub(crate) async fn mend_unfinished(server: &Shared) -> Answer<()> {
    let tasks = server.store.read(Db::tasks).await?;
    for task in tasks.into_iter().filter(|task| task.unfinished.is_some()) {
        let (server, alone) = (server.clone(), server.task_locks.try_lock(task.name()));
        in_background(async move {
            let _alone = alone;
            let caller = server.environment_or_login(None).await;
            Handle::new(&server, task, Some(caller)).mend().await.map(drop)
        });
    }
    Ok(())
}

impl Handle {
    /// Afterwards its worktree is whole or absent. Returns a warning.
    pub(super) async fn mend(&mut self) -> Answer<Option<String>> {
        let (mut warning, mut spent) = (None, None);
        match &self.task.unfinished {
            // A pane is made only once the worktree is whole.
            Some(Unfinished::Making) if self.pane().is_none() => {
                return self.unmake().await.map(|()| None);
            }
            Some(Unfinished::Remaking) => self.git(Worktree::unfill).await?,
            Some(Unfinished::Moving(id)) if let Some(removal) = self.server.removals().get(id) => {
                spent = Some((removal.clone(), self.caller.clone()));
                warning = self.git(move |it| it.move_back(&removal)).await?;
            }
            _ => {}
        }
        self.update(|task| task.unfinished = None).await?;
        self.git(move |_| spent.map_or(Ok(()), |(removal, caller)| removal.purge(&caller))).await?;
        Ok(warning)
    }

    pub(super) async fn unmake(&self) -> Answer<()> {
        let unmade = self.git(|worktree| {
            worktree.unmake();
            Ok(())
        });
        unmade.await?;
        self.forget().await
    }
}
