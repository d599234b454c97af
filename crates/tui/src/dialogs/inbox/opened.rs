//! Draws the selected entry below its title: all that it says, and what can be done about it.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::card::{Card, Fetch};
use super::entry::{Entry, Id};
use super::offers::{Offer, offers};
use super::request::Sheet;
use super::{Click, Frame};
use crate::app::App;
use crate::view::{Canvas, Theme, counted, wrap};

/// If what "always" covers takes more rows than this, it is scrolled with the request.
const MOST_COVERAGE_ROWS: usize = 3;
/// In fewer columns, nothing can be read.
const NARROWEST: u16 = 12;
const BETWEEN_BUTTONS: usize = 3;

pub(super) struct Opened {
    sheet: Sheet,
    /// These and the buttons stay in view.
    notes: Sheet,
    buttons: Vec<Vec<Offer>>,
    offers: Vec<Offer>,
}

/// How far the selected entry is scrolled.
#[derive(Default)]
pub(super) struct Scroll {
    pub(super) top: usize,
    /// The rows that were last in view, and those that were not.
    pub(super) page: usize,
    pub(super) hidden: usize,
    /// The question that was last brought into view.
    question_row: usize,
}

impl Opened {
    pub(super) fn new(entry: &Entry, card: &Card, app: &App, width: u16) -> Self {
        let theme = Theme::of(app);
        let (mut sheet, mut notes) = (Sheet::new(theme, width), Sheet::new(theme, width));
        match &card.asked {
            Some(asked) => sheet.request(asked, card, app),
            None => sheet.say(&entry.body, if entry.is_read { theme.muted } else { Style::new() }),
        }
        if let Some(failure) = &card.failure {
            notes.say(&format!("✗ That failed: {failure}"), theme.failed.bold());
        }
        let whole = card.asked.as_ref().map(|it| &it.whole);
        let go_there = "Enter goes to its terminal.";
        match &card.fetch {
            _ if card.is_sending => notes.say("Sending…", theme.working),
            _ if !matches!(entry.id, Id::Decision(..)) => {}
            Fetch::Awaited => notes.say("Fetching all of it…", theme.muted),
            Fetch::Failed(why) => {
                notes.say(&format!("Not all of it is here: {why}. {go_there}"), theme.failed)
            }
            Fetch::Done if let Some(why) = whole.and_then(|it| it.obstacle.as_ref()) => {
                let why = why.trim_end_matches('.');
                notes.say(&format!("Not from here: {why}. {go_there}"), theme.blocked)
            }
            Fetch::Done if let Some(covered) = whole.and_then(|it| it.always.as_ref()) => {
                let covered = format!("Always: {covered}");
                if wrap(&covered, width).len() > MOST_COVERAGE_ROWS {
                    sheet.say(&covered, theme.muted);
                    notes.say("Always: see the end of the request", theme.muted);
                } else {
                    notes.say(&covered, theme.muted);
                }
            }
            Fetch::Done => {}
        }
        let offers = offers(entry, card);
        Self { sheet, notes, buttons: in_rows(&offers, width), offers }
    }

    pub(super) fn height(&self) -> usize {
        self.sheet.rows.len() + self.foot_height()
    }

    fn foot_height(&self) -> usize {
        self.notes.rows.len() + self.buttons.len()
    }

    /// Nothing is offered unless `may_offer`, nor where there is no room to read the request.
    pub(super) fn draw(
        self,
        canvas: &mut Canvas,
        area: Rect,
        scroll: &mut Scroll,
        may_offer: bool,
        frame: &mut Frame,
    ) {
        let (theme, count, mut places) = (canvas.theme, self.sheet.rows.len(), area.rows());
        let room = usize::from(area.height).saturating_sub(self.foot_height());
        let page = if count <= room { count } else { room.saturating_sub(1) };
        if area.width < NARROWEST || (self.height() > usize::from(area.height) && page == 0) {
            let words = Span::styled("No room; Enter goes there", theme.blocked);
            return canvas.write(places.next().unwrap_or_default(), words);
        }
        if std::mem::replace(&mut scroll.question_row, self.sheet.question_row)
            != self.sheet.question_row
        {
            scroll.top = self.sheet.question_row;
        }
        (scroll.page, scroll.hidden) = (page, count - page);
        scroll.top = scroll.top.min(scroll.hidden);
        for (row, place) in self.sheet.rows.into_iter().skip(scroll.top).take(page).zip(&mut places)
        {
            canvas.write(place, row.line);
            row.step.into_iter().for_each(|step| frame.target(canvas, place, Click::Step(step)));
        }
        if scroll.hidden > 0 {
            draw_position(canvas, places.next().unwrap_or_default(), scroll, frame);
        }
        for (row, place) in self.notes.rows.into_iter().zip(&mut places) {
            canvas.write(place, row.line);
        }
        if !may_offer {
            return;
        }
        for (row, mut room) in self.buttons.into_iter().zip(places) {
            for Offer { key, button, step } in row {
                let (key, words) = (key.unwrap_or_default(), button.unwrap_or_default());
                let place = canvas.button(&mut room, &key, words);
                frame.target(canvas, place, Click::Step(step));
            }
        }
        frame.offers = self.offers;
    }
}

fn draw_position(canvas: &mut Canvas, place: Rect, scroll: &Scroll, frame: &mut Frame) {
    let (words, style, pages) = match scroll.hidden - scroll.top {
        0 => (format!("↑ {} above · b", counted(scroll.top, "line")), canvas.theme.muted, -1),
        below => {
            let words = format!(" ↓ {} · Space ", counted(below, "more line"));
            (words, canvas.theme.blocked.reversed(), 1)
        }
    };
    canvas.write(place, Span::styled(words, style));
    frame.target(canvas, place, Click::Page(pages));
}

/// The buttons, side by side as far as they fit.
fn in_rows(offers: &[Offer], width: u16) -> Vec<Vec<Offer>> {
    let (mut rows, mut left) = (Vec::<Vec<Offer>>::new(), 0);
    for offer in offers {
        let Some(needed) = offer.button.map(|words| words.width() + 2) else { continue };
        match rows.last_mut() {
            Some(row) if needed <= left => row.push(offer.clone()),
            _ => {
                rows.push(vec![offer.clone()]);
                left = usize::from(width);
            }
        }
        left = left.saturating_sub(needed + BETWEEN_BUTTONS);
    }
    rows
}
