//! Carries out what was chosen in a task's menu. Where the server refuses, it offers the way on.

use std::rc::Rc;

use rekindle_protocol::methods::{
    FixTask, MergeTask, Merged, OpenPullRequest, PullRequest, ReopenTask, ResetTask, SyncTask,
    Synced, TaskProblem, TaskStep, TaskView,
};
use rekindle_protocol::{Code, Error, Method};

use super::removal;
use crate::app::{App, callback};
use crate::dialogs::Menu;
use crate::dialogs::form::Form;
use crate::view::counted;

const MESSAGE: &str = "Message";

/// What the user has agreed to, on the way past the server's guards.
#[derive(Clone, Default)]
struct Consent {
    commit: Option<String>,
    force: bool,
}

/// A step that the server refuses in mid-turn, or while files are uncommitted.
struct Guarded<M: Method> {
    task: TaskView,
    params: Box<dyn Fn(Consent) -> M>,
    then: fn(&mut App, &str, M::Reply),
}

pub(super) fn take(app: &mut App, task: &TaskView, step: TaskStep) {
    let (name, env) = (task.name.clone(), Some(app.here.environment.clone()));
    match step {
        TaskStep::FixConflict => fix(app, name, TaskProblem::Conflict),
        TaskStep::FixChecks => fix(app, name, TaskProblem::Checks),
        TaskStep::FixComments => fix(app, name, TaskProblem::Comments),
        TaskStep::Merge | TaskStep::Squash => {
            let squash = step == TaskStep::Squash;
            let plain = MergeTask { task: name, squash, env, ..MergeTask::default() };
            let params =
                move |Consent { commit, force }| MergeTask { commit, force, ..plain.clone() };
            Guarded::new(task, params, merged).commit_first(app);
        }
        TaskStep::Pr => {
            let plain = OpenPullRequest { task: name, env, ..OpenPullRequest::default() };
            let params =
                move |Consent { commit, force }| OpenPullRequest { commit, force, ..plain.clone() };
            Guarded::new(task, params, proposed).commit_first(app);
        }
        TaskStep::Sync => {
            let params = move |Consent { commit, force }| SyncTask {
                task: name.clone(),
                commit,
                force,
                env: env.clone(),
            };
            Guarded::new(task, params, synced).send(app, Consent::default());
        }
        TaskStep::Reopen => reopen(app, name),
        TaskStep::Reset => {
            let title = format!("Start a new conversation in {name}?");
            let text = "Its agent starts anew, with the task's first prompt. No file changes.";
            let params = ResetTask { task: name, env };
            let reset = callback(move |app| app.ask_and_wait(params.clone(), turn_to));
            app.open(Menu::question(title, text).with("y", "Start it", reset).with_cancel());
        }
        TaskStep::Remove => {
            removal::offer(app, name.clone(), format!("Remove {name}?"), Vec::new());
        }
    }
}

impl<M: Method + 'static> Guarded<M> {
    fn new(
        task: &TaskView,
        params: impl Fn(Consent) -> M + 'static,
        then: fn(&mut App, &str, M::Reply),
    ) -> Rc<Self> {
        Rc::new(Self { task: task.clone(), params: Box::new(params), then })
    }

    fn commit_first(self: Rc<Self>, app: &mut App) {
        match self.task.standing.is_some_and(|it| it.changed > 0) {
            true => self.ask_for_message(app, false),
            false => self.send(app, Consent::default()),
        }
    }

    fn ask_for_message(self: Rc<Self>, app: &mut App, force: bool) {
        let name = self.task.name.clone();
        let form = Form::new("Commit what is uncommitted", "commit and go on", move |app, form| {
            let message = form.value(MESSAGE);
            if message.is_empty() {
                return Err(Error::new(Code::Usage, "a commit needs a message", "type one"));
            }
            self.clone().send(app, Consent { commit: Some(message.to_owned()), force });
            Ok(())
        });
        app.open(form.text(MESSAGE, &name, ""));
    }

    fn send(self: Rc<Self>, app: &mut App, consent: Consent) {
        app.attempt_and_wait((self.params)(consent.clone()), move |app, reply, is_awaited| {
            match reply {
                Ok(reply) if is_awaited => (self.then)(app, &self.task.name, reply),
                Ok(_) => {}
                Err(error) if is_awaited => self.refused(app, &error, consent),
                Err(error) => app.fail(&error),
            }
        });
    }

    fn refused(self: Rc<Self>, app: &mut App, error: &Error, consent: Consent) {
        let name = self.task.name.clone();
        let question = Menu::question(format!("Task {name}"), &error.message);
        let question = match error.code {
            Code::InTurn => {
                let forced = Consent { force: true, ..consent };
                let go_on = callback(move |app| self.clone().send(app, forced.clone()));
                question.with("F", "Take the work as it is", go_on)
            }
            Code::MergeConflict if self.task.pane.is_some() && error.remedy.is_some() => {
                let ask = callback(move |app| fix(app, name.clone(), TaskProblem::Conflict));
                question.with("a", "Ask the agent to resolve it", ask)
            }
            Code::UnsavedWork if consent.commit.is_none() => {
                return self.ask_for_message(app, consent.force);
            }
            _ => return app.fail(error),
        };
        app.open(question.with_cancel());
    }
}

fn merged(app: &mut App, name: &str, Merged { target, commit, warnings }: Merged) {
    app.drop_held_input();
    let title = match commit {
        Some(_) => format!("Merged {name} into {target}"),
        None => format!("{target} has it all already"),
    };
    removal::offer(app, name.to_owned(), title, warnings);
}

fn proposed(app: &mut App, _: &str, PullRequest { url, branch, remote }: PullRequest) {
    app.report(format!("Pushed {branch} to {remote}"), url);
}

fn synced(app: &mut App, name: &str, Synced { base, commits, warnings }: Synced) {
    let title = format!("Brought {} of {base} into {name}", counted(commits, "commit"));
    app.report_outcome(title, &warnings);
}

fn fix(app: &mut App, task: String, problem: TaskProblem) {
    let said = format!("The agent of {task} gets it when it is ready");
    let env = Some(app.here.environment.clone());
    app.ask_and_wait(FixTask { task, problem, env, ..FixTask::default() }, |app, _| app.say(said));
}

pub(super) fn reopen(app: &mut App, task: String) {
    app.ask_and_wait(ReopenTask { task, env: Some(app.here.environment.clone()) }, turn_to);
}

fn turn_to(app: &mut App, task: TaskView) {
    let warnings = task.warnings_with(|remedy| app.word(remedy));
    if !warnings.is_empty() {
        app.report(format!("Task {}", task.name), warnings.join("\n"));
    }
    task.pane.into_iter().for_each(|pane| app.turn_to_new(pane));
}
