//! What a server does when its state directory is deleted while it runs.
//!
//! It still has the database open and the panes in memory. It writes them out again, and then starts
//! itself anew, since its lock, its log and its watches went with the directory.

use std::io;

use rekindle_model::{Attention, Notice, NoticeKind};
use rekindle_pane::shell;
use rekindle_protocol::Error;

use crate::server::Shared;
use crate::startup::install_program;
use crate::state::Slot;

pub(crate) fn has_happened(server: &Shared) -> bool {
    let state = server.state();
    let is_gone = |path: &std::path::Path| matches!(path.try_exists(), Ok(false));
    state.db.is_deleted() || is_gone(&server.files.program()) || is_gone(&server.files.all_panes())
}

/// Returns whether there are panes. Without any, whoever deleted it has lost nothing by mistake.
pub(crate) fn write_again(server: &Shared) -> Result<bool, Error> {
    let (mut state, has_shims) = (server.state(), server.config().shims);
    if state.slots.is_empty() {
        return Ok(false);
    }
    let failed = |cause| Error::failed("write the state directory again", cause);
    server.paths.create()?;
    install_program(&server.files.program()).map_err(failed)?;
    state
        .slots
        .values()
        .try_for_each(|slot| write_pane(server, slot, has_shims))
        .map_err(failed)?;
    let body = "Its panes were saved again. History, worktrees and copies of conversations that were in it \
        are lost. To remove it for good, run `rekindle server stop` first.";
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
    Slot { pane, position, .. }: &Slot,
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
