//! A task's pull request: its checks, and the prompts about what is wrong.

use std::time::Duration;

use rekindle_model::PaneId;
use rekindle_protocol::methods::{CheckState, FixTask, PullRequestView, TaskChecks};
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_tasks::Worktree;
use tokio::task::JoinSet;

use super::standings::PATIENCE_MS;
use super::{Handle, presence};
use crate::Answer;
use crate::background::within;
use crate::server::Shared;

const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);
/// This comes to about six hours, after which GitHub ends a job.
const MOST_PAUSES: u32 = 75;
/// GitHub takes a moment to list the checks of a push.
const PAUSES_FOR_FIRST_CHECK: u32 = 2;

pub(crate) async fn checks(server: Shared, params: TaskChecks) -> Answer<PullRequestView> {
    let caller = server.environment_or_login(params.env).await;
    let handle = Handle::find(&server, &params.task, Some(caller)).await?;
    handle.refresh_checks().await?.ok_or_else(|| handle.worktree().no_pull_request())
}

/// The prompt, and the pane that is to get it unless this is a dry run.
pub(crate) async fn prompt_for(
    server: &Shared,
    params: FixTask,
) -> Answer<(String, Option<PaneId>)> {
    let ((asker, _here), caller) = (presence()?, server.environment_or_login(params.env).await);
    let handle = Handle::find(server, &params.task, Some(caller)).await?.asked_by(asker);
    let pane = handle.pane().filter(|_| !params.dry_run);
    if pane.is_none() && !params.dry_run {
        let name = handle.task.name();
        let hint = Remedy::command(format!("task reopen {name}"), "brings its agent back");
        return Err(Error::new(Code::NotRunning, format!("the pane of {name} is closed"), hint));
    }
    Ok((handle.git(move |it| it.prompt_about(params.problem)).await?, pane))
}

impl Handle {
    /// Asks `gh` now, and again for as long as checks are pending.
    pub(super) async fn refresh_checks(&self) -> Answer<Option<PullRequestView>> {
        let found = self.ask_gh().await?;
        let handle = self.clone();
        self.known(|known| known.caller = Some(self.caller.clone()));
        self.ask_in_background(async move { handle.await_checks().await });
        Ok(found)
    }

    /// The same, with nobody waiting for it.
    pub(super) fn follow_checks(&self) {
        let (server, task) = (self.server.clone(), self.task.clone());
        let earlier = self.known(|known| known.caller.clone());
        self.ask_in_background(async move {
            let caller = server.environment_or_login(earlier).await;
            let handle = Self::new(&server, task, Some(caller));
            handle.ask_gh_in_turn().await;
            handle.await_checks().await;
        });
    }

    fn ask_in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.known(|known| known.asking = JoinSet::from_iter([work]));
    }

    async fn await_checks(&self) {
        for earlier in 0.. {
            let pause = self.known(|known| pause(known.pull_request.as_ref()?, earlier));
            let Some(pause) = pause else { return };
            tokio::time::sleep(pause).await;
            self.ask_gh_in_turn().await;
        }
    }

    /// After a failure, what was known stays. `task.checks` tells the reason.
    async fn ask_gh_in_turn(&self) {
        let _turn = self.server.standings.turns_for_gh.acquire().await;
        _ = self.ask_gh().await;
    }

    async fn ask_gh(&self) -> Answer<Option<PullRequestView>> {
        let _alone = self.server.standings.questions.lock(self.task.name()).await;
        let (asker, _here) = presence()?;
        let handle = self.clone().asked_by(asker);
        let found = within(PATIENCE_MS, "gh", handle.git(Worktree::checks)).await?;
        self.learn(|known| known.pull_request.clone_from(&found)).await;
        Ok(found)
    }
}

/// How long to wait before `gh` is asked again, after so many `earlier` pauses. `None` means never.
fn pause(found: &PullRequestView, earlier: u32) -> Option<Duration> {
    let most = match found.count(CheckState::Pending) {
        _ if !found.is_open() => 0,
        0 if found.checks.is_empty() => PAUSES_FOR_FIRST_CHECK,
        0 => 0,
        _ => MOST_PAUSES,
    };
    (earlier < most).then(|| (FIRST_PAUSE * 2u32.saturating_pow(earlier)).min(LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use rekindle_protocol::methods::{CheckView, PullRequestState};

    use super::*;

    fn pauses(state: PullRequestState, checks: &[CheckState]) -> Vec<u64> {
        let checks = checks.iter().map(|&state| CheckView { name: "".into(), state, url: None });
        let found = PullRequestView { state, checks: checks.collect(), ..Default::default() };
        (0..).map_while(|earlier| pause(&found, earlier)).map(|it| it.as_secs()).collect()
    }

    #[test]
    fn gh_is_asked_again_only_while_checks_are_pending_and_ever_more_rarely() {
        use {CheckState::*, PullRequestState::*};
        let pending = pauses(Open, &[Failed, Pending]);
        assert_eq!(pending[..7], [10, 20, 40, 80, 160, 300, 300]);
        assert_eq!(pending.iter().sum::<u64>() / 3600, 5);
        assert_eq!(pauses(Draft, &[]), [10, 20]);
        assert!(
            pauses(Open, &[Failed, Passed]).is_empty() && pauses(Merged, &[Pending]).is_empty()
        );
    }
}
