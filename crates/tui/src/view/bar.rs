//! The last row: the tabs of a workspace and its tasks, the user's status line, and one thing that
//! is worth saying.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use rekindle_config::Action;
use rekindle_model::{PaneId, Tab, Workspace};

use super::groups::Group;
use super::{Canvas, Target, current_group, cut_apart, fit, most_urgent};
use crate::app::{App, Chord, Link};
use crate::dialogs::menus::Of;

const SHORTEST_TAB: usize = 4;
/// A tab's name is cut to between these, by how many tabs there are.
const SHORTEST_NAME: usize = 10;
const LONGEST_NAME: usize = 18;
/// The columns of a tab's number, glyph and spaces.
const AROUND_NAME: usize = 6;
const LONGEST_REMARK: usize = 56;

pub(super) fn draw(canvas: &mut Canvas, app: &App, mut room: Rect) {
    let theme = canvas.theme;
    canvas.shade(room, theme.surface);
    let group = current_group(&app.world);
    let name = group.as_ref().map_or("", |group| &group.name);
    let is_prefixed = matches!(app.keyboard.chord, Chord::Begun(..));
    let style = if is_prefixed { theme.accent.bold().reversed() } else { theme.accent.bold() };
    let name = fit(name, usize::from(room.width / 5));
    let place = canvas.left(&mut room, Span::styled(format!(" ≡ {name} "), style));
    canvas.target(place, Action::Sidebar);

    let (span, action) = remark(canvas, app);
    let text = format!(
        " {} ",
        fit(&span.content, usize::from(room.width.saturating_sub(14)).min(LONGEST_REMARK))
    );
    let place = canvas.right(&mut room, Span::styled(text, span.style));
    canvas.target(place, action);
    status_line(canvas, app, &mut room);
    if let Some(group) = group {
        tabs(canvas, app, &group, room);
    }
}

/// It leaves half of the room to the tabs.
fn status_line(canvas: &mut Canvas, app: &App, room: &mut Rect) {
    let (words, style) = match &app.status_line.outcome {
        Some(Ok(line)) if !line.is_empty() => (line.clone(), Style::new()),
        Some(Err(why)) => (format!("status_command {why}"), canvas.theme.failed),
        _ => return,
    };
    let words = fit(&words, usize::from(room.width / 2).saturating_sub(2));
    canvas.right(room, Span::styled(format!(" {words} "), style));
}

fn remark(canvas: &Canvas, app: &App) -> (Span<'static>, Action) {
    let theme = &canvas.theme;
    let with_key = |action, words: &str| match app.config.keys.spellings(action).first() {
        Some(key) => format!("{key} {words}"),
        None => words.to_owned(),
    };
    let mut needy = app.world.needy();
    needy.retain(|pane| Some(pane.id) != app.focus());
    let scroll = app.focus().and_then(|pane| app.scrolls.get(&pane)).filter(|it| !it.is_casual);
    let (words, style, action) = match (&app.link, app.restore_progress(), &app.flash) {
        _ if app.waiting.is_shown() => {
            ("waiting… Esc stops that".into(), theme.working, Action::Redraw)
        }
        (Link::Stopped, ..) => {
            ("server stopped · Enter starts it".into(), theme.blocked, Action::Resume)
        }
        (Link::Opening, ..) => ("the server does not answer".into(), theme.blocked, Action::Redraw),
        (Link::Lost, ..) => ("reconnecting…".into(), theme.blocked, Action::Redraw),
        (Link::Broken(error), ..) => (error.message.clone(), theme.failed, Action::Redraw),
        _ if let Some(obstacle) = &app.obstacle => (obstacle.clone(), theme.failed, Action::Redraw),
        (_, Some((back, all)), _) => {
            (format!("restoring {back} of {all}"), theme.working, Action::ChoosePane)
        }
        (.., Some((words, _))) => (words.clone(), Style::new(), Action::Inbox),
        _ if scroll.is_some() => {
            ("v select · y copy · o open · ? search · q leave".into(), theme.muted, Action::Help)
        }
        _ if !needy.is_empty() => {
            let status = needy[0].status;
            let verb = if needy.len() == 1 { "needs" } else { "need" };
            let words = format!("{} {} {verb} you", theme.glyph(status), needy.len());
            let key = app.config.keys.spellings(Action::NextNeedy).into_iter().next();
            (
                key.map_or(words.clone(), |key| format!("{words} · {key}")),
                theme.style(status).bold(),
                Action::NextNeedy,
            )
        }
        _ => match app.config.problems.first().and_then(|it| it.rsplit_once("config.toml: ")) {
            Some((_, problem)) => (format!("config.toml: {problem}"), theme.failed, Action::Help),
            None if let Some(figure) = app.sleep_offer() => {
                let words = format!("{figure} · {}", with_key(Action::SleepIdle, "sleep"));
                (words, theme.accent, Action::SleepIdle)
            }
            None => (with_key(Action::Help, "keys"), theme.muted, Action::Help),
        },
    };
    (Span::styled(words, style), action)
}

/// Those at the start give way, so that the current one is always there.
fn tabs(canvas: &mut Canvas, app: &App, group: &Group<'_>, mut room: Rect) {
    let (all, current) = (Vec::from_iter(group.tabs()), app.world.tab());
    let at = all.iter().position(|&(_, tab)| Some(tab) == current).unwrap_or(0);
    let names =
        Vec::from_iter(all.iter().map(|&(workspace, tab)| tab_name(app, group, workspace, tab)));
    let share = usize::from(room.width) / all.len().max(1);
    let width = share.saturating_sub(AROUND_NAME).clamp(SHORTEST_NAME, LONGEST_NAME);
    // No tab that is further from the current one could be seen.
    let reach = usize::from(room.width) / SHORTEST_TAB + 1;
    let start = at.saturating_sub(reach);
    let label = |(index, &(_, tab)): (usize, &(&Workspace, &Tab))| {
        tab_label(canvas, app, index + 1, cut_apart(&names[index], &names, width), tab)
    };
    let labels: Vec<_> =
        all.iter().enumerate().take(at + reach).skip(start).filter_map(label).collect();
    let at = (at - start).min(labels.len().saturating_sub(1));
    let fits = |first: &usize| {
        labels[*first..=at].iter().map(|it| it.0.width()).sum::<usize>() + usize::from(*first > 0)
            <= usize::from(room.width)
    };
    let first = (0..at).rev().take_while(fits).last().unwrap_or(at);
    if first > 0 {
        let place = canvas.left(&mut room, Span::styled("‹", canvas.theme.muted));
        canvas.target(place, Action::PreviousTab);
    }
    for (index, (line, pane)) in labels.into_iter().enumerate().skip(first) {
        if index > at && line.width() >= usize::from(room.width) {
            let place = canvas.left(&mut room, Span::styled("›", canvas.theme.muted));
            canvas.target(place, Action::NextTab);
            break;
        }
        let place = canvas.left(&mut room, line);
        canvas.target(place, Target::Entry(Of::Tab, pane));
        if index == at {
            canvas.shade(place, canvas.theme.selected.bold());
        }
    }
    let place = canvas.left(&mut room, Span::styled(" + ", canvas.theme.muted));
    canvas.target(place, Action::NewTab);
}

/// A tab in a task's workspace also says which task that is.
fn tab_name(app: &App, group: &Group<'_>, workspace: &Workspace, tab: &Tab) -> String {
    let label = app.world.tab_label(tab);
    let has_task = || app.world.views(tab.tree.panes()).iter().any(|pane| pane.task.is_some());
    match group.is_head(workspace) || label == workspace.name {
        true => label,
        false if has_task() && tab.name.is_none() => workspace.name.clone(),
        false => format!("{} {label}", workspace.name),
    }
}

fn tab_label(
    canvas: &Canvas,
    app: &App,
    number: usize,
    name: String,
    tab: &Tab,
) -> Option<(Line<'static>, PaneId)> {
    let (theme, pane) = (&canvas.theme, app.world.pane_of(tab)?);
    let is_current = Some(pane) == app.focus();
    let mut spans = vec![
        Span::styled(format!(" {number} "), if is_current { theme.accent } else { theme.muted }),
        Span::raw(name + " "),
    ];
    let panes = app.world.views(tab.tree.panes());
    if let Some(status) = most_urgent(panes.iter().map(|pane| app.world.status_of(pane))) {
        spans.extend([theme.glyph(status), " ".into()]);
    }
    Some((spans.into(), pane))
}
