//! Reading what an agent has changed, commenting on it, and taking it back.

mod comments;
mod diff;
mod paint;
mod undo;
mod undo_note;

use rekindle_model::{Pane, PaneId, Task};

pub(crate) use self::comments::{edit, read, send};
pub(crate) use self::diff::diff;
pub(crate) use self::paint::paint;
pub(crate) use self::undo::undo;
use crate::Answer;
use crate::db::{Db, Reviewed};
use crate::panes::Owner;
use crate::server::Shared;
use crate::store::unknown_pane;

/// Whose changes a request is about. A pane in a task's worktree shares that task's diff and comments.
struct Subject {
    reviewed: Reviewed,
    /// `None` for a task whose pane is closed.
    owner: Option<Owner>,
    task: Option<Task>,
    /// The pane whose agent gets the comments.
    addressee: Option<PaneId>,
}

impl Subject {
    async fn find(server: &Shared, wanted: &str) -> Answer<Self> {
        let (tasks, world) = (server.store.read(Db::tasks).await?, server.world());
        // Another pane may have taken the name of a task whose own is closed.
        let named = world.find(wanted).and_then(|id| world.entry(id)).ok().map(|it| &it.pane);
        let named = named.filter(|_| tasks.iter().all(|task| task.name() != wanted));
        let is_meant = |task: &Task| named.map_or(task.name() == wanted, |it| task.holds(&it.cwd));
        let task = tasks.into_iter().find(is_meant);
        let is_own =
            |pane: &&Pane| pane.task.as_ref().map(|it| &*it.name) == task.as_ref().map(Task::name);
        let own = world.panes().find(is_own).filter(|_| task.is_some());
        let reviewed = match (&task, named) {
            (Some(task), _) => Reviewed::Task(task.name().to_owned()),
            (None, Some(pane)) => Reviewed::Pane(pane.id),
            (None, None) => return Err(unknown_pane(wanted)),
        };
        let addressee =
            named.into_iter().chain(own).find(|it| it.addressee().is_some()).map(|it| it.id);
        let owner = addressee.or(named.or(own).map(|it| it.id)).map(|id| Owner::of(server, id));
        Ok(Self { reviewed, owner: owner.transpose()?, task, addressee })
    }
}
