//! Keeps a key that was meant for one request from answering the one that has taken its place.

use std::time::{Duration, Instant};

/// A click or a key that comes sooner after a change was meant for what was there before.
pub(super) const REACTION_TIME: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Guard {
    #[default]
    Off,
    /// Its time starts once the request can be read.
    Raised,
    Until(Instant),
}

impl Guard {
    pub(super) fn is_off(self) -> bool {
        self == Self::Off
    }

    pub(super) fn due(self) -> Option<Instant> {
        if let Self::Until(due) = self { Some(due) } else { None }
    }

    pub(super) fn at(self, now: Instant, can_be_read: bool) -> Self {
        match self {
            Self::Raised if can_be_read => Self::Until(now + REACTION_TIME),
            Self::Until(due) if due <= now => Self::Off,
            _ => self,
        }
    }
}
