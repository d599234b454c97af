//! `doctor.check`: would each pane survive a reboot?

mod boot;

use rekindle_agents::environment::Environment;
use rekindle_agents::{Adapter, Catalog, Route};
use rekindle_model::plan::{self, Stored, Wish};
use rekindle_model::{Agent, Hint, HoldKind, Hooks, Launch, Pane, PaneId, Remedy};
use rekindle_pane::install::Installation;
use rekindle_pane::store::StateDir;
use rekindle_pane::{launcher, shell};
use rekindle_protocol::methods::{Check, Diagnosis, Doctor, PaneDiagnosis, Verdict};

use crate::Answer;
use crate::background::blocking;
use crate::login;
use crate::server::Shared;

pub(crate) async fn doctor(server: Shared, _: Doctor) -> Answer<Diagnosis> {
    let (login, answered) = login::environment_at_boot(&server.files).await;
    let panes: Vec<_> = server.world().panes().cloned().collect();
    let mut logins = Vec::new();
    for pane in &panes {
        logins.push(login::with_direnv(login.clone(), &pane.agent_launch()).await);
    }
    let (agents, problems, wish) = (server.agents(), server.mistakes(), server.config().wish());
    let disk = server.obstacle().map(|it| check("disk", Verdict::Warning, it));
    blocking(move || {
        let silent = answered.err().map(|cause| check("login shell", Verdict::Warning, cause));
        let problems =
            problems.into_iter().map(|problem| check("config", Verdict::Warning, problem));
        Diagnosis {
            checks: [boot::check(&login)]
                .into_iter()
                .chain(disk)
                .chain(silent)
                .chain(problems)
                .collect(),
            panes: panes
                .iter()
                .zip(&logins)
                .map(|(pane, login)| diagnose(&server.files, pane, &agents, &wish, login))
                .collect(),
        }
    })
    .await
}

fn check(name: &str, verdict: Verdict, detail: impl Into<Hint>) -> Check {
    let Hint { advice: detail, remedy } = detail.into();
    Check { name: name.to_owned(), verdict, detail, remedy }
}

fn diagnose(
    files: &StateDir,
    pane: &Pane,
    agents: &Catalog,
    wish: &Wish,
    login: &Environment,
) -> PaneDiagnosis {
    let agent =
        pane.agent.as_ref().filter(|_| plan::wants_guest(pane, wish) || pane.launch.is_agent());
    let adapter = agent.map(|agent| agents.of(&agent.profile));
    let launch = if agent.is_some() { pane.agent_launch() } else { pane.launch.clone() };
    let environment = launch.environment.restore(
        adapter.as_ref().filter(|_| launch.is_agent()),
        login,
        &Environment::new(),
    );

    let mut checks = Vec::new();
    if pane.returns_at_start() {
        checks.extend(place(pane, &launch, &environment));
    }
    if let Some((agent, adapter)) =
        agent.zip(adapter.as_ref()).filter(|(it, _)| !it.was_quit() && pane.returns_at_start())
    {
        checks.extend([
            transcript(files, pane.id, agent, adapter, &launch, &environment),
            hooks(agent, adapter, &launch, &environment),
            credentials(&launch, &environment),
        ]);
    }
    if pane.returns_at_start() && agent.is_none_or(|it| !it.was_quit()) {
        checks.extend(variables(pane, &launch, &environment));
        checks.extend(in_shell(files, pane));
    }
    let survives = |checks: &[Check]| checks.iter().all(|check| check.verdict != Verdict::Failed);
    if survives(&checks) {
        checks.push(outcome(files, pane, agents, wish, &environment));
    }
    PaneDiagnosis { pane: pane.id, label: pane.label(), survives: survives(&checks), checks }
}

fn place(pane: &Pane, launch: &Launch, environment: &Environment) -> [Check; 2] {
    let executable = launcher::find_executable(&launch.exact_program(), &launch.cwd, environment);
    let executable = match executable {
        Ok(_) => check("executable", Verdict::Ok, launch.executable.display()),
        Err(cause) => check("executable", Verdict::Failed, cause),
    };
    let cwd =
        if launch.program == rekindle_model::Program::Shell { &pane.cwd } else { &launch.cwd };
    let directory = match cwd.is_dir() {
        true => check("directory", Verdict::Ok, cwd.display().to_string()),
        false if cwd == &pane.cwd && !launch.is_agent() && pane.is_shell() => check(
            "directory",
            Verdict::Warning,
            format!("{} is gone; the shell would start above it", cwd.display()),
        ),
        false => check("directory", Verdict::Failed, format!("{} is gone", cwd.display())),
    };
    [executable, directory]
}

fn transcript(
    files: &StateDir,
    pane: PaneId,
    agent: &Agent,
    adapter: &Adapter,
    launch: &Launch,
    environment: &Environment,
) -> Check {
    let found = |it| (it, launcher::home(adapter, launch, environment).find(it, &files.archive()));
    let (verdict, detail) = match agent.conversation().map(found) {
        Some((_, Stored::At(path))) => (Verdict::Ok, path.display().to_string()),
        Some((it, Stored::Unknown)) => (
            Verdict::Ok,
            format!("not checked: only {} can tell whether it has {}", agent.profile, it.id),
        ),
        Some((_, Stored::Emptied)) => {
            (Verdict::Warning, format!("{} has dropped every turn of it so far", agent.profile))
        }
        Some((it, Stored::Missing)) if it.has_past => {
            (Verdict::Failed, format!("that of conversation {} is missing", it.id))
        }
        None if agent.has_unnamed_past() => {
            let remedy = Remedy::command(
                format!("report-session --pane {pane} {} ID", adapter.id),
                "names it",
            );
            let detail = remedy.after("its conversation is not known");
            return check("transcript", Verdict::Failed, detail);
        }
        _ => (Verdict::Ok, "none yet".to_owned()),
    };
    check("transcript", verdict, detail)
}

fn hooks(agent: &Agent, adapter: &Adapter, launch: &Launch, environment: &Environment) -> Check {
    let is_installed = Installation::new(adapter, environment, &launch.cwd).is_complete();
    let (verdict, detail): (_, Hint) = match (&agent.hooks, adapter.route()) {
        _ if !is_installed => {
            let install = format!("agents install {}", adapter.id);
            let remedy = Remedy::command(install, "adds hooks for its next start");
            (Verdict::Warning, remedy.after("not installed"))
        }
        (Hooks::Unarmed { why, .. }, _) => (Verdict::Warning, format!("not armed: {why}").into()),
        (Hooks::Armed, _) => (Verdict::Ok, "armed".into()),
        (Hooks::NotRunning, Route::Manual) => (Verdict::Ok, "up to its own settings".into()),
        (Hooks::NotRunning, _) => (Verdict::Ok, "armed when it starts".into()),
    };
    check("hooks", verdict, detail)
}

fn credentials(launch: &Launch, environment: &Environment) -> Check {
    let names = Vec::from_iter(launch.environment.secrets.iter().map(String::as_str)).join(", ");
    let (verdict, detail) = match launch.environment.missing_from(environment).join(", ") {
        _ if names.is_empty() => (Verdict::Ok, "none in variables".to_owned()),
        missing if missing.is_empty() => (Verdict::Ok, format!("the login shell has {names}")),
        missing => (
            Verdict::Failed,
            format!("the login shell lacks {missing}, so the pane would wait to be resumed"),
        ),
    };
    check("credentials", verdict, detail)
}

/// What a shell was started with is mostly set again by its own files.
fn variables(pane: &Pane, launch: &Launch, environment: &Environment) -> Option<Check> {
    let missing = launch.environment.others_missing_from(environment).join(", ");
    let detail = format!("the login shell lacks {missing}, and only names are stored");
    let counts = !missing.is_empty() && (launch.is_agent() || !pane.is_shell());
    counts.then(|| check("variables", Verdict::Warning, detail))
}

fn in_shell(files: &StateDir, pane: &Pane) -> Option<Check> {
    if let Some(program) = shell::hidden_by(&files.pane(pane.id), pane) {
        let detail = format!(
            "its start-up files run {program}, in which no agent can be seen; \
             have them leave that out where REKINDLE_PANE is set"
        );
        return Some(check("shell", Verdict::Failed, detail));
    }
    let shell = shell::of_user(&files.pane(pane.id), pane)
        .filter(|_| pane.is_shell() && pane.agent_process().is_none())?;
    let (_, job) = shell::occupation(&files.pane(pane.id), &shell)?;
    let detail = match pane.jobs.launch.as_ref().filter(|_| pane.jobs.foreground.is_some()) {
        Some(launch) => {
            format!("`{}` would wait for a key before it runs again", launch.command_line())
        }
        None => format!("{job} would be cut off, with whatever runs in it"),
    };
    Some(check("job", Verdict::Warning, detail))
}

fn outcome(
    files: &StateDir,
    pane: &Pane,
    agents: &Catalog,
    wish: &Wish,
    environment: &Environment,
) -> Check {
    let (verdict, detail) = match launcher::prepare(files, pane, agents, wish, environment) {
        _ if !pane.returns_at_start() => {
            (Verdict::Ok, "it has exited, and only its output is kept".to_owned())
        }
        Ok(plan) => {
            let argv = plan.command.argv.iter().map(String::as_str);
            (Verdict::Ok, format!("runs {}", shlex::try_join(argv).unwrap_or_default()))
        }
        Err(hold) if hold.kind == HoldKind::Quit => {
            (Verdict::Ok, format!("waits, because {}", hold.reason))
        }
        Err(hold) if hold.kind == HoldKind::Ask => {
            (Verdict::Warning, "waits for a key before it runs again".to_owned())
        }
        Err(hold) => (Verdict::Failed, format!("waits, because {}", hold.reason)),
    };
    check("restore", verdict, detail)
}
