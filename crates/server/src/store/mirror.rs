//! Changes to what is known of another machine. Each is an event here too.

use rekindle_model::{Host, Layout};
use rekindle_protocol::Error;
use rekindle_protocol::view::{PANE_CLOSED, PANE_CREATED, PANE_UPDATED};

use super::State;
use crate::db::{Durability, Mirror};

impl State {
    pub(crate) fn change_mirror(
        &mut self,
        host: Host,
        change: impl FnOnce(&mut Mirror),
    ) -> Result<(), Error> {
        let old = self.mirrors.get(&host).cloned().unwrap_or_default();
        let mut new = Mirror::clone(&old);
        change(&mut new);
        if new == *old {
            return Ok(());
        }
        self.commit(Durability::Replayable, |db| {
            for pane in old.panes.values().filter(|it| !new.panes.contains_key(&it.id)) {
                db.pane_event(PANE_CLOSED, pane.clone())?;
            }
            for pane in new.panes.values().filter(|&it| old.panes.get(&it.id) != Some(it)) {
                let is_new = !old.panes.contains_key(&pane.id);
                db.pane_event(if is_new { PANE_CREATED } else { PANE_UPDATED }, pane.clone())?;
            }
            if new.version != old.version {
                db.layout_event()?;
            }
            db.save_mirror(host, &new)
        })?;
        self.world_mut().mirrors.insert(host, new.into());
        Ok(())
    }

    pub(crate) fn forget_host(&mut self, host: Host) -> Result<(), Error> {
        self.change_mirror(host, |mirror| mirror.panes.clear())?;
        let Some(gone) = self.world_mut().mirrors.remove(&host) else { return Ok(()) };
        // The whole layout's version must not go down.
        let mut layout = Layout::clone(&self.layout);
        layout.version += gone.version;
        self.rearrange(layout, |db| db.delete_mirror(host).and_then(|()| db.keep_unread(host, &[])))
    }
}
