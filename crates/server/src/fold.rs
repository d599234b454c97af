//! Follows the journals, and folds what they say into the state.

use std::collections::BTreeSet;
use std::time::Duration;

use rekindle_model::{Effect, PaneId, Record};
use rekindle_pane::store::Pruning;
use rekindle_protocol::{Code, Error};

use crate::background::log;
use crate::cleaning;
use crate::effects::act;
use crate::server::Shared;
use crate::state::State;

/// Every hook replays the journal from its checkpoint, so that is kept within this many bytes, or
/// within its own size, so that one with a long prompt in it is seldom written.
const LONGEST_REPLAY: u64 = 16 << 10;

/// How often what could not be written is tried again.
pub(crate) const RETRY: Duration = Duration::from_secs(2);

/// Makes the pane's directory if it has none, and follows its journal from now on.
pub(crate) fn follow(server: &Shared, id: PaneId) -> Result<(), Error> {
    let directory = server.files.pane(id);
    let watched = directory
        .create()
        .and_then(|()| server.journals.watch(id, directory.journal().directory()));
    watched.map_err(|cause| Error::failed(format!("follow the journal of {id}"), cause))
}

pub(crate) async fn keep_up(server: Shared) {
    while server.journals.grown().await.is_ok() {
        catch_up_all(&server);
        tokio::task::yield_now().await;
    }
}

pub(crate) async fn keep_retrying(server: Shared) {
    let mut owed = server.journals.owed.subscribe();
    while owed.wait_for(|it| !it.is_empty()).await.is_ok() {
        tokio::time::sleep(RETRY).await;
        let panes = server.journals.owed.send_replace(BTreeSet::new());
        panes.into_iter().for_each(|id| _ = catch_up(&server, id));
    }
}

/// Also run before each request, so that a caller sees what its own hook has just written.
pub(crate) fn catch_up_all(server: &Shared) {
    server.journals.take_grown().into_iter().for_each(|id| log(catch_up(server, id)));
}

/// The server's own facts go through the journal too, so that the launcher knows them.
pub(crate) fn record(server: &Shared, id: PaneId, record: &Record) -> Result<(), Error> {
    server.state().slot(id)?;
    server
        .files
        .pane(id)
        .journal()
        .append(record)
        .map_err(|cause| Error::failed("write the journal", cause))?;
    catch_up(server, id)
}

pub(crate) fn catch_up(server: &Shared, id: PaneId) -> Result<(), Error> {
    let effects = fold_new_records(server, id).inspect_err(|error| {
        if error.code != Code::UnknownPane {
            retry_later(server, id);
        }
    })?;
    act(server, id, effects);
    Ok(())
}

fn retry_later(server: &Shared, id: PaneId) {
    server.journals.owed.send_if_modified(|owed| owed.insert(id));
}

pub(crate) fn fold_new_records(server: &Shared, id: PaneId) -> Result<Vec<Effect>, Error> {
    let journal = server.files.pane(id).journal();
    let mut state = server.state();
    let (start, mut effects) = (state.slot(id)?.position, Vec::new());
    loop {
        let position = state.slot(id)?.position;
        let (records, next) = journal
            .read_synced(position)
            .map_err(|cause| Error::failed("read the journal", cause))?;
        if next != position {
            log(cleaning::after_reading(&server.files.pane(id), &records));
            effects.extend(state.fold(id, records, next)?);
        }
        if next.segment == position.segment {
            break;
        }
    }
    let slot = state.slot(id)?;
    if slot.position.segment != start.segment || slot.owed_pruning.is_some() {
        // After a failure, the old segments go with the next one.
        log(prune(server, &mut state, id));
    }
    let slot = state.slot_mut(id)?;
    let behind = slot.position.offset.abs_diff(slot.checkpointed.offset);
    if behind > LONGEST_REPLAY && behind > journal.checkpoint_bytes() {
        _ = journal.checkpoint(&slot.pane, slot.position);
        slot.checkpointed = slot.position;
    }
    Ok(effects)
}

/// Old segments go once the database's good copy holds them too.
fn prune(server: &Shared, state: &mut State, id: PaneId) -> Result<(), Error> {
    let slot = state.slot_mut(id)?;
    if slot.owed_pruning.take() != Some(slot.position.segment) {
        state.db.back_up()?;
    }
    let slot = state.slot_mut(id)?;
    let pruned = server.files.pane(id).journal().forget_before(&slot.pane, slot.position);
    match pruned.map_err(|cause| Error::failed("prune the journal", cause))? {
        Pruning::Done => slot.checkpointed = slot.position,
        Pruning::Busy => {
            slot.owed_pruning = Some(slot.position.segment);
            retry_later(server, id);
        }
    }
    Ok(())
}
