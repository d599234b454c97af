//! `task.reset`.

use rekindle_agents::resume;
use rekindle_model::{Hint, PaneId, Remedy, Unfinished};
use rekindle_pane::launcher::Described;
use rekindle_protocol::methods::{NewPane, ResetTask, TaskView};
use rekindle_protocol::{Code, Error};
use rekindle_tasks::{Checkout, Worktree};

use super::{Handle, presence, setup};
use crate::Answer;
use crate::background::{blocking, to_the_end};
use crate::panes::{Owner, creating};
use crate::server::Shared;

pub(crate) async fn reset(server: Shared, params: ResetTask) -> Answer<TaskView> {
    let caller = creating::caller(&server, params.env).await;
    let (asker, _here) = presence()?;
    let (handle, alone) = Handle::lock(&server, &params.task, Some(caller)).await?;
    to_the_end(async move {
        let (mut handle, mut warnings) = (handle.asked_by(asker), Vec::new());
        let setup = handle.mend_worktree(&mut warnings).await?;
        let pane = match handle.pane() {
            Some(pane) => handle.relaunch(pane, setup).await.map(|()| pane)?,
            None => handle.reopen(setup, &mut warnings).await?,
        };
        drop(alone);
        if let Some(failure) = setup::failure(&server, pane).await? {
            let hint = Remedy::Attach { pane }.after("Enter in its pane tries again");
            return Err(failure.with_hint(hint));
        }
        let mut view = handle.view().await;
        view.warn(warnings);
        Ok(view)
    })
    .await
}

impl Handle {
    /// Returns the set-up command, if the worktree had to be made again.
    async fn mend_worktree(&mut self, warnings: &mut Vec<Hint>) -> Answer<Option<String>> {
        if self.worktree().exists() {
            return Ok(None);
        }
        let (repository, caller) = (self.task.repository.clone(), self.caller.clone());
        let source = self.task.assignment.source.clone();
        let settings = move || match Checkout::around(&source, &caller) {
            Ok(checkout) => checkout.settings().map(|settings| settings.setup),
            Err(_) => Ok(None),
        };
        let command = blocking(settings).await??;
        self.worktree().require_vacancy()?;
        self.update(|task| task.unfinished = Some(Unfinished::Remaking)).await?;
        match self.git(Worktree::make_again).await {
            Ok(said) => warnings.extend(said.into_iter().map(Hint::from)),
            Err(error) => return self.mend().await.and(Err(error)),
        }
        self.update(|task| task.unfinished = None).await?;
        setup::if_trusted(&self.server, &repository, command, warnings).await
    }

    pub(super) async fn relaunch(&self, id: PaneId, setup: Option<String>) -> Answer<()> {
        let relaunched = Owner::of(&self.server, id)?.relaunch(setup, self.caller.clone()).await?;
        relaunched.map_err(|hold| self.refused(&hold.reason))
    }

    /// On the account that the task was made with, whatever the caller has now.
    async fn reopen(&self, setup: Option<String>, warnings: &mut Vec<Hint>) -> Answer<PaneId> {
        let launch = self.task.launch.clone();
        let agent = self.server.agents().of_binary(&launch.program_name());
        let agent =
            agent.ok_or_else(|| self.refused("no manifest describes its agent any more"))?;
        let caller = launch.environment.restore(Some(&agent), &self.caller, &self.caller);
        if let Some(name) = launch.environment.missing_from(&caller).first() {
            return Err(self.refused(&format!("{name} was set when it was made, and is not now")));
        }
        let command = resume::fresh(&agent, &launch.exact_argv());
        warnings.extend(command.doubts.iter().map(Hint::from));
        let described = Described { launch, argv: command.argv.into(), agent: Some(agent) };
        let restored = Self::new(&self.server, self.task.clone(), Some(caller));
        restored.start_pane(NewPane::default(), described, setup).await
    }

    fn refused(&self, why: &str) -> Error {
        let message = format!("cannot reset {}: {why}", self.task.name());
        Error::new(Code::LaunchFailed, message, "put that right and try again")
    }
}
