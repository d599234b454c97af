//! Starting an agent: which one, where, and whether as a task.

use rekindle_agents::request::spelled_out;
use rekindle_model::Direction;
use rekindle_protocol::methods::{
    ListAgents, NewPane, NewTask, REPOSITORY_BASE, Setup, TrustSetup,
};
use rekindle_protocol::{Code, Error, Remedy};

use super::form::Form;
use super::prompts::{DIRECTORY, directory, here};
use super::{Dialog, Menu};
use crate::app::{App, callback};

const AGENT: &str = "Agent";
const PLACE: &str = "Open as";
const NAME: &str = "Name";
const PROMPT: &str = "Prompt";
const FLAGS: &str = "Flags";
const BASE: &str = "Base";
const PLACES: [&str; 4] = ["tab", "right", "below", "task"];

pub(crate) fn open(app: &mut App, wanted: Option<&str>) {
    if let Some(draft) = app.draft.take() {
        app.dialog = Some(draft);
        return;
    }
    let own = app.focused().and_then(|pane| pane.agent.as_ref()).map(|agent| agent.id.as_str());
    let (wanted, env) = (wanted.or(own).map(str::to_owned), Some(app.here.environment.clone()));
    app.ask_and_wait(ListAgents { reload: false, env }, move |app, agents| {
        app.world.agents = agents;
        let names: Vec<_> = app.world.runnable_agents().map(|agent| agent.name.clone()).collect();
        if names.is_empty() {
            return app.complain(
                "No agent is on your PATH",
                app.word(&Remedy::command("agents", "lists those that are known")),
            );
        }
        let chosen = names.iter().position(|name| Some(name) == wanted.as_ref()).unwrap_or(0);
        let form = Form::new("New agent", "start", submit)
            .choice(AGENT, names, chosen)
            .text(PROMPT, "", "what to do, if you like")
            .choice(PLACE, PLACES.map(String::from).into(), 0)
            .text(NAME, "", "a task needs one, for its branch and worktree")
            .text(DIRECTORY, &here(app), "")
            .text(FLAGS, "", "as in a shell")
            .text_with(BASE, "", usual_base);
        app.open(form);
    });
}

/// Not the focused pane's own branch, which may be another task's.
fn usual_base(app: &App, form: &Form) -> String {
    let directory = directory(app, form);
    let mut checkouts =
        app.world.panes.values().filter_map(|pane| Some((&pane.cwd, pane.git.as_ref()?)));
    let known = checkouts.find(|(cwd, git)| [cwd, &git.repository].contains(&&directory));
    match known.and_then(|(_, git)| git.base.as_ref()) {
        Some(base) => format!("a task starts from {base}"),
        None => "a task starts from the repository's own branch".to_owned(),
    }
}

fn submit(app: &mut App, form: &Form) -> Result<(), Error> {
    let unclosed = || Error::new(Code::Usage, "the flags have an open quote", "close it");
    let flags = shlex::split(form.value(FLAGS)).ok_or_else(unclosed)?;
    let given = |label| Some(form.value(label).to_owned()).filter(|text| !text.is_empty());
    let agent = app.world.agents.iter().find(|agent| agent.name == form.value(AGENT));
    let program = agent.and_then(|it| it.executable.as_deref()).map(rekindle_agents::base_name);
    let (program, cwd) = (program.unwrap_or_default().to_owned(), directory(app, form));
    let split = match form.value(PLACE) {
        "right" => Some(Direction::Right),
        "below" => Some(Direction::Down),
        _ => None,
    };
    let NewPane { env, size, beside, cwd: current, .. } = app.new_pane(split)?;
    if form.value(PLACE) == "task" {
        let nameless = || Error::new(Code::Usage, "a task needs a name", "its branch is called so");
        let name = given(NAME).ok_or_else(nameless)?;
        let task = NewTask {
            name,
            cwd,
            agent: program,
            flags,
            prompt: given(PROMPT),
            base: given(BASE).or(Some(REPOSITORY_BASE.to_owned())),
            size,
            env,
            ..NewTask::default()
        };
        check_trust(app, task, form.clone());
    } else {
        // In another directory, it goes to that directory's workspace.
        let beside = beside.filter(|_| split.is_some() || cwd == current);
        let (argv, name, prompt) = ([vec![program], flags].concat(), given(NAME), given(PROMPT));
        app.start(
            NewPane { argv, name, prompt, cwd, split, beside, env, size, ..NewPane::default() },
            form.reopener(),
        );
    }
    Ok(())
}

fn check_trust(app: &mut App, task: NewTask, form: Form) {
    let look = TrustSetup { cwd: task.cwd.clone(), env: task.env.clone(), ..TrustSetup::default() };
    app.attempt_and_wait(look.clone(), move |app, setup, is_awaited| match setup {
        _ if !is_awaited => {}
        Err(error) => form.reopener()(app, error),
        Ok(Setup { command: Some(command), trusted: false, .. }) => {
            app.drop_held_input();
            let text =
                format!(".rekindle.toml sets each task up with:\n\n{}", spelled_out(&command));
            let (granted, without) = (
                TrustSetup { command: Some(command), ..look },
                NewTask { no_setup: true, ..task.clone() },
            );
            let again = form.clone();
            let trust = callback(move |app| {
                let (task, form) = (task.clone(), again.clone());
                app.ask_and_wait(granted.clone(), move |app, _| start_task(app, task, &form));
            });
            let skip = callback(move |app| start_task(app, without.clone(), &form));
            let menu = Menu::question("Trust this command?", text).with(
                "y",
                "Trust it, and run it",
                trust,
            );
            app.open(menu.with("s", "Start without it", skip).with_cancel());
        }
        Ok(_) => start_task(app, task, &form),
    });
}

/// The reply comes only after the set-up, which is worth watching.
fn start_task(app: &mut App, task: NewTask, form: &Form) {
    let mut form = form.clone();
    app.awaited_task = Some(task.name.clone());
    app.attempt_and_wait(task.clone(), |app, reply, is_awaited| match reply {
        Ok(task) if task.warnings.is_empty() => {}
        Ok(task) => {
            let warnings = task.warnings_with(|remedy| app.word(remedy));
            app.report(format!("{} has started", task.name), warnings.join("\n"))
        }
        Err(error) => {
            app.awaited_task = None;
            let (dialog, way_back): (Box<dyn Dialog>, _) = match error.remedy.as_deref() {
                Some(Remedy::SkipSetup) => {
                    (Box::new(without_setup(&error, task, form)), app.hint(&error))
                }
                _ => {
                    form.refuse(&error, app);
                    (Box::new(form), "Starting an agent brings the form back as it was.".to_owned())
                }
            };
            if is_awaited {
                app.dialog = Some(dialog);
            } else {
                app.complain(error.message, way_back);
                app.draft = Some(dialog);
            }
        }
    });
}

fn without_setup(error: &Error, task: NewTask, form: Form) -> Menu {
    let (task, back) = (NewTask { no_setup: true, ..task }, form.clone());
    Menu::question("The set-up has failed", format!("{}; {}", error.message, error.hint))
        .with("s", "Start without it", callback(move |app| start_task(app, task.clone(), &form)))
        .with_way_back("Back to the form", callback(move |app| app.open(back.clone())))
}
