//! The list of all tasks, with those that have been removed and can be restored.

use rekindle_protocol::methods::{KeptTask, ListRemovedTasks, TaskView};

use super::{badges, removal};
use crate::app::{App, callback};
use crate::dialogs::picker::{Item, Picker};
use crate::view::{counted, home_as_tilde};

pub(crate) fn open(app: &mut App) {
    app.ask_and_wait(ListRemovedTasks {}, |app, removed| {
        if removed.is_empty() && app.world.tasks.is_empty() {
            return app.say("There are no tasks");
        }
        app.world.removed_tasks = removed;
        app.open(Picker::new("Tasks", |app| {
            let removed = app.world.removed_tasks.iter().map(|it| restorable(app, it));
            app.world.tasks.iter().map(task).chain(all_merged(app)).chain(removed).collect()
        }));
    });
}

fn task(task: &TaskView) -> Item {
    let name = task.name.clone();
    let item =
        Item::new(&task.name, badges(task), callback(move |app| super::open(app, name.clone())));
    Item { id: task.name.clone(), ..item }
}

/// Those of a host have its name and a colon before theirs, and are removed there.
fn all_merged(app: &App) -> Option<Item> {
    let merged = app.world.tasks.iter().filter(|task| task.standing.is_some_and(|it| it.merged));
    let names = Vec::from_iter(merged.map(|it| it.name.clone()).filter(|it| !it.contains(':')));
    (!names.is_empty()).then(|| {
        let count = counted(names.len(), "task");
        let offer = callback(move |app| removal::offer_for_merged(app, &names));
        Item::new("Remove all merged", count, offer)
    })
}

fn restorable(app: &App, kept: &KeptTask) -> Item {
    let (own, place) = (kept.clone(), home_as_tilde(app, &kept.repository.to_string_lossy()));
    let restore = callback(move |app| removal::restore(app, &own));
    let item =
        Item::new(format!("Restore {}", kept.name), format!("removed from {place}"), restore);
    Item { id: format!("removed {}", kept.id), ..item }
}
