//! Keeps each pane's git branch current.

use std::collections::BTreeMap;

use rekindle_model::PaneId;
use rekindle_tasks::Head;

use super::Watch;
use crate::background::blocking;
use crate::server::Shared;

pub(super) async fn follow(server: Shared, mut watch: Watch) {
    loop {
        let directories = directories(&server);
        let places = directories.clone().into_iter();
        let look = move || Vec::from_iter(places.map(|(pane, cwd)| (pane, Head::around(&cwd))));
        let heads = blocking(look).await.unwrap_or_default();
        let is_new = watch.files.follow(heads.iter().map(|(_, head)| head.file.as_path()));
        for (pane, head) in heads {
            server.state().find_out(pane, |findings| findings.git = head.view);
        }
        // One that was not watched yet may have changed since it was read.
        if is_new {
            continue;
        }
        tokio::select! {
            () = watch.changed() => {}
            () = until_moved(&server, &directories) => {}
        }
    }
}

fn directories(server: &Shared) -> BTreeMap<PaneId, String> {
    server.state().slots.iter().map(|(&id, slot)| (id, slot.pane.cwd.clone())).collect()
}

async fn until_moved(server: &Shared, known: &BTreeMap<PaneId, String>) {
    let mut changes = server.changes();
    while server.state().slots.iter().map(|(id, slot)| (id, &slot.pane.cwd)).eq(known) {
        _ = changes.changed().await;
    }
}
