//! `task.merge` and `task.pr`.

use rekindle_model::{Lifecycle, Pane};
use rekindle_protocol::methods::{MergeTask, Merged, OpenPullRequest, PullRequest};
use rekindle_protocol::{Code, Error, PANE_VARIABLE};

use super::{Handle, presence};
use crate::api::{Answer, to_the_end};
use crate::server::Shared;

pub(in crate::api) async fn merge(server: Shared, mut params: MergeTask) -> Answer<Merged> {
    let (asker, _here) = presence()?;
    let (handle, alone) = Handle::lock(&server, &params.task, params.env.take()).await?;
    handle.require_rest(params.force)?;
    to_the_end(async move {
        let (mut handle, _alone) = (handle.asked_by(asker), alone);
        let (merged, squash) = handle.git(move |worktree| worktree.merge(&params)).await?;
        // From now on, what that branch has counts as merged.
        handle.update(|task| {
            task.target = Some(merged.target.clone());
            squash.into_iter().for_each(|squash| task.add_squash(squash));
        })?;
        Ok(merged)
    })
    .await
}

pub(in crate::api) async fn pull_request(
    server: Shared,
    mut params: OpenPullRequest,
) -> Answer<PullRequest> {
    let (asker, _here) = presence()?;
    let (handle, _alone) = Handle::lock(&server, &params.task, params.env.take()).await?;
    handle.require_rest(params.force)?;
    handle.asked_by(asker).git(move |worktree| worktree.pull_request(&params)).await
}

impl Handle {
    /// Refuses while an agent in the worktree has work half done. One that asks for this itself
    /// knows how far it is.
    fn require_rest(&self, force: bool) -> Answer<()> {
        let state = self.server.state();
        let is_another =
            |pane: &&Pane| self.caller.get(PANE_VARIABLE) != Some(&pane.id.to_string());
        let panes = state.slots.values().map(|slot| &slot.pane).filter(is_another);
        let mut agents = panes.filter(|it| it.shown_agent().is_some() && self.task.holds(&it.cwd));
        let obstacle = agents.find_map(|pane| {
            let id = pane.id;
            let wait = format!("`rekindle wait {id} --until done,failed,idle` waits for its end");
            Some(match pane.lifecycle() {
                Lifecycle::Working => (pane, "is in the middle of a turn", wait),
                Lifecycle::Blocked => (
                    pane,
                    "waits for an answer in the middle of a turn",
                    format!("answer it, and then {wait}"),
                ),
                _ if is_about_to_begin(pane) => {
                    let wait =
                        format!("`rekindle wait {id} --until done,failed` waits for its end");
                    (pane, "is about to begin a turn", wait)
                }
                _ if pane.is_interrupted() => {
                    let hint = format!("`rekindle continue {id} --wait` finishes it");
                    (pane, "was cut off in the middle of a turn", hint)
                }
                _ => return None,
            })
        });
        obstacle.filter(|_| !force).map_or(Ok(()), |(pane, why, hint)| {
            let message = format!("{} {why}, so its work may be half done", pane.label());
            Err(Error::new(
                Code::InTurn,
                message,
                format!("{hint}; `--force` takes the work as it is"),
            ))
        })
    }
}

/// An agent with no hooks may never say that it has taken its prompt up.
fn is_about_to_begin(pane: &Pane) -> bool {
    let will_say_so = pane.agent.as_ref().is_some_and(|agent| agent.unarmed.is_none());
    pane.status.prompt_is_due && pane.is_agent_running() && will_say_so
}
