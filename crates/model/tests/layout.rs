//! What holds for the layout, whatever is done to it.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use rekindle_model::{Arrangement, Direction, Layout, PaneId, Placement, Workspace};

fn beside(layout: &Layout, pane: PaneId, how: u16) -> Placement {
    match how % 4 {
        0 => Placement::Split(pane, Direction::Right),
        1 => Placement::Split(pane, Direction::Down),
        2 => Placement::Tab(layout.workspace_of(pane).unwrap().id),
        _ => Placement::Workspace { name: "w".into(), directory: "/".into() },
    }
}

proptest! {
    #[test]
    fn each_open_pane_has_one_place_and_no_place_is_empty(
        steps in prop::collection::vec((0..9, any::<[Index; 2]>(), any::<u16>()), 0..60),
    ) {
        let mut layout = Layout::default();
        let first = layout.add(Placement::Workspace { name: "w".into(), directory: "/".into() });
        let (mut open, mut ever) = (vec![first], BTreeSet::from([first]));
        for (step, picks, number) in steps {
            let [one, other] = picks.map(|pick| *pick.get(&open));
            let (place, tab) = (beside(&layout, other, number), layout.tab_of(one).unwrap().id);
            let tree = &mut layout.tab_mut(tab).unwrap().tree;
            match step {
                0..3 => {
                    let new = layout.add(place);
                    prop_assert!(ever.insert(new), "an id was used twice");
                    open.push(new);
                }
                3 if open.len() > 1 => {
                    layout.remove(one);
                    open.retain(|&pane| pane != one);
                }
                4 if one != other => layout.relocate(one, place),
                5 if tree.holds(other) => tree.swap(one, other),
                6 => tree.set_share(tree.path_to(one).unwrap().split_last().map_or(&[], |it| it.1), number),
                7 => *tree = Arrangement::Grid.of(&tree.panes()).unwrap(),
                _ => {
                    layout.reorder(tab, number.into());
                    layout.focus_on(one);
                    prop_assert_eq!(layout.focus(), Some(one));
                }
            }
            let placed = Vec::from_iter(layout.workspaces.iter().flat_map(Workspace::panes));
            for mut listed in [placed, layout.recent.clone(), layout.by_nearness()] {
                listed.sort();
                prop_assert_eq!(&listed, &open);
            }
            for workspace in &layout.workspaces {
                prop_assert!(!workspace.tabs.is_empty());
                prop_assert!(workspace.tabs.iter().all(|tab| tab.tree.can_replace(&tab.tree)));
            }
        }
        prop_assert_eq!(&serde_json::from_value::<Layout>(serde_json::json!(layout)).unwrap(), &layout);
    }
}
