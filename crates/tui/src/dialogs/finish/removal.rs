//! Removing tasks, and bringing one back.

use rekindle_config::Action;
use rekindle_protocol::methods::{
    KeptTask, RemoveMergedTasks, RemoveTask, Removed, RemovedTasks, RestoreTask,
};
use rekindle_protocol::{Code, Remedy};

use super::steps::reopen;
use crate::app::{App, callback};
use crate::dialogs::Menu;
use crate::view::counted;

pub(super) fn offer(app: &mut App, task: String, title: String, mut notes: Vec<String>) {
    notes.push("Remove the task and its worktree? It can be restored for 14 days.".to_owned());
    let env = Some(app.here.environment.clone());
    let way = |delete_branch| {
        let params =
            RemoveTask { task: task.clone(), delete_branch, force: false, env: env.clone() };
        callback(move |app| remove(app, params.clone()))
    };
    let menu = Menu::question(title, notes.join("\n"))
        .with("y", "Remove it, and keep its branch", way(false))
        .with("D", "Remove it and its branch", way(true));
    app.open(menu.with_cancel());
}

fn remove(app: &mut App, params: RemoveTask) {
    app.attempt_and_wait(params.clone(), move |app, reply, is_awaited| match reply {
        Ok(Removed { name, mut warnings, .. }) => {
            let undo = way_back(app, &name);
            if warnings.is_empty() {
                return app.say(format!("Removed {name}; {undo}"));
            }
            warnings.push(undo);
            app.report_outcome(format!("Removed {name}"), &warnings);
        }
        Err(error) if is_awaited && !params.force && error.code == Code::UnsavedWork => {
            let menu = Menu::question(format!("Discard {}?", params.task), error.message);
            let forced = RemoveTask { force: true, ..params };
            let discard = callback(move |app| remove(app, forced.clone()));
            app.open(menu.with("F", "Discard it all the same", discard).with_cancel());
        }
        Err(error) => app.fail(&error),
    });
}

/// The list has only this machine's removed tasks.
fn way_back(app: &App, name: &str) -> String {
    match app.config.keys.spellings(Action::Tasks).first().filter(|_| !name.contains(':')) {
        Some(keys) => format!("{keys} can bring it back"),
        None => app.word(&Remedy::command(format!("task restore {name}"), "brings it back")),
    }
}

pub(super) fn offer_for_merged(app: &mut App, names: &[String]) {
    let title = format!("Remove {}?", counted(names.len(), "merged task"));
    let text = format!("{}\nEach can be restored for 14 days.", names.join(", "));
    let way = |delete_branch| {
        let env = Some(app.here.environment.clone());
        let params = RemoveMergedTasks { only: Some(names.to_vec()), delete_branch, env };
        callback(move |app| {
            app.ask(params.clone(), |app, RemovedTasks { removed, refusals }| {
                let title = format!("Removed {}", counted(removed.len(), "task"));
                let warnings = removed.into_iter().flat_map(|it| it.warnings);
                let notes = refusals.into_iter().map(|it| it.message).chain(warnings);
                app.report_outcome(title, &Vec::from_iter(notes));
            });
        })
    };
    let menu = Menu::question(title, text)
        .with("y", "Remove them, and keep their branches", way(false))
        .with("D", "Remove them and their branches", way(true));
    app.open(menu.with_cancel());
}

pub(super) fn restore(app: &mut App, kept: &KeptTask) {
    let params = RestoreTask { task: kept.id.clone(), env: Some(app.here.environment.clone()) };
    app.ask_and_wait(params, |app, task| {
        app.drop_held_input();
        // The warning with a remedy says how to reopen it.
        let plain =
            task.warnings.iter().enumerate().filter(|it| !task.remedies.contains_key(&it.0));
        let text = Vec::from_iter(plain.map(|(_, warning)| warning.as_str())).join("\n");
        let menu = Menu::question(format!("Restored {}", task.name), text);
        let go_on = callback(move |app| reopen(app, task.name.clone()));
        app.open(menu.with("o", "Reopen it", go_on).with_way_back("Not now", callback(|_| {})));
    });
}
