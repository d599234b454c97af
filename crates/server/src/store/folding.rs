//! Folds what a pane's journal says into the pane.

use rekindle_model::{Effect, PaneId, Record};
use rekindle_os::clock;
use rekindle_os::process::{self, Signal};
use rekindle_pane::keeper;
use rekindle_pane::store::{Claim, Dated, Position, Pruning};
use rekindle_protocol::Error;
use rekindle_protocol::view::{PANE_UPDATED, Topic};

use super::{State, cleaning};
use crate::Answer;
use crate::background::log;
use crate::db::Durability;

/// Every hook replays the journal from its checkpoint, so that is kept within this many bytes, or
/// within its own size, so that one with a long prompt in it is seldom written.
const LONGEST_REPLAY: u64 = 16 << 10;

/// What is still to be done about a journal.
#[derive(Default)]
pub(super) struct Upkeep {
    checkpointed: Position,
    /// The good copy reaches this segment, but the journal was busy when those before it were to go.
    owed_pruning: Option<u32>,
}

impl State {
    /// The server's own facts go through the journal too, so that the launcher knows them.
    pub(crate) fn record(&mut self, id: PaneId, record: &Record) -> Answer<()> {
        let before = self.entry(id)?.position;
        let appended = self.files.pane(id).journal().append(record);
        appended.map_err(|cause| Error::failed("write the journal", cause))?;
        self.catch_up(id)?;
        if matches!(record, Record::KeeperGone | Record::Restoring) {
            self.files.pane(id).accounts().forget_all();
        }
        if self.entry(id)?.position == before {
            return Err(Error::failed("write the journal", "a part of it has been deleted"));
        }
        Ok(())
    }

    pub(crate) fn catch_up(&mut self, id: PaneId) -> Answer<()> {
        let effects = self.fold_new_records(id)?;
        self.carry_out(id, effects);
        Ok(())
    }

    /// Whether old segments are still to be deleted, at a later try.
    pub(crate) fn owes_pruning(&self, id: PaneId) -> bool {
        self.journals.get(&id).is_some_and(|it| it.owed_pruning.is_some())
    }

    /// Returns the effects that reach outside the database.
    pub(crate) fn fold_new_records(&mut self, id: PaneId) -> Answer<Vec<Effect>> {
        let (files, start, mut effects) =
            (self.files.pane(id), self.entry(id)?.position, Vec::new());
        loop {
            let position = self.entry(id)?.position;
            let read = files.journal().read_synced(position);
            let (records, next) = read.map_err(|cause| Error::failed("read the journal", cause))?;
            if next != position {
                log(cleaning::after_reading(&files, &records));
                effects.extend(self.fold(id, records, next)?);
            }
            if next.segment == position.segment {
                break;
            }
        }
        let entry = self.entry(id)?.clone();
        if entry.position.segment != start.segment || self.owes_pruning(id) {
            // After a failure, the old segments go with the next one.
            log(self.prune(id));
        }
        let upkeep = self.journals.entry(id).or_default();
        let behind = entry.position.offset.abs_diff(upkeep.checkpointed.offset);
        if behind > LONGEST_REPLAY && behind > files.journal().checkpoint_bytes() {
            _ = files.journal().checkpoint(&entry, entry.position);
            upkeep.checkpointed = entry.position;
        }
        Ok(effects)
    }

    /// Commits the records' state, their notifications and the journal's position as one.
    fn fold(&mut self, id: PaneId, records: Vec<Dated>, position: Position) -> Answer<Vec<Effect>> {
        let (mut entry, mut outside) = (self.copy_of(id)?, Vec::new());
        let mut shown = entry.view();
        entry.position = position;
        let mut accounts = Vec::from_iter(entry.status.accounts());
        accounts.extend(records.iter().filter_map(|it| it.record.account()));
        let files = self.files.pane(id).accounts();
        self.commit(Durability::Replayable, |db| {
            for Dated { record, at } in records {
                for effect in entry.pane.apply(record) {
                    match effect {
                        Effect::Notify(notice) => _ = db.notify(Some(id), &notice)?,
                        Effect::Reword(notice) => db.reword(id, &notice)?,
                        Effect::Answered(decision) => db.mark_answered(id, decision)?,
                        Effect::Superseded(subject) => db.mark_superseded(id, subject)?,
                        Effect::Seen => db.mark_read(Some(id))?,
                        Effect::TurnBegan(turn) => db.begin_turn(id, turn, at)?,
                        Effect::TurnEnded(ended) => db.end_turn(id, &ended, at)?,
                        other => outside.push(other),
                    }
                }
                let mut view = entry.view();
                if (view.process, view.lifecycle) != (shown.process, shown.lifecycle) {
                    entry.pane.news.since = clock::now();
                    view.since = entry.news.since;
                }
                if std::mem::replace(&mut shown, view) != shown {
                    db.pane_event(PANE_UPDATED, shown.clone())?;
                }
            }
            // Before the commit, so that a server that dies here finds the same ones to delete.
            accounts.retain(|&it| entry.status.accounts().all(|needed| needed != it));
            accounts.iter().for_each(|&it| files.forget(it));
            db.save_pane(&entry, position)
        })?;
        self.put(entry);
        Ok(outside)
    }

    /// Old segments go once the database's good copy holds them too.
    fn prune(&mut self, id: PaneId) -> Answer<()> {
        let entry = self.entry(id)?.clone();
        let upkeep = self.journals.entry(id).or_default();
        if upkeep.owed_pruning.take() != Some(entry.position.segment) {
            self.db.back_up()?;
        }
        let pruned = self.files.pane(id).journal().forget_before(&entry, entry.position);
        match pruned.map_err(|cause| Error::failed("prune the journal", cause))? {
            Pruning::Done => upkeep.checkpointed = entry.position,
            Pruning::Busy => upkeep.owed_pruning = Some(entry.position.segment),
        }
        Ok(())
    }

    pub(crate) fn carry_out(&mut self, id: PaneId, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Trace(note) => self.files.trace(Topic::Routing, Some(id), note),
                // The launcher finds the reason in the journal, and holds the pane.
                Effect::EndAgent => {
                    let agent = self.entry(id).ok().and_then(|it| it.agent.as_ref());
                    let strayed = agent.filter(|agent| agent.strayed_to().is_some());
                    let process = strayed.and_then(|agent| agent.process.as_ref());
                    process.into_iter().for_each(|it| process::signal(it, Signal::HUP));
                }
                Effect::Claim { agent, conversation } => {
                    log(self.claim(id, &agent, &conversation));
                    self.sweep_claims();
                }
                Effect::Wake => self.entry(id).into_iter().for_each(|it| keeper::nudge(it)),
                Effect::Release => self.hand_over_claim(id),
                _ => {}
            }
        }
    }

    /// A pane that shared its conversation with `leaver` may now have it alone.
    pub(crate) fn hand_over_claim(&mut self, leaver: PaneId) {
        let sharing = self.panes().filter(|it| it.news.shared_with == Some(leaver));
        for (id, effects) in Vec::from_iter(sharing.map(|it| (it.id, it.standing_effects()))) {
            log(self.record(id, &Record::RunsAlone));
            self.carry_out(id, effects);
        }
    }

    /// Rekindle starts no conversation twice, but a user can, from inside an agent or by a flag.
    fn claim(&mut self, id: PaneId, agent: &str, conversation: &str) -> Answer<()> {
        let files = self.files.clone();
        let claim = Claim::new(&files, agent, conversation);
        match claim.running_outside(Some(id)) {
            Some(pane) => self.record(id, &Record::AlsoRunning { pane }),
            None => {
                claim.give_to(id).map_err(|cause| Error::failed("claim the conversation", cause))
            }
        }
    }

    pub(crate) fn sweep_claims(&self) {
        let held = self.panes().flat_map(|pane| Claim::all_of(&self.files, pane));
        Claim::sweep(&self.files, &Vec::from_iter(held));
    }
}
