//! What was last known of another machine. Each change to it is an event here too.

use std::collections::BTreeMap;

use rekindle_model::{Host, PaneId, Workspace};
use rekindle_protocol::Error;
use rekindle_protocol::methods::LayoutView;
use rekindle_protocol::view::{PANE_CLOSED, PANE_CREATED, PANE_UPDATED, PaneView, Process};
use serde::{Deserialize, Serialize};

use crate::db::Durability;
use crate::state::{Slot, State, unknown_pane};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mirror {
    pub(super) panes: BTreeMap<PaneId, PaneView>,
    workspaces: Vec<Workspace>,
    /// How often those have changed.
    version: u64,
    /// The last of the host's events that it has.
    pub(super) cursor: Option<String>,
}

impl Mirror {
    pub(super) fn take_layout(&mut self, LayoutView { workspaces, .. }: LayoutView) {
        self.version += u64::from(workspaces != self.workspaces);
        self.workspaces = workspaces;
    }

    /// Marks every pane as unreachable, and leaves the rest of its last known state.
    pub(super) fn cut_off(&mut self, why: &str) {
        for pane in self.panes.values_mut() {
            pane.change(|pane| {
                (pane.process, pane.message) = (Process::Unreachable, Some(why.to_owned()));
                pane.keeper_pid = None;
            });
        }
    }
}

impl State {
    pub(crate) fn whole_layout(&self) -> LayoutView {
        let mut whole = self.layout.clone();
        for mirror in self.mirrors.values() {
            whole.workspaces.extend_from_slice(&mirror.workspaces);
            whole.recent.extend(mirror.workspaces.iter().flat_map(Workspace::panes));
            whole.version += mirror.version;
        }
        self.focus_abroad.into_iter().for_each(|pane| whole.focus_on(pane));
        LayoutView::of(&whole)
    }

    /// Here, and then on each host.
    pub(crate) fn all_views(&self) -> Vec<PaneView> {
        self.slots.values().map(Slot::view).chain(self.panes_abroad()).collect()
    }

    pub(crate) fn panes_abroad(&self) -> impl Iterator<Item = PaneView> {
        self.mirrors.values().flat_map(|mirror| mirror.panes.values().cloned())
    }

    /// By id or by name, here or as `HOST:PANE`.
    pub(crate) fn view_anywhere(&self, pane: &str) -> Result<PaneView, Error> {
        let Some((mirror, own)) =
            Host::split(pane).and_then(|(host, own)| Some((self.mirrors.get(&host)?, own)))
        else {
            return Ok(self.slot(self.find(pane)?)?.view());
        };
        let by_name = || mirror.panes.values().find(|it| it.name.as_deref() == Some(own));
        let found = pane.parse().ok().and_then(|id| mirror.panes.get(&id)).or_else(by_name);
        found.cloned().ok_or_else(|| unknown_pane(pane))
    }

    pub(super) fn change_mirror(
        &mut self,
        host: Host,
        change: impl FnOnce(&mut Mirror),
    ) -> Result<(), Error> {
        let old = self.mirrors.get(&host).cloned().unwrap_or_default();
        let mut new = old.clone();
        change(&mut new);
        if new == old {
            return Ok(());
        }
        self.commit(Durability::Replayable, |db| {
            for pane in old.panes.values().filter(|it| !new.panes.contains_key(&it.id)) {
                db.pane_event(PANE_CLOSED, pane.clone())?;
            }
            for pane in new.panes.values().filter(|&it| old.panes.get(&it.id) != Some(it)) {
                let is_new = !old.panes.contains_key(&pane.id);
                db.pane_event(if is_new { PANE_CREATED } else { PANE_UPDATED }, pane.clone())?;
            }
            if new.version != old.version {
                db.layout_event()?;
            }
            db.save_mirror(host, &new)
        })?;
        self.mirrors.insert(host, new);
        Ok(())
    }

    pub(super) fn forget_host(&mut self, host: Host) -> Result<(), Error> {
        self.change_mirror(host, |mirror| mirror.panes.clear())?;
        let Some(gone) = self.mirrors.remove(&host) else { return Ok(()) };
        // The whole layout's version must not go down.
        let mut layout = self.layout.clone();
        layout.version += gone.version;
        self.rearrange(layout, |db| db.delete_mirror(host).and_then(|()| db.keep_unread(host, &[])))
    }
}
