//! Forty tasks, each in a workspace of its own.

use rekindle_config::Action;
use rekindle_model::{Attention, Layout, Lifecycle, PaneId, Placement};
use rekindle_protocol::methods::{Badge, Standing, TaskView};
use rekindle_protocol::view::{GitView, Process, Tone};
use rekindle_terminal::Size;
use rekindle_terminal::input::Reader;

use super::{connected, draw, pane_view};
use crate::app::App;

/// Task number `n` is in pane `n`, and they are shared out among so many repositories.
fn forty(repositories: u32, cols: u16, rows: u16) -> App {
    let (mut layout, size) = (Layout::default(), Size { cols, rows });
    let (mut panes, mut tasks) = (Vec::new(), Vec::new());
    for number in 1..=40 {
        let name = format!("fix-flaky-login-test-in-the-browser-{number}");
        let (repository, cwd) =
            (format!("/repo{}", number % repositories), format!("/trees/{name}"));
        let id =
            layout.add(Placement::Workspace { name: name.clone(), directory: cwd.clone().into() });
        let mut pane = pane_view(id, size);
        pane.git = Some(GitView {
            branch: name.clone(),
            repository: repository.clone().into(),
            base: None,
        });
        (pane.name, pane.task, pane.cwd) = (Some(name.clone()), Some(name.clone()), cwd.into());
        pane.change(|it| (it.process, it.lifecycle) = (Process::Live, Lifecycle::Done));
        panes.push(pane);
        let badges =
            vec![Badge { words: "+3 -1".into(), short: "+3 -1".into(), tone: Tone::Quiet }];
        tasks.push(TaskView { name, repository: repository.into(), badges, ..TaskView::default() });
    }
    layout.focus_on(PaneId::new(1));
    let mut app = connected(size, &layout, panes);
    app.world.tasks = tasks;
    app
}

fn sidebar(app: &mut App) -> Vec<String> {
    let rows = draw(app, 0).frame(app, None).changed;
    rows.iter()
        .filter_map(|(_, line)| Some(line.text().split_once('│')?.0.trim_end().to_owned()))
        .collect()
}

fn set(app: &mut App, pane: u32, attention: Attention) {
    app.world.panes.get_mut(&PaneId::new(pane)).unwrap().change(|it| it.attention = attention);
}

#[test]
fn they_fit_45_rows_and_each_can_be_told_apart() {
    for (repositories, cols) in [(1, 80), (1, 200), (3, 80), (8, 200), (40, 80)] {
        let rows = sidebar(&mut forty(repositories, cols, 45));
        for number in 1..=40 {
            let is_its = |row: &&String| {
                row.contains(&format!("…{number} ")) || row.ends_with(&format!("…{number}"))
            };
            assert_eq!(rows.iter().filter(is_its).count(), 1, "{number} in {rows:#?}");
        }
        assert!(repositories == 40 || rows.iter().filter(|it| it.ends_with("+3 -1")).count() == 40);
    }
}

#[test]
fn who_needs_you_comes_first_and_a_conflict_is_no_tick() {
    let mut app = forty(1, 100, 24);
    set(&mut app, 20, Attention::Unread);
    set(&mut app, 30, Attention::Unread);
    set(&mut app, 40, Attention::PermissionRequired);
    app.world.tasks[29].standing = Some(Standing { conflicts: 1, ..Standing::default() });
    let starts = |app: &mut App| {
        Vec::from_iter(
            sidebar(app)[2..5].iter().map(|it| String::from_iter(it.chars().skip(1).take(4))),
        )
    };
    assert_eq!(starts(&mut app), ["40 ◆", "20 ✓", "30 !"]);
    app.act(Action::SidebarOrder);
    assert_eq!(starts(&mut app), [" 1 ○", " 2 ○", " 3 ○"]);
    assert!(sidebar(&mut app).contains(&" ↓ 3 need you".to_owned()));
}

#[test]
fn a_folded_group_shows_its_most_urgent_state_and_a_click_unfolds_it() {
    let mut app = forty(2, 100, 45);
    set(&mut app, 2, Attention::PermissionRequired);
    app.act(Action::FoldOthers);
    let rows = sidebar(&mut app);
    assert!(rows[0].starts_with("▸ repo0") && rows[0].ends_with("1/20 ◆"), "{rows:#?}");
    Reader::default().feed(b"\x1b[<0;1;1M").into_iter().for_each(|click| app.input(click));
    assert!(sidebar(&mut app)[0].starts_with("▾ repo0"));
}

#[test]
fn next_previous_and_the_numbers_reach_the_tasks_of_the_repository() {
    let mut app = forty(2, 100, 24);
    for (action, pane) in [
        (Action::NextTab, 3),
        (Action::Tab(10), 19),
        (Action::Tab(1), 1),
        (Action::PreviousTab, 39),
    ] {
        app.act(action);
        assert_eq!(app.focus(), Some(PaneId::new(pane)));
    }
    let (_, bar) = draw(&mut app, 0).frame(&app, None).changed.pop().unwrap();
    assert!(bar.text().contains(" 19 fix-fla…37  20 fix-fla…39 "), "{}", bar.text());
}
