//! How this client shows its sidebar.

use std::collections::BTreeSet;

use rekindle_config::Order;

use super::App;
use crate::view::{GroupId, current_group, grouped};

/// Each option is `None` until the user overrides the config.
#[derive(Default)]
pub(crate) struct Sidebar {
    pub(super) is_open: Option<bool>,
    pub(super) width: Option<u16>,
    pub(crate) order: Option<Order>,
    pub(crate) folded: BTreeSet<GroupId>,
    /// The first row that is shown, if the wheel has chosen it.
    pub(crate) top: Option<usize>,
    pub(crate) shown: Shown,
}

/// How it was last drawn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shown {
    pub(crate) top: usize,
    pub(crate) is_by_need: bool,
}

impl App {
    pub(crate) fn fold(&mut self, group: GroupId) {
        if !self.sidebar.folded.remove(&group) {
            self.sidebar.folded.insert(group);
        }
    }

    pub(super) fn fold_current(&mut self) {
        if let Some(group) = current_group(&self.world).map(|group| group.id()) {
            self.fold(group);
        }
    }

    /// Folds all groups but the current one, or else unfolds them all.
    pub(super) fn fold_others(&mut self) {
        let current = current_group(&self.world).map(|group| group.id());
        let mut others = BTreeSet::from_iter(grouped(&self.world).iter().map(|group| group.id()));
        others.retain(|group| Some(group) != current.as_ref());
        let are_folded = others.is_subset(&self.sidebar.folded);
        self.sidebar.folded = if are_folded { BTreeSet::new() } else { others };
    }

    pub(super) fn switch_order(&mut self) {
        let (order, words) = match self.sidebar.shown.is_by_need {
            true => (Order::Tabs, "The sidebar is in the order of the tabs"),
            false => (Order::Need, "The sidebar has first who needs you most"),
        };
        (self.sidebar.order, self.sidebar.top) = (Some(order), None);
        self.sidebar.shown = Shown { top: 0, is_by_need: order == Order::Need };
        self.say(words);
    }
}
