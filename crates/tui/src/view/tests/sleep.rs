//! The offer of sleep.

use rekindle_config::SleepAfter;

use super::*;

/// Eight idle agents on a machine with 16 GiB, and one more on a host.
fn holding(each: u64) -> App {
    let (size, mut layout) = (Size { cols: 120, rows: 30 }, Layout::default());
    let mut view = |number| {
        let place = Placement::Workspace { name: format!("w{number}"), directory: "/".into() };
        let host = (number == 8).then(|| "box".parse().unwrap());
        PaneView {
            could_sleep: true,
            memory: Some(each),
            host,
            ..pane_view(layout.add(place), size)
        }
    };
    let panes = (0..9).map(&mut view).collect();
    connected(size, &layout, panes)
}

#[test]
fn it_is_made_with_its_figure_once_idle_agents_hold_a_quarter_and_until_the_config_decides() {
    assert_eq!(holding(500 << 20).sleep_offer(), None);
    let mut app = holding(600 << 20);
    assert_eq!(app.sleep_offer().unwrap(), "8 idle agents hold 4.7 GiB");
    app.config.sleep_after = SleepAfter::Never;
    assert_eq!(app.sleep_offer(), None);
}
