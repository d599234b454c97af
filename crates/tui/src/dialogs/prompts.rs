//! The forms that ask for a name or a place.

use rekindle_agents::escaped::{from_os, to_path};
use rekindle_model::{Host, Lack};
use rekindle_protocol::methods::{EditTab, NewPane, RenamePane, RenameWorkspace, Resume};
use rekindle_protocol::view::Missing;
use rekindle_protocol::{Code, Error};

use super::directories::{here, resolve, with_home};
use super::form::Form;
use crate::app::App;

const NAME: &str = "Name";
const NUMBER: &str = "Number";
const PROGRAM: &str = "Program";
pub(super) const DIRECTORY: &str = "Directory";

pub(crate) fn rename_pane(app: &mut App) {
    let Some((id, name)) = app.focused().map(|pane| (pane.id, pane.name.clone())) else { return };
    let form = Form::new("Rename the pane", "rename", move |app, form| {
        let (params, again) = (
            RenamePane { pane: id.to_string(), name: form.value(NAME).to_owned() },
            form.reopener(),
        );
        app.attempt_and_wait(params, |app, reply, is_awaited| {
            if let (Err(error), true) = (reply, is_awaited) {
                again(app, error);
            }
        });
        Ok(())
    });
    app.open(form.text(NAME, &name.unwrap_or_default(), "commands can use it too"));
}

pub(crate) fn rename_tab(app: &mut App) {
    let Some((tab, name)) = app.world.tab().map(|tab| (tab.id, tab.name.clone())) else { return };
    let form = Form::new("Rename the tab", "rename", move |app, form| {
        app.rearrange(EditTab {
            tab,
            name: Some(form.value(NAME).to_owned()),
            ..EditTab::default()
        });
        Ok(())
    });
    app.open(form.text(NAME, &name.unwrap_or_default(), "without one, it goes by its pane"));
}

/// For a tab that is past the number keys.
pub(crate) fn go_to_tab(app: &mut App) {
    let form = Form::new("Go to a tab", "go", |app, form| {
        let no_number = |_| Error::new(Code::Usage, "that is no number", "type a tab's number");
        app.go_to_tab(form.value(NUMBER).parse().map_err(no_number)?);
        Ok(())
    });
    app.open(form.text(NUMBER, "", "as in the bar"));
}

pub(crate) fn rename_workspace(app: &mut App) {
    let Some((id, name)) = app.world.workspace().map(|it| (it.id, it.name.clone())) else { return };
    let name = id.host.and(Host::split(&name)).map_or(&*name, |it| it.1).to_owned();
    let form = Form::new("Rename the workspace", "rename", move |app, form| {
        app.rearrange(RenameWorkspace {
            workspace: id.to_string(),
            name: form.value(NAME).to_owned(),
        });
        Ok(())
    });
    app.open(form.text(NAME, &name, ""));
}

pub(crate) fn new_workspace(app: &mut App) {
    let form = Form::new("New workspace", "open", |app, form| {
        let cwd = resolve(app, form.value(DIRECTORY));
        let last = cwd.file_name().unwrap_or_default().to_string_lossy();
        let wanted = [form.value(NAME), &last, "/"].into_iter().find(|it| !it.is_empty());
        let names = (1..).map(|number| match number {
            1 => wanted.unwrap_or_default().to_owned(),
            _ => format!("{} {number}", wanted.unwrap_or_default()),
        });
        let is_free = |name: &String| app.world.layout.workspaces.iter().all(|it| it.name != *name);
        let workspace = names.into_iter().find(is_free);
        let params = NewPane { cwd, workspace, beside: None, ..app.new_pane(None)? };
        app.start(params, form.reopener());
        Ok(())
    });
    app.open(form.directory(DIRECTORY, &here(app)).text(NAME, "", "that of the directory"));
}

/// Resumes a pane whose executable or directory is missing, with the one that the user gives.
pub(crate) fn relocate(app: &mut App, pane: String, Missing { what, path, likely }: Missing) {
    let (label, title) = match what {
        Lack::Program => (PROGRAM, "Where is its program now?"),
        _ => (DIRECTORY, "Where is its directory now?"),
    };
    let is_abroad = Host::split(&pane).is_some();
    let form = Form::new(title, "resume", move |app, form| {
        let typed = form.value(label);
        let given = Some(if is_abroad { typed.to_owned() } else { with_home(app, typed) });
        let (program, directory) =
            if what == Lack::Program { (given, None) } else { (None, given.map(to_path)) };
        let (pane, env, again) = (pane.clone(), app.here.environment.clone(), form.reopener());
        app.attempt(Resume { pane, program, directory, env, ..Resume::default() }, |app, reply| {
            if let Err(error) = reply {
                again(app, error);
            }
        });
        Ok(())
    });
    let known = from_os(likely.unwrap_or(path));
    let is_completed = label == DIRECTORY && !is_abroad;
    app.open(if is_completed {
        form.directory(label, &known)
    } else {
        form.text(label, &known, "")
    });
}
