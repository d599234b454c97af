mod many;
mod sleep;

use std::time::{Duration, Instant};

use rekindle_config::{ACTIONS, Action, Config};
use rekindle_model::{
    Attention, Direction, Launch, Layout, Lifecycle, Pane, PaneId, Placement, Program, WorkspaceId,
};
use rekindle_protocol::Remedy;
use rekindle_protocol::methods::LayoutView;
use rekindle_protocol::view::{DecisionView, Event, Findings, PANE_FOCUSED, PaneView, Status};
use rekindle_terminal::Size;
use rekindle_terminal::input::Reader;

use super::{draw, most_urgent};
use crate::app::{App, Here, News, Snapshot};

fn pane_view(id: PaneId, size: Size) -> PaneView {
    let (argv, executable, cwd, environment) = Default::default();
    let launch =
        Launch { program: Program::Shell, argv, executable, cwd, cwd_stamp: None, environment };
    PaneView::of(&Pane::new(id, WorkspaceId::new(1), launch, None, size), &Findings::default())
}

fn connected(size: Size, layout: &Layout, panes: Vec<PaneView>) -> App {
    let (environment, cwd, palette) = Default::default();
    let here = Here { environment, cwd, size, palette, has_focus: true, memory: Some(16 << 30) };
    let mut app = App::new(here, Config::default(), None);
    app.hear(News::Connected(Snapshot { panes, layout: LayoutView::of(layout) }));
    app.settle(Instant::now());
    app
}

/// Three panes in one tab, with long names in wide letters, each asking something.
fn crowded(size: Size) -> App {
    let mut layout = Layout::default();
    let name = "日本語の長い名前".repeat(4);
    let first = layout.add(Placement::Workspace { name: name.clone(), directory: "/".into() });
    let second = layout.add(Placement::Split(first, Direction::Right));
    let third = layout.add(Placement::Split(second, Direction::Down));
    let view = |id| {
        let asked = DecisionView {
            id: Default::default(),
            prompt: name.repeat(3),
            options: vec![name.clone(); 3],
            permission: true,
            ..DecisionView::default()
        };
        let mut view = pane_view(id, size);
        view.change(|it| {
            (it.name, it.decisions) = (Some(name.clone()), vec![asked]);
            it.attention = Attention::InputRequired;
        });
        view
    };
    let mut app = connected(size, &layout, [first, second, third].map(view).into());
    app.world.is_new = true;
    app
}

#[test]
fn whatever_is_open_fits_whatever_the_size() {
    let sizes = [2, 3, 5, 9, 17, 50, 81]
        .into_iter()
        .flat_map(|cols| [1, 2, 3, 5, 12].map(|rows| Size { cols, rows }));
    for size in sizes {
        let mut app = crowded(size);
        app.complain("a title", "and a body");
        if size.rows % 2 == 1 {
            app.popup("a title".to_owned(), Vec::new(), "/".into());
        }
        for described in
            ACTIONS.iter().filter(|it| !matches!(it.action, Action::ClosePane | Action::CloseTab))
        {
            app.act(described.action);
            let mut screen = rekindle_terminal::Screen::default();
            screen.apply(draw(&mut app, 0).frame(&app, None));
            assert_eq!(screen.lines.len(), usize::from(size.rows));
            assert!(
                screen.lines.iter().all(|line| line.width() <= usize::from(size.cols)),
                "{} at {size}",
                described.name
            );
        }
    }
}

#[test]
fn a_key_just_after_the_focus_has_moved_by_itself_answers_nothing() {
    let mut app = crowded(Size { cols: 100, rows: 24 });
    let pane = app.world.layout.recent.last().copied();
    let moved = Event { kind: PANE_FOCUSED.to_owned(), pane, ..Event::default() };
    app.hear(News::Event(moved.into()));
    let is_dropped = |app: &mut App| {
        app.flash = None;
        Reader::default().feed(b"\r").into_iter().for_each(|key| app.input(key));
        app.flash.as_ref().is_some_and(|(words, _)| words.contains("dropped"))
    };
    assert!(is_dropped(&mut app));
    app.settle(Instant::now() + Duration::from_secs(2));
    assert!(!is_dropped(&mut app));
}

#[test]
fn a_failure_that_was_seen_hides_no_question() {
    let app = crowded(Size::default());
    let pane = app.focused().unwrap();
    let (mut blocked, mut seen) = (pane.clone(), pane.clone());
    blocked.change(|it| it.lifecycle = Lifecycle::Blocked);
    seen.change(|it| (it.lifecycle, it.attention) = (Lifecycle::Failed, Attention::None));
    assert_eq!(most_urgent([seen.status, blocked.status]), Some(Status::Question));
}

#[test]
fn among_many_tabs_the_current_one_is_shown() {
    let mut app = crowded(Size { cols: 100, rows: 24 });
    let tabs = Vec::from_iter(
        (2..=300).map(|_| app.world.layout.add(Placement::Tab(WorkspaceId::new(1)))),
    );
    for (number, shown) in [(2, " 3 "), (150, "‹"), (300, "‹")] {
        app.world.layout.focus_on(tabs[number - 2]);
        let (_, bar) = draw(&mut app, 0).frame(&app, None).changed.pop().unwrap();
        let bar = bar.text();
        assert!(bar.contains(&format!(" {number} ")) && bar.contains(shown), "{bar}");
    }
}

#[test]
fn a_remedy_is_worded_as_the_key_that_is_bound() {
    let mut app = crowded(Size::default());
    let pane = app.focus().unwrap();
    let other = *app.world.panes.keys().find(|&&it| it != pane).unwrap();
    app.world.panes.entry(other).and_modify(|it| it.name = Some("api".to_owned()));
    app.config.keys.prefix = "C-a".parse().unwrap();
    assert_eq!(app.word(&Remedy::Continue { pane }), "C-a r goes on");
    assert_eq!(app.word(&Remedy::Resume { pane: other }), "C-a r in api starts it again");
    assert_eq!(app.word(&Remedy::ListPanes), "C-a w lists the panes");
    app.only = Some(pane);
    assert_eq!(app.word(&Remedy::ListPanes), "`rekindle ls` lists the panes");
}
