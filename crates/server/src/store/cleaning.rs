//! Takes out the secrets that the first release stored: passwords of proxies, and the value of a
//! flag that a message quoted.

use rekindle_agents::secret;
use rekindle_model::Record;
use rekindle_pane::store::{Dated, PaneDir};
use rekindle_protocol::Error;

use super::State;

impl State {
    /// Once, before anything is delivered. A server that is killed halfway leaves it to the next.
    pub(crate) fn clean_if_due(&mut self) -> Result<(), Error> {
        if !self.db.is_unclean()? {
            return Ok(());
        }
        for id in self.ids() {
            retire(&self.files.pane(id), secret::was_redacted(&self.entry(id)?.launch.argv))?;
            self.fold_new_records(id)?;
        }
        Ok(self.db.clean()?)
    }
}

/// A launcher of that release outlives the upgrade, and quotes the secret again at the next crash.
pub(super) fn after_reading(files: &PaneDir, records: &[Dated]) -> Result<(), Error> {
    let quoted = |it: &Dated| matches!(&it.record, Record::Held { hold } if secret::had_quoted_secret(&hold.reason));
    if records.iter().any(quoted) { retire(files, true) } else { Ok(()) }
}

/// A journal cannot be edited while it is written to. Once it has a new segment, the old ones are
/// folded into a pane that has no secret, and deleted.
fn retire(files: &PaneDir, was_on_screen: bool) -> Result<(), Error> {
    files.create().map_err(|cause| Error::failed("clean the journal", cause))?;
    let marked = if was_on_screen { files.scrolled().mark_unclean() } else { Ok(()) };
    let retired = marked.and_then(|()| files.journal().begin_segment(0));
    retired.map_err(|cause| Error::failed("clean the journal", cause))
}
