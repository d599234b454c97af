//! Has the store fold each journal as it grows.

use std::collections::BTreeSet;

use rekindle_model::PaneId;
use rekindle_model::supervision::RETRY;
use rekindle_protocol::{Code, Error};
use tokio::sync::watch;

use crate::Answer;
use crate::background::log;
use crate::server::Shared;

#[derive(Default)]
pub(crate) struct Folding {
    /// How many folds the store has been given, and how many of them it has done.
    count: watch::Sender<(u64, u64)>,
    /// The journals that could not be folded or pruned, as when the disk is full.
    owed: watch::Sender<BTreeSet<PaneId>>,
}

/// Makes the pane's directory if it has none, and follows its journal from now on.
pub(crate) fn follow(server: &Shared, id: PaneId) -> Answer<()> {
    let directory = server.files.pane(id);
    let watch = |()| server.journals.watch(id, directory.journal().directory());
    let watched = directory.create().and_then(watch);
    watched.map_err(|cause| Error::failed(format!("follow the journal of {id}"), cause))
}

pub(crate) async fn keep_up(server: Shared) {
    while server.journals.grown().await.is_ok() {
        catch_up(&server).await;
    }
}

pub(crate) async fn keep_retrying(server: Shared) {
    let mut owed = server.folding.owed.subscribe();
    while owed.wait_for(|it| !it.is_empty()).await.is_ok() {
        tokio::time::sleep(RETRY).await;
        fold(&server, server.folding.owed.send_replace(BTreeSet::new()), drop);
    }
}

/// Returns once all that had been written to any journal is in the store. It runs before each
/// request, so that a caller sees what its own hook has just written.
pub(crate) async fn catch_up(server: &Shared) {
    fold(server, server.journals.take_grown(), log);
    let mut count = server.folding.count.subscribe();
    let given = count.borrow().0;
    _ = count.wait_for(|&(_, done)| done >= given).await;
}

fn fold(server: &Shared, panes: BTreeSet<PaneId>, report: fn(Answer<()>)) {
    for id in panes {
        server.folding.count.send_modify(|(given, _)| *given += 1);
        let folded =
            server.store.run(move |state| state.catch_up(id).map(|()| state.owes_pruning(id)));
        let server = server.clone();
        tokio::spawn(async move {
            let folded = folded.await;
            if folded.as_ref().map_or_else(|error| error.code != Code::UnknownPane, |&owes| owes) {
                server.folding.owed.send_if_modified(|owed| owed.insert(id));
            }
            report(folded.map(drop));
            server.folding.count.send_modify(|(_, done)| *done += 1);
        });
    }
}
