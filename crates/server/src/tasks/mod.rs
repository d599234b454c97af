//! Tasks. The server keeps the tasks and their panes, and leaves git to [`rekindle_tasks`].

mod again;
mod checks;
mod finish;
mod handle;
mod new;
mod remove;
mod removed;
mod reopen;
mod reset;
mod setup;
mod standings;
mod unfinished;

use rekindle_protocol::methods::{Diff, DiffTask, ListTasks, ShowTask, TaskView};
use rekindle_tasks::Detail;

pub(crate) use self::checks::{checks, prompt_for};
pub(crate) use self::finish::{merge, pull_request, sync};
pub(crate) use self::handle::note_branch;
use self::handle::{Handle, presence};
pub(crate) use self::new::new_task;
pub(crate) use self::remove::{remove, remove_merged};
pub(crate) use self::removed::keep_purging;
pub(crate) use self::removed::{list_removed, purge, restore};
pub(crate) use self::reopen::reopen;
pub(crate) use self::reset::reset;
pub(crate) use self::setup::trust;
pub(crate) use self::standings::{Standings, look_again};
pub(crate) use self::unfinished::mend_unfinished;
use crate::Answer;
use crate::db::Db;
use crate::server::Shared;

pub(crate) async fn list(server: Shared, params: ListTasks) -> Answer<Vec<TaskView>> {
    let (tasks, mut views) = (server.store.read(Db::tasks).await?, Vec::new());
    let (asker, _here) = presence()?;
    for task in tasks {
        let mut handle = Handle::new(&server, task, params.env.clone()).asked_by(asker.clone());
        if !params.cached {
            _ = handle.assess().await;
        }
        views.push(handle.known_view());
    }
    let mut abroad = Vec::new();
    if params.hosts {
        let own = ListTasks { cached: params.cached, ..ListTasks::default() };
        abroad = crate::hosts::ask_all(&server, own).await.concat();
        abroad.sort_by(|a, b| a.name.cmp(&b.name));
    }
    // One may have been removed while git was asked, and this reply may come after a newer one.
    let left = server.store.read(Db::tasks).await?;
    views.retain(|view| left.iter().any(|task| task.name() == view.name));
    Ok([views, abroad].concat())
}

pub(crate) async fn show(server: Shared, params: ShowTask) -> Answer<TaskView> {
    let (asker, _here) = presence()?;
    let mut handle = Handle::find(&server, &params.task, params.env).await?.asked_by(asker);
    if handle.assess().await.is_ok_and(|it| !it.pushed.is_empty()) {
        handle.follow_checks();
    }
    Ok(handle.known_view())
}

pub(crate) async fn diff(server: Shared, params: DiffTask) -> Answer<Diff> {
    let detail = Detail::of(params.stat, params.lines);
    let (asker, _here) = presence()?;
    let mut handle = Handle::find(&server, &params.task, params.env).await?.asked_by(asker);
    handle.follow().await;
    handle.git(move |it| it.diff(detail)).await
}
