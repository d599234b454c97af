//! Keeps each pane's git branch current.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rekindle_model::PaneId;
use rekindle_tasks::Head;

use super::Watch;
use crate::background::blocking;
use crate::server::Shared;
use crate::tasks;

pub(super) async fn follow(server: Shared, mut watch: Watch) {
    // Each directory's head is read again only when a file that is watched has changed.
    let mut heads = BTreeMap::<PathBuf, Head>::new();
    loop {
        let directories = directories(&server);
        let wanted = BTreeSet::from_iter(directories.values());
        heads.retain(|directory, _| wanted.contains(directory));
        let unknown =
            Vec::from_iter(wanted.into_iter().filter(|it| !heads.contains_key(*it)).cloned());
        let look =
            move || Vec::from_iter(unknown.into_iter().map(|it| (it.clone(), Head::around(&it))));
        heads.extend(blocking(look).await.unwrap_or_default());
        let is_new =
            watch.files.follow(heads.values().flat_map(|it| &it.files).map(PathBuf::as_path));
        for (&pane, directory) in &directories {
            let git = heads.get(directory).and_then(|head| head.view.clone());
            let Some(entry) = server.pane(pane).ok().filter(|it| it.findings.git != git) else {
                continue;
            };
            let branch = git.as_ref().map(|it| it.branch.clone());
            server.store.find_out(pane, |findings| findings.git = git).await;
            if let Some(branch) = branch {
                tasks::note_branch(&server, &entry, branch).await;
            }
        }
        // A file that was not watched yet may have changed since it was read.
        let has_changed = is_new
            || tokio::select! {
                () = watch.changed() => true,
                () = until_moved(&server, &directories) => false,
            };
        if has_changed {
            heads.clear();
        }
    }
}

fn directories(server: &Shared) -> BTreeMap<PaneId, PathBuf> {
    server.world().panes().map(|pane| (pane.id, pane.cwd.clone())).collect()
}

async fn until_moved(server: &Shared, known: &BTreeMap<PaneId, PathBuf>) {
    let mut changes = server.store.changes();
    while server.world().panes().map(|pane| (&pane.id, &pane.cwd)).eq(known) {
        _ = changes.changed().await;
    }
}
