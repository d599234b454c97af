//! When to send a frame, and when to save the screen. An idle keeper has no timer.

use std::time::{Duration, Instant};

/// The time between frames during a flood.
const FRAME: Duration = Duration::from_millis(16);
/// This many frames go out at once after a key or a pause, so that no echo waits for a timer.
const BURST: u32 = 4;
/// How long a synchronized update may hold frames back.
const LONGEST_DRAWING: Duration = Duration::from_millis(500);

/// A screen is settled after this long without output.
const QUIET: Duration = Duration::from_millis(250);
/// A screen that never settles is saved this often.
const LONGEST_UNSAVED: Duration = Duration::from_secs(5);

/// A token bucket for frames.
pub(super) struct Pace {
    /// When the bucket will be full again.
    full_at: Instant,
    drawing_since: Option<Instant>,
    due: Option<Instant>,
}

impl Pace {
    pub(super) fn new(now: Instant) -> Self {
        Self { full_at: now, drawing_since: None, due: None }
    }

    pub(super) fn refill(&mut self, now: Instant) {
        self.full_at = now;
    }

    /// Whether the screen may be shown now. If not, [`Self::due`] says when to ask again.
    pub(super) fn admit(&mut self, now: Instant, is_drawing: bool) -> bool {
        self.drawing_since = is_drawing.then(|| self.drawing_since.unwrap_or(now));
        let has_token = self.full_at.checked_sub(FRAME * (BURST - 1));
        let drawn = self.drawing_since.map(|since| since + LONGEST_DRAWING);
        self.due = has_token.max(drawn).filter(|&due| due > now);
        if self.due.is_none() {
            self.full_at = self.full_at.max(now) + FRAME;
        }
        self.due.is_none()
    }

    /// Nobody is waiting for the screen.
    pub(super) fn rest(&mut self) {
        (self.due, self.drawing_since) = (None, None);
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.due
    }
}

#[derive(Default)]
pub(super) struct Settling {
    /// The first and the last output since the screen was settled.
    unsettled: Option<(Instant, Instant)>,
    pub(super) is_unsaved: bool,
}

impl Settling {
    pub(super) fn output(&mut self, now: Instant) {
        self.unsettled = Some((self.unsettled.map_or(now, |(first, _)| first), now));
        self.is_unsaved = true;
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.unsettled.map(|(_, last)| last + QUIET)
    }

    pub(super) fn is_due(&mut self, now: Instant, is_drawing: bool) -> bool {
        let overdue = |first| !is_drawing && now >= first + LONGEST_UNSAVED;
        self.unsettled.take_if(|&mut (first, last)| now >= last + QUIET || overdue(first)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_paced_and_a_key_is_not() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        assert_eq!((0..100).filter(|_| pace.admit(now, false)).count(), BURST as usize);
        assert_eq!(pace.due(), Some(now + FRAME));
        pace.refill(now);
        assert!(pace.admit(now, false));
    }

    #[test]
    fn a_half_drawn_screen_is_held_back_but_not_for_ever() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        assert!(!pace.admit(now, true));
        assert!(!pace.admit(now + FRAME, true));
        assert!(pace.admit(now + LONGEST_DRAWING, true));
    }
}
