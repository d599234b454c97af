//! The panes and their layout. Memory changes only after the database has committed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rekindle_agents::environment::Environment;
use rekindle_model::{
    Attention, Effect, Host, Layout, MOST_PANES_IN_TAB, Notice, Pane, PaneId, Record, Tab, text,
};
use rekindle_os::clock;
use rekindle_pane::store::Position;
use rekindle_protocol::view::{
    Findings, Notification, PANE_CLOSED, PANE_CREATED, PANE_FOCUSED, PANE_UPDATED, PaneView,
};
use rekindle_protocol::{Code, Error};
use tokio::sync::{Mutex, Notify, watch};

use crate::background::log;
use crate::db::{Db, DbResult, Durability, Writer};
use crate::hosts::Mirror;

/// A pane, and what the server keeps beside it.
pub(crate) struct Slot {
    pub(crate) pane: Pane,
    pub(crate) position: Position,
    pub(crate) findings: Findings,
    /// What its last keeper was started with. It holds secrets, so it is only ever in memory.
    pub(crate) environment: Option<Environment>,
    /// How many of its keepers in a row have died young.
    pub(crate) quick_faults: u32,
    /// Held while its keeper is started or stopped.
    pub(crate) keeping: Arc<Mutex<()>>,
    /// Held while a prompt waits or is typed, so that prompts take turns. It keeps the last one.
    pub(crate) prompting: Arc<Mutex<String>>,
    /// Held by the one task that works through its queue.
    pub(crate) dequeuing: Arc<Mutex<()>>,
    /// Held while an answer is given, so that a second finds its decision over.
    pub(crate) answering: Arc<Mutex<()>>,
    /// Held by the one task that waits for what the pane lacks.
    pub(crate) lifting: Arc<Mutex<()>>,
    /// That task has resumed it, which whoever put the thing back may be about to ask for.
    pub(crate) was_lifted: bool,
    /// Marked when its conversation may have grown. One task follows it.
    pub(crate) archive_due: watch::Sender<()>,
    /// Credentials for the agent that its shell is about to resume.
    pub(crate) lent: Environment,
    /// When a client last attached, unless it is known that none still is.
    pub(crate) attached: Option<Instant>,
    /// Up to where its journal's checkpoint reaches.
    pub(crate) checkpointed: Position,
    /// The good copy reaches this segment, but the journal was busy when those before it were to go.
    pub(crate) owed_pruning: Option<u32>,
}

impl Slot {
    fn new(pane: Pane, position: Position) -> Self {
        let has_keeper = pane.keeper.is_some();
        Self {
            pane,
            position,
            findings: Findings::default(),
            environment: None,
            quick_faults: 0,
            keeping: Arc::default(),
            prompting: Arc::default(),
            dequeuing: Arc::default(),
            answering: Arc::default(),
            lifting: Arc::default(),
            was_lifted: false,
            archive_due: watch::Sender::default(),
            lent: Environment::new(),
            attached: has_keeper.then(Instant::now),
            checkpointed: Position::default(),
            owed_pruning: None,
        }
    }

    pub(crate) fn view(&self) -> PaneView {
        PaneView::of(&self.pane, &self.findings)
    }
}

pub(crate) struct State {
    pub(crate) db: Db,
    pub(crate) layout: Layout,
    pub(crate) slots: BTreeMap<PaneId, Slot>,
    pub(crate) mirrors: BTreeMap<Host, Mirror>,
    /// Another machine's pane, while that has the focus.
    pub(crate) focus_abroad: Option<PaneId>,
    /// The panes that this server has brought back, until a client has been told.
    pub(crate) restored: Vec<PaneId>,
    pub(crate) copy_outdated: Arc<Notify>,
    /// Why the last commit failed, if it did.
    pub(crate) failure: Option<String>,
    /// Marked at every commit.
    pub(crate) changed: watch::Sender<()>,
}

impl State {
    pub(crate) fn load(db: Db) -> DbResult<Self> {
        let mut slots = BTreeMap::new();
        for (pane, position) in db.panes()? {
            let findings = Findings { queue: db.queue(pane.id)?, ..Findings::default() };
            slots.insert(pane.id, Slot { findings, ..Slot::new(pane, position) });
        }
        let (focus_abroad, restored, changed) = Default::default();
        Ok(Self {
            layout: db.layout()?,
            mirrors: db.mirrors()?,
            slots,
            db,
            focus_abroad,
            restored,
            copy_outdated: Arc::default(),
            failure: None,
            changed,
        })
    }

    pub(crate) fn slot(&self, id: PaneId) -> Result<&Slot, Error> {
        self.slots.get(&id).ok_or_else(|| unknown_pane(&id.to_string()))
    }

    pub(crate) fn slot_mut(&mut self, id: PaneId) -> Result<&mut Slot, Error> {
        self.slots.get_mut(&id).ok_or_else(|| unknown_pane(&id.to_string()))
    }

    /// By id or by name.
    pub(crate) fn find(&self, pane: &str) -> Result<PaneId, Error> {
        let by_name = || self.slots.values().find(|slot| slot.pane.name.as_deref() == Some(pane));
        let slot = pane.parse().ok().and_then(|id| self.slots.get(&id)).or_else(by_name);
        slot.map(|slot| slot.pane.id).ok_or_else(|| unknown_pane(pane))
    }

    pub(crate) fn add(
        &mut self,
        mut pane: Pane,
        position: Position,
        layout: Layout,
    ) -> Result<(), Error> {
        pane.since = clock::now();
        let slot = Slot::new(pane, position);
        self.rearrange(layout, |db| {
            db.save_pane(&slot.pane, slot.position)?;
            db.pane_event(PANE_CREATED, slot.view())
        })?;
        self.slots.insert(slot.pane.id, slot);
        Ok(())
    }

    pub(crate) fn remove(&mut self, id: PaneId) -> Result<(), Error> {
        let (slot, mut layout) = (self.slot(id)?, self.layout.clone());
        let (view, pane) = (slot.view(), slot.pane.clone());
        layout.remove(id);
        self.rearrange(layout, |db| {
            db.delete_pane(id)?;
            db.dequeue(id, None)?;
            db.remember_closed(pane)?;
            db.mark_read(Some(id))?;
            db.pane_event(PANE_CLOSED, view)
        })?;
        self.slots.remove(&id);
        Ok(())
    }

    /// `layout` has the pane in its new place.
    pub(crate) fn relocate(&mut self, id: PaneId, layout: Layout) -> Result<(), Error> {
        let slot = self.slot(id)?;
        let (mut pane, position) = (slot.pane.clone(), slot.position);
        pane.workspace = layout.workspace_of(id).map_or(pane.workspace, |it| it.id);
        let view = PaneView::of(&pane, &slot.findings);
        self.rearrange(layout, |db| {
            db.save_pane(&pane, position)?;
            db.pane_event(PANE_UPDATED, view)
        })?;
        self.slots.entry(id).and_modify(|slot| slot.pane = pane);
        Ok(())
    }

    pub(crate) fn rearrange(
        &mut self,
        mut layout: Layout,
        also: impl FnOnce(&Writer<'_>) -> DbResult<()>,
    ) -> Result<(), Error> {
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
        self.layout = layout;
        Ok(())
    }

    pub(crate) fn focus(&mut self, id: PaneId) -> Result<(), Error> {
        self.focus_abroad = id.host.map(|_| id);
        let mut layout = self.layout.clone();
        layout.focus_on(id);
        if layout != self.layout {
            self.commit(Durability::Synced, |db| db.save_layout(&layout))?;
            self.layout = layout;
        }
        Ok(())
    }

    /// Tells the clients that follow the focus to turn to this pane.
    pub(crate) fn ask_to_show(&mut self, id: PaneId) -> Result<PaneView, Error> {
        let view = self.view_anywhere(&id.to_string())?;
        self.commit(Durability::Replayable, |db| db.pane_event(PANE_FOCUSED, view.clone()))?;
        Ok(view)
    }

    /// Commits the records' state, their notifications and the journal's position as one.
    /// Returns the effects that reach outside the database.
    pub(crate) fn fold(
        &mut self,
        id: PaneId,
        records: Vec<Record>,
        position: Position,
    ) -> Result<Vec<Effect>, Error> {
        let slot = self.slot(id)?;
        let (mut pane, findings, mut shown) =
            (slot.pane.clone(), slot.findings.clone(), slot.view());
        let mut outside = Vec::new();
        self.commit(Durability::Replayable, |db| {
            for record in records {
                for effect in pane.apply(record) {
                    match effect {
                        Effect::Notify(notice) => _ = db.notify(Some(id), &notice)?,
                        Effect::Reword(notice) => db.reword(id, &notice)?,
                        Effect::Answered(decision) => db.mark_answered(id, decision)?,
                        Effect::Seen => db.mark_read(Some(id))?,
                        other => outside.push(other),
                    }
                }
                let mut view = PaneView::of(&pane, &findings);
                if (view.process, view.lifecycle) != (shown.process, shown.lifecycle) {
                    pane.since = clock::now();
                    view.since = pane.since;
                }
                if std::mem::replace(&mut shown, view) != shown {
                    db.pane_event(PANE_UPDATED, shown.clone())?;
                }
            }
            db.save_pane(&pane, position)
        })?;
        self.slots.entry(id).and_modify(|slot| (slot.pane, slot.position) = (pane, position));
        Ok(outside)
    }

    pub(crate) fn rename(&mut self, id: PaneId, name: String) -> Result<(), Error> {
        self.copy_outdated.notify_one();
        self.edit(id, |pane| pane.name = Some(name), |_| Ok(()))
    }

    pub(crate) fn mark_seen(&mut self, id: PaneId) -> Result<(), Error> {
        if self.slot(id)?.pane.unseen == Attention::None && !self.db.has_unread(id)? {
            return Ok(());
        }
        self.edit(id, |pane| pane.unseen = Attention::None, |db| db.mark_read(Some(id)))
    }

    pub(crate) fn notify(
        &mut self,
        pane: Option<PaneId>,
        notice: &Notice,
    ) -> Result<Notification, Error> {
        match pane {
            Some(id) => self.edit(id, |pane| pane.take_note(notice), |db| db.notify(pane, notice)),
            None => self.commit(Durability::Synced, |db| db.notify(None, notice)),
        }
    }

    pub(crate) fn set_unreachable(&mut self, id: PaneId, reason: Option<String>) {
        self.find_out(id, |findings| findings.unreachable = reason);
    }

    pub(crate) fn find_out(&mut self, id: PaneId, change: impl FnOnce(&mut Findings)) {
        let Some(slot) = self.slots.get_mut(&id) else { return };
        let before = slot.findings.clone();
        change(&mut slot.findings);
        if slot.findings != before {
            let view = slot.view();
            log(self.commit(Durability::Replayable, |db| db.pane_event(PANE_UPDATED, view)));
        }
    }

    /// A change that a user made, which no journal holds.
    fn edit<T>(
        &mut self,
        id: PaneId,
        change: impl FnOnce(&mut Pane),
        also: impl FnOnce(&Writer<'_>) -> DbResult<T>,
    ) -> Result<T, Error> {
        let slot = self.slot(id)?;
        let (mut pane, position) = (slot.pane.clone(), slot.position);
        change(&mut pane);
        let view = Some(PaneView::of(&pane, &slot.findings)).filter(|view| *view != slot.view());
        let result = self.commit(Durability::Synced, |db| {
            db.save_pane(&pane, position)?;
            view.map_or(Ok(()), |view| db.pane_event(PANE_UPDATED, view))?;
            also(db)
        })?;
        self.slots.entry(id).and_modify(|slot| slot.pane = pane);
        Ok(result)
    }

    pub(crate) fn commit<T>(
        &mut self,
        durability: Durability,
        changes: impl FnOnce(&Writer<'_>) -> DbResult<T>,
    ) -> Result<T, Error> {
        let result = self.db.write(durability, changes).map_err(Error::from);
        self.failure = result.as_ref().err().map(|error| error.message.clone());
        let result = result?;
        self.changed.send_replace(());
        if durability == Durability::Copied {
            self.copy_outdated.notify_one();
        }
        Ok(result)
    }
}

pub(crate) fn unknown_pane(pane: &str) -> Error {
    let message = format!("there is no pane {:?}", text::one_line(pane));
    Error::new(Code::UnknownPane, message, "`rekindle ls` lists the panes")
}
