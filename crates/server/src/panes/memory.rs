//! Measures the memory that a pane's programs hold.

use std::time::Duration;

use rekindle_model::Pane;
use rekindle_os::process;
use tokio::time::{Instant, timeout_at};

use super::Owner;
use crate::Answer;
use crate::background::{blocking, log};

/// No event tells of a change in memory. It is measured this long after the pane's state has
/// changed, and again when a runtime has had the time to give some back.
const DELAYS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(30)];
/// A smaller change is not worth an event. Clients get it with the pane's next one.
const LEAST_NEWS: u64 = 32 << 20;

/// Runs until the pane is closed.
pub(super) async fn follow(owner: &Owner) -> Answer<()> {
    let (mut changes, mut seen, mut due) = (owner.pane()?.changed.subscribe(), None, Vec::new());
    loop {
        let state = Some(state_of(&*owner.pane()?));
        if std::mem::replace(&mut seen, state) != seen {
            due = DELAYS.iter().rev().map(|&delay| Instant::now() + delay).collect();
        }
        match due.last() {
            None => _ = changes.changed().await,
            Some(&next) if timeout_at(next, changes.changed()).await.is_ok() => {}
            Some(_) => {
                due.pop();
                log(Box::pin(owner.measure_memory()).await);
            }
        }
    }
}

fn state_of(pane: &Pane) -> impl PartialEq + Send + use<> {
    (pane.programs().next().cloned(), pane.jobs.foreground.clone(), pane.lifecycle())
}

impl Owner {
    pub(crate) async fn measure_memory(&self) -> Answer<()> {
        let (id, pane) = (self.id, self.pane()?);
        let child = pane.processes.child.clone();
        let memory = blocking(move || {
            let all = process::descendants(child.filter(process::is_alive)?.pid);
            Some(all.iter().map(|it| process::own_memory(it.pid)).sum::<u64>())
        })
        .await?;
        let is_news = memory.unwrap_or(0).abs_diff(self.notes().announced_memory) >= LEAST_NEWS;
        if is_news {
            self.notes().announced_memory = memory.unwrap_or(0);
        }
        let keep = move |state: &mut crate::store::State| match is_news {
            true => state.find_out(id, |findings| findings.memory = memory),
            false => state.find_out_quietly(id, |findings| findings.memory = memory),
        };
        self.server.store.run(keep).await
    }
}
