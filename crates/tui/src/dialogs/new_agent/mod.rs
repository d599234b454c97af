//! Starting an agent: which one, where, and whether as a task.

mod naming;

use std::path::PathBuf;

use rekindle_agents::request::spelled_out;
use rekindle_model::Direction;
use rekindle_protocol::methods::{
    ListAgents, NewPane, NewTask, REPOSITORY_BASE, Setup, TrustSetup,
};
use rekindle_protocol::{Code, Error, Remedy};

use super::directories::{here, resolve};
use super::form::Form;
use super::prompts::DIRECTORY;
use super::{Dialog, Menu};
use crate::app::{App, Effect, Errand, Habit, callback, has_secret};

const AGENT: &str = "Agent";
const PLACE: &str = "Open as";
const NAME: &str = "Name";
const PROMPT: &str = "Prompt";
const FLAGS: &str = "Flags";
const BASE: &str = "Base";
const BRANCH: &str = "Branch";
const TASK: &str = "task";
const PLACES: [&str; 4] = ["tab", "right", "below", TASK];

pub(crate) fn open(app: &mut App, wanted: Option<&str>) {
    if let Some(draft) = app.draft.take() {
        app.dialog = Some(draft);
        return;
    }
    let own = app.focused().and_then(|pane| pane.agent.as_ref()).map(|agent| agent.id.as_str());
    let (own, wanted) = (own.map(str::to_owned), wanted.map(str::to_owned));
    let env = Some(app.here.environment.clone());
    app.ask_and_wait(ListAgents { reload: false, env }, move |app, agents| {
        app.world.agents = agents;
        let names: Vec<_> = app.world.runnable_agents().map(|agent| agent.name.clone()).collect();
        if names.is_empty() {
            return app.complain(
                "No agent is on your PATH",
                app.word(&Remedy::command("agents", "lists those that are known")),
            );
        }
        let chosen = names.iter().position(|name| Some(name) == own.as_ref()).unwrap_or(0);
        let form = Form::new("New agent", "start", submit)
            .choice(AGENT, names, chosen)
            .long_text(PROMPT, "what to do, if you like")
            .choice(PLACE, PLACES.map(String::from).into(), 0)
            .suggested(NAME, suggested_name, "a task needs one, for its branch and worktree")
            .directory(DIRECTORY, &here(app))
            .text(FLAGS, "", "as in a shell")
            .text_with(BASE, "", usual_base)
            .only_if(PLACE, TASK)
            .text(BRANCH, "", "one that exists, to take up in place of a new one")
            .only_if(PLACE, TASK)
            .with_defaults(app, move |app, form, label| match label {
                AGENT if wanted.is_some() => wanted.clone(),
                _ => as_last_time(app, form, label),
            });
        app.open(form);
    });
}

fn directory(app: &App, form: &Form) -> PathBuf {
    resolve(app, form.value(DIRECTORY))
}

/// The main checkout that the form's directory belongs to, as far as the panes show that.
fn repository(app: &App, form: &Form) -> PathBuf {
    let directory = directory(app, form);
    let checkouts = app
        .world
        .panes
        .values()
        .filter_map(|pane| Some((&pane.cwd, &pane.git.as_ref()?.repository)));
    let known =
        checkouts.flat_map(|(cwd, repository)| [(cwd, repository), (repository, repository)]);
    let nearest = known
        .filter(|(place, _)| directory.starts_with(place))
        .max_by_key(|(place, _)| place.as_os_str().len());
    nearest.map_or(directory.clone(), |(_, repository)| repository.clone())
}

/// Flags may grant permissions, so they never carry over to another repository or agent.
fn as_last_time(app: &App, form: &Form, label: &str) -> Option<String> {
    let habit = app.habits.of(&repository(app, form));
    match label {
        AGENT => Some(habit?.agent.clone()),
        PLACE => Some(habit?.place.clone()),
        FLAGS => {
            Some(habit.and_then(|it| it.flags.get(form.value(AGENT)).cloned()).unwrap_or_default())
        }
        BASE => Some(habit.and_then(|it| it.base.clone()).unwrap_or_default()),
        _ => None,
    }
}

/// Flags with a secret are not kept at all, nor is a base that is another task's branch.
fn remember(app: &mut App, form: &Form, argv: &[String]) {
    let [agent, place, base] = [AGENT, PLACE, BASE].map(|label| form.value(label).to_owned());
    let flags = if has_secret(argv) { "" } else { form.value(FLAGS) };
    let is_lasting = place == TASK && app.world.tasks.iter().all(|task| task.branch != base);
    let habit = Habit {
        repository: repository(app, form),
        flags: [(agent.clone(), flags.to_owned())].into(),
        base: is_lasting.then_some(base),
        agent,
        place,
    };
    app.habits.learn(habit.clone());
    app.effects.push(Effect::Errand(Errand::Remember(habit)));
}

/// A task that takes up a branch is called after that, and anything else after its prompt.
fn suggested_name(app: &App, form: &Form) -> Option<String> {
    let world = &app.world;
    let names = || {
        let panes = world.panes.values().filter_map(|pane| pane.name.as_deref());
        panes.chain(world.tasks.iter().map(|task| task.name.as_str()))
    };
    // On a host, a task's name begins with that host's.
    let is_taken = |name: &str| names().any(|it| it.rsplit(':').next() == Some(name));
    match form.value(BRANCH) {
        "" => naming::name_for(form.value(PROMPT), is_taken),
        branch => naming::name_for(branch.rsplit('/').next()?, is_taken),
    }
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
    let name = given(NAME).or_else(|| suggested_name(app, form));
    let argv = [vec![program.clone()], flags.clone()].concat();
    remember(app, form, &argv);
    if form.value(PLACE) == TASK {
        let nameless = || Error::new(Code::Usage, "a task needs a name", "its branch is called so");
        let task = NewTask {
            name: name.ok_or_else(nameless)?,
            cwd,
            agent: program,
            flags,
            prompt: given(PROMPT),
            base: given(BASE).or(Some(REPOSITORY_BASE.to_owned())),
            branch: given(BRANCH),
            size,
            env,
            ..NewTask::default()
        };
        check_trust(app, task, form.clone());
    } else {
        // In another directory, it goes to that directory's workspace.
        let beside = beside.filter(|_| split.is_some() || cwd == current);
        let prompt = given(PROMPT);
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
