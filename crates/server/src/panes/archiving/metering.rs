//! Keeps a pane's usage in step with its transcript.

use std::time::Duration;

use rekindle_chat::usage::Tally;
use rekindle_model::{Pane, PaneId};
use rekindle_pane::evidence::AgentHome;
use rekindle_protocol::usage::PaneUsage;
use tokio::sync::{Semaphore, watch};

use crate::Answer;
use crate::background::{blocking, in_background};
use crate::server::Shared;

/// A first reading that takes longer than this holds up no turn's notification.
const LONGEST_HOLD_UP: Duration = Duration::from_secs(2);

/// A new server reads each pane's transcript from its start, and takes them one at a time.
static FIRST_READINGS: Semaphore = Semaphore::const_new(1);

/// The readings are made by a task of their own, which ends when this is dropped.
pub(super) struct Metering {
    /// How many were asked for, and how many of those are done.
    asked: watch::Sender<u64>,
    done: watch::Receiver<u64>,
}

impl Metering {
    pub(super) fn start(server: &Shared, pane: PaneId) -> Self {
        let ((asked, orders), (report, done)) = (watch::channel(0), watch::channel(0));
        in_background(serve(server.clone(), pane, orders, report));
        Self { asked, done }
    }

    pub(super) fn ask(&self) {
        self.asked.send_modify(|count| *count += 1);
    }

    /// Waits until the pane has the usage that its transcript had at the last [`Self::ask`].
    pub(super) async fn until_current(&mut self) {
        let asked = *self.asked.borrow();
        _ = tokio::time::timeout(LONGEST_HOLD_UP, self.done.wait_for(|&done| done >= asked)).await;
    }
}

async fn serve(
    server: Shared,
    id: PaneId,
    mut orders: watch::Receiver<u64>,
    report: watch::Sender<u64>,
) -> Answer<()> {
    let mut last = None::<(String, Tally)>;
    while orders.changed().await.is_ok() {
        let (order, pane) = (*orders.borrow_and_update(), server.pane(id)?);
        let conversation = pane.agent.as_ref().and_then(|it| it.last_conversation());
        let mut usage = None;
        if let Some(conversation) = conversation.map(|it| it.id.clone()) {
            let known = last.take().filter(|it| it.0 == conversation).map(|it| it.1);
            let _turn = if known.is_none() { FIRST_READINGS.acquire().await.ok() } else { None };
            let (reader, pane, mut tally) =
                (server.clone(), pane.clone(), known.unwrap_or_default());
            let read = blocking(move || (read(&reader, &pane, &mut tally), tally)).await;
            (usage, tally) = read.unwrap_or_default();
            last = Some((conversation, tally));
        }
        if usage != pane.findings.usage {
            server.store.find_out(id, |findings| findings.usage = usage).await;
        }
        report.send_replace(order);
    }
    Ok(())
}

fn read(server: &Shared, pane: &Pane, tally: &mut Tally) -> Option<PaneUsage> {
    let agent = pane.agent.as_ref()?;
    let (adapter, conversation) = (server.agents().of(&agent.profile), agent.last_conversation()?);
    adapter.format()?;
    let source = AgentHome::of(&adapter, &pane.agent_launch()).source(conversation);
    if let Some(transcript) = server.files.archive().of(&adapter.id, &source.id).fullest(&source) {
        tally.read(&transcript);
    }
    tally.usage(conversation.context_window)
}
