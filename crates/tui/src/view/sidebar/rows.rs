//! Draws one row of the sidebar.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_model::Workspace;
use rekindle_protocol::methods::TaskView;
use rekindle_protocol::view::Status;
use unicode_width::UnicodeWidthStr;

use super::outline::{Density, Entry, Outline, Part, Row};
use crate::app::{App, callback};
use crate::dialogs::diff;
use crate::dialogs::menus::Of;
use crate::view::groups::Group;
use crate::view::status::memory;
use crate::view::{Canvas, Target, counted, cut_apart, doing, most_urgent, standing};

const INDENT: u16 = 2;
/// A name gives way to its task's standing, but not below this or about half of the row.
const SHORTEST_NAME: u16 = 8;

pub(super) struct Painter<'a> {
    app: &'a App,
    density: Density,
    /// Of all entries and groups, also those that are scrolled away.
    names: Vec<&'a str>,
    group_names: Vec<&'a str>,
}

impl<'a> Painter<'a> {
    pub(super) fn new(app: &'a App, groups: &'a [Group<'a>], outline: &Outline<'a>) -> Self {
        let names = outline.rows.iter().flat_map(Row::entries).map(|it| it.name).collect();
        let group_names = groups.iter().map(|it| it.name.as_ref()).collect();
        Self { app, density: outline.density, names, group_names }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, row: &Row<'_>, place: Rect) {
        let theme = canvas.theme;
        if row.has_focus(self.app) {
            canvas.shade(place, theme.selected);
            canvas.write(place, Span::styled("▎", theme.accent));
        }
        let width = place.width.saturating_sub(INDENT + 1);
        let mut room = Rect { x: place.x + INDENT, width, ..place };
        match row {
            Row::Gap => {}
            Row::Label(words) => canvas.write(room, Span::styled(*words, theme.muted)),
            Row::Heading(group, folded) => {
                self.heading(canvas, group, folded.as_deref(), place, room)
            }
            Row::Entry { entry, part, limb } => {
                canvas.target(place, target(entry));
                canvas.left(&mut room, Span::styled(*limb, theme.rule));
                match part {
                    Part::Name if self.density == Density::Roomy => self.name(canvas, entry, room),
                    Part::Name => self.whole_entry(canvas, entry, room),
                    Part::Doing | Part::Standing => below_name(canvas, entry, *part, room),
                }
            }
        }
    }

    fn heading(
        &self,
        canvas: &mut Canvas,
        group: &Group<'_>,
        folded: Option<&[Entry<'_>]>,
        place: Rect,
        mut room: Rect,
    ) {
        let (theme, world, id) = (canvas.theme, &self.app.world, group.id());
        let fold = Target::Button(callback(move |app| app.fold(id.clone())));
        let latest = group.head.and_then(|it| world.layout.latest(|pane| it.holds(pane)));
        canvas.target(place, latest.map_or(fold.clone(), |it| Target::Entry(Of::Workspace, it)));
        canvas.target(Rect { width: INDENT, ..place }, fold);
        canvas.write(place, Span::styled(if folded.is_some() { "▸" } else { "▾" }, theme.muted));

        let panes = world.views(group.workspaces().flat_map(Workspace::panes));
        if let Some(status) = most_urgent(panes.iter().map(|pane| world.status_of(pane))) {
            canvas.right(&mut room, vec![" ".into(), theme.glyph(status)]);
        }
        if let Some(entries) = folded {
            let count = match entries.iter().filter(|it| it.needs_you()).count() {
                0 => format!(" {}", entries.len()),
                needy => format!(" {needy}/{}", entries.len()),
            };
            canvas.right(&mut room, Span::styled(count, theme.muted));
        }
        let name = cut_apart(&group.name, &self.group_names, room.width.into());
        canvas.left(&mut room, Span::styled(name, Style::new().bold()));
        aside(canvas, room, group.branch(world));
    }

    /// The first of an entry's rows.
    fn name(&self, canvas: &mut Canvas, entry: &Entry<'_>, mut room: Rect) {
        let tab = entry.tab.filter(|_| entry.status == Status::Running);
        // Shells are alike but for where they are.
        let note = tab.map(|number| format!("tab {number}")).or_else(|| note(canvas, entry));
        if let Some(note) = note {
            canvas.right(&mut room, Span::styled(format!(" {note}"), canvas.theme.muted));
        }
        self.glyph_and_name(canvas, entry, &mut room);
        let agent = entry.pane.and_then(|pane| pane.agent.as_ref()).map(|it| it.name.as_str());
        aside(
            canvas,
            room,
            self.branch(entry).into_iter().chain(agent.filter(|&it| it != entry.name)),
        );
    }

    /// All of an entry in one row: its tab's number, its name, and its standing or else its age.
    fn whole_entry(&self, canvas: &mut Canvas, entry: &Entry<'_>, mut room: Rect) {
        let theme = canvas.theme;
        if self.density == Density::Flat {
            let name = cut_apart(&entry.group.name, &self.group_names, (room.width / 3).into());
            let place = canvas.left(&mut room, Span::styled(name + " ", theme.muted));
            // It stands in for the heading, and so has that one's menu.
            if let Some(pane) = entry.pane {
                canvas.target(place, Target::Entry(Of::Workspace, pane.id));
            }
        } else {
            let number = entry.tab.map(|it| it.to_string()).unwrap_or_default();
            (room.x, room.width) = (room.x - 1, room.width + 1);
            canvas.left(&mut room, Span::styled(format!("{number:>2} "), theme.muted));
        }
        let least =
            (room.width / 2).saturating_sub(2).max(SHORTEST_NAME).min(entry.name.width() as u16);
        let spare = room.width.saturating_sub(least + 3);
        let mut right =
            entry.task.map(|task| standing::spans(&theme, task, spare)).unwrap_or_default();
        if right.is_empty() {
            let note = note(canvas, entry).filter(|it| it.width() <= usize::from(spare));
            right.extend(note.map(|note| Span::styled(note, theme.muted)));
        }
        if !right.is_empty() {
            canvas.right(&mut room, [vec![" ".into()], right].concat());
        }
        self.glyph_and_name(canvas, entry, &mut room);
        let doing = entry.pane.filter(|pane| pane.needs_you()).map(doing);
        aside(canvas, room, self.branch(entry).into_iter().chain(doing.as_deref()));
    }

    fn glyph_and_name(&self, canvas: &mut Canvas, entry: &Entry<'_>, room: &mut Rect) {
        canvas.left(room, vec![canvas.theme.glyph(entry.status), " ".into()]);
        let style = if entry.needs_you() { Style::new().bold() } else { Style::new() };
        canvas
            .left(room, Span::styled(cut_apart(entry.name, &self.names, room.width.into()), style));
    }

    /// A pane's branch, unless that is its group's or its own name.
    fn branch<'e>(&self, entry: &Entry<'e>) -> Option<&'e str> {
        let branch = entry.pane?.git.as_ref()?.branch.as_str();
        (branch != entry.name && Some(branch) != entry.group.branch(&self.app.world))
            .then_some(branch)
    }
}

fn target(entry: &Entry<'_>) -> Target {
    let name = entry.name.to_owned();
    match entry.pane {
        Some(pane) => Target::Entry(Of::Pane, pane.id),
        None => Target::Button(callback(move |app| diff::open(app, name.clone()))),
    }
}

fn below_name(canvas: &mut Canvas, entry: &Entry<'_>, part: Part, mut room: Rect) {
    let theme = canvas.theme;
    canvas.left(&mut room, "  ");
    match (part, entry.pane, entry.task) {
        (Part::Doing, Some(pane), _) => {
            let weight = if pane.asleep { Some("asleep".to_owned()) } else { memory(pane) };
            // A question or a reset's time needs the room, and with no message it says "asleep" itself.
            let has_room = pane.decisions.is_empty() && pane.turn.limited_until.is_none();
            if let Some(weight) = weight.filter(|it| has_room && *it != doing(pane)) {
                canvas.right(&mut room, Span::styled(format!(" {weight}"), theme.muted));
            }
            canvas.write(room, Span::styled(doing(pane), theme.detail_style(pane.status)))
        }
        (Part::Standing, _, Some(task)) => {
            canvas.write(room, standing::spans(&theme, task, room.width))
        }
        _ => {}
    }
}

/// An agent's age, or the work that a closed task holds.
fn note(canvas: &mut Canvas, entry: &Entry<'_>) -> Option<String> {
    match entry.pane {
        Some(pane) if pane.status == Status::Running => None,
        Some(pane) => Some(canvas.age(pane.since, pane.status == Status::Working)),
        None => entry.task.map(work_in),
    }
}

fn work_in(task: &TaskView) -> String {
    match task.standing {
        Some(it) if it.commits > 0 => counted(it.commits, "commit"),
        Some(it) if it.changed > 0 => counted(it.changed, "file"),
        _ => "closed".to_owned(),
    }
}

/// Writes muted words after a name, unless too little of them would be seen.
fn aside<'w>(canvas: &mut Canvas, room: Rect, words: impl IntoIterator<Item = &'w str>) {
    let text = String::from_iter(words.into_iter().flat_map(|it| [" ", it]));
    if usize::from(room.width) >= text.width().min(5) {
        canvas.write(room, Span::styled(text, canvas.theme.muted));
    }
}
