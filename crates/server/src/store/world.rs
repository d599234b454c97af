//! The panes and their layout, as the last commit left them.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use rekindle_model::{Host, Layout, Pane, PaneId, Workspace, text};
use rekindle_pane::store::Position;
use rekindle_protocol::methods::LayoutView;
use rekindle_protocol::view::{Findings, PaneView};
use rekindle_protocol::{Code, Error, Remedy};
use tokio::sync::watch;

use crate::Answer;
use crate::db::Mirror;

/// A pane, and what the store keeps beside it.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) pane: Pane,
    /// How much of its journal the pane accounts for.
    pub(crate) position: Position,
    pub(crate) findings: Findings,
    /// Marked at each change to this pane alone, so that one pane's change wakes no other's owner.
    pub(crate) changed: watch::Sender<()>,
}

impl Entry {
    pub(super) fn new(pane: Pane, position: Position) -> Self {
        Self { pane, position, findings: Findings::default(), changed: watch::Sender::default() }
    }

    pub(crate) fn view(&self) -> PaneView {
        PaneView::of(&self.pane, &self.findings)
    }
}

impl Deref for Entry {
    type Target = Pane;

    fn deref(&self) -> &Pane {
        &self.pane
    }
}

#[derive(Clone, Default)]
pub(crate) struct World {
    pub(crate) layout: Arc<Layout>,
    pub(super) entries: BTreeMap<PaneId, Arc<Entry>>,
    pub(crate) mirrors: BTreeMap<Host, Arc<Mirror>>,
    /// Another machine's pane, while that has the focus.
    pub(super) focus_abroad: Option<PaneId>,
    /// Why the last commit failed, if it did.
    pub(crate) failure: Option<String>,
}

impl World {
    pub(crate) fn entry(&self, id: PaneId) -> Answer<&Arc<Entry>> {
        self.entries.get(&id).ok_or_else(|| unknown_pane(&id.to_string()))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(AsRef::as_ref)
    }

    pub(crate) fn panes(&self) -> impl Iterator<Item = &Pane> {
        self.entries().map(|entry| &entry.pane)
    }

    pub(crate) fn ids(&self) -> Vec<PaneId> {
        self.entries.keys().copied().collect()
    }

    /// By id or by name.
    pub(crate) fn find(&self, pane: &str) -> Answer<PaneId> {
        let by_name =
            || self.panes().find(|it| it.place.name.as_deref() == Some(pane)).map(|it| it.id);
        let by_id = pane.parse().ok().filter(|id| self.entries.contains_key(id));
        by_id.or_else(by_name).ok_or_else(|| unknown_pane(pane))
    }

    pub(crate) fn with_key(&self, key: Option<&str>) -> Option<&Entry> {
        self.entries().find(|it| key.is_some() && it.place.key.as_deref() == key)
    }

    /// The pane that is in this conversation.
    pub(crate) fn holder(&self, conversation: &str) -> Option<&Pane> {
        self.panes().find(|pane| pane.conversation_id() == Some(conversation))
    }

    /// With the workspaces of every host.
    pub(crate) fn whole_layout(&self) -> LayoutView {
        let mut whole = Layout::clone(&self.layout);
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
        self.entries().map(Entry::view).chain(self.panes_abroad()).collect()
    }

    pub(crate) fn panes_abroad(&self) -> impl Iterator<Item = PaneView> {
        self.mirrors.values().flat_map(|mirror| mirror.panes.values().cloned())
    }

    /// By id or by name, here or as `HOST:PANE`.
    pub(crate) fn view_anywhere(&self, pane: &str) -> Answer<PaneView> {
        let Some((mirror, own)) =
            Host::split(pane).and_then(|(host, own)| Some((self.mirrors.get(&host)?, own)))
        else {
            return Ok(self.entry(self.find(pane)?)?.view());
        };
        let by_name = || mirror.panes.values().find(|it| it.name.as_deref() == Some(own));
        let found = pane.parse().ok().and_then(|id| mirror.panes.get(&id)).or_else(by_name);
        found.cloned().ok_or_else(|| unknown_pane(pane))
    }
}

pub(crate) fn unknown_pane(pane: &str) -> Error {
    let message = format!("there is no pane {:?}", text::one_line(pane));
    Error::new(Code::UnknownPane, message, Remedy::ListPanes)
}
