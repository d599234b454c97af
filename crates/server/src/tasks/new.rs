//! `task.new`. All that can be checked is, before anything is made.

use std::path::{Path, PathBuf};

use rekindle_agents::Brief;
use rekindle_agents::environment::Environment;
use rekindle_model::text::one_line;
use rekindle_model::{Assignment, Launch, PaneId, Task, Unfinished};
use rekindle_model::{Hint, Hooks};
use rekindle_os::clock;
use rekindle_pane::launcher::Described;
use rekindle_protocol::methods::{NewPane, NewTask, TaskView};
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_tasks::{Asker, Checkout, Worktree};

use super::{Handle, presence, setup};
use crate::Answer;
use crate::background::{blocking, log, to_the_end};
use crate::db::{Db, Durability};
use crate::panes::{Owner, creating};
use crate::placing;
use crate::server::Shared;
use crate::store::State;

pub(crate) async fn new_task(server: Shared, mut params: NewTask) -> Answer<TaskView> {
    let caller = creating::caller(&server, params.env.take()).await;
    let ((asker, _here), key) = (presence()?, params.key.clone());
    server.new_tasks.join(key.as_deref(), make(server.clone(), params, caller, asker)).await
}

async fn make(
    server: Shared,
    params: NewTask,
    caller: Environment,
    asker: Asker,
) -> Answer<TaskView> {
    let alone = server.task_locks.lock(&params.name).await;
    let tasks = server.store.read(Db::tasks).await?;
    let keyed = creating::started_with(&server, params.key.as_deref(), true).await?;
    if let Some(task) = tasks.iter().find(|task| task.name() == params.name) {
        let handle = Handle::new(&server, task.clone(), Some(caller.clone()));
        if let Some(pane) = handle.pane()
            && (keyed == Some(pane) || handle.is_waived_by(&params, pane).await?)
        {
            return handle.take_up(pane, params.no_setup, alone).await;
        }
    }
    check_name(&server, &params.name, &tasks)?;
    let mut agent = describe_agent(&server, &params, &caller)?;
    let (launch, asked, environment) = (agent.launch.clone(), params.clone(), caller.clone());
    let (planner, present) = (server.clone(), asker.clone());
    let Planned { task, setup, warnings } =
        blocking(move || plan(&planner, &asked, launch, &environment, &tasks, &present)).await??;
    let mut warnings = Vec::from_iter(warnings.into_iter().map(Hint::from));
    let setup = setup::if_trusted(&server, &task.repository, setup, &mut warnings).await?;
    agent.launch.clone_from(&task.launch);
    let mut handle = Handle::new(&server, task, Some(caller)).asked_by(asker);

    to_the_end(async move {
        let task = handle.task.clone();
        server.store.run(move |state| add(state, &task)).await?;
        let started = async {
            warnings.extend(handle.git(Worktree::make).await?.into_iter().map(Hint::from));
            let NewTask { focus, size, key, .. } = params;
            let place = NewPane { focus, size, key, ..NewPane::default() };
            handle.start_pane(place, agent, setup).await
        };
        let pane = match started.await {
            Ok(pane) => pane,
            Err(error) => return Err(handle.give_up(error).await),
        };
        handle.update(|task| task.unfinished = None).await?;
        drop(alone);
        handle.await_agent(pane, warnings).await
    })
    .await
}

impl Handle {
    /// In a workspace that is the worktree.
    pub(super) async fn start_pane(
        &self,
        place: NewPane,
        agent: Described,
        setup: Option<String>,
    ) -> Answer<PaneId> {
        let (name, assignment) = (self.task.name(), self.task.assignment.clone());
        let name = self.server.find(name).is_err().then(|| name.to_owned());
        let params = NewPane { cwd: self.task.worktree().to_owned(), name, ..place };
        let started = creating::start_pane(
            self.server.clone(),
            params,
            agent,
            self.caller.clone(),
            move |pane| {
                (pane.task, pane.setup) = (Some(assignment), setup);
            },
        );
        Ok(started.await?.id)
    }

    /// Waits out the set-up. If the agent does not start after it, the task is taken back.
    pub(super) async fn await_agent(
        &self,
        pane: PaneId,
        mut warnings: Vec<Hint>,
    ) -> Answer<TaskView> {
        let server = &self.server;
        if let Some(failure) = setup::failure(server, pane).await? {
            let _alone = server.task_locks.lock(self.task.name()).await;
            // It could be worked in while it was being set up.
            if let Some(work) = self.git(|it| Ok(it.unsaved(false))).await?.first() {
                let stays = format!("the task stays, since it has {work}");
                let advice = format!("{stays}; Enter in pane {pane} tries again");
                let remedy = failure.remedy.clone().map_or(Remedy::Attach { pane }, |it| *it);
                let failure = failure.with_hint(remedy.after(advice));
                return Err(warnings
                    .iter()
                    .fold(failure, |it, warning| it.advise(&warning.advice)));
            }
            Owner::of(server, pane)?.close().await?;
            return Err(self.give_up(failure).await);
        }
        let mut view = self.view().await;
        let hooks = server.pane(pane).ok().and_then(|it| Some(it.agent.as_ref()?.hooks.clone()));
        if let Some(Hooks::Unarmed { why, remedy }) = hooks {
            warnings.push(Hint { advice: format!("its agent has no hooks: {why}"), remedy });
        }
        view.warn(warnings);
        Ok(view)
    }

    async fn give_up(&self, cause: Error) -> Error {
        log(self.unmake().await);
        cause.advise("no task was made")
    }
}

fn check_name(server: &Shared, name: &str, tasks: &[Task]) -> Answer<()> {
    if !Task::is_name(name) {
        let like = Task::name_like(name).map(|like| format!(", as in {like}")).unwrap_or_default();
        let hint = format!(
            "it names a branch: use up to 64 letters, digits and - _ . / and start with a letter or a digit{like}"
        );
        let message = format!("{:?} cannot be a task's name", one_line(name));
        return Err(Error::new(Code::Usage, message, hint));
    }
    if tasks.iter().any(|task| task.name() == name) {
        let hint = Remedy::command(format!("task rm {name}"), "removes that one")
            .after("choose another name");
        return Err(Error::new(Code::NameTaken, format!("there is already a task {name}"), hint));
    }
    placing::check_name(&server.world(), name, None)
}

/// The program is looked for from the caller's directory, as the caller means it.
pub(super) fn describe_agent(
    server: &Shared,
    params: &NewTask,
    caller: &Environment,
) -> Answer<Described> {
    let (agents, wanted) = (server.agents(), &params.agent);
    let refused = |why: String, hint: &str| Error::new(Code::Usage, why, hint);
    let named = agents
        .all()
        .into_iter()
        .find(|agent| agent.id.eq_ignore_ascii_case(wanted) || agent.listed_by() == Some(wanted));
    let program = match (agents.of_binary(wanted), named) {
        (Some(_), _) => wanted.clone(),
        (None, Some(agent)) => agent.binary,
        (None, None) => {
            let hint = Remedy::command("agents", "lists them").after("a manifest adds one");
            return Err(Error::new(
                Code::Usage,
                format!("there is no agent {:?}", one_line(wanted)),
                hint,
            ));
        }
    };
    let argv = [&[program], params.flags.as_slice()].concat();
    let described = creating::describe(server, &argv, &params.cwd, caller)?;
    let adapter = described.agent.as_ref().ok_or_else(|| {
        let why = format!("with those flags, {wanted} holds no conversation in its terminal");
        refused(why, "give the prompt apart from the flags, and leave the rest to the task")
    })?;
    brief(params).check(adapter, described.argv.expose()).map_err(|cause| {
        refused(
            cause.to_string(),
            "give each once; long text can go in a file that the prompt names",
        )
    })?;
    Ok(described)
}

pub(super) fn brief(params: &NewTask) -> Brief {
    let said = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
    Brief { role: said(&params.role), prompt: said(&params.prompt) }
}

struct Planned {
    task: Task,
    setup: Option<String>,
    warnings: Vec<String>,
}

fn plan(
    server: &Shared,
    params: &NewTask,
    launch: Launch,
    caller: &Environment,
    tasks: &[Task],
    asker: &Asker,
) -> Answer<Planned> {
    let (checkout, name) = (Checkout::around(&params.cwd, caller)?, &params.name);
    let base = checkout.base(params.base.as_deref())?;
    let around = tasks.iter().find(|task| task.holds(&checkout.top));
    let is_on_it = around.is_some_and(|task| base.target.as_ref() == Some(&task.branch));
    let repository = around.map_or(&checkout.repository, |task| &task.repository).clone();
    // Another task's worktree is no lasting source of files, for one that does not rest on it.
    let source = around
        .filter(|_| !is_on_it)
        .and_then(|it| Checkout::around(&it.assignment.source, caller).ok());
    let checkout = source.unwrap_or(checkout);
    let settings = checkout.settings()?;
    let branch = match &params.branch {
        Some(wanted) => checkout.existing_branch(wanted, &base, asker)?,
        None => checkout.new_branch(name, &base)?,
    };
    if let Some(other) =
        tasks.iter().find(|it| it.repository == repository && it.branch == branch.name)
    {
        let message = format!("branch {} is that of task {}", branch.name, other.name());
        return Err(Error::new(Code::NameTaken, message, "go on in that task, or remove it first"));
    }
    let (files, mut warnings) = checkout.files(&settings)?;
    let setup = settings.setup.filter(|_| !params.no_setup);
    if let Some(other) = around.filter(|_| is_on_it && params.base.is_none()) {
        let other = other.name();
        warnings.push(format!(
            "it is based on task {other}, in whose worktree it was made; a base that you give counts instead"
        ));
    }
    let task = Task {
        originals: checkout.checksums(&files),
        launch: Launch { cwd: directory(server, &repository, name)?, cwd_stamp: None, ..launch },
        assignment: Assignment {
            name: name.clone(),
            brief: brief(params),
            source: checkout.top,
            files,
        },
        repository,
        branch: branch.name,
        base: base.name,
        start: branch.start,
        taken_up: branch.taken_up,
        target: base.target,
        made: clock::now(),
        turned_to: None,
        squashes: Vec::new(),
        unfinished: Some(Unfinished::Making),
    };
    Ok(Planned { task, setup, warnings })
}

fn directory(server: &Shared, repository: &Path, name: &str) -> Answer<PathBuf> {
    // Git knows a worktree by its real path.
    let all = server.files.worktrees();
    let all = std::fs::create_dir_all(&all).and_then(|()| all.canonicalize());
    let all = all.map_err(|cause| Error::failed("find the directory of the worktrees", cause))?;
    Ok(all.join(repository.file_name().unwrap_or_default()).join(name.replace('/', "-")))
}

/// Unless its directory is taken.
fn add(state: &mut State, task: &Task) -> Answer<()> {
    let is_used = state.db.tasks()?.iter().any(|other| other.worktree() == task.worktree());
    if is_used || task.worktree().symlink_metadata().is_ok() {
        let message = format!("the directory {} is taken", task.worktree().display());
        return Err(Error::new(Code::NameTaken, message, "choose another name"));
    }
    state.commit(Durability::Copied, |db| db.save_task(task))
}
