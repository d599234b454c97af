//! Draws the inbox: each entry in two rows, but for the selected one, which has all that it needs.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::card::{Card, Purpose};
use super::entry::{Entry, Id, entries};
use super::opened::Opened;
use super::{Click, Frame, Inbox};
use crate::app::App;
use crate::view::Canvas;

const WIDTH: u16 = 84;
/// The border and the foot take this many rows, and the border and margins as many columns.
const AROUND: u16 = 4;
const INDENT: u16 = 2;

impl Inbox {
    pub(super) fn draw_list(&mut self, canvas: &mut Canvas, app: &App) -> Frame {
        let (theme, entries, blank) = (canvas.theme, entries(app), Card::default());
        let card = self.selected.and_then(|id| app.cards.get(id)).unwrap_or(&blank);
        let at = self.position(&entries);
        let width = canvas.middle(WIDTH, 0).width.saturating_sub(AROUND + INDENT);
        let mut opened = at.map(|at| Opened::new(&entries[at], card, app, width));
        let mut heights = vec![2; entries.len()];
        at.iter().zip(&opened).for_each(|(&at, opened)| heights[at] = 1 + opened.height());

        let (wanted, most) =
            (heights.iter().sum::<usize>(), canvas.area().height.saturating_sub(AROUND));
        let rows = wanted.max(1).min(most.into());
        let title = match at {
            Some(at) if wanted > rows => format!("Inbox · {} of {}", at + 1, entries.len()),
            _ => "Inbox".to_owned(),
        };
        let mut room =
            canvas.panel(canvas.middle(WIDTH, rows as u16 + AROUND), &title, theme.accent);
        room.height = room.height.saturating_sub(2);
        let mut frame = Frame::default();
        let [line, foot] = [0, 1].map(|it| Rect { y: room.bottom() + it, height: 1, ..room });
        match self.typing {
            Some(purpose) => draw_typing(canvas, [line, foot], card, purpose, at.is_some()),
            None => draw_foot(canvas, foot, &mut frame),
        }
        if entries.is_empty() {
            canvas.write(room, Span::styled("Nothing needs you.", theme.muted));
        }

        let last = at.unwrap_or(0);
        let fits = |top: &usize| heights[*top..=last].iter().sum::<usize>() <= rows;
        self.top = (self.top.min(last)..last).find(fits).unwrap_or(last);
        for (index, (entry, height)) in entries.iter().zip(heights).enumerate().skip(self.top) {
            let area = Rect { height: height.min(room.height.into()) as u16, ..room };
            (room.y, room.height) = (area.bottom(), room.height - area.height);
            if area.is_empty() {
                break;
            }
            let head = Rect { height: 1, ..area };
            let body = Rect::new(area.x + INDENT, area.y + 1, width, area.height - 1);
            if let Some(opened) = opened.take_if(|_| Some(index) == at) {
                canvas.highlight(area);
                frame.target(canvas, head, Click::Entry(entry.id));
                let may_offer = self.guard.is_off() && self.typing.is_none();
                opened.draw(canvas, body, &mut self.scroll, may_offer, &mut frame);
            } else {
                frame.target(canvas, area, Click::Entry(entry.id));
                let style = if entry.is_read { theme.muted } else { Style::new() };
                canvas.write(body, Span::styled(&entry.body, style));
            }
            draw_head(canvas, head, entry);
            if matches!(entry.id, Id::Decision(..)) && Some(index) == at {
                frame.request = Some((entry.id, area));
            }
        }
        frame
    }
}

fn draw_head(canvas: &mut Canvas, mut head: Rect, entry: &Entry) {
    let (theme, age) = (canvas.theme, canvas.age(entry.time, false));
    canvas.right(&mut head, Span::styled(format!(" {age}"), theme.muted));
    let style = if entry.is_read { theme.muted } else { Style::new().bold() };
    let title = Span::styled(format!(" {}", entry.title), style);
    canvas.write(head, vec![theme.glyph(entry.status), title]);
}

fn draw_foot(canvas: &mut Canvas, mut foot: Rect, frame: &mut Frame) {
    let place = canvas.button(&mut foot, "r", "mark all read");
    frame.target(canvas, place, Click::MarkAll);
    canvas.right(&mut foot, Span::styled("Enter go there · Esc close", canvas.theme.muted));
}

/// The field stays when its entry has gone, so that the rest of a sentence is not taken for keys.
fn draw_typing(
    canvas: &mut Canvas,
    rows: [Rect; 2],
    card: &Card,
    purpose: Purpose,
    is_listed: bool,
) {
    let ([mut line, mut foot], theme) = (rows, canvas.theme);
    let (label, verb) = match purpose {
        Purpose::Reason => ("Reason: ", "deny"),
        Purpose::Answer(_) => ("Answer: ", if card.takes_one_step() { "send" } else { "keep" }),
        Purpose::Prompt => ("Reply: ", "send"),
    };
    canvas.left(&mut line, Span::styled(label, theme.accent));
    card.words.get(&purpose).cloned().unwrap_or_default().draw(canvas, line, "", true);
    if is_listed {
        canvas.button(&mut foot, "Enter", verb);
    } else {
        canvas.left(&mut foot, Span::styled("It is over.   ", theme.failed));
    }
    canvas.button(&mut foot, "Esc", "back");
}
