//! The tasks that have been removed: listing, restoring and purging them.

use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::text::one_line;
use rekindle_model::{Task, Unfinished};
use rekindle_os::{self as os, clock};
use rekindle_protocol::methods::{KeptTask, ListRemovedTasks, PurgeTask, RestoreTask, TaskView};
use rekindle_protocol::{Code, Error, Remedy};
use rekindle_tasks::Removal;

use super::Handle;
use crate::Answer;
use crate::background::{blocking, log, to_the_end};
use crate::server::Shared;

/// A timer does not run while the machine sleeps, so none is set for longer.
const LONGEST_SLEEP: Duration = Duration::from_secs(6 * 60 * 60);

pub(crate) async fn list_removed(server: Shared, _: ListRemovedTasks) -> Answer<Vec<KeptTask>> {
    Ok(server.removals().all().iter().map(Removal::view).collect())
}

pub(crate) async fn restore(server: Shared, params: RestoreTask) -> Answer<TaskView> {
    let name = named(&server, &params.task)?.task.assignment.name;
    let alone = server.task_locks.lock(&name).await;
    let removal = named(&server, &params.task)?;
    let task = Task { unfinished: Some(Unfinished::Moving(removal.id())), ..removal.task.clone() };
    let caller = server.environment_or_login(params.env).await;
    let (stored, mut handle) =
        (stored_task(&server, &name).await?, Handle::new(&server, task, Some(caller)));
    match stored {
        None => handle.worktree().require_room_for(&removal)?,
        // An earlier try has failed halfway.
        Some(task) if task.unfinished == handle.task.unfinished => {}
        Some(_) => {
            let (id, files) = (removal.id(), removal.view().directory);
            let hint = format!(
                "remove that one and restore {id}, or take the files from {}",
                files.display()
            );
            return Err(Error::new(
                Code::NameTaken,
                format!("there is already a task {name}"),
                hint,
            ));
        }
    }
    to_the_end(async move {
        let _alone = alone;
        handle.save().await?;
        let warning = handle.mend().await?;
        let mut view = handle.view().await;
        view.warn(warning);
        view.warn([handle.how_to_go_on().await?.after("no agent runs in it")]);
        Ok(view)
    })
    .await
}

pub(crate) async fn purge(server: Shared, params: PurgeTask) -> Answer<()> {
    let caller = params.env.unwrap_or_else(os::environment);
    purge_one(&server, named(&server, &params.task)?, caller).await
}

/// Deletes each when its time is up.
pub(crate) async fn keep_purging(server: Shared) {
    loop {
        for removal in server.removals().all().into_iter().filter(|it| it.until() <= clock::now()) {
            log(purge_one(&server, removal, os::environment()).await);
        }
        tokio::time::sleep(LONGEST_SLEEP).await;
    }
}

async fn purge_one(server: &Shared, removal: Removal, caller: Environment) -> Answer<()> {
    let _alone = server.task_locks.lock(removal.task.name()).await;
    let task = stored_task(server, removal.task.name()).await?;
    if task.and_then(|it| it.unfinished) == Some(Unfinished::Moving(removal.id())) {
        let message =
            format!("{} is only half restored, and needs what is kept", removal.task.name());
        let hint = Remedy::command(format!("task restore {}", removal.id()), "finishes that");
        return Err(Error::new(Code::UnsavedWork, message, hint));
    }
    blocking(move || removal.purge(&caller)).await?
}

async fn stored_task(server: &Shared, name: &str) -> Answer<Option<Task>> {
    let name = name.to_owned();
    server.store.read(move |db| db.task(&name)).await
}

fn named(server: &Shared, wanted: &str) -> Answer<Removal> {
    let mut all = server.removals().all();
    all.retain(|it| it.task.name() == wanted || it.id() == wanted);
    let described = Vec::from_iter(
        all.iter().map(|it| format!("{} of {}", it.id(), it.task.repository.display())),
    );
    match <[_; 1]>::try_from(all) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => {
            let message = format!("no removed task {:?} is kept", one_line(wanted));
            Err(Error::new(
                Code::UnknownTask,
                message,
                Remedy::command("task ls --removed", "lists them"),
            ))
        }
        Err(_) => {
            let hint =
                format!("name one by its id; the last comes first: {}", described.join(", "));
            Err(Error::new(Code::Usage, format!("several removed tasks are called {wanted}"), hint))
        }
    }
}

impl Handle {
    async fn how_to_go_on(&self) -> Answer<Remedy> {
        Ok(match self.last_conversation().await? {
            Some(id) => Remedy::command(format!("new --conversation {id}"), "resumes its last"),
            None => Remedy::command(format!("task reset {}", self.task.name()), "starts one"),
        })
    }
}
