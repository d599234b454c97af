//! What a server does when its state directory is deleted while it runs.
//!
//! It still has the database open and the panes in memory. It writes them out again, and then starts
//! itself anew, since its lock, its log and its watches went with the directory.

use std::io;

use rekindle_model::{Attention, Notice, NoticeKind};
use rekindle_pane::shell;
use rekindle_protocol::Error;

use crate::program;
use crate::server::Shared;
use crate::store::{Entry, State};

pub(crate) fn has_happened(server: &Shared) -> bool {
    let is_gone = |path: &std::path::Path| matches!(path.try_exists(), Ok(false));
    is_gone(&server.files.0.join("rekindle.db"))
        || is_gone(&server.files.program())
        || is_gone(&server.files.all_panes())
}

/// Returns whether there are panes. Without any, whoever deleted it has lost nothing by mistake.
pub(crate) async fn write_again(server: &Shared) -> Result<bool, Error> {
    let shared = server.clone();
    server.store.run(move |state| write_all(&shared, state)).await
}

fn write_all(server: &Shared, state: &mut State) -> Result<bool, Error> {
    let has_shims = server.config().shims;
    if state.panes().next().is_none() {
        return Ok(false);
    }
    let failed = |cause| Error::failed("write the state directory again", cause);
    server.paths.create()?;
    program::install(&server.files.program()).map_err(failed)?;
    state.entries().try_for_each(|entry| write_pane(server, entry, has_shims)).map_err(failed)?;
    let body = "Its panes were saved again. History, worktrees and copies of conversations that were in it \
        are lost. To remove it for good, stop the server first.";
    let notice = Notice::new(
        NoticeKind::Message,
        Attention::Warning,
        "The state directory was deleted",
        body,
    );
    state.notify(None, &notice)?;
    if state.db.is_deleted() {
        state.db.put_back()?;
    }
    Ok(true)
}

fn write_pane(
    server: &Shared,
    Entry { pane, position, .. }: &Entry,
    has_shims: bool,
) -> io::Result<()> {
    let files = server.files.pane(pane.id);
    if files.journal().last_checkpoint().is_ok() {
        return Ok(());
    }
    files.create()?;
    files.journal().checkpoint(pane, *position)?;
    // The pane's processes read on from their places in the segment that is gone.
    files.journal().begin_segment(position.segment)?;
    shell::set_up_shims(
        &server.files,
        pane.id,
        has_shims,
        &mut pane.launch.environment.variables().clone(),
    )
}
