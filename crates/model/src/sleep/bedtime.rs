//! When to put each agent to sleep unasked. Times are in seconds since 1970.

use std::collections::BTreeMap;

use super::WhyAwake;
use crate::{Pane, PaneId};

/// An agent that stays awake is tried again after `sleep_after`, but within these bounds. Nothing tells
/// the server that a draft has gone, or that a scheduled task has been deleted.
const PAUSES: (i64, i64) = (10, 300);

#[derive(Debug, Default)]
pub struct Bedtimes {
    /// For each agent that has stayed awake, when to try again.
    put_off: BTreeMap<PaneId, i64>,
}

impl Bedtimes {
    /// The pane that is next to have been idle for `after`, and when.
    pub fn next<'a>(
        &mut self,
        panes: impl Iterator<Item = &'a Pane>,
        after: i64,
    ) -> Option<(i64, PaneId)> {
        let idle = Vec::from_iter(panes.filter(|pane| WhyAwake::of_pane(pane).is_none()));
        self.put_off.retain(|id, _| idle.iter().any(|pane| pane.id == *id));
        // `since` is rounded down, so one more second makes sure of the whole time.
        let due = |pane: &Pane| pane.news.since.saturating_add(after).saturating_add(1);
        let later = |pane: &Pane| self.put_off.get(&pane.id).copied().unwrap_or_default();
        idle.into_iter().map(|pane| (due(pane).max(later(pane)), pane.id)).min()
    }

    /// `why` is `None` if the pane could not be asked.
    pub fn put_off(&mut self, pane: PaneId, why: Option<&WhyAwake>, after: i64, now: i64) {
        let pause = match why {
            Some(WhyAwake::InUse { for_ms }) => for_ms.div_ceil(1000).cast_signed(),
            // These last for as long as the agent's process does.
            Some(WhyAwake::Listens { .. } | WhyAwake::OldKeeper) => i64::MAX,
            _ => after.clamp(PAUSES.0, PAUSES.1),
        };
        self.put_off.insert(pane, now.saturating_add(pause.max(1)));
    }
}
