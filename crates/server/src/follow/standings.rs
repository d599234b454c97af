//! Has git look at a task again when a pane in it has moved on, or git has changed it or its base.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_model::{Lifecycle, PaneId, Task};
use rekindle_tasks::{Stamps, Worktree};

use super::Watch;
use crate::background::log;
use crate::db::Db;
use crate::server::Shared;
use crate::store::World;
use crate::tasks;

/// One git command writes several files, and a rebase many times.
const SETTLING: Duration = Duration::from_millis(200);

/// What there was to see of a task without git, when git was last asked.
#[derive(PartialEq)]
struct Signs {
    task: Task,
    files: Stamps,
    panes: Vec<Progress>,
}

/// It changes when the pane may have finished editing files.
#[derive(PartialEq)]
struct Progress {
    pane: PaneId,
    lifecycle: Lifecycle,
    turns: u64,
    job: Option<String>,
}

pub(super) async fn follow(server: Shared, mut watch: Watch) {
    let mut seen = BTreeMap::<String, Signs>::new();
    loop {
        let tasks = server.store.read(Db::tasks).await.unwrap_or_default();
        let files = Vec::from_iter(tasks.iter().map(files_of));
        watch.files.follow(files.iter().flatten().map(PathBuf::as_path));
        let mut earlier = std::mem::take(&mut seen);
        for (task, files) in tasks.into_iter().zip(files) {
            let panes = progress(&server.world(), &task);
            let signs = Signs { files: Stamps::of(files), panes, task };
            let last = earlier.remove(signs.task.name());
            if last.as_ref() != Some(&signs) {
                let has_turn_ended = last.is_some_and(|last| last.has_turn_ended_by(&signs));
                log(tasks::look_again(&server, signs.task.clone(), has_turn_ended).await);
            }
            seen.insert(signs.task.name().to_owned(), signs);
        }
        tokio::select! {
            () = watch.changed() => {}
            () = server.standings.outdated.notified() => {}
            () = until_progress(&server, &seen) => {}
        }
        tokio::time::sleep(SETTLING).await;
    }
}

impl Signs {
    fn has_turn_ended_by(&self, next: &Self) -> bool {
        next.panes.iter().any(|it| it.lifecycle == Lifecycle::Done && !self.panes.contains(it))
    }
}

fn files_of(task: &Task) -> Vec<PathBuf> {
    Worktree::of(task, &Environment::new(), None).files_to_watch()
}

fn progress(world: &World, task: &Task) -> Vec<Progress> {
    let within = world.panes().filter(|pane| task.holds(&pane.cwd) || task.holds(&pane.launch.cwd));
    Vec::from_iter(within.map(|pane| Progress {
        pane: pane.id,
        lifecycle: pane.lifecycle(),
        turns: pane.status.turns,
        job: pane.jobs.foreground.clone(),
    }))
}

async fn until_progress(server: &Shared, seen: &BTreeMap<String, Signs>) {
    let mut changes = server.store.changes();
    while seen.values().all(|it| it.panes == progress(&server.world(), &it.task)) {
        _ = changes.changed().await;
    }
}
