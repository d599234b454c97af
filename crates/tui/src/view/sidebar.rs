//! Every workspace and pane, at a glance.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use rekindle_config::Action;
use rekindle_model::{PaneId, Workspace};
use rekindle_protocol::methods::TaskView;
use rekindle_protocol::view::{PaneView, Status};

use super::groups::{Group, git_of};
use super::status::doing;
use super::{Canvas, Target, counted, fit, grouped, most_urgent, welcome};
use crate::app::{App, callback, heading};
use crate::dialogs::diff;
use crate::dialogs::menus::Of;

#[derive(Default)]
struct Row {
    indent: u16,
    left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    entry: Option<(Of, PaneId)>,
    /// A click on it opens this one's diff.
    task: Option<String>,
    needs_you: bool,
}

/// Returns the first row that it shows.
pub(super) fn draw(canvas: &mut Canvas, app: &App, area: Rect) -> usize {
    canvas.cover(area);
    let edge = Rect { x: area.right() - 1, width: 1, ..area };
    for row in edge.rows() {
        canvas.write(row, Span::styled("│", canvas.theme.rule));
    }
    canvas.target(edge, Target::SidebarEdge);
    let mut list = Rect { width: area.width - 1, height: area.height - 1, ..area };
    footer(canvas, app, Rect { y: list.bottom(), height: 1, ..list });

    let rows: Vec<_> =
        grouped(&app.world).iter().flat_map(|it| group(canvas, app, it, list.width)).collect();
    if app.world.is_new {
        let taken = list.height.min(rows.len() as u16);
        welcome::draw(canvas, app, Rect { y: list.y + taken, height: list.height - taken, ..list });
    }
    let is_long = rows.len() > usize::from(list.height) + 1 && list.height > 2;
    if is_long {
        list = list.inner(Margin::new(0, 1));
    }
    let top = top(app, &rows, list.height.into());
    for (row, place) in rows[top..].iter().zip(list.rows()) {
        draw_row(canvas, app, row, place);
    }
    if is_long {
        let below = rows.get(top + usize::from(list.height)..).unwrap_or_default();
        more(canvas, &rows[..top], "↑", Rect { y: list.y - 1, height: 1, ..list });
        more(canvas, below, "↓", Rect { y: list.bottom(), height: 1, ..list });
    }
    top
}

/// It moves only as far as it must to show the focused pane, unless the wheel has moved it.
fn top(app: &App, rows: &[Row], height: usize) -> usize {
    let focus = app.focus().map(|pane| (Of::Pane, pane));
    let is_focused = |row: &Row| row.entry == focus;
    let first = rows.iter().position(is_focused).unwrap_or(0).saturating_sub(1);
    let end = rows.iter().rposition(is_focused).map_or(0, |last| last + 1);
    let near = app.sidebar.shown_top.min(first).max(end.saturating_sub(height));
    app.sidebar.top.unwrap_or(near).min(rows.len().saturating_sub(height + 1))
}

fn draw_row(canvas: &mut Canvas, app: &App, row: &Row, place: Rect) {
    if let Some((kind, pane)) = row.entry {
        canvas.target(place, Target::Entry(kind, pane));
        if kind == Of::Pane && Some(pane) == app.focus() {
            canvas.shade(place, canvas.theme.selected);
            canvas.write(place, Span::styled("▎", canvas.theme.accent));
        }
    }
    if let Some(task) = row.task.clone() {
        canvas.target(place, Target::Button(callback(move |app| diff::open(app, task.clone()))));
    }
    let mut room = Rect {
        x: place.x + row.indent,
        width: place.width.saturating_sub(row.indent + 1),
        ..place
    };
    canvas.right(&mut room, row.right.clone());
    canvas.write(room, row.left.clone());
}

fn more(canvas: &mut Canvas, hidden: &[Row], arrow: &str, place: Rect) {
    let span = match hidden.iter().filter(|row| row.needs_you).count() {
        0 if hidden.iter().all(|row| row.entry.is_none()) => return,
        0 => Span::styled(format!(" {arrow} more"), canvas.theme.muted),
        1 => Span::styled(format!(" {arrow} 1 needs you"), canvas.theme.blocked),
        count => Span::styled(format!(" {arrow} {count} need you"), canvas.theme.blocked),
    };
    canvas.write(place, span);
}

fn group(canvas: &mut Canvas, app: &App, group: &Group<'_>, width: u16) -> Vec<Row> {
    let (world, theme) = (&app.world, canvas.theme);
    let all = world.views(group.workspaces().flat_map(Workspace::panes));
    let repository = group.repository.file_name().unwrap_or_default().to_string_lossy();
    let name = group.head.map_or(&*repository, |workspace| &workspace.name);
    let branch = group.head.and_then(|it| git_of(world, it)).map(|git| git.branch.as_str());
    let status = most_urgent(&all);
    let mut rows = vec![Row {
        indent: 1,
        left: vec![
            Span::styled(name.to_owned(), Style::new().bold()),
            Span::styled(branch.map(|it| format!(" {it}")).unwrap_or_default(), theme.muted),
        ],
        right: status.into_iter().flat_map(|status| [" ".into(), theme.glyph(status)]).collect(),
        entry: group
            .head
            .and_then(|it| world.layout.latest(|pane| it.holds(pane)))
            .map(|it| (Of::Workspace, it)),
        ..Row::default()
    }];
    rows.extend(
        group.head.into_iter().flat_map(|it| workspace_rows(canvas, app, it, branch, 2, width)),
    );
    if !(group.worktrees.is_empty() && group.closed_tasks.is_empty()) {
        let are_tasks =
            |it: &&Workspace| world.views(it.panes()).iter().any(|pane| pane.task.is_some());
        let heading = if group.worktrees.iter().all(are_tasks) { "tasks" } else { "worktrees" };
        rows.push(Row {
            indent: 2,
            left: vec![Span::styled(heading, theme.muted)],
            ..Row::default()
        });
    }
    let mut limbs: Vec<_> = group
        .worktrees
        .iter()
        .map(|it| workspace_rows(canvas, app, it, branch, 4, width))
        .collect();
    limbs.extend(group.closed_tasks.iter().map(|task| vec![closed_task(canvas, task)]));
    let count = limbs.len();
    for (index, nested) in limbs.into_iter().enumerate() {
        let is_last = index + 1 == count;
        rows.extend(nested.into_iter().enumerate().map(|(index, mut row)| {
            let limb = [["├ ", "│ "], ["└ ", "  "]][usize::from(is_last)][usize::from(index > 0)];
            row.left.insert(0, Span::styled(limb, theme.rule));
            Row { indent: 2, ..row }
        }));
    }
    rows.push(Row::default());
    rows
}

fn closed_task(canvas: &Canvas, task: &TaskView) -> Row {
    let work = match task.standing {
        Some(it) if it.commits > 0 => counted(it.commits, "commit"),
        Some(it) if it.changed > 0 => counted(it.changed, "file"),
        _ => "closed".to_owned(),
    };
    Row {
        left: vec![canvas.theme.glyph(Status::Ended), format!(" {}", task.name).into()],
        right: vec![Span::styled(format!(" {work}"), canvas.theme.muted)],
        task: Some(task.name.clone()),
        ..Row::default()
    }
}

fn workspace_rows(
    canvas: &mut Canvas,
    app: &App,
    workspace: &Workspace,
    usual: Option<&str>,
    indent: u16,
    width: u16,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for (number, tab) in (1..).zip(&workspace.tabs) {
        let number = (workspace.tabs.len() > 1).then_some(number);
        for pane in app.world.views(tab.tree.panes()) {
            rows.extend(pane_rows(canvas, pane, number, usual, indent, width));
        }
    }
    rows
}

/// Its branch is named where that is not its workspace's, or its own name.
fn pane_rows(
    canvas: &mut Canvas,
    pane: &PaneView,
    tab: Option<usize>,
    usual: Option<&str>,
    indent: u16,
    width: u16,
) -> Vec<Row> {
    let (theme, status, name) = (canvas.theme, pane.status, heading(pane));
    let row = |left, right| Row {
        indent,
        left,
        right,
        entry: Some((Of::Pane, pane.id)),
        ..Row::default()
    };
    let branch = pane
        .git
        .as_ref()
        .map(|git| git.branch.as_str())
        .filter(|&it| Some(it) != usual && it != name);
    let agent = pane.agent.as_ref().map(|agent| agent.name.as_str()).filter(|&it| it != name);
    let aside: String = branch.into_iter().chain(agent).map(|it| format!(" {it}")).collect();
    let note = match status {
        // Shells are alike but for where they are.
        Status::Running => tab.map(|number| format!("tab {number}")),
        _ => Some(canvas.age(pane.since, status == Status::Working)),
    };
    let style = if pane.needs_you() { Style::new().bold() } else { Style::new() };
    let first = row(
        vec![
            theme.glyph(status),
            Span::styled(format!(" {name}"), style),
            Span::styled(aside, theme.muted),
        ],
        Vec::from_iter(note.map(|note| Span::styled(format!(" {note}"), theme.muted))),
    );
    let (doing, room) = (doing(pane), width.saturating_sub(indent + 3));
    let style = theme.detail_style(status);
    let second = (!doing.is_empty()).then(|| {
        row(vec![Span::styled(format!("  {}", fit(&doing, room.into())), style)], Vec::new())
    });
    [Row { needs_you: pane.needs_you(), ..first }].into_iter().chain(second).collect()
}

fn footer(canvas: &mut Canvas, app: &App, mut room: Rect) {
    let theme = canvas.theme;
    let unread = &app.world.unread;
    let reminders = app.world.panes.values().filter_map(|pane| pane.reminder(unread));
    let inbox = match unread.len() + reminders.count() {
        0 => Span::styled(" inbox ", theme.muted),
        count => Span::styled(format!(" inbox {count} "), theme.accent.bold()),
    };
    for (span, action) in [
        (Span::styled(" + agent ", theme.muted), Action::NewAgent),
        (inbox, Action::Inbox),
        (Span::styled(" find", theme.muted), Action::Palette),
    ] {
        if span.width() <= usize::from(room.width) {
            let place = canvas.left(&mut room, span);
            canvas.target(place, action);
        }
    }
}
