//! Merging a task, and clearing it away after.

use rekindle_protocol::Remedy;
use rekindle_protocol::methods::{ListTasks, MergeTask, Merged, RemoveTask, Removed, TaskView};

use super::form::Form;
use super::{Menu, diff};
use crate::app::{App, callback};
use crate::view::counted;

const MESSAGE: &str = "Message";

pub(super) fn open(app: &mut App, name: String) {
    let env = Some(app.here.environment.clone());
    app.ask_and_wait(ListTasks { hosts: true, env: env.clone() }, move |app, tasks| {
        let Some(TaskView { target, standing, .. }) = tasks.into_iter().find(|it| it.name == name)
        else {
            return app.say(format!("{name} has been removed"));
        };
        let (commits, changed) = standing.map_or((0, 0), |it| (it.commits, it.changed));
        let title = format!("Merge {name} into {}?", target.as_deref().unwrap_or("its base"));
        let text = format!(
            "It has {} and {}.",
            counted(commits, "commit"),
            counted(changed, "uncommitted file")
        );
        let way = |squash| {
            let params =
                MergeTask { task: name.clone(), squash, env: env.clone(), ..MergeTask::default() };
            callback(move |app| {
                if changed > 0 {
                    commit_first(app, params.clone())
                } else {
                    merge(app, params.clone())
                }
            })
        };
        let menu = Menu::question(title, text).with("y", "Merge", way(false)).with(
            "s",
            "Merge as one commit",
            way(true),
        );
        app.open(
            menu.with_way_back(
                "Back to the diff",
                callback(move |app| diff::open(app, name.clone())),
            ),
        );
    });
}

fn commit_first(app: &mut App, params: MergeTask) {
    let name = params.task.clone();
    let form = Form::new("Commit what is uncommitted", "commit and merge", move |app, form| {
        merge(app, MergeTask { commit: Some(form.value(MESSAGE).to_owned()), ..params.clone() });
        Ok(())
    });
    app.open(form.text(MESSAGE, &name, ""));
}

fn merge(app: &mut App, params: MergeTask) {
    let removal =
        RemoveTask { task: params.task.clone(), env: params.env.clone(), ..RemoveTask::default() };
    app.ask_and_wait(params, move |app, Merged { target, commit, warnings }| {
        let name = &removal.task;
        app.drop_held_input();
        let title = if commit.is_some() {
            format!("Merged {name} into {target}")
        } else {
            format!("{target} has it all already")
        };
        let remove = callback(move |app| {
            app.ask(removal.clone(), |app, Removed { name, warnings, .. }| {
                let undo =
                    app.word(&Remedy::command(format!("task restore {name}"), "brings it back"));
                match warnings.is_empty() {
                    true => app.say(format!("Removed {name}; {undo}")),
                    false => app.report(
                        format!("Removed {name}"),
                        format!("{}\n{undo}", warnings.join("\n")),
                    ),
                }
            })
        });
        let question =
            warnings.join("\n") + "\nRemove the task and its worktree? Its branch stays.";
        let menu = Menu::question(title, question.trim_start());
        app.open(menu.with("y", "Remove it", remove).with_cancel());
    });
}
