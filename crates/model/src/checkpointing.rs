//! Which checkpoint of a pane's files is due next.

use crate::{Lifecycle, Pane};

/// Of the turns that ended while no server ran, this many are still told apart.
const MOST_CAUGHT_UP: u64 = 20;

/// How far the pane's turns have got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turns {
    pub begun: u64,
    pub ended: u64,
    /// Git obeys a repository's own config, so it does not run there while an agent may still be
    /// asking whether to trust that.
    pub is_trusted: bool,
}

/// How far its checkpoints have got.
#[derive(Clone, Copy, Debug, Default)]
pub struct Followed {
    pub turn: u64,
    pub is_open: bool,
    /// There is a snapshot of the checkout that the pane is in now.
    pub has_snapshot: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    /// A first snapshot, to go by if the first turn changes a file before its own is taken.
    Baseline,
    Begin(u64),
    End(u64),
}

impl Turns {
    pub fn of(pane: &Pane) -> Self {
        let is_past_dialogs = pane.task.is_some() || pane.status.lifecycle() == Lifecycle::Idle;
        Self {
            begun: pane.status.turns,
            ended: pane.status.last_ended().map_or(0, |(turn, _)| turn),
            is_trusted: pane.agent_process().is_some() && is_past_dialogs,
        }
    }

    pub fn is_under_way(self) -> bool {
        self.begun > self.ended
    }

    pub fn due(self, Followed { turn, is_open, has_snapshot }: Followed) -> Option<Due> {
        if is_open {
            (self.ended >= turn || self.begun > turn).then_some(Due::End(turn))
        } else if self.begun > turn {
            let behind = if has_snapshot { MOST_CAUGHT_UP } else { 0 };
            Some(Due::Begin(self.begun.saturating_sub(behind).max(turn + 1)))
        } else {
            (self.is_trusted && !has_snapshot).then_some(Due::Baseline)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn due(
        (begun, ended): (u64, u64),
        (turn, is_open, has_snapshot): (u64, bool, bool),
    ) -> Option<Due> {
        Turns { begun, ended, is_trusted: true }.due(Followed { turn, is_open, has_snapshot })
    }

    #[test]
    fn each_turn_is_begun_and_ended_in_order() {
        assert_eq!(due((0, 0), (0, false, false)), Some(Due::Baseline));
        assert_eq!(due((3, 2), (0, false, true)), Some(Due::Begin(1)));
        assert_eq!(due((3, 2), (2, true, true)), Some(Due::End(2)));
        assert_eq!(due((3, 2), (3, true, true)), None);
        assert_eq!(due((3, 3), (3, false, true)), None);
    }

    #[test]
    fn turns_from_before_any_snapshot_are_passed_over() {
        assert_eq!(due((500, 499), (0, false, false)), Some(Due::Begin(500)));
        assert_eq!(Turns::default().due(Followed::default()), None);
    }
}
