//! Takes a pane into its scrollback and out again, and fetches the lines for it.

use std::time::{Duration, Instant};

use ratatui::layout::Position;
use rekindle_model::PaneId;
use rekindle_protocol::methods::ReadHistory;
use rekindle_terminal::Modes;
use rekindle_terminal::input::{self, Input, Key};

use super::{App, Effect};
use crate::scroll::{Outcome, Scroll, Unit};
use crate::view::counted;

/// The first page is small, so that the wheel answers at once.
const PAGES: [u16; 2] = [300, 5000];
/// What the mouse has copied stays marked this long.
const SELECTION_STAYS: Duration = Duration::from_millis(400);

impl App {
    fn scroll(&mut self, pane: PaneId, is_casual: bool) -> Option<&mut Scroll> {
        let (tile, window) = (self.tiling().tile(pane)?, self.windows.get(&pane)?);
        let (size, wrapping) = (tile.size(), self.wrapping_of(&tile));
        self.is_dirty = true;
        let frozen = || Scroll::new(&window.screen, window.hidden_rows(size.rows), size);
        let scroll = self.scrolls.entry(pane).or_insert_with(frozen);
        scroll.is_casual &= is_casual;
        scroll.wraps_at_marks = wrapping.at_marks;
        scroll.end_afterglow();
        Some(scroll)
    }

    pub(super) fn scroll_focused(&mut self, first: impl FnOnce(&mut Scroll)) {
        self.focus().and_then(|pane| self.scroll(pane, false)).map(first);
    }

    pub(super) fn wheel(&mut self, pane: PaneId, rows: isize) {
        if let Some(scroll) = self.scroll(pane, true) {
            scroll.shift(rows);
        }
        self.tend_scrolls();
    }

    /// Returns whether it took the key.
    pub(super) fn scroll_key(&mut self, pane: PaneId, key: Key) -> bool {
        let Some(outcome) = self.scrolls.get_mut(&pane).map(|scroll| scroll.key(key)) else {
            return false;
        };
        match outcome {
            Outcome::Stay => {}
            Outcome::Open => self.open_at_cursor(pane),
            _ => _ = self.scrolls.remove(&pane),
        }
        if let Outcome::Copy(text) = &outcome {
            self.copy(text.clone());
        }
        self.is_dirty = true;
        outcome != Outcome::PassOn
    }

    /// Returns whether it took the text.
    pub(super) fn scroll_paste(&mut self, pane: PaneId, text: &str) -> bool {
        self.is_dirty |= self.scrolls.contains_key(&pane);
        let is_taken = self.scrolls.get_mut(&pane).is_some_and(|scroll| scroll.paste(text));
        self.scrolls.retain(|&other, _| other != pane || is_taken);
        is_taken
    }

    pub(super) fn select_from(&mut self, pane: PaneId, at: Position, unit: Unit) {
        let Some(body) = self.tiling().tile(pane).map(|tile| tile.body) else { return };
        if let Some(scroll) = self.scroll(pane, true) {
            scroll.point_at(at.x.saturating_sub(body.x), at.y.saturating_sub(body.y));
            scroll.select(unit);
        }
    }

    /// Returns whether the mouse is past the pane's top or bottom, where it scrolls.
    pub(super) fn select_to(&mut self, pane: PaneId, at: Position) -> bool {
        let Some(body) = self.tiling().tile(pane).map(|tile| tile.body) else { return false };
        let beyond = isize::from(at.y >= body.bottom()) - isize::from(at.y < body.y);
        if let Some(scroll) = self.scroll(pane, true) {
            scroll.shift(beyond);
            scroll.point_at(at.x.saturating_sub(body.x), at.y.saturating_sub(body.y));
        }
        beyond != 0
    }

    pub(super) fn finish_selecting(&mut self, pane: PaneId) {
        let Some(scroll) = self.scroll(pane, true) else { return };
        scroll.expires = Some(Instant::now() + SELECTION_STAYS);
        if let Some(text) = scroll.selected_text() {
            self.copy(text);
        }
    }

    pub(crate) fn copy(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.say(format!("Copied {}", counted(text.chars().count(), "character")));
            self.copied.clone_from(&text);
            self.effects.push(Effect::Copy(text));
        }
    }

    pub(super) fn paste_copied(&mut self) {
        match self.focus() {
            Some(pane) if !self.copied.is_empty() => {
                self.scrolls.remove(&pane);
                // A terminal ends each line of a paste as Enter would.
                let text = input::paste(&self.copied, Modes::default()).replace('\n', "\r");
                self.give(pane, Input::Paste(text.into()));
            }
            _ => self.say("Nothing has been copied here"),
        }
    }

    pub(super) fn clear_copied_selections(&mut self, now: Instant) {
        let over =
            self.scrolls.values_mut().filter(|it| it.expires.is_some_and(|time| time <= now));
        over.for_each(Scroll::end_afterglow);
    }

    pub(super) fn tend_scrolls(&mut self) {
        let before = self.scrolls.len();
        self.scrolls
            .retain(|pane, scroll| self.world.panes.contains_key(pane) && !scroll.is_needless());
        self.is_dirty |= self.scrolls.len() < before;
        if self.scrolls.is_empty() {
            return;
        }
        for tile in self.tiling().tiles {
            let Some(scroll) = self.scrolls.get_mut(&tile.pane) else { continue };
            scroll.fit(tile.size());
            if let Some(before) = scroll.take_wish_for_more() {
                let (pane, count) = (tile.pane, PAGES[usize::from(before.is_some())]);
                let params = ReadHistory { pane: pane.to_string(), before, count };
                self.attempt(params, move |app, reply| match (reply, app.scrolls.get_mut(&pane)) {
                    (Ok(page), Some(scroll)) => {
                        let is_overtaken = before.is_some() && page.lines.is_empty();
                        scroll.add_page(before, page);
                        if is_overtaken {
                            app.say("Older lines are no longer kept");
                        }
                    }
                    (Err(error), Some(scroll)) => {
                        scroll.go_without_more();
                        app.fail(&error);
                    }
                    (_, None) => {}
                });
            }
        }
    }
}
