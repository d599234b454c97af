//! Reaching a pane's keeper, and finding out when it cannot be reached.

use std::sync::Arc;
use std::time::Duration;

use rekindle_model::{Pane, ProcessId, Record};
use rekindle_os::process;
use rekindle_protocol::{Code, Error};
use rekindle_terminal::Snapshot;
use tokio::time::{sleep, timeout};

use super::Owner;
use crate::Answer;
use crate::link::{self, Link, PATIENCE, not_running};
use crate::store::Entry;

/// How long an adopted keeper may take to answer before the pane shows as unreachable.
const GREETING: Duration = Duration::from_secs(1);

impl Owner {
    pub(crate) fn pane(&self) -> Answer<Arc<Entry>> {
        self.server.pane(self.id)
    }

    pub(crate) async fn record(&self, record: Record) -> Answer<()> {
        self.server.store.record(self.id, record).await
    }

    /// `None` if the pane has no keeper. Nothing is sent to one that has not answered, or a paused
    /// keeper would act on it long after the caller was told that it failed.
    pub(crate) async fn link(&self) -> Answer<Option<Link>> {
        let Some(keeper) = self.pane()?.processes.keeper.clone() else { return Ok(None) };
        match timeout(PATIENCE, Link::greet(&self.server.paths, self.id, &keeper)).await {
            Ok(Ok(link)) => return Ok(Some(link)),
            // A keeper that is exiting closes its socket first.
            Ok(Err(_)) => _ = timeout(PATIENCE, link::ended(&keeper)).await,
            Err(_) => {}
        }
        if !process::is_alive(&keeper) {
            return Ok(None);
        }
        self.greeting_due.notify_one();
        self.mark_silent(&keeper).await;
        let (id, pid) = (self.id, keeper.pid);
        let hint =
            format!("its program is left alone; if the keeper is stopped, run `kill -CONT {pid}`");
        Err(Error::new(Code::Unreachable, format!("the keeper of {id} does not answer"), hint))
    }

    /// Like [`Self::link`], for what needs a terminal. It waits for a pane that is coming back.
    pub(crate) async fn require_link(&self) -> Answer<Link> {
        loop {
            _ = self.is_busy.subscribe().wait_for(|is_busy| !is_busy).await;
            if self.pane()?.findings.unreachable.is_none() {
                // Keys for a guest that sleeps must not reach the shell that is yet to start it.
                let is_due = |it: &Pane| it.is_starting() || (it.is_asleep() && it.awaits_guest());
                self.server.until(self.id, |pane| (!is_due(pane)).then_some(())).await?;
            }
            let pane = self.pane()?;
            match self.link().await? {
                Some(link) => return Ok(link),
                None if pane.processes.keeper.is_none() => return Err(not_running(&pane)),
                // It has just died. The pane's next state tells whether another is coming.
                None => {
                    self.server
                        .until(self.id, |now| {
                            (now.processes.keeper != pane.processes.keeper).then_some(())
                        })
                        .await?
                }
            }
        }
    }

    /// From the keeper, or as the last one saved it.
    pub(crate) async fn snapshot(&self) -> Answer<Snapshot> {
        if let Some(mut link) = self.link().await?
            && let Ok(snapshot) = link.capture().await
        {
            return Ok(snapshot);
        }
        Ok(self.server.files.pane(self.id).scrolled().snapshot().unwrap_or_default())
    }

    pub(super) async fn set_unreachable(&self, reason: Option<String>) {
        self.server.store.find_out(self.id, |findings| findings.unreachable = reason).await;
    }

    async fn mark_silent(&self, keeper: &ProcessId) {
        self.set_unreachable(Some(format!("its keeper, process {}, does not answer", keeper.pid)))
            .await;
    }

    pub(super) async fn greet_when_due(&self) {
        loop {
            self.greeting_due.notified().await;
            if let Some(keeper) = self.pane().ok().and_then(|pane| pane.processes.keeper.clone()) {
                Box::pin(self.await_answer(&keeper)).await;
            }
        }
    }

    /// An unreachable keeper is not a dead one, so this waits for as long as its process lives.
    async fn await_answer(&self, keeper: &ProcessId) {
        let answered = async {
            // A paused keeper answers the first greeting when it wakes. A missing socket has no event.
            let mut pause = GREETING;
            while Link::greet(&self.server.paths, self.id, keeper).await.is_err() {
                sleep(pause).await;
                pause = (2 * pause).min(30 * GREETING);
            }
        };
        let mut settled = std::pin::pin!(async {
            tokio::select! {
                () = answered => {}
                _ = link::ended(keeper) => {}
            }
        });
        let turn = self.server.panes.greetings.acquire().await;
        let is_silent = timeout(GREETING, &mut settled).await.is_err();
        drop(turn);
        if is_silent {
            self.mark_silent(keeper).await;
            settled.await;
        }
        if process::is_alive(keeper) {
            self.set_unreachable(None).await;
        }
    }
}
