//! Takes out the secrets that the first release stored: passwords of proxies, and the value of a
//! flag that a message quoted.

use rekindle_agents::secret;
use rekindle_model::{Pane, Record};
use rekindle_pane::store::PaneDir;
use rekindle_protocol::Error;

use crate::fold;
use crate::server::Shared;

/// Once, before anything is delivered. A server that is killed halfway leaves it to the next.
pub(crate) fn clean_if_due(server: &Shared) -> Result<(), Error> {
    if !server.state().db.is_unclean()? {
        return Ok(());
    }
    let panes = Vec::from_iter(server.state().slots.values().map(|slot| slot.pane.clone()));
    for Pane { id, launch, .. } in panes {
        fold::follow(server, id)?;
        retire(&server.files.pane(id), secret::was_redacted(&launch.argv))?;
        fold::fold_new_records(server, id)?;
    }
    Ok(server.state().db.clean()?)
}

/// A launcher of that release outlives the upgrade, and quotes the secret again at the next crash.
pub(crate) fn after_reading(files: &PaneDir, records: &[Record]) -> Result<(), Error> {
    let quoted = |it: &Record| matches!(it, Record::Held { hold } if secret::had_quoted_secret(&hold.reason));
    if records.iter().any(quoted) { retire(files, true) } else { Ok(()) }
}

/// A journal cannot be edited while it is written to. Once it has a new segment, the old ones are
/// folded into a pane that has no secret, and deleted.
fn retire(files: &PaneDir, was_on_screen: bool) -> Result<(), Error> {
    let marked = if was_on_screen { files.scrolled().mark_unclean() } else { Ok(()) };
    let retired = marked.and_then(|()| files.journal().begin_segment(0));
    retired.map_err(|cause| Error::failed("clean the journal", cause))
}
