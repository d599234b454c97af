//! Changes to the panes and their layout. Memory changes only after the database has committed.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use rekindle_model::{Attention, Layout, MOST_PANES_IN_TAB, Notice, Pane, PaneId, Tab};
use rekindle_os::clock;
use rekindle_pane::store::{Position, StateDir};
use rekindle_protocol::view::{
    Findings, Notification, PANE_CLOSED, PANE_CREATED, PANE_FOCUSED, PANE_UPDATED, PaneView,
};
use rekindle_protocol::{Code, Error};
use tokio::sync::{Notify, watch};

use super::folding::Upkeep;
use super::{Entry, World};
use crate::Answer;
use crate::db::{Db, DbResult, Durability, Writer};

/// What the store's thread owns.
pub(crate) struct State {
    pub(crate) db: Db,
    pub(crate) files: StateDir,
    world: Arc<World>,
    pub(super) journals: BTreeMap<PaneId, Upkeep>,
    pub(super) copy_outdated: Arc<Notify>,
    pub(super) published: watch::Sender<Arc<World>>,
    /// The panes that have changed since the world was last published.
    touched: Vec<watch::Sender<()>>,
}

impl Deref for State {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl State {
    pub(crate) fn load(db: Db, files: StateDir) -> DbResult<Self> {
        let mirrors = db.mirrors()?.into_iter().map(|(host, it)| (host, Arc::new(it))).collect();
        let mut world = World { layout: db.layout()?.into(), mirrors, ..World::default() };
        for (pane, position) in db.panes()? {
            let mut entry = Entry::new(pane, position);
            (entry.findings.queue, entry.findings.drafts) = db.queue(entry.id)?;
            world.entries.insert(entry.id, entry.into());
        }
        let (journals, copy_outdated, published, touched) = Default::default();
        Ok(Self { db, files, world: world.into(), journals, copy_outdated, published, touched })
    }

    pub(super) fn publish(&mut self) {
        if !Arc::ptr_eq(&self.published.borrow(), &self.world) {
            self.published.send_replace(self.world.clone());
        }
        self.touched.drain(..).for_each(|changed| changed.send_replace(()));
    }

    pub(super) fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    pub(super) fn put(&mut self, entry: Entry) {
        self.touched.push(entry.changed.clone());
        self.world_mut().entries.insert(entry.id, entry.into());
    }

    pub(super) fn copy_of(&self, id: PaneId) -> Answer<Entry> {
        Ok(Entry::clone(self.entry(id)?))
    }

    pub(crate) fn commit<T>(
        &mut self,
        durability: Durability,
        changes: impl FnOnce(&Writer<'_>) -> DbResult<T>,
    ) -> Answer<T> {
        let result = self.db.write(durability, changes).map_err(Error::from);
        let failure = result.as_ref().err().map(|error| error.message.clone());
        if result.is_ok() || failure != self.failure {
            self.world_mut().failure = failure;
        }
        if result.is_ok() && durability == Durability::Copied {
            self.copy_outdated.notify_one();
        }
        result
    }

    pub(crate) fn add(&mut self, mut pane: Pane, position: Position, layout: Layout) -> Answer<()> {
        pane.news.since = clock::now();
        let entry = Entry::new(pane, position);
        self.rearrange(layout, |db| {
            db.save_pane(&entry, position)?;
            db.pane_event(PANE_CREATED, entry.view())
        })?;
        self.put(entry);
        Ok(())
    }

    pub(crate) fn remove(&mut self, id: PaneId) -> Answer<()> {
        let (entry, mut layout) = (self.copy_of(id)?, Layout::clone(&self.layout));
        let view = entry.view();
        layout.remove(id);
        self.rearrange(layout, |db| {
            db.delete_pane(id)?;
            db.remember_closed(entry.pane)?;
            db.mark_read(Some(id))?;
            db.pane_event(PANE_CLOSED, view)
        })?;
        self.touched.push(entry.changed);
        self.journals.remove(&id);
        self.world_mut().entries.remove(&id);
        Ok(())
    }

    /// `layout` has the pane in its new place.
    pub(crate) fn relocate(&mut self, id: PaneId, layout: Layout) -> Answer<()> {
        let mut entry = self.copy_of(id)?;
        entry.pane.place.workspace =
            layout.workspace_of(id).map_or(entry.place.workspace, |it| it.id);
        self.rearrange(layout, |db| {
            db.save_pane(&entry, entry.position)?;
            db.pane_event(PANE_UPDATED, entry.view())
        })?;
        self.put(entry);
        Ok(())
    }

    pub(crate) fn rearrange(
        &mut self,
        mut layout: Layout,
        also: impl FnOnce(&Writer<'_>) -> DbResult<()>,
    ) -> Answer<()> {
        if layout.workspaces.iter().flat_map(|it| &it.tabs).any(Tab::is_overfull) {
            let message = format!("a tab holds at most {MOST_PANES_IN_TAB} panes");
            return Err(Error::new(Code::TooLarge, message, "use another tab"));
        }
        layout.version += 1;
        self.commit(Durability::Copied, |db| {
            also(db)?;
            db.save_layout(&layout)?;
            db.layout_event()
        })?;
        self.world_mut().layout = layout.into();
        Ok(())
    }

    pub(crate) fn focus(&mut self, id: PaneId) -> Answer<()> {
        self.world_mut().focus_abroad = id.host.map(|_| id);
        let mut layout = Layout::clone(&self.layout);
        layout.focus_on(id);
        if layout != *self.layout {
            self.commit(Durability::Synced, |db| db.save_layout(&layout))?;
            self.world_mut().layout = layout.into();
        }
        Ok(())
    }

    /// Tells the clients that follow the focus to turn to this pane.
    pub(crate) fn ask_to_show(&mut self, id: PaneId) -> Answer<PaneView> {
        let view = self.view_anywhere(&id.to_string())?;
        self.commit(Durability::Replayable, |db| db.pane_event(PANE_FOCUSED, view.clone()))?;
        Ok(view)
    }

    pub(crate) fn rename(&mut self, id: PaneId, name: String) -> Answer<()> {
        self.copy_outdated.notify_one();
        self.edit(id, |pane| pane.place.name = Some(name), |_| Ok(()))
    }

    pub(crate) fn mark_seen(&mut self, id: PaneId) -> Answer<()> {
        if self.entry(id)?.news.attention() == Attention::None && !self.db.has_unread(id)? {
            return Ok(());
        }
        self.edit(id, |pane| pane.news.mark_seen(), |db| db.mark_read(Some(id)))
    }

    pub(crate) fn notify(&mut self, pane: Option<PaneId>, notice: &Notice) -> Answer<Notification> {
        match pane {
            Some(id) => self.edit(id, |pane| pane.take_note(notice), |db| db.notify(pane, notice)),
            None => self.commit(Durability::Synced, |db| db.notify(None, notice)),
        }
    }

    /// The finding stands even if its event cannot be written, since it may be about just that.
    pub(crate) fn find_out(
        &mut self,
        id: PaneId,
        change: impl FnOnce(&mut Findings),
    ) -> Answer<()> {
        let mut findings = self.entry(id)?.findings.clone();
        change(&mut findings);
        if findings == self.entry(id)?.findings {
            return Ok(());
        }
        let entry = Entry { findings, ..self.copy_of(id)? };
        let view = entry.view();
        self.put(entry);
        self.commit(Durability::Replayable, |db| db.pane_event(PANE_UPDATED, view))
    }

    /// Like [`Self::find_out`], but with no event, and so with no write.
    pub(crate) fn find_out_quietly(
        &mut self,
        id: PaneId,
        change: impl FnOnce(&mut Findings),
    ) -> Answer<()> {
        let mut entry = self.copy_of(id)?;
        change(&mut entry.findings);
        self.put(entry);
        Ok(())
    }

    /// A change that a user made, which no journal holds.
    fn edit<T>(
        &mut self,
        id: PaneId,
        change: impl FnOnce(&mut Pane),
        also: impl FnOnce(&Writer<'_>) -> DbResult<T>,
    ) -> Answer<T> {
        let mut entry = self.copy_of(id)?;
        let before = entry.view();
        change(&mut entry.pane);
        let view = Some(entry.view()).filter(|view| *view != before);
        let result = self.commit(Durability::Synced, |db| {
            db.save_pane(&entry, entry.position)?;
            view.map_or(Ok(()), |view| db.pane_event(PANE_UPDATED, view))?;
            also(db)
        })?;
        self.put(entry);
        Ok(result)
    }
}
