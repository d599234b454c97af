//! Where each task stood when git and `gh` were last asked, so that a list of them runs neither.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use rekindle_agents::environment::Environment;
use rekindle_model::Task;
use rekindle_protocol::methods::{PullRequestView, Standing, TaskView};
use rekindle_tasks::Assessment;
use tokio::sync::{Notify, Semaphore};
use tokio::task::JoinSet;

use super::{Handle, presence};
use crate::Answer;
use crate::background::{log, within};
use crate::by_name::Locks;
use crate::db::Durability;
use crate::panes::Owner;
use crate::server::Shared;

/// A filter or a network that hangs must not hold up the look at other tasks for longer.
pub(super) const PATIENCE_MS: Option<u64> = Some(60_000);
const MOST_GH_AT_ONCE: usize = 2;

pub(crate) struct Standings {
    known: Mutex<HashMap<String, Known>>,
    /// Held during an assessment, so that an earlier one cannot overwrite a later one.
    assessments: Locks,
    /// The same for a run of `gh`.
    pub(super) questions: Locks,
    /// Limits the runs of `gh` that nobody has asked for.
    pub(super) turns_for_gh: Semaphore,
    /// Notified when a task has been stored anew, or removed.
    pub(crate) outdated: Notify,
}

#[derive(Default)]
pub(super) struct Known {
    pub(super) assessment: Option<Answer<Assessment>>,
    pub(super) pull_request: Option<PullRequestView>,
    /// The environment of the last caller for whom `gh` has worked, which may have its token.
    pub(super) caller: Option<Environment>,
    /// What goes on asking `gh`. It ends when this is dropped.
    pub(super) asking: JoinSet<()>,
    /// What remotes had of its branch when `gh` was last asked.
    pub(super) pushed: String,
}

impl Default for Standings {
    fn default() -> Self {
        let (known, assessments, questions, outdated) = Default::default();
        Self {
            known,
            assessments,
            questions,
            outdated,
            turns_for_gh: Semaphore::new(MOST_GH_AT_ONCE),
        }
    }
}

impl Standings {
    pub(super) fn forget(&self, name: &str) {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).remove(name);
        self.outdated.notify_one();
    }
}

impl Known {
    fn standing(&self) -> Option<Result<Standing, String>> {
        let assessment = self.assessment.as_ref()?.as_ref();
        Some(assessment.map(|it| it.standing).map_err(|error| error.message.clone()))
    }
}

/// After a turn, `gh` is asked too, since the agent may have opened a pull request itself.
pub(crate) async fn look_again(server: &Shared, task: Task, has_turn_ended: bool) -> Answer<()> {
    let (asker, _here) = presence()?;
    let mut handle = Handle::new(server, task, None).asked_by(asker);
    if let Some(Ok(owner)) = handle.pane().map(|pane| Owner::of(server, pane)) {
        handle.caller = owner.git_environment();
    }
    // Its view has the reason for a failure.
    if let Ok(Assessment { pushed, .. }) = within(PATIENCE_MS, "git", handle.assess()).await
        && !pushed.is_empty()
        && (handle.known(|it| std::mem::replace(&mut it.pushed, pushed.clone()) != pushed)
            || has_turn_ended)
    {
        handle.follow_checks();
    }
    Ok(())
}

impl Handle {
    pub(super) fn known<T>(&self, use_it: impl FnOnce(&mut Known) -> T) -> T {
        let mut all = self.server.standings.known.lock().unwrap_or_else(PoisonError::into_inner);
        use_it(all.entry(self.task.name().to_owned()).or_default())
    }

    /// Tells clients if `change` is one that they can see.
    pub(super) async fn learn(&self, change: impl FnOnce(&mut Known)) {
        let is_news = self.known(|known| {
            let before = (known.standing(), known.pull_request.clone());
            change(known);
            before != (known.standing(), known.pull_request.clone())
        });
        if is_news {
            log(self.server.store.commit(Durability::Replayable, |db| db.tasks_event()).await);
        }
    }

    /// Asks git where the task stands now.
    pub(super) async fn assess(&mut self) -> Answer<Assessment> {
        let _alone = self.server.standings.assessments.lock(self.task.name()).await;
        self.update(|_| {}).await?;
        let last = self.known(|known| known.assessment.clone()?.ok());
        if !last.as_ref().is_some_and(|last| self.worktree().has_refs_of(last)) {
            self.follow().await;
        }
        let assessment = self.git(move |worktree| worktree.assess(last)).await;
        self.learn(|known| known.assessment = Some(assessment.clone())).await;
        if let Some(pane) = self.pane() {
            let in_conflict = assessment.as_ref().is_ok_and(|it| it.standing.in_conflict);
            self.server.store.find_out(pane, move |it| it.in_conflict = in_conflict).await;
        }
        assessment
    }

    pub(super) async fn view(&self) -> TaskView {
        let mut handle = self.clone();
        _ = handle.assess().await;
        handle.known_view()
    }

    pub(super) fn known_view(&self) -> TaskView {
        let (standing, pull_request) = self.known(|it| (it.standing(), it.pull_request.clone()));
        let (task, pane) =
            (self.task.clone(), self.pane().and_then(|id| self.server.view(id).ok()));
        let base = ["refs/heads/", "refs/remotes/", "refs/tags/"]
            .iter()
            .find_map(|prefix| task.base.strip_prefix(prefix));
        let view = TaskView {
            name: task.assignment.name,
            pane: pane.as_ref().map(|pane| pane.id),
            process: pane.as_ref().map(|pane| pane.process),
            lifecycle: pane.as_ref().map(|pane| pane.lifecycle),
            argv: task.launch.argv.to_vec(),
            repository: task.repository,
            worktree: task.launch.cwd,
            branch: task.branch,
            base: base.unwrap_or(&task.base).to_owned(),
            target: task.target,
            standing: standing.clone().and_then(Result::ok),
            pull_request,
            warnings: Vec::from_iter(standing.and_then(Result::err)),
            ..TaskView::default()
        };
        view.derived()
    }
}
