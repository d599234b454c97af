//! The inbox, where a request is read whole and answered, and a finished turn gets a reply.
//!
//! A key or a click does only what the last frame offered, and only while that is still offered.

mod card;
mod entry;
mod guard;
mod list;
mod offers;
mod opened;
mod request;

use std::time::Instant;

use ratatui::layout::Rect;
use rekindle_protocol::methods::SeenAll;
use rekindle_terminal::input::Key;

pub(crate) use self::card::Cards;
use self::card::{Fetch, Purpose};
use self::entry::{Entry, Id, entries};
use self::guard::{Guard, REACTION_TIME};
use self::offers::{Offer, Step, carry_out, offers};
use self::opened::Scroll;
use super::{Dialog, Flow, is_cancel, step_of};
use crate::app::App;
use crate::view::{Canvas, Target};

#[derive(Default)]
struct Inbox {
    /// By what it is and not by its place, so that a key never answers what has slid under it.
    selected: Option<Id>,
    /// The user did not choose the selection, so a new request may take it.
    follows: bool,
    /// Something was sent for the selected entry. Once that is taken, this one is selected.
    heir: Option<Option<Id>>,
    typing: Option<Purpose>,
    guard: Guard,
    /// The first entry that is shown.
    top: usize,
    scroll: Scroll,
    frame: Frame,
    /// When the selected request last moved on the screen.
    shifted: Option<Instant>,
}

/// What was last drawn.
#[derive(Default)]
struct Frame {
    offers: Vec<Offer>,
    /// An item is an index into these.
    clicks: Vec<Click>,
    request: Option<(Id, Rect)>,
}

#[derive(Clone)]
enum Click {
    Entry(Id),
    Step(Step),
    Page(isize),
    MarkAll,
}

impl Frame {
    fn target(&mut self, canvas: &mut Canvas, area: Rect, click: Click) {
        canvas.target(area, Target::Item(self.clicks.len()));
        self.clicks.push(click);
    }
}

pub(crate) fn open(app: &mut App) {
    let selected = entries(app).first().map(|entry| entry.id);
    app.open(Inbox { selected, follows: selected.is_none(), ..Inbox::default() });
    app.cards.retry_fetches();
    app.refresh_inbox();
}

impl Inbox {
    fn position(&self, entries: &[Entry]) -> Option<usize> {
        entries.iter().position(|entry| Some(entry.id) == self.selected)
    }

    fn select(&mut self, id: Option<Id>, guard: Guard) {
        if id != self.selected {
            (self.selected, self.guard, self.heir) = (id, guard, None);
            (self.scroll, self.frame.offers) = Default::default();
        }
    }

    fn step(&mut self, by: isize, app: &mut App) {
        let entries = entries(app);
        let next = self.position(&entries).map_or(0, |at| at.saturating_add_signed(by));
        self.select(entries.get(next).or(entries.last()).map(|entry| entry.id), Guard::Off);
        app.cards.retry_fetches();
    }

    fn scroll_by(&mut self, rows: isize) {
        self.scroll.top = self.scroll.top.saturating_add_signed(rows).min(self.scroll.hidden);
    }

    fn turn_pages(&mut self, pages: isize) {
        self.scroll_by(pages * self.scroll.page.cast_signed());
    }

    /// Takes a step that the last frame offered.
    fn begin(&mut self, step: Step, app: &mut App) {
        match step {
            _ if self.frame.offers.iter().all(|offer| offer.step != step) => {}
            Step::Write(purpose) => self.typing = Some(purpose),
            step => _ = self.finish(step, app),
        }
    }

    /// Returns whether the step is still offered.
    fn finish(&mut self, step: Step, app: &mut App) -> bool {
        let entries = entries(app);
        let Some(at) = self.position(&entries) else { return false };
        let entry = &entries[at];
        self.keep_fetched(app);
        let offered = offers(entry, app.cards.of(entry.id));
        if !self.guard.is_off() || offered.iter().all(|offer| offer.step != step) {
            return false;
        }
        carry_out(app, entry, step);
        let card = app.cards.of(entry.id);
        if card.is_sending {
            let others = entries[at + 1..].iter().chain(&entries[..at]);
            self.heir = Some(others.min_by_key(|it| it.is_read).map(|it| it.id));
        }
        // Several keys may come before the next frame, and they are all for this entry.
        self.frame.offers = offers(entry, card);
        true
    }

    fn keep_fetched(&mut self, app: &mut App) {
        if self.selected.is_some_and(|id| card::fetch(app, id)) {
            self.guard = Guard::Raised;
        }
    }

    fn type_key(&mut self, key: Key, purpose: Purpose, id: Id, app: &mut App) {
        match key.to_string().as_str() {
            name if is_cancel(name) => self.typing = None,
            "Enter" if self.finish(Step::Write(purpose), app) => self.typing = None,
            "Enter" => app.say("That cannot be sent now"),
            _ => app.cards.of(id).words.entry(purpose).or_default().key(key),
        }
    }

    fn offered_key(&mut self, name: &str, app: &mut App) {
        let key = match name {
            "Left" | "h" => "←",
            "Right" | "l" => "→",
            name => name,
        };
        match self.frame.offers.iter().find(|offer| offer.key.as_deref() == Some(key)) {
            Some(offer) => self.begin(offer.step.clone(), app),
            // A key that is held down never outlasts the guard.
            None if !self.guard.is_off() => self.guard = Guard::Raised,
            None => {}
        }
    }

    fn visit(&self, app: &mut App) -> Flow {
        let entries = entries(app);
        let pane = self.position(&entries).and_then(|at| entries[at].pane);
        match pane.filter(|pane| self.guard.is_off() && app.world.panes.contains_key(pane)) {
            Some(pane) => app.go_to(pane),
            None => return Flow::Stay,
        }
        Flow::Close
    }
}

impl Dialog for Inbox {
    fn draw(&mut self, canvas: &mut Canvas, app: &App) {
        let frame = self.draw_list(canvas, app);
        if frame.request != self.frame.request {
            self.shifted = Some(Instant::now());
        }
        self.frame = frame;
    }

    fn tend(&mut self, now: Instant, app: &mut App) {
        if !app.is_dirty {
            return;
        }
        let (entries, card) = (entries(app), self.selected.and_then(|id| app.cards.get(id)));
        if let Some(heir) = self.heir.take_if(|_| card.is_some_and(|it| !it.is_sending))
            && card.is_some_and(|it| it.failure.is_none())
        {
            self.select(heir, Guard::Raised);
            self.follows = true;
        }
        let is_request = |id: &Id| matches!(id, Id::Decision(..));
        let answered = |id: &Id| app.cards.get(*id).is_some_and(|card| card.is_answered);
        let request = entries.iter().map(|it| it.id).find(|id| is_request(id) && !answered(id));
        if self.follows && request.is_some() && self.selected.filter(is_request).is_none() {
            self.select(request, Guard::Raised);
        }
        self.keep_fetched(app);
        app.cards.shown = self.position(&entries).and(self.selected);
        let card = self.selected.filter(is_request).and_then(|id| app.cards.get(id));
        self.guard = self.guard.at(now, card.is_none_or(|it| it.fetch != Fetch::Awaited));
    }

    fn due(&self) -> Option<Instant> {
        self.guard.due()
    }

    fn takes_text(&self) -> bool {
        self.typing.is_some()
    }

    fn key(&mut self, key: Key, app: &mut App) -> Flow {
        self.follows &= !self.guard.is_off();
        if let Some((purpose, id)) = self.typing.zip(self.selected) {
            self.type_key(key, purpose, id, app);
            return Flow::Stay;
        }
        match key.to_string().as_str() {
            name if is_cancel(name) || name == "q" => return Flow::Close,
            "Enter" => return self.visit(app),
            "r" => app.ask(SeenAll::default(), |_, ()| {}),
            "Space" | "PageDown" if self.scroll.hidden > 0 => self.turn_pages(1),
            "b" | "PageUp" if self.scroll.hidden > 0 => self.turn_pages(-1),
            "g" | "Home" => self.scroll_by(isize::MIN),
            "G" | "End" => self.scroll_by(isize::MAX),
            "j" => self.step(1, app),
            "k" => self.step(-1, app),
            name if let Some(by) = step_of(name) => self.step(by.signum(), app),
            name => self.offered_key(name, app),
        }
        Flow::Stay
    }

    fn click(&mut self, item: usize, app: &mut App) -> Flow {
        let has_shifted = self.shifted.is_some_and(|time| time.elapsed() < REACTION_TIME);
        let Some(click) = self.frame.clicks.get(item).filter(|_| self.typing.is_none()) else {
            return Flow::Stay;
        };
        self.follows = false;
        match click.clone() {
            Click::MarkAll => app.ask(SeenAll::default(), |_, ()| {}),
            Click::Page(pages) => self.turn_pages(pages),
            Click::Entry(id) if Some(id) != self.selected => self.select(Some(id), Guard::Off),
            _ if has_shifted => {}
            Click::Entry(_) => return self.visit(app),
            Click::Step(step) => self.begin(step, app),
        }
        Flow::Stay
    }

    fn wheel(&mut self, rows: isize, app: &mut App) -> Flow {
        if self.scroll.hidden > 0 {
            self.scroll_by(rows);
        } else if self.typing.is_none() {
            self.follows = false;
            self.step(rows.signum(), app);
        }
        Flow::Stay
    }

    fn paste(&mut self, text: &str, app: &mut App) -> Flow {
        if let Some((purpose, id)) = self.typing.zip(self.selected) {
            app.cards.of(id).words.entry(purpose).or_default().paste(text);
        }
        Flow::Stay
    }
}

#[cfg(test)]
mod tests;
