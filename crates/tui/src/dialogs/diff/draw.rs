//! Draws a diff: its rows, the list of files beside them if there is room, and a line of keys.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_agents::request::spelled_out;
use rekindle_protocol::methods::{DiffLine, FileChange, LineKind, Piece, Token};
use unicode_truncate::UnicodeTruncateStr;

use super::commands::{COMMANDS, Command};
use super::reader::{Purpose, Reader, Typing};
use super::sheet::{self, GUTTER, Page, Row, TAB};
use super::{Spot, State};
use crate::app::{App, label};
use crate::view::{Canvas, Target, Theme, counted};

/// From this width on, the files are listed at the side.
const WIDE: u16 = 130;
const LIST_WIDTH: u16 = 40;

pub(super) struct Areas {
    whole: Rect,
    /// It is empty if there is no room for it.
    list: Rect,
    body: Rect,
    foot: Rect,
}

impl Areas {
    pub(super) fn of(app: &App) -> Self {
        let whole = Rect::new(0, 0, app.here.size.cols, app.areas().bar.y);
        let inside = whole.inner(Margin::new(2, 1));
        let above = Rect { height: inside.height.saturating_sub(1), ..inside };
        let taken = if whole.width < WIDE { 0 } else { LIST_WIDTH + 3 };
        Self {
            whole,
            list: Rect { width: taken.min(LIST_WIDTH), ..above },
            body: Rect { x: above.x + taken, width: above.width.saturating_sub(taken), ..above },
            foot: Rect { y: above.bottom(), height: inside.height.min(1), ..inside },
        }
    }

    pub(super) fn page(&self) -> Page {
        Page { width: self.body.width, height: self.body.height, lists_files: self.list.is_empty() }
    }
}

struct Drawing<'a> {
    canvas: &'a mut Canvas,
    theme: Theme,
    reader: &'a Reader,
    spots: Vec<Spot>,
}

pub(super) fn draw(
    canvas: &mut Canvas,
    app: &App,
    State { reader, following, .. }: &State,
) -> Vec<Spot> {
    let (areas, theme, files) = (Areas::of(app), canvas.theme, &reader.diff.files);
    let pane = following.subject.parse().ok().and_then(|id| app.world.panes.get(&id));
    let name = reader.diff.task.as_deref().or(pane.map(label)).unwrap_or(&following.subject);
    let total = |count: fn(&FileChange) -> Option<u64>| files.iter().filter_map(count).sum::<u64>();
    let count = counted(files.len(), "file");
    let title = format!(
        "{name}: {}, {count}, +{} -{}",
        reader.diff.scope,
        total(|it| it.added),
        total(|it| it.removed)
    );
    let title =
        if reader.diff.partial { format!("{name}: {}…", reader.diff.scope) } else { title };
    canvas.panel(areas.whole, &title, theme.accent);

    let mut drawing = Drawing { canvas, theme, reader, spots: Vec::new() };
    drawing.list(areas.list);
    let mut places = areas.body.rows();
    for (row, place) in reader.shown().zip(&mut places) {
        drawing.row(row, place);
    }
    if let Some(place) = places.next().filter(|_| files.is_empty() && !reader.diff.partial) {
        drawing.canvas.write(place, Span::styled("Nothing has changed.", theme.muted));
    }
    match (&reader.typing, &following.failure) {
        (Some(typing), _) => drawing.field(typing, areas.foot),
        (None, Some(error)) => {
            drawing.canvas.write(areas.foot, Span::styled(&error.message, theme.failed))
        }
        (None, None) => drawing.buttons(areas.foot),
    }
    drawing.position(Rect { y: areas.whole.bottom().saturating_sub(1), ..areas.foot });
    drawing.spots
}

impl Drawing<'_> {
    fn spot(&mut self, place: Rect, spot: Spot) {
        self.canvas.target(place, Target::Item(self.spots.len()));
        self.spots.push(spot);
    }

    fn list(&mut self, area: Rect) {
        let (current, height) = (self.reader.file_at(self.reader.cursor), usize::from(area.height));
        let lowest = self.reader.diff.files.len().saturating_sub(height);
        let top = current.unwrap_or(0).saturating_sub(height / 2).min(lowest);
        for (place, file) in area.rows().zip(top..).filter(|_| !area.is_empty()) {
            self.canvas.write(
                Rect { x: area.right() + 1, width: 1, ..place },
                Span::styled("│", self.theme.rule),
            );
            if file < self.reader.diff.files.len() {
                if Some(file) == current {
                    self.canvas.shade(place, self.theme.selected);
                }
                self.file(file, place, false);
                self.spot(place, Spot::File(file));
            }
        }
    }

    fn row(&mut self, row: usize, mut place: Rect) {
        let (reader, theme) = (self.reader, self.theme);
        self.spot(place, Spot::Row(row));
        if reader.selection().contains(&row) {
            self.canvas.write(
                Rect { x: place.x.saturating_sub(1), width: 1, ..place },
                Span::styled("▌", theme.accent),
            );
        }
        match &reader.rows[row] {
            Row::Blank => {}
            Row::Warning(text) => self.canvas.write(place, Span::styled(text, theme.blocked)),
            Row::Listed(file) => self.file(*file, place, true),
            Row::Heading(file) => {
                self.canvas.shade(place, theme.selected.bold());
                self.file(*file, place, true);
            }
            Row::Comment { text, .. } => {
                self.canvas.shade(place, theme.surface);
                self.canvas.left(
                    &mut place,
                    Span::styled(format!("{:>1$} ", "┃", usize::from(GUTTER) - 1), theme.blocked),
                );
                self.canvas.write(place, text.as_str());
            }
            Row::Code { file, line, part } => {
                let file = &reader.diff.files[*file];
                self.code(&file.lines[*line], reader.colours.of(file, *line), part.clone(), place);
            }
        }
    }

    /// The start of a path gives way to its end.
    fn file(&mut self, index: usize, mut place: Rect, has_notes: bool) {
        let (file, theme) = (&self.reader.diff.files[index], self.theme);
        let is_read = sheet::is_read(&self.reader.review, file);
        self.canvas.left(&mut place, Span::styled(if is_read { "✓ " } else { "  " }, theme.done));
        if let Some((added, removed)) = file.added.zip(file.removed) {
            let counts =
                [(format!(" +{added}"), theme.done), (format!(" -{removed}"), theme.failed)];
            self.canvas.right(
                &mut place,
                Vec::from(counts.map(|(text, style)| Span::styled(text, style))),
            );
        }
        let path = spelled_out(&file.path);
        let (end, _) = path.unicode_truncate_start(usize::from(place.width).saturating_sub(1));
        let path = if end == path { path.clone() } else { format!("…{end}") };
        self.canvas
            .left(&mut place, Span::styled(path, if is_read { theme.muted } else { Style::new() }));
        if has_notes {
            let notes = spelled_out(&format!("  {}", file.notes.join(", ")));
            self.canvas.write(place, Span::styled(notes.trim_end(), theme.muted.not_bold()));
        }
    }

    fn code(
        &mut self,
        line: &DiffLine,
        pieces: Option<&[Piece]>,
        part: std::ops::Range<usize>,
        mut place: Rect,
    ) {
        let (theme, code) = (self.theme, line.code());
        let (sign, ink, [ground, changed]) = match line.kind {
            LineKind::Added => ("+", theme.done, theme.added),
            LineKind::Removed => ("-", theme.failed, theme.removed),
            LineKind::Context if line.number.is_some() => (" ", Style::new(), [Style::new(); 2]),
            LineKind::Context | LineKind::Hunk => (" ", theme.muted, [theme.muted; 2]),
        };
        self.canvas.shade(place, ground);
        let number = match line.number {
            _ if part.start > 0 => "↪".to_owned(),
            number => number.map(|it| it.to_string()).unwrap_or_default(),
        };
        self.canvas.left(&mut place, Span::styled(format!("{number:>5} "), theme.muted));
        // A hunk's first line has no sign, and its first character is part of its text.
        let lead =
            if line.kind == LineKind::Hunk && part.start == 0 { " @" } else { &format!("{sign} ") };
        self.canvas.left(&mut place, Span::styled(lead, ink));

        // With no background to tell them apart, the lines keep the colour of their sign.
        let plain = if ground.bg.is_none() { ink } else { Style::new() };
        let mut styles = vec![plain; code.len()];
        let mut start = 0;
        for piece in pieces.unwrap_or_default() {
            let style = plain.patch(style_of(piece.token, &theme)).patch(if piece.changed {
                changed
            } else {
                Style::new()
            });
            styles.iter_mut().skip(start).take(piece.text.len()).for_each(|it| *it = style);
            start += piece.text.len();
        }
        for found in self.reader.sought.iter().flat_map(|it| it.find_iter(code)) {
            styles[found.range()].fill(theme.blocked.reversed());
        }
        let mut start = part.start;
        for run in styles[part].chunk_by(PartialEq::eq) {
            let text = code.get(start..start + run.len()).unwrap_or_default().replace('\t', TAB);
            self.canvas.left(&mut place, Span::styled(text, run[0]));
            start += run.len();
        }
    }

    fn field(&mut self, Typing { field, purpose }: &Typing, mut place: Rect) {
        let (lead, placeholder) = match purpose {
            Purpose::Search(_) => ("/".to_owned(), "text to find"),
            Purpose::Comment(comment) => {
                let location = comment.location();
                (
                    format!("{} › ", location.unicode_truncate_start(24).0),
                    "your comment; Enter keeps it until you send them all",
                )
            }
        };
        let has_missed = self.reader.sought.is_some() && !self.reader.matches(self.reader.cursor);
        if has_missed && matches!(purpose, Purpose::Search(_)) {
            self.canvas.right(&mut place, Span::styled(" no match", self.theme.failed));
        }
        self.canvas.left(&mut place, Span::styled(lead, self.theme.accent));
        field.draw(self.canvas, place, placeholder, true);
    }

    fn buttons(&mut self, mut place: Rect) {
        let keys = self
            .canvas
            .right(&mut place, vec![Span::styled("?", self.theme.accent.bold()), " keys".into()]);
        self.spot(keys, Spot::Button(Command::Keys));
        let mut taken = Vec::new();
        for bound in COMMANDS {
            let Some(label) = bound.command.label(self.reader).filter(|it| !it.is_empty()) else {
                continue;
            };
            if bound.key().len() + label.len() + 3 > usize::from(place.width) {
                break;
            } else if !taken.contains(&bound.key()) {
                taken.push(bound.key());
                let button = self.canvas.button(&mut place, bound.key(), &label);
                self.spot(button, Spot::Button(bound.command));
            }
        }
    }

    /// In the frame's lower edge, since a file's heading is soon out of sight.
    fn position(&mut self, mut place: Rect) {
        let reader = self.reader;
        let percent = (reader.shown().end * 100).checked_div(reader.rows.len()).unwrap_or(100);
        self.canvas.right(&mut place, Span::styled(format!(" {percent}% "), self.theme.muted));
        if let Some(file) = reader.file() {
            self.canvas.write(
                place,
                Span::styled(format!(" {} ", spelled_out(&file.path)), self.theme.muted),
            );
        }
    }
}

fn style_of(token: Option<Token>, theme: &Theme) -> Style {
    match token {
        None => Style::new(),
        Some(Token::Comment) => theme.muted.italic(),
        Some(Token::String) => theme.blocked,
        Some(Token::Constant) => theme.working,
        Some(Token::Keyword) => theme.accent,
        Some(Token::Name) => Style::new().bold(),
    }
}
