//! Carries out what an [`Interrupter`] decides.

use std::time::Instant;

use rekindle_model::typing::interrupt::{Failure, Interrupter, Step};
use rekindle_protocol::{Code, Error, Remedy};

use super::typing::screen::Screen;
use super::{Owner, Press};
use crate::background::sleep_until;
use crate::{Answer, journals};

impl Owner {
    pub(crate) async fn interrupt(&self) -> Answer<()> {
        self.ask(&self.presses, Press::Interrupt).await
    }
}

pub(super) async fn drive(owner: &Owner) -> Answer<()> {
    let (pane, mut screen) = (owner.pane()?, Screen::new(owner));
    let (id, label, mut changes) = (pane.id, pane.label(), pane.changed.subscribe());
    let failed = |failure| match failure {
        Failure::NotWorking => {
            let message = format!("{label} is not working on a turn, so nothing was interrupted");
            Error::new(Code::NotRunning, message, "a request that it waits on can be denied")
        }
        Failure::NotStopped => {
            let message =
                format!("{label} goes on with its turn, though its interrupt key was pressed");
            Error::new(Code::Failed, message, Remedy::Look { pane: id })
        }
    };
    let agent = owner.server.adapter_of(&pane).ok_or_else(|| failed(Failure::NotWorking))?;
    let mut interrupter = Interrupter::new(agent.interrupt_keys(None).len(), Instant::now());
    loop {
        let look = screen.look(&pane).await?.ok_or_else(|| failed(Failure::NotWorking))?;
        journals::catch_up(&owner.server).await;
        changes.mark_unchanged();
        match interrupter.step(&*owner.pane()?, &look, Instant::now()) {
            Step::Type(input) => screen.type_in(input).await.map_err(|(_, error)| error)?,
            Step::Finish(outcome) => return outcome.map_err(failed),
            Step::Wait(until) => tokio::select! {
                _ = changes.changed() => {}
                () = screen.next_frame() => {}
                () = sleep_until(Some(until)) => {}
            },
        }
    }
}
