//! `task.merge`, `task.sync` and `task.pr`.

use rekindle_model::{LaunchPrompt, Lifecycle, Pane};
use rekindle_protocol::methods::{
    MergeTask, Merged, OpenPullRequest, PullRequest, SyncTask, Synced,
};
use rekindle_protocol::{Code, Error, PANE_VARIABLE, Remedy};

use super::{Handle, presence};
use crate::Answer;
use crate::background::to_the_end;
use crate::server::Shared;

pub(crate) async fn merge(server: Shared, mut params: MergeTask) -> Answer<Merged> {
    let (asker, _here) = presence()?;
    let (handle, alone) = Handle::lock(&server, &params.task, params.env.take()).await?;
    handle.require_rest(params.force)?;
    to_the_end(async move {
        let (mut handle, _alone) = (handle.asked_by(asker), alone);
        let (merged, squash) = handle.git(move |worktree| worktree.merge(&params)).await?;
        // From now on, what that branch has counts as merged.
        let target = merged.target.clone();
        handle
            .update(|task| {
                task.target = Some(target);
                squash.into_iter().for_each(|squash| task.add_squash(squash));
            })
            .await?;
        Ok(merged)
    })
    .await
}

pub(crate) async fn sync(server: Shared, mut params: SyncTask) -> Answer<Synced> {
    let (asker, _here) = presence()?;
    let (handle, alone) = Handle::lock(&server, &params.task, params.env.take()).await?;
    handle.require_rest(params.force)?;
    to_the_end(async move {
        let (mut handle, _alone) = (handle.asked_by(asker), alone);
        let (synced, squash) =
            handle.git(move |it| it.bring_base(params.commit.as_deref())).await?;
        handle.update(|task| squash.into_iter().for_each(|squash| task.add_squash(squash))).await?;
        Ok(synced)
    })
    .await
}

pub(crate) async fn pull_request(
    server: Shared,
    mut params: OpenPullRequest,
) -> Answer<PullRequest> {
    let (asker, _here) = presence()?;
    let (handle, _alone) = Handle::lock(&server, &params.task, params.env.take()).await?;
    handle.require_rest(params.force)?;
    let handle = handle.asked_by(asker);
    let opened = handle.git(move |worktree| worktree.pull_request(&params)).await?;
    // It is open, even if its checks cannot be read.
    _ = handle.refresh_checks().await;
    Ok(opened)
}

impl Handle {
    /// Refuses while an agent in the worktree has work half done. One that asks for this itself
    /// knows how far it is.
    pub(super) fn require_rest(&self, force: bool) -> Answer<()> {
        let world = self.server.world();
        let is_another =
            |pane: &&Pane| self.caller.get(PANE_VARIABLE) != Some(&pane.id.to_string());
        let panes = world.panes().filter(is_another);
        let mut agents = panes.filter(|it| it.shown_agent().is_some() && self.task.holds(&it.cwd));
        let obstacle = agents.find_map(|pane| {
            let (wait, go_on) =
                (Remedy::Wait { pane: pane.id }, Remedy::Continue { pane: pane.id });
            Some(match pane.lifecycle() {
                Lifecycle::Working => (pane, "is in the middle of a turn", wait),
                Lifecycle::Blocked => (
                    pane,
                    "waits for an answer in the middle of a turn",
                    Remedy::Answer { pane: pane.id },
                ),
                _ if is_about_to_begin(pane) => (pane, "is about to begin a turn", wait),
                _ if pane.is_interrupted() => (pane, "was cut off in the middle of a turn", go_on),
                _ if pane.limit().is_some() => (pane, "met a limit in the middle of a turn", go_on),
                _ => return None,
            })
        });
        obstacle.filter(|_| !force).map_or(Ok(()), |(pane, why, remedy)| {
            let message = format!("{} {why}, so its work may be half done", pane.label());
            Err(Error::new(
                Code::InTurn,
                message,
                remedy.after("`--force` takes the work as it is"),
            ))
        })
    }
}

/// An agent with no hooks may never say that it has taken its prompt up.
fn is_about_to_begin(pane: &Pane) -> bool {
    let will_say_so = pane.agent.as_ref().is_some_and(|agent| agent.hooks.why_unarmed().is_none());
    pane.status.launch_prompt != LaunchPrompt::None && pane.is_agent_running() && will_say_so
}
