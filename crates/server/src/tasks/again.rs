//! A `task.new` that has been sent before, and so makes no second task.

use rekindle_model::{Pane, PaneId, Record};
use rekindle_protocol::methods::{NewTask, TaskView};
use rekindle_tasks::Checkout;
use tokio::sync::OwnedMutexGuard;

use super::Handle;
use super::new::{brief, describe_agent};
use crate::Answer;
use crate::background::{blocking, to_the_end};

fn has_failed_setup(pane: &Pane) -> bool {
    pane.setup.is_some() && pane.failed_launch().is_some()
}

impl Handle {
    /// Whether the request is for this very task, without the set-up that has failed in its pane.
    pub(super) async fn is_waived_by(&self, params: &NewTask, pane: PaneId) -> Answer<bool> {
        let Self { server, task, caller, .. } = self;
        if !(params.no_setup && has_failed_setup(&*server.pane(pane)?)) {
            return Ok(false);
        }
        let is_alike = task.assignment.brief == brief(params)
            && task.launch.argv == describe_agent(server, params, caller)?.launch.argv;
        let (cwd, caller) = (params.cwd.clone(), caller.clone());
        let checkout = blocking(move || Checkout::around(&cwd, &caller)).await??;
        Ok(is_alike && checkout.repository == task.repository)
    }

    /// Goes on from where the first request has got. A set-up that has failed is tried again, as
    /// it would be if the task had been taken back.
    pub(super) async fn take_up(
        self,
        id: PaneId,
        no_setup: bool,
        alone: OwnedMutexGuard<()>,
    ) -> Answer<TaskView> {
        let pane = self.server.pane(id)?;
        if pane.setup.is_none() {
            return Ok(self.view().await);
        }
        to_the_end(async move {
            if has_failed_setup(&pane) {
                let command = pane.setup.clone().filter(|_| !no_setup);
                self.server.store.record(id, Record::SetUpDue { command }).await?;
                self.relaunch(id, None).await?;
            }
            drop(alone);
            self.await_agent(id, Vec::new()).await
        })
        .await
    }
}
